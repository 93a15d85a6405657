"""Finds what each unit reads: by preprocessing it, or with no database by walking the `all` graph.

Both classes give a FileView for one file, and add each unit's savings to a BuildCosts.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from includemap.build.command import CompileCommand, Language, language_of
from includemap.build.database import is_precompiling
from includemap.cost.imports import import_targets
from includemap.cost.unit_store import UnitStore
from includemap.cpp.preprocessed_unit import EstimateReason, PreprocessedUnit, ReasonKind
from includemap.cpp.scan import Form, Request, Scan
from includemap.index.build_costs import FORCED_LINE, BuildCosts, UnitGraph, UnitSavings
from includemap.index.build_view import Basis, FileView
from includemap.index.graph import reach
from includemap.index.inputs import ComputedTargets
from includemap.index.resolution import Outcome, Resolution
from includemap.index.snapshot import Index, Resolutions
from includemap.vfs.file_kinds import extension, is_unit, stem
from includemap.vfs.messages import Progress
from includemap.vfs.paths import ancestors, folder_of, shared_depth

_MOST_UNITS = 1000  # past this, totals come from a sample
_SAMPLE = 400
_Unit = TypeVar("_Unit")
Steps = Iterator[tuple[int, int]]  # work in small steps, which yields (done, total) after each
_UNITS_TRIED = 3  # in search of one that reads a header, before flags are borrowed
_SYSTEM_HEADERS_UNIT = "/includemap/system headers"  # not a real file: it includes each system header in use
_C_EXTENSIONS = ("c", "m", "s", "sx")
_UNITS_ASKED = 20  # to decide whether a `.h` file is C or C++


def sample_of(index: Index, units: Sequence[_Unit], path: Callable[[_Unit], str]) -> Sequence[_Unit]:
    """All units, or a sample of many. It is drawn by a hash of the path, so it is stable across machines and edits."""
    if len(units) <= _MOST_UNITS:
        return units
    ordered = sorted(units, key=lambda unit: zlib.crc32(index.label(path(unit)).encode()))
    return sorted(ordered[:_SAMPLE], key=path)


def commands_of(index: Index, every_configuration: bool = True) -> list[CompileCommand]:
    """The build's commands. A `compile_flags.txt` gives one to each source below it that no database lists."""
    workspace = index.workspace
    commands = [
        command
        for database in workspace.databases
        for command in (database.commands if every_configuration else database.default_commands)
    ]
    by_folder = {folder_of(one.path): one.for_folder for one in workspace.databases if one.for_folder}
    others = workspace.kept - workspace.rules.builds.units.keys() if by_folder else ()
    for unit in sorted(filter(is_unit, others)):
        if flags := next(filter(None, map(by_folder.get, ancestors(unit))), None):
            commands.append(flags._replace(unit=unit))
    return commands


def unity_members(index: Index) -> set[str]:
    """The sources that are compiled only as a part of a unity source."""
    databases = index.workspace.databases
    members = {file for one in databases for files in one.unity_sources.values() for file in files}
    return members - index.workspace.rules.builds.units.keys() if members else members


def with_computed_includes(index: Index) -> set[str]:
    resolutions = index.derived.resolutions
    return {file for file, own in resolutions.items() for request in own if request.form is Form.COMPUTED}


class BuildEvaluation:
    """With a database: each unit is preprocessed under its own command."""

    def __init__(self, store: UnitStore, commands: Sequence[CompileCommand], is_live: bool) -> None:
        """`is_live` is for the editor: it starts no worker processes, and sums a sample of a large build."""
        self.commands = commands
        self._store = store
        self._is_live = is_live
        self._sample = None if is_live else commands  # a sample is drawn when first needed
        self._by_unit: dict[str, list[CompileCommand]] = {}
        for command in commands:
            self._by_unit.setdefault(command.unit, []).append(command)
        store.set_commands(commands)

    def file_view(self, index: Index, file: str) -> FileView:
        readers, is_complete = self._readers(index, file)
        command = readers[0] if readers else self._nearest(index, file)
        units = list(map(self._store.preprocessed, readers)) or [self._with_flags_of(command, file)]
        toolchain = self._store.toolchain(command)
        return FileView(
            file,
            index.scans[file],
            Basis.BUILD if readers else Basis.BORROWED,
            graphs=tuple(map(UnitGraph.of, units)),
            compiler="" if toolchain.refusal else toolchain.name,
            unit=command.unit,
            estimate_reasons=units[0].estimate_reasons,
            is_complete=is_complete,
        )

    def _readers(self, index: Index, file: str) -> tuple[list[CompileCommand], bool]:
        """Enough commands to cover the file's include lines, and whether no other command could cover more."""
        readers: list[CompileCommand] = []
        untaken, is_complete = set(index.scans[file].request_lines()), index.whole
        for tried, command in enumerate(self._may_read(index, file)):
            is_needed = command.unit == file or (not readers and tried < _UNITS_TRIED)
            unit = self._store.preprocessed(command) if is_needed else self._store.cached(command)
            if not unit:
                is_complete = False
            elif file in unit.files:
                taken = {line for line, _ in unit.includes_in(file)}
                taken.update(line for importer, line in unit.imports if importer == file)
                if not readers or taken & untaken:
                    readers.append(command)
                    untaken -= taken
                if not untaken:
                    break
        return readers, is_complete

    def _may_read(self, index: Index, file: str) -> Iterator[CompileCommand]:
        """The commands whose units may read the file, nearest first. The `all` graph lacks system headers."""
        if index.root_of(file):
            units: Iterable[str] = index.graph.edges.leading_to(file)
        else:
            units = (
                one.unit
                for one in self.commands
                if (known := self._store.cached(one)) and file in known.files
            )
        return chain.from_iterable(self._by_unit.get(unit, ()) for unit in units)

    def _nearest(self, index: Index, file: str) -> CompileCommand:
        def closeness(command: CompileCommand) -> tuple[bool, int, bool]:
            is_c = extension(command.unit) == "c"
            same_language = extension(file) == "h" or is_c == (extension(file) == "c")
            return same_language, shared_depth(file, command.unit), stem(file) == stem(command.unit)

        return max(self.commands, key=closeness)

    def _with_flags_of(self, command: CompileCommand, file: str) -> PreprocessedUnit:
        language = "" if is_unit(file) else language_of(command).value
        return self._store.extra_unit(command._replace(unit=file, language=language))

    def add_units(self, index: Index, totals: BuildCosts) -> Steps:
        commands = self._sampled(index)
        yield from self._preprocess_in_workers(commands, with_savings=True)
        # A header that leaves a precompiled one saves nothing if its users include it too: each would then parse it.
        needed_by_users: set[str] = set()
        for command in sorted(commands, key=is_precompiling):
            unit, savings = self._store.preprocessed(command), self._store.savings(command)
            if unit.precompiled:
                needed_by_users.update(
                    set(savings.included_twice()).intersection(unit.files[: unit.precompiled + 1])
                )
            elif needed_by_users and is_precompiling(command):
                savings = savings.without_edges_to(needed_by_users)
            totals.add(savings, unit.estimate_reasons)
            for _, _, target in import_targets(index, unit.imports):
                totals.importers.setdefault(target, set()).add(unit.unit)
            yield totals.summed, len(commands)

    def preprocess(self, commands: Sequence[CompileCommand], progress: Progress) -> list[PreprocessedUnit]:
        for done, total in self._preprocess_in_workers(commands, with_savings=False):
            progress("Reading units", done, total)
        return list(map(self._store.preprocessed, commands))

    def commands_for(self, units: Iterable[str]) -> list[CompileCommand]:
        return [command for unit in sorted(units) for command in self._by_unit.get(unit, ())]

    def computed_targets(self, index: Index, progress: Progress) -> ComputedTargets:
        """The files that each `#include MACRO` expands to in the units."""
        computing = with_computed_includes(index)
        reaching = index.graph.dependents(computing)
        commands = [command for command in self._sampled(index) if command.unit in reaching]
        seen: dict[str, set[tuple[int, str | None]]] = {}
        for unit in self.preprocess(commands, progress):
            for file in computing.intersection(unit.files):
                seen.setdefault(file, set()).update(unit.includes_in(file))
        targets = {file: _by_operand(index, file, includes) for file, includes in seen.items()}
        return {file: own for file, own in targets.items() if own}

    def _sampled(self, index: Index) -> Sequence[CompileCommand]:
        if self._sample is None:
            self._sample = sample_of(index, self.commands, lambda command: command.unit)
        return self._sample

    def _preprocess_in_workers(self, commands: Sequence[CompileCommand], with_savings: bool) -> Steps:
        return iter(()) if self._is_live else self._store.preprocess_in_workers(commands, with_savings)


def _by_operand(index: Index, file: str, includes: set[tuple[int, str | None]]) -> dict[str, tuple[str, ...]]:
    operands = {
        one.line: one.spelling for one in index.scans[file].directives() if one.request.form is Form.COMPUTED
    }
    targets: dict[str, set[str]] = {}
    for line, target in includes:
        if line in operands and target and index.root_of(target):
            targets.setdefault(operands[line], set()).add(target)
    return {operand: tuple(sorted(files)) for operand, files in targets.items()}


class _Includes(NamedTuple):
    """The includes of one project file."""

    scan: Scan | None
    resolutions: Resolutions | None
    targets: Sequence[str]
    lines: Sequence[int]
    outside: Sequence[tuple[int, str]] = ()  # the line, and an operand for the compiler to look for
    # The unconditional ones that lead to no project file, by line. A conditional one is often for another platform.
    unresolved: Mapping[int, Request] = {}
    imports: Sequence[int] = ()  # the lines of its C++20 imports


class AllViewEvaluation:
    """With no database: every branch of the project's files counts, and a compiler supplies the system headers."""

    def __init__(self, store: UnitStore, commands: Sequence[CompileCommand] = ()) -> None:
        """With commands, system headers are read under their flags, and not under the default compiler's."""
        self._commands = commands
        self._store = store
        self._includes: dict[str, _Includes] = {}
        self._savings: dict[Language, tuple[UnitGraph, dict[str, UnitSavings]]] = {}
        self._sample: tuple[frozenset[str], Sequence[str]] = (frozenset(), ())  # all units, and those drawn
        self._system: tuple[object, UnitGraph] | None = None  # the last system headers, and their graph

    def file_view(self, index: Index, file: str) -> FileView:
        language = _language_of(index, file)
        graph, compiler = self._graph(index, [file], language), ""
        if _SYSTEM_HEADERS_UNIT in graph.targets:
            toolchain = self._store.toolchain(self._command(language))
            compiler = "" if toolchain.refusal else toolchain.name
        estimate_reasons = tuple(
            reason for own in self._estimate_reasons(index, graph).values() for reason in own
        )
        return FileView(
            file, index.scans[file], Basis.ALL_VIEW, (graph,), compiler, estimate_reasons=estimate_reasons
        )

    def add_units(self, index: Index, totals: BuildCosts) -> Steps:
        if self._sample[0] is not index.graph.units:
            self._sample = (index.graph.units, sample_of(index, sorted(index.graph.units), str))
        units = self._sample[1]
        for file in filter(index.scans.__contains__, index.graph.pulls_in(units)):
            self._store.code_lines(file)
            yield 0, len(units)
        for graph, own in self.by_language(index, units):
            if totals.counts_files:
                graph = graph._replace(sizes=dict.fromkeys(graph.sizes, 1))
            savings = self._still_valid(_language_of(index, graph.unit), graph)
            estimate_reasons = self._estimate_reasons(index, graph)
            for unit in own:
                if unit not in savings:
                    savings[unit] = UnitSavings.of(graph._replace(unit=unit))
                inexact = filter(estimate_reasons.__contains__, savings[unit].files)
                totals.add(
                    savings[unit], tuple(reason for file in inexact for reason in estimate_reasons[file])
                )
                yield totals.summed, len(units)

    def by_language(self, index: Index, units: Sequence[str]) -> Iterator[tuple[UnitGraph, list[str]]]:
        """The units of each language, with one graph that holds all that they read."""
        for language in (Language.C, Language.CXX):
            if own := [unit for unit in units if _language_of(index, unit) is language]:
                yield self._graph(index, own, language), own

    def _still_valid(self, language: Language, graph: UnitGraph) -> dict[str, UnitSavings]:
        old, savings = self._savings.get(language, (graph, {}))
        changed = {
            file
            for file, targets in old.targets.items()
            if (targets, old.lines[file], old.sizes[file])
            != (graph.targets.get(file), graph.lines.get(file), graph.sizes.get(file))
        }
        savings = {unit: one for unit, one in savings.items() if changed.isdisjoint(one.files)}
        self._savings[language] = (graph, savings)
        return savings

    def _graph(self, index: Index, starts: Sequence[str], language: Language) -> UnitGraph:
        """The graph of all that any of the files reads. Its `unit` is the first of them."""
        own = {file: self._includes_of(index, file) for file in index.graph.pulls_in(starts)}
        if any(one.imports for one in own.values()):
            read = reach({file: one.targets for file, one in own.items()}, starts)
            own = {file: one for file, one in own.items() if file in read}
        operands = sorted({operand for one in own.values() for _, operand in one.outside})
        system = self._system_headers(operands, language)
        found = {
            operands[line - 1]: file for line, file in system.includes_of(system.unit) if line != FORCED_LINE
        }
        targets, lines, sizes = dict(system.targets), dict(system.lines), dict(system.sizes)
        not_found: set[tuple[str, int]] = set()
        for file, includes in own.items():
            targets[file], lines[file] = includes.targets, includes.lines
            if beneath := [(line, found[operand]) for line, operand in includes.outside if operand in found]:
                targets[file] = [*includes.targets, *(header for _, header in beneath)]
                lines[file] = [*includes.lines, *(line for line, _ in beneath)]
            sizes[file] = self._store.code_lines(file) if includes.scan else 0
            if includes.unresolved:
                not_found.update((file, line) for line in includes.unresolved.keys() - lines[file])
        imports = tuple((file, line) for file, includes in own.items() for line in includes.imports)
        return UnitGraph(starts[0], targets, lines, sizes, frozenset(not_found), imports=imports)

    def _system_headers(self, operands: list[str], language: Language) -> UnitGraph:
        """The graph of a unit that includes each of these, one to a line."""
        if not operands:
            return UnitGraph(_SYSTEM_HEADERS_UNIT, {}, {}, {})
        command = self._command(language)
        unit = self._store.extra_unit(command, "".join(f"#include {operand}\n" for operand in operands))
        if not self._system or self._system[0] is not unit:
            self._system = (unit, UnitGraph.of(unit))
        return self._system[1]

    def _command(self, language: Language) -> CompileCommand:
        for command in self._commands:
            if language_of(command) is language:
                return command._replace(unit=_SYSTEM_HEADERS_UNIT, language=language.value)
        return self._store.toolchains.default_command(_SYSTEM_HEADERS_UNIT, language)

    def _estimate_reasons(self, index: Index, graph: UnitGraph) -> dict[str, list[EstimateReason]]:
        """The includes that count as empty because their header was not found, by includer."""
        estimate_reasons: dict[str, list[EstimateReason]] = {}
        for file, line in sorted(graph.not_found):
            request = self._includes[file].unresolved[line]
            is_ambiguous = index.derived.resolutions[file][request].outcome is Outcome.AMBIGUOUS
            kind = ReasonKind.UNKNOWN_INCLUDE if is_ambiguous else ReasonKind.MISSING_HEADER
            estimate_reasons.setdefault(file, []).append(EstimateReason(kind, file, line, request.written))
        return estimate_reasons

    def _includes_of(self, index: Index, file: str) -> _Includes:
        scan, resolutions = index.scans.get(file), index.derived.resolutions.get(file)
        if scan is None or resolutions is None:  # only the docs know it
            documented = index.graph.edges.forward.get(file, ())
            return _Includes(None, None, documented, [FORCED_LINE] * len(documented))
        known = self._includes.get(file)
        if not known or known.scan is not scan or known.resolutions is not resolutions:
            known = self._includes[file] = _includes(scan, resolutions)
        return known


def _includes(scan: Scan, resolutions: Mapping[Request, Resolution]) -> _Includes:
    targets, lines, outside, unresolved, imports = [], [], [], {}, []
    for line, request in zip(scan.request_lines(), scan.requests(), strict=True):
        if request.kind.is_module_import:
            imports.append(line)
            continue
        resolution = resolutions[request]
        for target in resolution.targets:
            targets.append(target)
            lines.append(line)
        if not resolution.targets and resolution.outcome in (Outcome.EXTERNAL, Outcome.MISSING):
            outside.append((line, f"<{(*resolution.outside, request.spelling)[0]}>"))
        if not (resolution.targets or request.conditional or resolution.outcome is Outcome.COMPUTED):
            unresolved[line] = request
    return _Includes(scan, resolutions, targets, lines, outside, unresolved, imports)


def _language_of(index: Index, file: str) -> Language:
    """A `.h` file is taken for C unless one of the nearest units that read it is C++."""
    if extension(file) == "h":
        units = list(islice(filter(is_unit, index.graph.edges.leading_to(file)), _UNITS_ASKED))
    else:
        units = [file]
    is_c = units and all(extension(unit) in _C_EXTENSIONS for unit in units)
    return Language.C if is_c else Language.CXX
