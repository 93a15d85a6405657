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
        # `only_via` by file and target: from a walk of its own, and from the pass that counts all.
        self._walked: dict[str, dict[str, int]] = {}
        self._counted: dict[str, dict[str, int]] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return UnitCounts, (self.edges, self.units)

    def rebuilds(self, file: str) -> int:
        if file not in self._rebuilds:
            self._rebuilds[file] = len(reach(self.edges.backward, [file]) & self.units)
        return self._rebuilds[file]

    def only_via(self, file: str, target: str) -> int:
        """How many units reach `target` only through `file`, in which just one line leads to it."""
        if (count := self._counted.get(file, {}).get(target)) is not None:
            return count
        known = self._walked.setdefault(file, {})
        if target not in known:
            known[target] = self.rebuilds(target) - len(
                reach(self.edges.backward, [target], {file}) & self.units
            )
        return known[target]

    def most_only_via(self, file: str, target: str) -> int:
        """An upper bound on `only_via` that takes no long walk."""
        if (count := self._counted.get(file, {}).get(target)) is not None:
            return count
        if target in self.edges.component(file):
            # Units come to the parts of an umbrella header by way of that header.
            return len(reach(self.edges.backward, [file], {target}) & self.units)
        return self.rebuilds(file)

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

    def count_all(self) -> None:
        """Answers `rebuilds` ahead of the question, and `only_via` for nearly every include in a header."""
        backward = self.edges.backward
        reaching: dict[str, int] = {}
        for files, bits in self.reaching():
            self._rebuilds.update(dict.fromkeys(files, bits.bit_count()))
            reaching.update((file, bits) for file in files if file in backward)
        for target, includers in backward.items():
            headers = [file for file in includers if file not in self.units]
            if not headers or self.edges.component(target):
                continue
            once = twice = self.bit_of(target)
            for file in includers:
                bits = reaching.get(file) or self.bit_of(file)
                twice |= once & bits
                once |= bits
            for file in headers:
                self._counted.setdefault(file, {})[target] = (reaching.get(file, 0) & ~twice).bit_count()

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
            # A file's own includes have no part in its walks, so those outlast the typing in it.
            if len(changed) == 1:
                counts._walked = {file: self._walked.get(file, {}).copy() for file in changed}
        return counts
