"""What one unit, and a whole build, would stop reading without each header and each include."""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from includemap.cpp.preprocessed_unit import EstimateReason, PreprocessedUnit
from includemap.cpp.scan import Scan

# JOINED: What one translation unit would stop reading without each header, or without each include.
#
# Deleting a header frees its subtree in the unit's dominator tree. Deleting an edge u→v frees v's
# subtree if u is v's only predecessor outside that subtree, and otherwise nothing.
_Node = TypeVar("_Node")


def dominated(
    root: _Node, successors: Mapping[_Node, Sequence[_Node]], weights: Mapping[_Node, int]
) -> list[tuple[_Node, int, _Node | None]]:
    """(node, weight of its subtree, its only way in if it has one) for each node, the root last."""
    order: list[_Node] = []  # postorder
    predecessors: dict[_Node, list[_Node]] = {root: []}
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
    freed = [weights[node] for node in order]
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


# JOINED: What one unit reads, as a graph, and what it would stop reading without each file.
FORCED_LINE = 0  # where a forced include stands
_SEVERAL_WAYS = -1


class UnitGraph(NamedTuple):
    """Each mapping has every file."""

    unit: str
    targets: Mapping[str, Sequence[str]]  # one for each include that was taken and found
    lines: Mapping[str, Sequence[int]]  # the line of each of those
    sizes: Mapping[str, int]  # in code lines
    unfound: frozenset[tuple[str, int]] = (
        frozenset()
    )  # the includer and the line of the others that were taken

    @staticmethod
    def of(reading: PreprocessedUnit) -> "UnitGraph":
        files = reading.files
        targets: list[list[str]] = [[] for _ in files]
        lines: list[list[int]] = [[] for _ in files]
        unfound = set()
        for includer, line, target in dict.fromkeys(reading.edges()):  # a file may be entered twice
            if target is None:
                unfound.add((files[includer], line))
            else:
                targets[includer].append(files[target])
                lines[includer].append(line)
        return UnitGraph(
            reading.unit,
            dict(zip(files, targets, strict=True)),
            dict(zip(files, lines, strict=True)),
            dict(zip(files, reading.file_lines(), strict=True)),
            frozenset(unfound),
        )

    def includes_of(self, file: str) -> Iterator[tuple[int, str]]:
        """The line and the target of each."""
        return zip(self.lines.get(file, ()), self.targets.get(file, ()), strict=True)


class UnitSavings(NamedTuple):
    """Thousands are kept, so the numbers are in arrays, in the order of `files`."""

    files: tuple[str, ...]  # the unit last
    freed: "array[int]"  # code lines; the unit's are all of them
    includers: "array[int]"  # for a file that just one include leads to, which of `files` has that
    lines: "array[int]"  # and on which line

    @staticmethod
    def of(graph: UnitGraph) -> "UnitSavings":
        files, freed, includers = zip(*dominated(graph.unit, graph.targets, graph.sizes), strict=True)
        places = dict(zip(files, range(len(files)), strict=True))
        lines_in = {
            one: dict(zip(graph.targets[one], graph.lines[one], strict=True)) for one in set(includers) if one
        }
        lines = [lines_in[one][file] if one else 0 for file, one in zip(files, includers, strict=True)]
        numbers = [places[includer] if includer else _SEVERAL_WAYS for includer in includers]
        return UnitSavings(files, array("q", freed), array("i", numbers), array("i", lines))

    def by_line(self) -> Iterator[tuple[tuple[str, int, str], int]]:
        """The includer, line and target of each include that alone brings some code, with how much."""
        files = self.files
        for file, freed, includer, line in zip(*self, strict=True):
            if freed and includer != _SEVERAL_WAYS:
                yield (files[includer], line, file), freed


# JOINED: What a whole build would stop reading without each header and each include.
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
        self, units: int, is_all_view: bool, scans: Mapping[str, Scan], counts_files: bool = False
    ) -> None:
        self.units = units
        self.is_all_view = is_all_view  # no unit was evaluated: every configuration counts
        self.counts_files = counts_files  # there are only docs, so each file counts as one line
        self.scans = scans  # the texts that its line numbers belong to
        self.summed = 0
        self.estimates = 0  # how many of those weighed had a doubt
        self.estimate_reasons: Counter[EstimateReason] = Counter()  # in how many units each arose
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
        return number * self.units // max(1, self.summed)
