"""How many translation units reach a file. One count is a walk; all of them are one pass."""

from collections.abc import Callable, Collection
from functools import cached_property

from includemap.graph.adjacency import Adjacency, reach
from includemap.graph.marks import spread_down

_FEW_FILES = 16
_FEW_UNITS = 4  # so few are walked again at once, as after the edit of a source


class UnitCounts:
    """A pure function of its edges and units, which it memoises."""

    def __init__(self, edges: Adjacency, units: frozenset[str]) -> None:
        self.edges = edges
        self.units = units
        self._rebuilds: dict[str, int] = {}
        self._is_complete = False
        # Until then: the last complete counts, which an undo brings back, and the files that differ from theirs.
        self._basis: tuple[UnitCounts, set[str]] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return UnitCounts, (self.edges, self.units)

    def rebuilds(self, file: str) -> int:
        if file not in self._rebuilds:
            self._rebuilds[file] = len(reach(self.edges.backward, [file]) & self.units)
        return self._rebuilds[file]

    def _bit_of(self, file: str) -> int:
        return 1 << self._numbers[file] if file in self.units else 0

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {unit: number for number, unit in enumerate(sorted(self.units))}

    def count_rebuilds(self, is_wanted: Callable[[], bool] = lambda: True) -> None:
        """Answers `rebuilds` for every file ahead of the question."""
        if self._is_complete:
            return
        for files, bits in spread_down(self.edges, self._bit_of):
            if not is_wanted():
                return
            self._rebuilds.update(dict.fromkeys(files, bits.bit_count()))
        self._is_complete, self._basis = True, None

    def after(self, edges: Adjacency, units: frozenset[str], changed: Collection[str]) -> "UnitCounts":
        """For the graph in which some files have other includes, with copies of the counts that still hold."""
        if edges is self.edges and units is self.units:
            return self
        if units is not self.units:
            return UnitCounts(edges, units)
        basis, earlier = self._basis or (self, set())
        return basis.carried_to(edges, earlier.union(changed))

    def carried_to(self, edges: Adjacency, changed: set[str]) -> "UnitCounts":
        """The same, from these very counts and not from their basis."""
        counts, before = UnitCounts(edges, self.units), self.edges.forward
        changed = {file for file in changed if before.get(file) != edges.forward.get(file)}
        if len(changed) > _FEW_FILES or not self._rebuilds:
            return counts
        known = counts._rebuilds = self._rebuilds.copy()
        if self._is_complete and sum(map(self.rebuilds, changed)) <= _FEW_UNITS:
            for unit in reach(self.edges.backward, changed) & self.units:
                old, new = reach(before, [unit]), reach(edges.forward, [unit])
                for file in old ^ new:
                    known[file] = known.get(file, self.rebuilds(file)) + (1 if file in new else -1)
            counts._is_complete = True
            return counts
        counts._basis = (self, changed) if self._is_complete else None
        # A count changes only where the reach of a changed file does.
        for file in changed:
            for other in reach(before, [file]) ^ reach(edges.forward, [file]):
                known.pop(other, None)
        return counts
