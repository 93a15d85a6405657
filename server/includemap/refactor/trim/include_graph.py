"""Which file includes which, in this build and in others. A set of files is the bits of an integer."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.cpp.modules import module_lines, module_of
from includemap.cpp.scan import Directive, EdgeKind
from includemap.cpp.source_text import directives_in_braces, marked_lines
from includemap.cpp.standard_headers import STANDARD
from includemap.cpp.standard_names import STANDARD_HEADER_OF
from includemap.index.graph import Adjacency, reach
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.refactor.outside_users import files_matching, unindexed_files
from includemap.refactor.trim.library_umbrellas import LibraryUmbrellas
from includemap.refactor.verifier.build_reader import BuildReader, UnitFiles
from includemap.vfs.containers import Memo, positions
from includemap.vfs.file_kinds import HEADER_EXTENSIONS, extension, is_body_of, is_unit
from includemap.vfs.paths import is_under

_ALWAYS_WANTED = ("iosfwd", "cstddef", "cstdint")
_STANDARD_NAME = re.compile(r"\bstd::(\w+)")


class Level(IntEnum):
    """In which configurations one file reaches another."""

    SURE = 0  # in every configuration, by lines that the project wrote
    READ = 1  # in this build
    POSSIBLE = 2  # in some configuration


class Reachable(NamedTuple):
    """A file and all that it leads to, at each Level."""

    sure: int
    read: int
    possible: int

    def joined(self, other: "Reachable", is_sure: bool = True, is_taken: bool = True) -> "Reachable":
        return Reachable(
            self.sure | other.sure if is_sure else self.sure,
            self.read | other.read if is_taken else self.read,
            self.possible | other.possible,
        )


@dataclass(frozen=True, eq=False, slots=True)
class Line:
    """One `#include`. With no directive, it stands for all of a system header's, or for a unit's forced includes."""

    file: str
    targets: tuple[str, ...]  # none if nothing here has that name
    directive: Directive | None = None
    is_taken: bool = True
    is_sure: bool = False  # false also where the target is a private part of the file

    @property
    def number(self) -> int:
        return self.directive.line if self.directive else 0

    @property
    def written(self) -> str:
        return self.directive.written if self.directive else ""


class IncludeGraph:
    def __init__(
        self, index: Index, reader: BuildReader, unit_files: Mapping[CompileCommand, UnitFiles]
    ) -> None:
        self.index = index
        self.texts = reader.texts
        self.code = reader.code
        self.readers: dict[str, list[CompileCommand]] = defaultdict(list)
        for command, preprocessed in unit_files.items():
            for file in preprocessed.sizes:
                self.readers[file].append(command)
        self.readers = dict(self.readers)
        read = [*unit_files.values(), *self._probes(reader, unit_files)]
        self.sizes = dict(sorted({pair for one in read for pair in one.sizes.items()}))  # the largest of each
        taken = _taken(read)
        others = {file: own for file, own in unindexed_files(index).items() if file not in self.sizes}
        self._nodes: list[Hashable] = [*sorted({*self.sizes, *index.scans, *others})]
        self._places = {node: at for at, node in enumerate(self._nodes)}
        self.files = [node for node in self._nodes if isinstance(node, str)]
        self.everything = self.bits(self.files)
        self.system = self.bits(filter(reader.is_system, self.files))
        self.own = self.bits(file for file in index.scans if is_maintained(index, file)) & ~self.system
        self.system_names = self._system_names(reader.system_folders)
        self.standard: dict[str, list[str]] = {}  # the files of each standard header
        for file, name in self.system_names.items():
            self.standard.setdefault(name, []).append(file)
        self.lines = {file: self._lines(file, taken.get(file, {})) for file in self.files}
        for file, (headers, spellings) in others.items():
            standard = (one for spelling in spellings for one in self.standard.get(spelling, ()))
            self.lines[file] = [Line(file, (*headers, *standard), is_sure=True)]
        self._add_imports()
        self.only_by_umbrella: set[str] = set()  # a library's files that no other line of the project brings
        self.umbrellas = self._open_umbrellas(taken)
        edges = {
            file: tuple({t: 0 for line in own for t in line.targets}) for file, own in self.lines.items()
        }
        self.edges = Adjacency().updated(edges)
        # Each is one file or one cycle. The included come before their includers.
        self.groups = [sorted(group) for group in reversed(self.edges.topological_order())]
        self.reachables = {file: self.bare_reachable(file) for file in self.files}
        for group in self.groups:
            self._close(group)
        self._planes = self._size_planes()
        self.weights: Memo[int] = Memo(lambda file: self.weight(self.reachables[file].read))

    def bit(self, node: Hashable) -> int:
        """Whatever else a file can provide, such as a forward declaration, may be given one too."""
        if node not in self._places:
            self._places[node] = len(self._nodes)
            self._nodes.append(node)
        return 1 << self._places[node]

    def bits(self, files: Iterable[str]) -> int:
        return sum(map(self.bit, set(files)))

    def is_unit(self, file: str) -> bool:
        """By its name, or because nothing includes it, as with a grammar or a linker script."""
        is_included = self.edges.backward.get(file) or extension(file) in (*HEADER_EXTENSIONS, "")
        return is_unit(file) or not is_included

    def guard_of(self, file: str) -> str:
        """The macro of its include guard. Empty if it has none."""
        scan = self.index.scans.get(file)
        return scan.guard.macro if scan and scan.guard else ""

    def named(self, *headers: str) -> int:
        """The files of some standard headers."""
        return self.bits(file for header in headers for file in self.standard.get(header, ()))

    def files_in(self, bits: int) -> list[str]:
        return [self.files[at] for at in positions(bits) if at < len(self.files)]

    def weight(self, bits: int) -> int:
        """The code lines of those files together."""
        return sum((bits & plane).bit_count() << power for power, plane in enumerate(self._planes))

    def bare_reachable(self, file: str) -> Reachable:
        return Reachable(*[self.bit(file)] * 3)

    def _add_imports(self) -> None:
        """A C++20 import gives a file what an include of the header, or of the module's units, would."""
        files = self.files_in(self.everything & ~self.system)
        files = [file for file in files if "import" in self.texts[file] or "module" in self.texts[file]]
        modules: dict[str, list[str]] = defaultdict(list)
        for file in files:
            modules[module_of(self.texts[file])].append(file)
        modules.pop("", None)
        for file in files:
            targets = list(modules.get(module_of(self.texts[file]), ()))
            for name in (one.name for one in module_lines(self.texts[file]) if one.is_import):
                is_header = name[0] in '"<'
                targets += (
                    files_matching(self.index, file, name[1:-1])
                    if is_header
                    else modules.get(name.partition(":")[0], ())
                )
            if known := tuple(one for one in targets if one in self._places and one != file):
                self.lines[file].append(Line(file, known, is_sure=True))

    def _open_umbrellas(self, taken: Mapping[str, Mapping[int, set[str]]]) -> LibraryUmbrellas:
        """To include a library's umbrella header is to include its parts, so a repair may name those."""
        written = {
            target: line.written
            for file in self.files_in(self.own)
            for line in self.lines[file]
            for target in line.targets
            if line.directive and line.directive.literal and not self.bit(target) & self.own
        }
        targets = {file: set[str]().union(*own.values()) for file, own in taken.items()}
        umbrellas = LibraryUmbrellas(written, targets, self.texts, self.code)
        for file in umbrellas.lists:
            self.lines[file].append(Line(file, tuple(sorted(targets[file])), is_sure=True))
        # Such a library is the system's wherever it is installed. To study each of its files would take minutes.
        beneath = reach(targets, umbrellas.lists)
        self.system |= self.bits(
            one for one in beneath if one in self._places and not self.index.root_of(one)
        )
        self.only_by_umbrella = beneath - reach(targets, written.keys() - umbrellas.lists)
        return umbrellas

    def _probes(self, reader: BuildReader, unit_files: Mapping[CompileCommand, UnitFiles]) -> list[UnitFiles]:
        """Reads the standard headers that a repair may add, though no unit includes them yet."""
        texts = (reader.texts[file] for file in self.readers if self.index.root_of(file))
        names = {name for text in texts for name in _STANDARD_NAME.findall(text)}
        headers = {*_ALWAYS_WANTED, *filter(None, map(STANDARD_HEADER_OF.get, names))}
        text = "".join(f"#include <{header}>\n" for header in sorted(headers))
        for command in unit_files:
            if reader.toolchains.of(command).language.is_cxx:
                sizes, includes, branches, _ = reader.read(command, text)
                del sizes[command.unit]
                return [UnitFiles(sizes, [one for one in includes if one[0] != command.unit], branches)]
        return []

    def _system_names(self, folders: Iterable[str]) -> dict[str, str]:
        """How the standard headers among the files are spelled."""
        pairs = ((file, folder) for file in self.files_in(self.system) for folder in folders)
        names = ((file, file[len(folder) + 1 :]) for file, folder in pairs if is_under(file, folder))
        return {file: name for file, name in names if name in STANDARD}

    def _lines(self, file: str, taken: Mapping[int, set[str]]) -> list[Line]:
        lines, is_read = [], file in self.sizes
        written = (
            self.index.inclusions(file) if file in self.index.scans and not self._is_system(file) else ()
        )
        private = self._private_lines(file) if is_read and self.bit(file) & self.own else set()
        for inclusion in written:
            directive = inclusion.directive
            if directive and not inclusion.kind.is_module_import:  # see `_add_imports`
                known = [one for one in inclusion.targets if one in self._places]
                targets = (
                    sorted(taken.get(directive.line, ()))
                    or known
                    or self.standard.get(directive.spelling, [])
                )
                is_sure = directive.line not in private and self._is_sure(file, directive, targets)
                lines.append(
                    Line(file, tuple(targets), directive, directive.line in taken or not is_read, is_sure)
                )
        numbers = {line.number for line in lines}
        rest = {target for number, targets in taken.items() if number not in numbers for target in targets}
        return [*lines, Line(file, tuple(sorted(rest)))] if rest else lines

    def _is_system(self, file: str) -> bool:
        return bool(self.bit(file) & self.system)

    def _is_sure(self, file: str, directive: Directive, targets: Sequence[str]) -> bool:
        if directive.condition or not directive.literal or directive.request.kind is not EdgeKind.INCLUDE:
            return False
        if not self.bit(file) & self.own:
            return False
        if all(map(self._is_system, targets)):  # C and C++ may each have their own
            return True
        target = targets[0]
        is_header = extension(target) in (*HEADER_EXTENSIONS, "") and not is_body_of(target, file)
        return len(targets) == 1 and is_header

    def _private_lines(self, file: str) -> set[int]:
        """Those that export what they include, or stand between braces."""
        return {*marked_lines(self.texts[file]).exported, *directives_in_braces(self.code[file])}

    def _close(self, group: Sequence[str]) -> None:
        is_settled = False
        while not is_settled:
            is_settled = True
            for file in group:
                reachable = self.reachables[file]
                for line in self.lines[file]:
                    for target in line.targets:
                        reachable = reachable.joined(self.reachables[target], line.is_sure, line.is_taken)
                is_settled &= len(group) == 1 or reachable == self.reachables[file]
                self.reachables[file] = reachable

    def _size_planes(self) -> list[int]:
        """For each binary digit, the files whose size has it. So a sum takes a few operations, however many files."""
        digits = max(self.sizes.values(), default=0).bit_length()
        return [
            self.bits(file for file, size in self.sizes.items() if size >> at & 1) for at in range(digits)
        ]


def _taken(units: Iterable[UnitFiles]) -> dict[str, dict[int, set[str]]]:
    """The targets of each include that some unit takes, by its file and line."""
    taken: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for includer, line, target in {one for unit in units for one in unit.includes}:
        taken[includer][line].update(filter(None, [target]))
    return taken
