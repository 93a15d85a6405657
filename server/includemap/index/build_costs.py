"""What a whole build would stop reading without each header and each include."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from includemap.index.unit_graph import UnitSavings
from includemap.preprocess.doubts import Doubt
from includemap.scan.file_scan import Scan


class Saving(NamedTuple):
    lines: int  # summed over the units
    units: int


class Edge(NamedTuple):
    includer: str
    line: int
    target: str


class BuildCosts:
    """It is filled with `add`, and never changes once it is in a view. Figures from a sample are scaled up."""

    def __init__(
        self, units: int, is_rough: bool, scans: Mapping[str, Scan], counts_files: bool = False
    ) -> None:
        self.units = units
        self.is_rough = is_rough  # no unit was evaluated: every configuration counts
        self.counts_files = counts_files  # there are only docs, so each file counts as one line
        self.scans = scans  # the texts that its line numbers belong to
        self.weighed = 0
        self.estimates = 0  # how many of those weighed had a doubt
        self.doubts: Counter[Doubt] = Counter()  # in how many units each arose
        self._lines = 0
        self._readers: Counter[str] = Counter()
        self._files: list[tuple[str, ...]] = []  # of each unit, itself last
        self._by_header: dict[str, int] = {}
        self._by_edge: dict[tuple[str, int, str], list[int]] = {}  # the lines saved, and in how many units

    def add(self, savings: UnitSavings, doubts: tuple[Doubt, ...] = ()) -> None:
        self.weighed += 1
        self.estimates += bool(doubts)
        self.doubts.update(doubts)
        self._lines += savings.freed[-1]
        self._files.append(savings.files)
        self._readers.update(savings.files)
        by_header = self._by_header
        for file, freed in zip(savings.files[:-1], savings.freed, strict=False):
            by_header[file] = by_header.get(file, 0) + freed
        for edge, freed in savings.by_line():
            sums = self._by_edge.setdefault(edge, [0, 0])
            sums[0] += freed
            sums[1] += 1

    @property
    def is_sample(self) -> bool:
        return self.weighed < self.units

    @property
    def is_estimate(self) -> bool:
        return self.is_rough or self.is_sample or self.estimates > 0

    @property
    def lines(self) -> int:
        """The code lines that all units read together."""
        return self._scaled(self._lines)

    @property
    def knows_readers(self) -> bool:
        return not self.is_rough and not self.is_sample

    def sampled_readers(self, file: str) -> int:
        """How many of the units that were weighed are the file, or read it."""
        return self._readers[file]

    def readers(self, file: str) -> int:
        return self._scaled(self._readers[file])

    def units_reading(self, file: str) -> list[str]:
        """Of those that were weighed."""
        return [files[-1] for files in self._files if file in files]

    def headers(self) -> dict[str, Saving]:
        return {
            file: self._saving(freed, self._readers[file]) for file, freed in self._by_header.items() if freed
        }

    def edges_on(self, includer: str, line: int) -> Mapping[Edge, Saving]:
        """Those that save anything."""
        return self._by_line.get((includer, line), {})

    @cached_property
    def ranked(self) -> list[tuple[Edge, Saving]]:
        """The largest first."""
        edges = [pair for own in self._by_line.values() for pair in own.items()]
        return sorted(edges, key=lambda pair: (-pair[1].lines, pair[0]))

    @cached_property
    def _by_line(self) -> dict[tuple[str, int], dict[Edge, Saving]]:
        by_line: dict[tuple[str, int], dict[Edge, Saving]] = {}
        for edge, sums in self._by_edge.items():
            by_line.setdefault(edge[:2], {})[Edge(*edge)] = self._saving(*sums)
        return by_line

    def _saving(self, lines: int, units: int) -> Saving:
        return Saving(self._scaled(lines), self._scaled(units))

    def _scaled(self, number: int) -> int:
        return number * self.units // max(1, self.weighed)
