"""What each unit reads: by its compile command, or with no database by the `all` graph."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from includemap.build.command import CompileCommand, Language, language_of
from includemap.build.times import header_times, unit_times
from includemap.cost.unit_store import UnitStore
from includemap.cpp.preprocessed_unit import EstimateReason, PreprocessedUnit, ReasonKind
from includemap.cpp.scan import Form, Request, Scan
from includemap.index.build_costs import FORCED_LINE, BuildCosts, UnitGraph, UnitSavings
from includemap.index.build_view import Basis, FileView, Measured, Times
from includemap.index.inputs import Named
from includemap.index.resolution import Outcome, Resolution
from includemap.index.snapshot import Index, Resolutions
from includemap.vfs.file_kinds import extension, is_unit, stem
from includemap.vfs.file_source import FileSource
from includemap.vfs.messages import Progress
from includemap.vfs.paths import ancestors, folder_of, shared_depth
from includemap.vfs.record import Memos, Record, Stored

# JOINED: The two ways to price a workspace have one shape. This is it, with the choice of a sample.
MOST_UNITS = 1000  # past this, a sample is weighed
_SAMPLE = 400
_Unit = TypeVar("_Unit")
Steps = Iterator[tuple[int, int]]  # work that says after each step how much is done, and of how much


class Evaluation(ABC):
    @abstractmethod
    def file_view(self, index: Index, file: str) -> FileView:
        """For a file whose source the index has."""

    @abstractmethod
    def new_totals(self, index: Index) -> BuildCosts: ...

    @abstractmethod
    def weigh(self, index: Index, build_costs: BuildCosts) -> Steps: ...


def sample_of(index: Index, units: Sequence[_Unit], path: Callable[[_Unit], str]) -> Sequence[_Unit]:
    """Drawn by a hash of the path, so that it is the same on every machine and hardly changes as units come and go."""
    if len(units) <= MOST_UNITS:
        return units
    ordered = sorted(units, key=lambda unit: zlib.crc32(index.label(path(unit)).encode()))
    return sorted(ordered[:_SAMPLE], key=path)


# JOINED: With a database: its units, each read as its compiler would.
_UNITS_TRIED = 3  # in search of one that reads a header, before flags are borrowed


def commands_of(index: Index, every_configuration: bool = True) -> list[CompileCommand]:
    """One for each unit of the build. A `compile_flags.txt` compiles every source in its folder that no other does."""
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


def with_computed_includes(index: Index) -> set[str]:
    resolutions = index.derived.resolutions
    return {file for file, own in resolutions.items() for request in own if request.form is Form.COMPUTED}


class BuildEvaluation(Evaluation):
    def __init__(self, store: UnitStore, commands: Sequence[CompileCommand], is_live: bool) -> None:
        """A live one follows unsaved texts, starts no workers, and weighs a sample of a large build."""
        self.commands = commands
        self._store = store
        self._is_live = is_live
        self._to_weigh = None if is_live else commands  # a sample is drawn when first needed
        self._by_unit: dict[str, list[CompileCommand]] = {}
        for command in commands:
            self._by_unit.setdefault(command.unit, []).append(command)
        store.set_commands(commands)

    def file_view(self, index: Index, file: str) -> FileView:
        readers, is_complete = self._readers(index, file)
        command = readers[0] if readers else self.nearest(index, file)
        readings = list(map(self._store.reading, readers)) or [self.borrowed(command, file)]
        toolchain = self._store.toolchain(command)
        return FileView(
            file,
            index.scans[file],
            Basis.BUILD if readers else Basis.BORROWED,
            graphs=tuple(map(UnitGraph.of, readings)),
            compiler="" if toolchain.refusal else toolchain.name,
            unit=command.unit,
            estimate_reasons=readings[0].estimate_reasons,
            is_complete=is_complete,
        )

    def _readers(self, index: Index, file: str) -> tuple[list[CompileCommand], bool]:
        """Units that each take an include of the file that the others do not, and whether no further one would."""
        readers: list[CompileCommand] = []
        untaken, is_complete = set(index.scans[file].request_lines()), index.whole
        for tried, command in enumerate(self._may_read(index, file)):
            is_needed = command.unit == file or (not readers and tried < _UNITS_TRIED)
            reading = self._store.reading(command) if is_needed else self._store.known(command)
            if not reading:
                is_complete = False
            elif file in reading.files:
                taken = {line for line, _ in reading.includes_in(file)}
                if not readers or taken & untaken:
                    readers.append(command)
                    untaken -= taken
                if not untaken:
                    break
        return readers, is_complete

    def _may_read(self, index: Index, file: str) -> Iterator[CompileCommand]:
        """The nearest first. The `all` graph does not know who reads a system header."""
        if index.root_of(file):
            units: Iterable[str] = index.graph.edges.leading_to(file)
        else:
            units = (
                one.unit for one in self.commands if (known := self._store.known(one)) and file in known.files
            )
        return chain.from_iterable(self._by_unit.get(unit, ()) for unit in units)

    def nearest(self, index: Index, file: str) -> CompileCommand:
        def closeness(command: CompileCommand) -> tuple[bool, int, bool]:
            is_c = extension(command.unit) == "c"
            same_language = extension(file) == "h" or is_c == (extension(file) == "c")
            return same_language, shared_depth(file, command.unit), stem(file) == stem(command.unit)

        return max(self.commands, key=closeness)

    def borrowed(self, lender: CompileCommand, file: str) -> PreprocessedUnit:
        language = "" if is_unit(file) else language_of(lender).value
        return self._store.made_up(lender._replace(unit=file, language=language))

    def new_totals(self, index: Index) -> BuildCosts:
        return BuildCosts(len(self.commands), False, index.scans)

    def weigh(self, index: Index, build_costs: BuildCosts) -> Steps:
        commands = self._weighed(index)
        yield from self._ahead(commands, weigh=True)
        for command in commands:
            build_costs.add(self._store.savings(command), self._store.reading(command).estimate_reasons)
            yield build_costs.summed, len(commands)

    def preprocess(self, commands: Sequence[CompileCommand], progress: Progress) -> list[PreprocessedUnit]:
        for done, total in self._ahead(commands, weigh=False):
            progress("Reading units", done, total)
        return list(map(self._store.reading, commands))

    def commands_for(self, units: Iterable[str]) -> list[CompileCommand]:
        return [command for unit in sorted(units) for command in self._by_unit.get(unit, ())]

    def named(self, index: Index, progress: Progress) -> Named:
        """What the macro of each computed include stands for in the units."""
        computing = with_computed_includes(index)
        reaching = index.graph.dependents(computing)
        commands = [command for command in self._weighed(index) if command.unit in reaching]
        seen: dict[str, set[tuple[int, str | None]]] = {}
        for reading in self.preprocess(commands, progress):
            for file in computing.intersection(reading.files):
                seen.setdefault(file, set()).update(reading.includes_in(file))
        named = {file: _by_operand(index, file, includes) for file, includes in seen.items()}
        return {file: own for file, own in named.items() if own}

    def _weighed(self, index: Index) -> Sequence[CompileCommand]:
        if self._to_weigh is None:
            self._to_weigh = sample_of(index, self.commands, lambda command: command.unit)
        return self._to_weigh

    def _ahead(self, commands: Sequence[CompileCommand], weigh: bool) -> Steps:
        return iter(()) if self._is_live else self._store.read_ahead(commands, weigh)


def _by_operand(index: Index, file: str, includes: set[tuple[int, str | None]]) -> dict[str, tuple[str, ...]]:
    operands = {
        one.line: one.spelling for one in index.scans[file].directives() if one.request.form is Form.COMPUTED
    }
    targets: dict[str, set[str]] = {}
    for line, target in includes:
        if line in operands and target and index.root_of(target):
            targets.setdefault(operands[line], set()).add(target)
    return {operand: tuple(sorted(files)) for operand, files in targets.items()}


# JOINED: With no database: the `all` graph in code lines, with the default compiler's system headers beneath it.
_MADE_UP_UNIT = "/includemap/system headers"
_C_EXTENSIONS = ("c", "m", "s", "sx")
_UNITS_ASKED = 20


class _Includes(NamedTuple):
    """Those of one project file."""

    scan: Scan | None
    resolutions: Resolutions | None
    targets: Sequence[str]
    lines: Sequence[int]
    outside: Sequence[tuple[int, str]] = ()  # the line, and an operand for the compiler to look for
    # By line, those that lead to no project file. One under a condition is often for another platform.
    unresolved: Mapping[int, Request] = {}


class AllViewEvaluation(Evaluation):
    def __init__(self, store: UnitStore, commands: Sequence[CompileCommand] = ()) -> None:
        """With commands, system headers are read under their flags, and not under the default compiler's."""
        self._commands = commands
        self._store = store
        self._includes: dict[str, _Includes] = {}
        self._weighed: dict[Language, tuple[UnitGraph, dict[str, UnitSavings]]] = {}
        self._sample: tuple[frozenset[str], Sequence[str]] = (frozenset(), ())  # all units, and those drawn
        self._system: tuple[object, UnitGraph] | None = None  # the last reading of system headers, as a graph

    def file_view(self, index: Index, file: str) -> FileView:
        language = _language_of(index, file)
        graph, compiler = self.graph(index, [file], language), ""
        if _MADE_UP_UNIT in graph.targets:
            toolchain = self._store.toolchain(self._command(language))
            compiler = "" if toolchain.refusal else toolchain.name
        estimate_reasons = tuple(
            reason for own in self._estimate_reasons(index, graph).values() for reason in own
        )
        return FileView(
            file, index.scans[file], Basis.ALL_VIEW, (graph,), compiler, estimate_reasons=estimate_reasons
        )

    def new_totals(self, index: Index) -> BuildCosts:
        return BuildCosts(len(index.graph.units), True, index.scans)

    def weigh(self, index: Index, build_costs: BuildCosts) -> Steps:
        if self._sample[0] is not index.graph.units:
            self._sample = (index.graph.units, sample_of(index, sorted(index.graph.units), str))
        units = self._sample[1]
        for file in filter(index.scans.__contains__, index.graph.pulls_in(units)):
            self._store.size(file)
            yield 0, len(units)
        for graph, own in self.by_language(index, units):
            if build_costs.counts_files:
                graph = graph._replace(sizes=dict.fromkeys(graph.sizes, 1))
            savings = self._still_valid(_language_of(index, graph.unit), graph)
            estimate_reasons = self._estimate_reasons(index, graph)
            for unit in own:
                if unit not in savings:
                    savings[unit] = UnitSavings.of(graph._replace(unit=unit))
                doubtful = filter(estimate_reasons.__contains__, savings[unit].files)
                build_costs.add(
                    savings[unit], tuple(reason for file in doubtful for reason in estimate_reasons[file])
                )
                yield build_costs.summed, len(units)

    def by_language(self, index: Index, units: Sequence[str]) -> Iterator[tuple[UnitGraph, list[str]]]:
        """The units of each language, with one graph that holds all that they read."""
        for language in (Language.C, Language.CXX):
            if own := [unit for unit in units if _language_of(index, unit) is language]:
                yield self.graph(index, own, language), own

    def _still_valid(self, language: Language, graph: UnitGraph) -> dict[str, UnitSavings]:
        old, savings = self._weighed.get(language, (graph, {}))
        changed = {
            file
            for file, targets in old.targets.items()
            if (targets, old.lines[file], old.sizes[file])
            != (graph.targets.get(file), graph.lines.get(file), graph.sizes.get(file))
        }
        savings = {unit: one for unit, one in savings.items() if changed.isdisjoint(one.files)}
        self._weighed[language] = (graph, savings)
        return savings

    def graph(self, index: Index, starts: Sequence[str], language: Language) -> UnitGraph:
        """Of all that any of the files reads. Its unit is the first."""
        own = {file: self._includes_of(index, file) for file in index.graph.pulls_in(starts)}
        operands = sorted({operand for one in own.values() for _, operand in one.outside})
        system = self._system_headers(operands, language)
        found = {
            operands[line - 1]: file for line, file in system.includes_of(system.unit) if line != FORCED_LINE
        }
        targets, lines, sizes = dict(system.targets), dict(system.lines), dict(system.sizes)
        unfound: set[tuple[str, int]] = set()
        for file, includes in own.items():
            targets[file], lines[file] = includes.targets, includes.lines
            if beneath := [(line, found[operand]) for line, operand in includes.outside if operand in found]:
                targets[file] = [*includes.targets, *(header for _, header in beneath)]
                lines[file] = [*includes.lines, *(line for line, _ in beneath)]
            sizes[file] = self._store.size(file) if includes.scan else 0
            if includes.unresolved:
                unfound.update((file, line) for line in includes.unresolved.keys() - lines[file])
        return UnitGraph(starts[0], targets, lines, sizes, frozenset(unfound))

    def _system_headers(self, operands: list[str], language: Language) -> UnitGraph:
        """What a unit reads that includes them all, one to a line."""
        if not operands:
            return UnitGraph(_MADE_UP_UNIT, {}, {}, {})
        command = self._command(language)
        reading = self._store.made_up(command, "".join(f"#include {operand}\n" for operand in operands))
        if not self._system or self._system[0] is not reading:
            self._system = (reading, UnitGraph.of(reading))
        return self._system[1]

    def _command(self, language: Language) -> CompileCommand:
        for command in self._commands:
            if language_of(command) is language:
                return command._replace(unit=_MADE_UP_UNIT, language=language.value)
        return self._store.toolchains.default_command(_MADE_UP_UNIT, language)

    def _estimate_reasons(self, index: Index, graph: UnitGraph) -> dict[str, list[EstimateReason]]:
        """By file, the includes that count as empty for want of a header."""
        estimate_reasons: dict[str, list[EstimateReason]] = {}
        for file, line in sorted(graph.unfound):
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
    targets, lines, outside, unresolved = [], [], [], {}
    for line, request in zip(scan.request_lines(), scan.requests(), strict=True):
        resolution = resolutions[request]
        for target in resolution.targets:
            targets.append(target)
            lines.append(line)
        if not resolution.targets and resolution.outcome in (Outcome.EXTERNAL, Outcome.MISSING):
            outside.append((line, f"<{(*resolution.outside, request.spelling)[0]}>"))
        if not (resolution.targets or request.conditional or resolution.outcome is Outcome.COMPUTED):
            unresolved[line] = request
    return _Includes(scan, resolutions, targets, lines, outside, unresolved)


def _language_of(index: Index, file: str) -> Language:
    """A `.h` file is taken for C unless one of the nearest units that read it is C++."""
    if extension(file) == "h":
        units = list(islice(filter(is_unit, index.graph.edges.leading_to(file)), _UNITS_ASKED))
    else:
        units = [file]
    is_c = units and all(extension(unit) in _C_EXTENSIONS for unit in units)
    return Language.C if is_c else Language.CXX


# JOINED: The times that builds have measured. A trace is parsed again only when it has changed.
class TimeStore:
    def __init__(self, disk: FileSource) -> None:
        self.times = Times()
        self._disk = disk
        self._traces: Stored = {}

    def read(self, commands: Sequence[CompileCommand], last_change: Callable[[CompileCommand], int]) -> Steps:
        """Renews `times`. `last_change` is when any file that a command reads was last modified."""
        source, memos = Record(self._disk), Memos(self._traces)
        units: dict[str, Measured] = {}
        headers: dict[str, Measured] = {}
        for done, (command, time) in enumerate(zip(commands, unit_times(source, commands), strict=True)):
            traced = memos.get(command, source, partial(header_times, command=command))
            changed = last_change(command) if time or traced else 0
            if time:
                _add(units, command.unit, Measured(time.seconds, is_old=changed > time.measured))
            for header, time in traced.items():
                _add(headers, header, Measured(time.seconds, is_old=changed > time.measured))
            yield done, len(commands)
        self.times, self._traces = Times(units, headers), memos.stored


def _add(sums: dict[str, Measured], file: str, time: Measured) -> None:
    sums[file] = sums[file].plus(time) if file in sums else time
