"""The `build` view of an index that will not change, as the command line needs it."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from includemap.build.trust import Trust
from includemap.cost.engine import CostEngine, needs_all_view
from includemap.cpp.preprocessed_unit import EstimateReason, PreprocessedUnit
from includemap.index.build_costs import UnitGraph
from includemap.index.build_view import BuildGraph, size_in
from includemap.index.graph import nearest_first
from includemap.index.snapshot import Index
from includemap.vfs.messages import Progress, no_progress
from includemap.workspace.indexer import Indexer


class UnitFiles(NamedTuple):
    files: Sequence[str]  # the unit first
    lines: int
    is_estimate: bool
    estimate_reasons: tuple[EstimateReason, ...] = ()


class BatchCosts:
    """Each method works out only what it needs. `save` keeps that for the next run."""

    def __init__(
        self, indexer: Indexer, index: Index, trust: Trust, progress: Progress = no_progress
    ) -> None:
        self._indexer = indexer
        self._progress = progress
        self._cost_engine = CostEngine(index, trust, is_live=False, disk=indexer.disk)

    @property
    def has_build(self) -> bool:
        return self._cost_engine.build is not None

    def index(self) -> Index:
        """With edges for the includes that macros name, and all that has been worked out so far."""
        cost_engine = self._cost_engine
        # A file that a macro names may name another.
        while (
            index := self._indexer.with_computed_targets(
                cost_engine.index, cost_engine.computed_targets(self._progress)
            )
        ) is not cost_engine.index:
            cost_engine.index = index
        return index.with_build(cost_engine.view())

    def with_totals(self, files: Collection[str] = (), times: bool = False) -> Index:
        """With the whole build's figures, and those of the files' own includes."""
        for done, total in self._cost_engine.sum_totals():
            self._progress("Weighing includes", done, total)
        for done, total in self._cost_engine.read_times() if times else ():
            self._progress("Reading measured times", done, total)
        self.index()
        return self.with_costs(files)

    def for_ranking(self, view: str) -> Index:
        """With the totals that `top` ranks by."""
        if needs_all_view(self._cost_engine.index, view):
            self.index()
            return self._cost_engine.with_all_view_totals(self._progress)
        return self.with_totals(times=True)

    def with_costs(self, files: Collection[str] = ()) -> Index:
        """With the figures of the files' includes, and all that has been worked out so far."""
        self._cost_engine.compute_files(files)
        return self._cost_engine.index.with_build(self._cost_engine.view())

    def preprocess(self, through: Collection[str] | None = None) -> list[PreprocessedUnit]:
        """Of the units that read one of some files, or of all. For a workspace with a build."""
        build = self._cost_engine.build
        assert build
        if through is None:
            return build.preprocess(build.commands, self._progress)
        index, wanted = self._cost_engine.index, set(through)
        is_narrow = _are_in_workspace(index, wanted)
        commands = build.commands_for(index.graph.dependents(wanted)) if is_narrow else build.commands
        return [one for one in build.preprocess(commands, self._progress) if not wanted.isdisjoint(one.files)]

    def unit_files(self, through: Collection[str] | None = None) -> Iterator[UnitFiles]:
        """The same for any workspace."""
        if self.has_build:
            for reading in self.preprocess(through):
                yield UnitFiles(reading.files, reading.lines, reading.estimate, reading.estimate_reasons)
            return
        for graph, units in self._rough_graphs(through):
            for unit in units:
                files = list(nearest_first(graph.targets, unit))
                if through is None or not set(through).isdisjoint(files):
                    yield UnitFiles(files, size_in(graph, set(files)).lines, True)

    def build_graph(self, through: Collection[str] | None = None) -> BuildGraph:
        """It holds all that is read by the units that read one of the files, and may hold more."""
        together = BuildGraph()
        for reading in self.preprocess(through) if self.has_build else ():
            together.add(UnitGraph.of(reading), [reading.unit])
        for graph, units in () if self.has_build else self._rough_graphs(through):
            together.add(graph, units)
        return together

    def _rough_graphs(self, through: Collection[str] | None) -> Iterator[tuple[UnitGraph, list[str]]]:
        index = self._cost_engine.index
        units = index.graph.units
        if through is not None and _are_in_workspace(index, through):
            units &= index.graph.dependents(through)
        return self._cost_engine.all_view.by_language(index, sorted(units))

    def save(self) -> None:
        self._cost_engine.store.save()


def _are_in_workspace(index: Index, files: Collection[str]) -> bool:
    """Only then does the `all` graph know which units may read them."""
    return all(file in index.graph.includes and index.root_of(file) for file in files)
