"""The include graph of the files whose names are known, with what each header passes on and who declares what.

A header outside the project is a node by its spelling in angle brackets. The table of standard names describes
some. The others are opaque, as is a file of the project that could not be parsed: they may supply anything.
"""

import re
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from functools import cached_property
from typing import NamedTuple

from includemap.cpp.declarations import SymbolKind
from includemap.cpp.file_names import FileNames
from includemap.cpp.scan import EdgeKind
from includemap.cpp.standard_names import DESCRIBED
from includemap.index.graph import reach
from includemap.index.inclusion import Inclusion
from includemap.index.resolution import Outcome
from includemap.index.roles import is_maintained, is_precompiled, is_umbrella
from includemap.index.snapshot import Index
from includemap.vfs.containers import Memo
from includemap.vfs.file_kinds import HEADER_EXTENSIONS, extension, is_body_of, is_test_of, is_unit, stem
from includemap.vfs.paths import is_under

PRIVATE_FOLDER = re.compile(r"(?i)/(?:details?|impl|internal|private|bits)/")
# What follows the name of a header in those of the pieces that it includes, as in `clock_fwd.h`.
_PUBLIC_PIECE = re.compile(r"(?i)[-_.]?(?:fwd|forward|decls?|defs|types|export)$")
_PRIVATE_PIECE = re.compile(r"(?i)(?:[-_.]?(?:details?|internal|impl|priv|private)|_p)$")


def _is_named_after(header: str, piece: str, suffix: re.Pattern[str]) -> bool:
    return suffix.subn("", stem(piece)) == (stem(header), 1)


def is_own_header(file: str, header: str) -> bool:
    is_tested = is_unit(file) and (stem(file) == stem(header) or is_test_of(file, header))
    return is_tested or (stem(file).startswith(stem(header)) and is_body_of(file, header))


def system_node(spelling: str) -> str:
    return f"<{spelling}>"


def standard_spellings(nodes: Iterable[str]) -> set[str]:
    """Of those nodes that the table describes."""
    return {one[1:-1] for one in nodes if one[0] == "<"} & DESCRIBED


class Line(NamedTuple):
    inclusion: Inclusion
    nodes: tuple[str, ...]
    is_sure: bool  # every configuration reads this one node
    is_at_top: bool  # ahead of the file's code

    @property
    def number(self) -> int:
        return self.inclusion.line or 0


class NameGraph:
    """Get it with `name_graph`. Each mapping fills as it is asked."""

    def __init__(self, index: Index) -> None:
        # The index holds this graph. A cycle would keep both long after the next edit.
        self.index: Index = weakref.proxy(index)
        self.files, self.give_way = index.names.files, index.names.give_way
        lines = self.lines = {file: self._lines(file) for file in self.files if file in index.scans}
        edges = self.edges = {
            file: [one for line in own for one in line.nodes] for file, own in lines.items()
        }
        sure_edges = self.sure_edges = {
            file: [line.nodes[0] for line in own if line.is_sure and line.is_at_top]
            for file, own in lines.items()
        }
        # Each holds the node itself too.
        closure = self.closure = Memo(lambda node: reach(edges, [node]))
        self.sure_closure = Memo(lambda node: reach(sure_edges, [node]))
        self.always_read = _reach_by(Memo.of_method(self._always_included))
        self.supplied = _reach_by(Memo.of_method(self._exported))
        self.promised = _reach_by(Memo.of_method(self._promised))
        self._is_relied_on = Memo.of_method(self._find_is_relied_on)
        self._by_inclusion = Memo(lambda file: {line.inclusion: line for line in lines[file]})
        self.standard = Memo(lambda node: standard_spellings(closure[node]))

    def _lines(self, file: str) -> list[Line]:
        self.give_way()
        lines, code_line = [], self.index.scans[file].code_line
        for one in self.index.inclusions(file):
            is_external = one.resolution.outcome is Outcome.EXTERNAL
            nodes = one.targets or (system_node(one.spelling) if is_external else f"?{one.spelling}",)
            if one.is_guess or one.resolution.outside:
                nodes = tuple(
                    dict.fromkeys((*nodes, system_node(one.spelling) if is_external else f"?{one.spelling}"))
                )
            is_plain = one.kind is EdgeKind.INCLUDE and bool(one.directive and one.directive.literal)
            is_at_top = not one.line or not code_line or one.line <= code_line
            is_at_top &= one.line not in self.files[file].in_braces
            lines.append(Line(one, nodes, is_plain and not one.condition and len(nodes) == 1, is_at_top))
        return sorted(lines, key=lambda line: line.number)

    def line_of(self, inclusion: Inclusion) -> Line | None:
        """None if there are no answers for its file."""
        if inclusion.includer not in self.index.names.asked:
            return None
        return self._by_inclusion[inclusion.includer].get(inclusion)

    def is_opaque(self, node: str) -> bool:
        if node in self.files:
            return self.index.scans[node].uses_modules  # a module's names are not known
        return node[0] != "<" or node[1:-1] not in DESCRIBED

    def meets_modules(self, file: str) -> bool:
        return any(self.index.scans[one].uses_modules for one in self.closure[file] if one in self.lines)

    def is_export(self, line: Line) -> bool:
        """Whether the includer is meant to supply what the line does, so that its own users need not."""
        is_ordinary = line.is_sure and line.is_at_top and not is_umbrella(self.index, line.inclusion.includer)
        return not is_ordinary or self._is_plain_export(line)

    def _nodes_of(self, node: str, is_followed: Callable[[Line], bool]) -> list[str]:
        return [one for line in self.lines.get(node, ()) if is_followed(line) for one in line.nodes]

    def _always_included(self, node: str) -> list[str]:
        return self._nodes_of(node, lambda line: line.is_sure)

    def _exported(self, node: str) -> list[str]:
        return self._nodes_of(node, self.is_export)

    def _promised(self, node: str) -> list[str]:
        """For standard headers, and stricter than `is_export`: where a line stands says nothing of whom it is for."""
        return self._nodes_of(node, lambda line: self._is_plain_export(line) or self._is_relied_on[node])

    def _find_is_relied_on(self, header: str) -> bool:
        """Whether it is an umbrella that sources leave their standard headers to, and do not repeat them."""
        index, scan = self.index, self.index.scans[header]
        if not is_umbrella(index, header):
            return False
        if scan.code_line is None or is_precompiled(index, header):
            return True
        standard = DESCRIBED.intersection(one.spelling for one in scan.requests())
        units = [one for one in index.graph.edges.backward.get(header, ()) if is_unit(one)]
        scans = (index.scans[one] for one in units if one in index.scans)
        repeating = sum(any(one.spelling in standard for one in own.requests()) for own in scans)
        return 2 * repeating <= len(units)

    def _is_plain_export(self, line: Line) -> bool:
        file = line.inclusion.includer
        names, target = self.files[file], line.nodes[0]
        if line.number in names.marks.exported or not names.has_substance:
            return True
        if target not in self.files:
            return not is_maintained(self.index, file) and self.is_opaque(target)
        is_piece = self.is_part(target, file) or _is_named_after(file, target, _PUBLIC_PIECE)
        return is_piece or not is_maintained(self.index, file) or self.is_private(target, file)

    def is_part(self, header: str, includer: str) -> bool:
        """Whether it is a piece of the includer's own text, such as a table or the bodies of templates."""
        scan = self.index.scans[header]
        is_header = extension(header) in (*HEADER_EXTENSIONS, "") and not is_body_of(header, includer)
        return not is_header or not (scan.guard_lines() or scan.idempotent or self._declares_types(header))

    def _declares_types(self, header: str) -> bool:
        """An old header may lack a guard. A list for an X macro declares nothing by itself."""
        kinds = {one.kind for own in self.files[header].declared.values() for one in own}
        return bool(kinds - {SymbolKind.MACRO}) and not self.files[header].calls

    def is_private(self, header: str, user: str) -> bool:
        """Whether the user is not meant to name it, by what it says of itself, by its name or by its folder."""
        wholes = (one for one in self.index.graph.edges.backward.get(header, ()) if not is_unit(one))
        is_piece = _PRIVATE_PIECE.search(stem(header)) and any(
            _is_named_after(one, header, _PRIVATE_PIECE) for one in wholes
        )
        if self.files[header].is_private or is_piece:
            return True
        root = self.index.root_of(header)
        folders = PRIVATE_FOLDER.finditer(header, len(root.path) if root else 0)
        return any(not is_under(user, header[: one.end() - 1]) for one in folders)

    @cached_property
    def declarers(self) -> dict[str, list[str]]:
        """The files that declare each name at namespace scope, or as a macro."""
        return self._files_by_word(lambda names: names.declared)

    @cached_property
    def describers(self) -> dict[str, list[str]]:
        """The files that have a signature or a body for each name, be it a member's."""
        return self._files_by_word(lambda names: names.signatures.keys() | names.bodies.keys())

    def _files_by_word(self, words_of: Callable[[FileNames], Iterable[str]]) -> dict[str, list[str]]:
        files = defaultdict(list)
        for file, names in self.files.items():
            self.give_way()
            for word in words_of(names):
                files[word].append(file)
        return dict(files)

    def declaring(self, word: str, among: Set[str]) -> list[str]:
        return [one for one in self.declarers.get(word, ()) if one in among]

    def describing(self, word: str, among: Set[str]) -> list[str]:
        return [one for one in self.describers.get(word, ()) if one in among]

    def kinds(self, file: str, word: str) -> set[SymbolKind]:
        return {one.kind for one in self.files[file].declared.get(word, ())}

    def is_cxx(self, file: str) -> bool:
        """Whether no C compiler could read it."""
        names = self.files[file]
        has_cxx = bool(names.qualified or names.namespaces) and "__cplusplus" not in names.tested
        return extension(file) not in ("c", "h", "m", "s", "sx") or (extension(file) == "h" and has_cxx)


def name_graph(index: Index) -> NameGraph:
    return index.memo(NameGraph)


def _reach_by(followed: Memo[list[str]]) -> Memo[set[str]]:
    """For each node, itself and all that it reaches by such edges."""

    def find(node: str) -> set[str]:
        found, pending = {node}, [node]
        for one in pending:
            fresh = [other for other in followed[one] if other not in found]
            found.update(fresh)
            pending += fresh
        return found

    return Memo(find)
