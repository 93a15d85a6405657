"""What all units together would stop reading without one header or one line. A set of units is a bit mask."""

import heapq
from collections.abc import Callable, Collection
from typing import NamedTuple

from includemap.graph.unit_counts import UnitCounts


class Saving(NamedTuple):
    weight: int  # summed over the units
    units: int


class Removal(NamedTuple):
    file: str
    cut: frozenset[str] | None = None  # the files that it stops including; None if it goes itself


class Losses:
    def __init__(self, counts: UnitCounts, weight: Callable[[str], int]) -> None:
        self._counts = counts
        self._edges = counts.edges
        self._weight = weight
        self._groups: list[Collection[str]] = []  # files, or cycles of files, from the top down
        self._ranks: dict[str, int] = {}
        self._readers: dict[str, int] = {}  # of the files that are included
        for files, bits in counts.reaching():
            if next(iter(files)) in self._edges.backward:
                self._ranks.update(dict.fromkeys(files, len(self._groups)))
                self._readers.update(dict.fromkeys(files, bits))
                self._groups.append(files)
        self._includers: dict[tuple[str, int], tuple[int, list[str]]] = {}

    def saving(self, removal: Removal) -> Saving:
        """Follows the loss down the graph, as far as some unit has no other way."""
        kept: dict[str, int] = {}  # the readers that are left to each file that loses any
        starts = [removal.file] if removal.cut is None else removal.cut
        queued = {self._ranks[file] for file in starts}
        pending = sorted(queued)
        total = savers = 0
        while pending:
            for file, readers in self._left_in(self._groups[heapq.heappop(pending)], removal, kept).items():
                if lost := self._readers[file] ^ readers:
                    kept[file] = readers
                    total += self._weight(file) * lost.bit_count()
                    savers |= lost if self._weight(file) else 0
                    for rank in {self._ranks[one] for one in self._edges.forward.get(file, ())} - queued:
                        queued.add(rank)
                        heapq.heappush(pending, rank)
        return Saving(total, savers.bit_count())

    def losers(self, removal: Removal, target: str) -> int:
        """How many units would lose a target that is the only one cut."""
        left = self._left_in(self._groups[self._ranks[target]], removal, {})
        return (self._readers[target] ^ left[target]).bit_count()

    def _left_in(self, files: Collection[str], removal: Removal, kept: dict[str, int]) -> dict[str, int]:
        left = {file: self._entering(file, files, removal, kept) for file in files}
        pending = list(files) if len(files) > 1 else []
        while pending:  # round the cycle, until no file gains a reader
            file = pending.pop()
            for target in self._edges.forward[file]:
                if target in left and not _is_gone(removal, file, target) and left[file] & ~left[target]:
                    left[target] |= left[file]
                    pending.append(target)
        return left

    def _entering(self, file: str, group: Collection[str], removal: Removal, kept: dict[str, int]) -> int:
        """The units that come to a file from outside its group."""
        readers = self._counts.bit_of(file)
        if removal.cut is None and file == removal.file:
            return readers
        rare, common = self._includers_of(file, self._counts.rebuilds(removal.file).bit_length())
        readers |= rare
        for includer in common:
            if includer not in group and not _is_gone(removal, includer, file):
                readers |= kept[includer] if includer in kept else self._readers_of(includer)
        return readers

    def _includers_of(self, file: str, magnitude: int) -> tuple[int, list[str]]:
        """The readers of a file's includers that have under 2^(magnitude - 1), and its other includers.

        A removal affects only files with at least as many readers as its own. So the thousands of units
        and rare headers that include a common header are gathered once, and not for each removal.
        """
        if (file, magnitude) not in self._includers:
            rare, common = 0, []
            for includer in self._edges.backward[file]:
                if self._counts.rebuilds(includer).bit_length() < magnitude:
                    rare |= self._readers_of(includer)
                else:
                    common.append(includer)
            self._includers[file, magnitude] = (rare, common)
        return self._includers[file, magnitude]

    def _readers_of(self, file: str) -> int:
        return self._readers[file] if file in self._readers else self._counts.bit_of(file)


def _is_gone(removal: Removal, includer: str, target: str) -> bool:
    if removal.cut is None:
        return target == removal.file
    return includer == removal.file and target in removal.cut
