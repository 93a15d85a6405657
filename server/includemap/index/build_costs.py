"""How many lines one unit, and a whole build, would save without each header and each include.

Deleting a header saves its subtree in the unit's dominator tree. Deleting an include u→v saves v's subtree if u is
v's only predecessor outside that subtree, and otherwise nothing.
"""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from includemap.cpp.preprocessed_unit import EstimateReason, PreprocessedUnit
from includemap.cpp.scan import Scan
from includemap.index.graph import reach

FORCED_LINE = 0  # the line number given to a forced include, such as -include
_SEVERAL_INCLUDERS = -1


def _dominator_subtrees(
    root: str, successors: Mapping[str, Sequence[str]], sizes: Mapping[str, int]
) -> list[tuple[str, int, str | None]]:
    """For each file: itself, the size of its subtree, and its only includer if it has just one. The root is last."""
    order: list[str] = []  # postorder
    predecessors: dict[str, list[str]] = {root: []}
    walk = [(root, iter(successors[root]))]
    while walk:
        node, heads = walk[-1]
        for head in heads:
            if head in predecessors:
                predecessors[head].append(node)
            else:
                predecessors[head] = [node]
                walk.append((head, iter(successors[head])))
                break
        else:
            order.append(walk.pop()[0])
    place = {node: at for at, node in enumerate(order)}
    incoming = [[place[tail] for tail in predecessors[node]] for node in order]
    dominator = _immediate_dominators(incoming)
    freed = [sizes[node] for node in order]
    result = []
    for at, node in enumerate(order[:-1]):
        freed[dominator[at]] += freed[at]
        tails = incoming[at]
        if len(tails) > 1 and dominator[at] == tails[0]:
            tails = [tail for tail in tails if not _dominates(at, tail, dominator)]
        result.append((node, freed[at], order[tails[0]] if len(tails) == 1 else None))
    return [*result, (root, freed[-1], None)]


def _immediate_dominators(incoming: list[list[int]]) -> list[int]:
    """Cooper, Harvey and Kennedy's iteration, on postorder numbers. A node's first tail is its tree parent."""
    root = len(incoming) - 1
    dominator = [tails[0] if tails else root for tails in incoming]
    dominator[root] = root
    joins = [at for at in range(root - 1, -1, -1) if len(incoming[at]) > 1]
    changed = True
    while changed:
        changed = False
        for at in joins:
            common = dominator[at]
            for tail in incoming[at]:
                if common == root:
                    break
                while tail != common:
                    if tail < common:
                        tail = dominator[tail]
                    else:
                        common = dominator[common]
            if common != dominator[at]:
                dominator[at], changed = common, True
    return dominator


def _dominates(node: int, other: int, dominator: list[int]) -> bool:
    while other < node:
        other = dominator[other]
    return other == node


class UnitGraph(NamedTuple):
    """The include graph of one preprocessed unit. Each mapping has every file."""

    unit: str
    targets: Mapping[str, Sequence[str]]  # one for each include that was taken and found
    lines: Mapping[str, Sequence[int]]  # the line of each of those
    sizes: Mapping[str, int]  # in code lines
    not_found: frozenset[tuple[str, int]] = frozenset()  # the includer and line of each missing header
    precompiled: frozenset[str] = frozenset()  # the files that the unit takes from a precompiled header
    imports: tuple[tuple[str, int], ...] = ()  # the file and line of each C++20 import; not in `targets`

    @staticmethod
    def of(unit: PreprocessedUnit) -> "UnitGraph":
        files = unit.files
        targets: list[list[str]] = [[] for _ in files]
        lines: list[list[int]] = [[] for _ in files]
        not_found = set()
        for includer, line, target in dict.fromkeys(unit.edges()):  # a file may be entered twice
            if target is None:
                not_found.add((files[includer], line))
            else:
                targets[includer].append(files[target])
                lines[includer].append(line)
        return UnitGraph(
            unit.unit,
            dict(zip(files, targets, strict=True)),
            dict(zip(files, lines, strict=True)),
            dict(zip(files, unit.file_lines(), strict=True)),
            frozenset(not_found),
            frozenset(files[1 : 1 + unit.precompiled]),
            unit.imports,
        )

    def includes_of(self, file: str) -> Iterator[tuple[int, str]]:
        """The line and the target of each."""
        return zip(self.lines.get(file, ()), self.targets.get(file, ()), strict=True)


class UnitSavings(NamedTuple):
    """What one unit would save without each file. Thousands are kept, so it is in arrays parallel to `files`."""

    files: tuple[str, ...]  # the unit last
    freed: "array[int]"  # code lines; for the unit itself, its total
    includers: "array[int]"  # the position in `files` of the only includer
    lines: "array[int]"  # the line of that include

    @staticmethod
    def of(graph: UnitGraph) -> "UnitSavings":
        files, freed, includers = zip(
            *_dominator_subtrees(graph.unit, graph.targets, graph.sizes), strict=True
        )
        places = dict(zip(files, range(len(files)), strict=True))
        lines_in = {
            one: dict(zip(graph.targets[one], graph.lines[one], strict=True)) for one in set(includers) if one
        }
        lines = [lines_in[one][file] if one else 0 for file, one in zip(files, includers, strict=True)]
        numbers = [places[includer] if includer else _SEVERAL_INCLUDERS for includer in includers]
        return UnitSavings(files, array("q", freed), array("i", numbers), array("i", lines))

    def included_twice(self) -> Iterator[str]:
        """The files that have several includers."""
        return (
            file for file, one in zip(self.files, self.includers, strict=True) if one == _SEVERAL_INCLUDERS
        )

    def without_edges_to(self, files: Set[str]) -> "UnitSavings":
        """A copy in which no include of these files saves anything."""
        pairs = zip(self.files, self.includers, strict=True)
        return self._replace(
            includers=array("i", (_SEVERAL_INCLUDERS if file in files else one for file, one in pairs))
        )

    def by_line(self) -> Iterator[tuple[tuple[str, int, str], int]]:
        """The includer, line and target of each include whose deletion saves code, and the lines saved."""
        files = self.files
        for file, freed, includer, line in zip(*self, strict=True):
            if freed and includer != _SEVERAL_INCLUDERS:
                yield (files[includer], line, file), freed


class Saving(NamedTuple):
    lines: int  # summed over the units
    units: int


class Edge(NamedTuple):
    includer: str
    line: int
    target: str


class BuildCosts:
    """The savings of all units, summed with `add`. Read-only once in a BuildView. A sample's are scaled up."""

    def __init__(
        self, units: int, is_all_view: bool, scans: Mapping[str, Scan], counts_files: bool = False
    ) -> None:
        self.units = units
        self.is_all_view = is_all_view  # every source and every #if branch counts
        self.counts_files = counts_files  # there are only docs, so each file counts as one line
        self.scans = scans  # the versions of the files that its line numbers refer to
        self.summed = 0  # units added so far
        self.estimates = 0  # how many of those are estimates
        self.estimate_reasons: Counter[EstimateReason] = Counter()  # in how many units each arose
        self.unit_lines: list[tuple[str, int]] = []  # each unit, with the code lines that it reads
        self.importers: dict[str, set[str]] = {}  # the units that import each module's file or header unit
        self._lines = 0
        self._readers: Counter[str] = Counter()
        self._files: list[tuple[str, ...]] = []  # of each unit, itself last
        self._by_header: dict[str, int] = {}
        self._by_edge: dict[tuple[str, int, str], list[int]] = {}  # the lines saved, and in how many units

    def add(self, savings: UnitSavings, estimate_reasons: tuple[EstimateReason, ...] = ()) -> None:
        self.summed += 1
        self.estimates += bool(estimate_reasons)
        self.estimate_reasons.update(estimate_reasons)
        self._lines += savings.freed[-1]
        self.unit_lines.append((savings.files[-1], savings.freed[-1]))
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
        return self.summed < self.units

    @property
    def is_estimate(self) -> bool:
        return self.is_all_view or self.is_sample or self.estimates > 0

    @property
    def lines(self) -> int:
        """The code lines that all units read together."""
        return self._scaled(self._lines)

    @property
    def knows_readers(self) -> bool:
        return not self.is_all_view and not self.is_sample

    def sampled_readers(self, file: str) -> int:
        """How many of the summed units read the file, or are the file."""
        return self._readers[file]

    def readers(self, file: str) -> int:
        return self._scaled(self._readers[file])

    def units_reading(self, file: str) -> list[str]:
        """The summed units that read the file, or import a C++20 module that is made from it."""
        readers = [files[-1] for files in self._files if file in files]
        if not self.importers:
            return readers
        importing = reach(self.importers, (unit for one in readers for unit in self.importers.get(one, ())))
        return [files[-1] for files in self._files if files[-1] in importing or file in files]

    def lines_per_reader(self, file: str) -> float:
        """The mean size of the units that read the file, or of all units if the sample has none that does."""
        readers = self._readers[file]
        return self._lines_of_readers[file] / readers if readers else self._lines / max(1, self.summed)

    @cached_property
    def _lines_of_readers(self) -> dict[str, int]:
        sums = dict.fromkeys(self._readers, 0)
        for files, (_, lines) in zip(self._files, self.unit_lines, strict=True):
            for file in files:
                sums[file] += lines
        return sums

    def headers(self) -> dict[str, Saving]:
        return {
            file: self._saving(freed, self._readers[file]) for file, freed in self._by_header.items() if freed
        }

    def edges_on(self, includer: str, line: int) -> Mapping[Edge, Saving]:
        """The edges of one include line that save anything."""
        return self._by_line.get((includer, line), {})

    @cached_property
    def ranked(self) -> list[tuple[Edge, Saving]]:
        """Every edge that saves anything, the largest saving first."""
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
        return number * self.units // max(1, self.summed)
