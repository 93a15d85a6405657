"""With no database: the `all` graph in code lines, with the default compiler's system headers beneath it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from includemap.base.file_kinds import extension, is_unit
from includemap.build.command import CompileCommand
from includemap.build.language import Language, language_of
from includemap.index.build_costs import BuildCosts
from includemap.index.build_view import Basis, FileView
from includemap.index.derived import Resolutions
from includemap.index.snapshot import Index
from includemap.index.unit_graph import FORCED_LINE, UnitGraph, UnitSavings
from includemap.preprocess.doubts import Doubt, DoubtKind
from includemap.resolve.resolution import Outcome, Resolution
from includemap.scan.directives import Request
from includemap.scan.file_scan import Scan
from includemap.workspace.pricing.evaluation import Evaluation, Steps, sample_of
from includemap.workspace.pricing.unit_store import UnitStore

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


class RoughEvaluation(Evaluation):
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
        doubts = tuple(doubt for own in self._doubts(index, graph).values() for doubt in own)
        return FileView(file, index.scans[file], Basis.ALL_VIEW, (graph,), compiler, doubts=doubts)

    def new_totals(self, index: Index) -> BuildCosts:
        return BuildCosts(len(index.graph.units), True, index.scans)

    def weigh(self, index: Index, ledger: BuildCosts) -> Steps:
        if self._sample[0] is not index.graph.units:
            self._sample = (index.graph.units, sample_of(index, sorted(index.graph.units), str))
        units = self._sample[1]
        for file in filter(index.scans.__contains__, index.graph.pulls_in(units)):
            self._store.size(file)
            yield 0, len(units)
        for graph, own in self.by_language(index, units):
            if ledger.counts_files:
                graph = graph._replace(sizes=dict.fromkeys(graph.sizes, 1))
            savings = self._still_valid(_language_of(index, graph.unit), graph)
            doubts = self._doubts(index, graph)
            for unit in own:
                if unit not in savings:
                    savings[unit] = UnitSavings.of(graph._replace(unit=unit))
                doubtful = filter(doubts.__contains__, savings[unit].files)
                ledger.add(savings[unit], tuple(doubt for file in doubtful for doubt in doubts[file]))
                yield ledger.weighed, len(units)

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

    def _doubts(self, index: Index, graph: UnitGraph) -> dict[str, list[Doubt]]:
        """By file, the includes that count as empty for want of a header."""
        doubts: dict[str, list[Doubt]] = {}
        for file, line in sorted(graph.unfound):
            request = self._includes[file].unresolved[line]
            is_ambiguous = index.derived.resolutions[file][request].outcome is Outcome.AMBIGUOUS
            kind = DoubtKind.UNKNOWN_INCLUDE if is_ambiguous else DoubtKind.MISSING_HEADER
            doubts.setdefault(file, []).append(Doubt(kind, file, line, request.written))
        return doubts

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
