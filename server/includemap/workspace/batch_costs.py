"""The `build` view of an index that will not change, as the command line needs it."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.build.trust import Trust
from includemap.config.settings import Root
from includemap.cost.budget_graph import BudgetGraph
from includemap.cost.engine import CostEngine, needs_all_view
from includemap.cost.evaluation import sample_of
from includemap.cost.imports import import_edges, importers_above, rebuilt_among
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
    """Each method computes only what it needs. `save` writes that to the cache."""

    def __init__(
        self, indexer: Indexer, index: Index, trust: Trust, progress: Progress = no_progress
    ) -> None:
        self._indexer = indexer
        self._progress = progress
        self._engine = CostEngine(index, trust, is_live=False, disk=indexer.disk)

    @property
    def has_build(self) -> bool:
        return self._engine.build is not None

    @property
    def commands(self) -> Sequence[CompileCommand]:
        """In the order of the units that `preprocess` gives. Empty with no database."""
        return self._engine.build.commands if self._engine.build else ()

    def index(self) -> Index:
        """The index with edges for computed includes, and with the costs computed so far."""
        engine = self._engine
        # The target of a computed include may have computed includes of its own.
        while (
            index := self._indexer.with_computed_targets(
                engine.index, engine.computed_targets(self._progress)
            )
        ) is not engine.index:
            engine.index = index
        return index.with_build(engine.view())

    def with_totals(self, files: Collection[str] = (), times: bool = False) -> Index:
        """The index with the whole build's totals, and the costs of these files' includes."""
        for done, total in self._engine.sum_totals():
            self._progress("Computing costs", done, total)
        for done, total in self._engine.read_times() if times else ():
            self._progress("Reading measured times", done, total)
        self.index()
        return self.with_costs(files)

    def check_budgets(self) -> None:
        """Later indexes hold the overruns."""
        for done, total in self._engine.budgets.check(self._engine.index):
            self._progress("Checking budgets", done, total)

    def budget_graph(self, root: Root) -> BudgetGraph:
        graph = self._engine.budgets.graph(self._engine.index, root)
        for done, total in graph.follow(self._engine.index):
            self._progress("Weighing headers", done, total)
        return graph

    def for_ranking(self, view: str) -> Index:
        """The index with the totals that `top` ranks by."""
        if needs_all_view(self._engine.index, view):
            self.index()
            return self._engine.with_all_view_totals(self._progress)
        return self.with_totals(times=True)

    def with_costs(self, files: Collection[str] = ()) -> Index:
        """The index with the costs of these files' includes. It sums no totals."""
        self._engine.compute_files(files)
        return self._engine.index.with_build(self._engine.view())

    def preprocess(self, through: Collection[str] | None = None) -> list[PreprocessedUnit]:
        """All units, or those that read or import one of the files in `through`. Needs a database."""
        build = self._engine.build
        assert build
        if through is None:
            return build.preprocess(build.commands, self._progress)
        index, wanted = self._engine.index, set(through)
        is_narrow = _are_in_workspace(index, wanted)
        commands = build.commands_for(index.graph.dependents(wanted)) if is_narrow else build.commands
        return rebuilt_among(index, build.preprocess(commands, self._progress), wanted)

    def by_command(self, units: Collection[str]) -> list[tuple[CompileCommand, PreprocessedUnit]]:
        """Each command of these units, with what it reads. Needs a database."""
        build = self._engine.build
        assert build
        commands = build.commands_for(units)
        return list(zip(commands, build.preprocess(commands, self._progress), strict=True))

    def unit_files(self, through: Collection[str] | None = None) -> Iterator[UnitFiles]:
        """Like `preprocess`, with or without a database."""
        if self.has_build:
            for one in self.preprocess(through):
                yield UnitFiles(one.files, one.lines, one.estimate, one.estimate_reasons)
            return
        through = through and importers_above(self._engine.index, through).union(through)
        for graph, units in self._all_view_graphs(through):
            for unit in units:
                files = list(nearest_first(graph.targets, unit))
                if through is None or not set(through).isdisjoint(files):
                    yield UnitFiles(files, size_in(graph, set(files)).lines, True)

    def build_graph(self, through: Collection[str] | None = None) -> BuildGraph:
        """The merged graph of all units, or of at least those that read one of the files in `through`."""
        index, together = self._engine.index, BuildGraph()
        for unit in self.preprocess(through) if self.has_build else ():
            graph = UnitGraph.of(unit)
            together.add(graph, [unit.unit], import_edges(index, graph))
        for graph, units in () if self.has_build else self._all_view_graphs(through):
            together.add(graph, units, import_edges(index, graph))
        return together

    def sampled_graphs(self) -> Iterator[tuple[UnitGraph, list[str]]]:
        """The units that the totals of the `all` view are summed from, with the graph of each language."""
        index = self._engine.index
        return self._engine.all_view.by_language(index, sample_of(index, sorted(index.graph.units), str))

    def _all_view_graphs(self, through: Collection[str] | None) -> Iterator[tuple[UnitGraph, list[str]]]:
        index = self._engine.index
        units = index.graph.units
        if through is not None and _are_in_workspace(index, through):
            units &= index.graph.dependents(through)
        return self._engine.all_view.by_language(index, sorted(units))

    def save(self) -> None:
        self._engine.store.save()


def _are_in_workspace(index: Index, files: Collection[str]) -> bool:
    """Only then does the `all` graph know which units may read them."""
    return all(file in index.graph.includes and index.root_of(file) for file in files)
