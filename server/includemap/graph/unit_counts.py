"""How many translation units reach a file. One count is a walk; all of them are one pass."""

from collections.abc import Collection, Iterator
from functools import cached_property

from includemap.graph.adjacency import Adjacency, reach
from includemap.graph.marks import spread_down

_FEW_FILES = 16


class UnitCounts:
    """A pure function of its edges and units, which it memoises."""

    def __init__(self, edges: Adjacency, units: frozenset[str]) -> None:
        self.edges = edges
        self.units = units
        self._rebuilds: dict[str, int] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return UnitCounts, (self.edges, self.units)

    def rebuilds(self, file: str) -> int:
        if file not in self._rebuilds:
            self._rebuilds[file] = len(reach(self.edges.backward, [file]) & self.units)
        return self._rebuilds[file]

    def reaching(self) -> Iterator[tuple[Collection[str], int]]:
        """From the top down, the files with an edge, and one bit for each unit that reaches them."""
        return spread_down(self.edges, self.bit_of)

    def bit_of(self, file: str) -> int:
        return 1 << self._numbers[file] if file in self.units else 0

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {unit: number for number, unit in enumerate(sorted(self.units))}

    def count_rebuilds(self) -> None:
        """Answers `rebuilds` for every file ahead of the question."""
        known = self._rebuilds.keys()
        if not (known >= self.edges.forward.keys() and known >= self.edges.backward.keys()):
            for files, bits in self.reaching():
                self._rebuilds.update(dict.fromkeys(files, bits.bit_count()))

    def after(self, edges: Adjacency, units: frozenset[str], changed: Collection[str]) -> "UnitCounts":
        """For the graph in which some files have other includes, with copies of the counts that still hold."""
        if edges is self.edges and units is self.units:
            return self
        counts = UnitCounts(edges, units)
        if units is self.units and len(changed) <= _FEW_FILES and self._rebuilds:
            counts._rebuilds = self._rebuilds.copy()
            # A count changes only where the reach of a changed file does.
            for file in changed:
                for other in reach(self.edges.forward, [file]) ^ reach(edges.forward, [file]):
                    counts._rebuilds.pop(other, None)
        return counts
