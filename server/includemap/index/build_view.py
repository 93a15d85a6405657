"""The `build` view: what one compiler reads for the units of one database. All costs come from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from includemap.build.trust import Refusal
from includemap.config.budgets import Overrun
from includemap.cpp.preprocessed_unit import EstimateReason
from includemap.cpp.scan import Scan
from includemap.index.build_costs import BuildCosts, UnitGraph
from includemap.index.graph import Adjacency, only_through_each, reach


class Size(NamedTuple):
    files: int
    lines: int  # of code


class Basis(Enum):
    """Where the figures of a file come from."""

    BUILD = auto()  # units that read it
    BORROWED = auto()  # no unit reads it, so it has the flags of the nearest one
    ALL_VIEW = auto()  # there is no database: the `all` graph, with the default compiler's headers beneath it


class Taken(NamedTuple):
    """An include that some unit takes."""

    graph: UnitGraph  # the first such unit's
    targets: tuple[str, ...]  # none if it was not found


@dataclass(frozen=True, eq=False)
class FileView:
    """What the includes of one file pull in, in the units that read it."""

    file: str
    scan: Scan  # the version of the file that its line numbers refer to
    basis: Basis
    graphs: tuple[UnitGraph, ...]  # of as many units as it takes to cover the file's include lines
    compiler: str  # empty if none answered
    unit: str = ""  # the one whose flags were used first
    estimate_reasons: tuple[EstimateReason, ...] = ()
    is_complete: bool = True  # whether every unit that may read the file has been looked at

    @property
    def is_estimate(self) -> bool:
        return self.basis is not Basis.BUILD or bool(self.estimate_reasons)

    @cached_property
    def taken(self) -> dict[int, Taken]:
        """The includes that any of the units takes, by line."""
        taken: dict[int, Taken] = {}
        for graph in reversed(self.graphs):
            own: dict[int, tuple[str, ...]] = {
                line: () for file, line in graph.not_found if file == self.file
            }
            for line, target in graph.includes_of(self.file):
                own[line] = (*own.get(line, ()), target)
            taken.update((line, Taken(graph, targets)) for line, targets in own.items())
        return taken

    @cached_property
    def imported(self) -> set[int]:
        """The lines of the C++20 imports that any of the units takes."""
        return {line for graph in self.graphs for file, line in graph.imports if file == self.file}

    def sizes(self, line: int, targets: tuple[str, ...]) -> tuple[Size, Size]:
        """What a taken include pulls in, and the part of that which this file gets only through it."""
        if (line, targets) not in self._sizes:
            graph = self.taken[line].graph
            freed = self._only_through[id(graph)]
            alone = set[str]().union(*(freed.get((line, target), ()) for target in targets))
            alone -= graph.precompiled
            pulled = reach(graph.targets, targets, {self.file})
            self._sizes[line, targets] = (size_in(graph, pulled), size_in(graph, alone))
        return self._sizes[line, targets]

    def precompute_sizes(self) -> None:
        """Fills the cache of `sizes`, so that a hover need not walk a graph."""
        for line, taken in self.taken.items():
            self.sizes(line, taken.targets)

    @cached_property
    def _sizes(self) -> dict[tuple[int, tuple[str, ...]], tuple[Size, Size]]:
        return {}

    @cached_property
    def _only_through(self) -> dict[int, dict[tuple[int, str], set[str]]]:
        def of(graph: UnitGraph) -> dict[tuple[int, str], set[str]]:
            includes = list(graph.includes_of(self.file))
            freed = only_through_each(graph.targets, self.file, [(target,) for _, target in includes])
            return dict(zip(includes, freed, strict=True))

        return {id(graph): of(graph) for graph in self.graphs}


def size_in(graph: UnitGraph, files: set[str]) -> Size:
    return Size(len(files), sum(map(graph.sizes.__getitem__, files)))


class Measured(NamedTuple):
    seconds: float
    units: int = 1
    is_old: bool = False  # a file that was read has changed since

    def plus(self, other: "Measured") -> "Measured":
        return Measured(self.seconds + other.seconds, self.units + other.units, self.is_old or other.is_old)


class Times(NamedTuple):
    units: Mapping[str, Measured] = {}  # the time to compile each
    headers: Mapping[str, Measured] = {}  # the time to parse each with its includes, summed over units


@dataclass(frozen=True)
class BuildView:
    files: Mapping[str, FileView] = field(default_factory=dict)  # those that were asked for
    summed: BuildCosts | None = None  # None until all units are summed
    times: Times = field(default_factory=Times)
    compilers: tuple[str, ...] = ()  # those that answered
    refusals: tuple[Refusal, ...] = ()
    overruns: tuple[Overrun, ...] = ()  # none until the budgets are checked
    # After an edit the old figures are shown, marked, until the new ones are computed.
    outdated_files: frozenset[str] = frozenset()
    is_summing: bool = False

    @property
    def totals(self) -> BuildCosts | None:
        """`summed`, if the units have any code for an include to be a share of."""
        return self.summed if self.summed and self.summed.lines else None

    def replaces(self, other: "BuildView") -> bool:
        """Whether any figure of the other view has changed in this one."""
        files = other.files.keys() & self.files.keys()
        is_same = self.totals is other.totals and self.times == other.times
        return not is_same or any(self.files[file] is not other.files[file] for file in files)


class BuildGraph:
    """The graphs of several units merged into one. Call `add` for all of them before reading it."""

    def __init__(self) -> None:
        self.includes: dict[str, set[tuple[int, str]]] = {}  # of every file, the line and the target of each

    def add(
        self, graph: UnitGraph, starts: Iterable[str], imports: Iterable[tuple[str, int, str]] = ()
    ) -> None:
        """`imports` has the importer, line and target of each C++20 import."""
        files = reach(graph.targets, starts)
        for file in files:
            self.includes.setdefault(file, set()).update(graph.includes_of(file))
        for file, line, target in imports:
            if file in files:
                self.includes[file].add((line, target))
                self.includes.setdefault(target, set())

    @cached_property
    def edges(self) -> Adjacency:
        targets = {
            file: tuple(dict.fromkeys(target for _, target in sorted(own)))
            for file, own in self.includes.items()
        }
        return Adjacency().updated(targets)

    def lines_to(self, includer: str, target: str) -> list[int]:
        return sorted(line for line, other in self.includes[includer] if other == target)
