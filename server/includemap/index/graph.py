"""The include graph and its algorithms. A graph is never changed in place, so any thread may read it.

networkx is too slow and too large for the graph of files (see `docs/architecture.md`). The tests compare the two.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, filterfalse, islice
from typing import NamedTuple, TypeVar

from includemap.vfs.containers import overlaid, positions, union

_Node = TypeVar("_Node")
Neighbours = Mapping[str, Sequence[str]]
_Masks = Iterator[tuple[Collection[str], int]]  # a strongly connected component, and its bit mask
_FEW_FILES = 16  # after a change to more files, no count of rebuilt units is kept
_FEW_UNITS = 4  # after a change that so few units read, the counts are corrected at once
# The files that one include line leads to: none if unresolved, several if builds disagree.
Targets = tuple[str, ...]


def reach(
    neighbours: Mapping[str, Iterable[str]],
    starts: Iterable[str],
    avoid: Set[str] = frozenset(),
    within: Set[str] | None = None,
) -> set[str]:
    """The starts and all that they lead to, without entering `avoid` or leaving `within`."""
    seen = {start for start in starts if start not in avoid}
    frontier, step = seen, neighbours.get
    while frontier:
        frontier = set().union(*filter(None, map(step, frontier))) - seen
        if avoid:
            frontier = frontier - avoid
        if within is not None:
            frontier = frontier & within
        seen |= frontier
    return seen


def _smaller_reach(neighbours: Neighbours, *starts: Iterable[str]) -> tuple[int, set[str]]:
    """The position of the group of starts that reaches the fewest nodes, and those nodes. Other walks stop early."""
    seen = list(map(set, starts))
    frontiers = seen.copy()
    while frontiers[behind := min(range(len(seen)), key=lambda at: len(seen[at]))]:
        frontiers[behind] = set().union(*filter(None, map(neighbours.get, frontiers[behind]))) - seen[behind]
        seen[behind] |= frontiers[behind]
    return behind, seen[behind]


def only_through_each(neighbours: Neighbours, node: str, ways: Iterable[Iterable[str]]) -> list[set[str]]:
    """For each group of a node's successors, what the node reaches only through that group. Takes linear time."""
    seen: set[str] = set()
    shared = {node}
    firsts = []
    for targets in ways:
        # All that a shared node leads to is shared already, so the walk may stop there.
        reached = reach(neighbours, targets, shared)
        shared |= reached & seen
        seen |= reached
        firsts.append(reached)
    return [reached - shared for reached in firsts]


def nearest_first(neighbours: Mapping[_Node, Iterable[_Node]], *starts: _Node) -> dict[_Node, _Node]:
    """Each node that the starts lead to, in order of distance, with the node that it was reached from."""
    came_from = {start: start for start in starts}
    queue = list(came_from)
    for node in queue:
        for other in neighbours.get(node, ()):
            if other not in came_from:
                came_from[other] = node
                queue.append(other)
    return came_from


def trace(came_from: Mapping[_Node, _Node], node: _Node) -> list[_Node]:
    """The path from `node` back to a start of a `nearest_first` walk."""
    way = [node]
    while (before := came_from[node]) != node:
        way.append(node := before)
    return way


class Adjacency:
    """A directed graph, with the successors and the predecessors of each node."""

    def __init__(
        self,
        forward: dict[str, tuple[str, ...]] | None = None,
        backward: dict[str, tuple[str, ...]] | None = None,
    ) -> None:
        self.forward = forward or {}
        self.backward = backward or {}  # sorted, so that no answer depends on the order of edits
        self._components: dict[str, frozenset[str] | None] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return Adjacency, (self.forward, self.backward)

    def updated(self, changes: Mapping[str, tuple[str, ...]]) -> "Adjacency":
        """A graph in which these nodes have these successors."""
        edit = _AdjacencyEdit(self)
        for node, targets in changes.items():
            edit.put(node, targets)
        return edit.done()

    def chain(self, start: str, end: str) -> list[str] | None:
        """A shortest path, with both its ends."""
        came_from = nearest_first(self.forward, start)
        return trace(came_from, end)[::-1] if end in came_from else None

    def leading_to(self, node: str) -> Iterator[str]:
        """The node and all that reach it, nearest first. Lazy, for a caller that stops early."""
        seen, queue = {node}, [node]
        yield node
        for one in queue:
            for other in filterfalse(seen.__contains__, self.backward.get(one, ())):
                seen.add(other)
                queue.append(other)
                yield other

    def component(self, node: str) -> frozenset[str]:
        """The node's strongly connected component. Empty if it is on no cycle."""
        if node not in self.backward or node not in self.forward:
            return frozenset()
        self._ensure_components(node)
        return self._components[node] or frozenset()

    def topological_order(self) -> list[Collection[str]]:
        """The strongly connected components, includers first. A node with no edge is left out."""
        with self._lock:
            for node in self.forward:
                if node not in self._components:
                    self._find_components(node)
        order: list[Collection[str]] = []
        for node, component in reversed(self._components.items()):
            if component is None or not order or component is not order[-1]:
                order.append(component or (node,))
        return order

    def among(self, nodes: Set[str]) -> "Adjacency":
        """The edges with both ends in `nodes`."""
        return Adjacency().updated(
            {node: tuple(filter(nodes.__contains__, self.forward.get(node, ()))) for node in sorted(nodes)}
        )

    def _ensure_components(self, node: str) -> None:
        with self._lock:
            if node not in self._components:
                self._find_components(node)

    def _find_components(self, start: str) -> None:
        """Tarjan's algorithm without recursion. It skips the nodes that earlier calls have placed."""
        forward, settled = self.forward, self._components
        number, low = {start: 0}, [0]
        open_nodes = [start]
        walk = [(start, iter(forward[start]))]
        while walk:
            node, targets = walk[-1]
            for target in targets:
                if target in settled:
                    continue
                if target not in forward:
                    settled[target] = None
                    continue
                if target not in number:
                    number[target] = len(number)
                    low.append(number[target])
                    open_nodes.append(target)
                    walk.append((target, iter(forward[target])))
                    break
                low[-1] = min(low[-1], number[target])
            else:
                walk.pop()
                lowest = low.pop()
                if lowest < number[node]:
                    low[-1] = min(low[-1], lowest)
                else:
                    self._close_component(node, open_nodes)

    def _close_component(self, first: str, open_nodes: list[str]) -> None:
        members = [open_nodes.pop()]
        while members[-1] != first:
            members.append(open_nodes.pop())
        cyclic = len(members) > 1 or first in self.forward[first]
        self._components.update(dict.fromkeys(members, frozenset(members) if cyclic else None))


class _AdjacencyEdit:
    """Collects new successors for some nodes, each node once."""

    def __init__(self, graph: Adjacency) -> None:
        self._old = graph
        self._changes: dict[str, tuple[str, ...]] = {}
        self._emptied: list[str] = []
        self._added: defaultdict[str, list[str]] = defaultdict(list)
        self._removed: defaultdict[str, set[str]] = defaultdict(set)

    def put(self, node: str, targets: tuple[str, ...]) -> None:
        old = self._old.forward.get(node, ())
        if old == targets:
            return
        if targets:
            self._changes[node] = targets
        else:
            self._emptied.append(node)
        added = self._added
        for target in set(targets).difference(old) if old else targets:
            added[target].append(node)
        for target in set(old).difference(targets) if old else ():
            self._removed[target].add(node)

    def done(self) -> Adjacency:
        if not self._changes and not self._emptied:
            return self._old
        forward, backward = self._old.forward | self._changes, self._old.backward.copy()
        for node in self._emptied:
            del forward[node]
        for target, gone in self._removed.items():
            if kept := tuple(filterfalse(gone.__contains__, backward.pop(target))):
                backward[target] = kept
        for target, sources in self._added.items():
            backward[target] = tuple(sorted([*backward.get(target, ()), *sources]))
        return Adjacency(forward, backward)


def _propagate_down(graph: Adjacency, own: Callable[[str], int]) -> _Masks:
    """For each node with an edge, the union of its own bit mask and those of all that reach it."""
    return _propagate(graph.topological_order(), graph.forward, own)


def _propagate_up(graph: Adjacency, own: Callable[[str], int]) -> _Masks:
    """For each node with an edge, the union of its own bit mask and those of all that it reaches."""
    return _propagate(reversed(graph.topological_order()), graph.backward, own)


def _by_node(masks: _Masks) -> dict[str, int]:
    return {node: bits for nodes, bits in masks for node in nodes}


def _propagate(order: Iterable[Collection[str]], onward: Neighbours, own: Callable[[str], int]) -> _Masks:
    arriving: dict[str, int] = {}
    for nodes in order:
        bits = 0
        for node in nodes:
            bits = union(union(bits, arriving.pop(node, 0)), own(node))
        for node in nodes if bits else ():
            for other in onward.get(node, ()):
                arriving[other] = arriving[other] | bits if other in arriving else bits
        yield nodes, bits


class UnitCounts:
    """How many units an edit of each file rebuilds. Counts are computed on demand and cached."""

    def __init__(self, edges: Adjacency, units: frozenset[str]) -> None:
        self.edges = edges
        self.units = units
        self._rebuilds: dict[str, int] = {}
        self._is_complete = False  # whether every file has been counted
        # The last complete counts and the files that have changed since, so that an undo needs no recount.
        self._last_complete: tuple[UnitCounts, set[str]] | None = None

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
        """Fills the cache for every file in one pass. Stops once `is_wanted` gives False."""
        if self._is_complete:
            return
        for files, bits in _propagate_down(self.edges, self._bit_of):
            if not is_wanted():
                return
            self._rebuilds.update(dict.fromkeys(files, bits.bit_count()))
        self._is_complete, self._last_complete = True, None

    def after(self, edges: Adjacency, units: frozenset[str], changed: Collection[str]) -> "UnitCounts":
        """The counts after the includes of some files have changed. Cached ones that still hold are copied."""
        if edges is self.edges and units is self.units:
            return self
        if units is not self.units:
            return UnitCounts(edges, units)
        complete, earlier = self._last_complete or (self, set())
        return complete.carried_to(edges, earlier.union(changed))

    def carried_to(self, edges: Adjacency, changed: set[str]) -> "UnitCounts":
        """Like `after` with the same units, where `changed` is every file that differs from this graph."""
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
        counts._last_complete = (self, changed) if self._is_complete else None
        # A count changes only where the reach of a changed file does.
        for file in changed:
            for other in reach(before, [file]) ^ reach(edges.forward, [file]):
                known.pop(other, None)
        return counts


class Includes(NamedTuple):
    """What one file includes."""

    lines: tuple[Targets, ...]
    sure: (
        Targets  # every configuration reads their text: unconditional, unambiguous, and not by a C++20 import
    )
    reached: Targets = ()  # the docs show that these are reached, but not through which files


@dataclass(frozen=True)
class IncludeGraph:
    includes: Mapping[str, Includes] = field(default_factory=dict)  # has every file
    sure: Adjacency = field(default_factory=Adjacency)
    counts: UnitCounts = field(default_factory=lambda: UnitCounts(Adjacency(), frozenset()))

    @property
    def edges(self) -> Adjacency:
        """The includes of every configuration, with those in `reached`."""
        return self.counts.edges

    @property
    def units(self) -> frozenset[str]:
        return self.counts.units

    def pulls_in(self, targets: Iterable[str]) -> set[str]:
        return reach(self.edges.forward, targets)

    def dependents(self, files: Iterable[str]) -> set[str]:
        """The files and all that reach them."""
        return reach(self.edges.backward, files)

    def only_through_each(self, file: str) -> dict[Targets, set[str]]:
        """For each include line, what `file` would no longer reach without it."""
        includes = self.includes[file]
        freed = only_through_each(self.edges.forward, file, (*includes.lines, includes.reached))
        return dict(zip(includes.lines, freed, strict=False))


class GraphEdit:
    """Makes the next graph from the last. Each file may be put or dropped once.

    `put` does nearly all the work, so a first index is built while workers are still scanning.
    """

    def __init__(self, graph: IncludeGraph) -> None:
        self._old = graph
        self._includes: dict[str, Includes] = {}
        self._units: list[str] = []
        self._dropped: set[str] = set()
        self._edges = _AdjacencyEdit(graph.edges)
        self._sure: dict[str, Targets] = {}

    def put(self, file: str, includes: Includes, unit: bool = False) -> None:
        old = self._old
        if unit and file not in old.units:
            self._units.append(file)
        if old.includes.get(file) == includes:
            return
        self._includes[file] = includes
        lines, sure, reached = includes
        all_sure = not reached and len(sure) == sum(map(len, lines))
        self._edges.put(file, sure if all_sure else tuple(dict.fromkeys(chain(*lines, reached))))
        if old.includes or not all_sure:
            self._sure[file] = sure

    def drop(self, file: str) -> None:
        self._dropped.add(file)
        self._edges.put(file, ())
        self._sure[file] = ()

    def done(self) -> IncludeGraph:
        old, dropped, edges = self._old, self._dropped, self._edges.done()
        same_units = not self._units and dropped.isdisjoint(old.units)
        changed = [*self._includes, *dropped]
        units = old.units if same_units else (old.units - dropped).union(self._units)
        return IncludeGraph(
            overlaid(old.includes, self._includes, dropped),
            # Nearly every edge is sure, so a first graph is quicker to thin out than to build again.
            (old.sure if old.includes else edges).updated(self._sure),
            old.counts.after(edges, units, changed),
        )


class HeadersReadTogether:
    """Which of some headers are read by the same unit. The time grows with the graph, and not with the pairs."""

    def __init__(self, graph: Adjacency, units: Set[str], headers: Sequence[str]) -> None:
        self._headers = headers
        self._units = sorted(_reading_several(graph, units, headers))
        below = graph.among(reach(graph.forward, self._units))
        header_bits = {header: at for at, header in enumerate(headers)}
        unit_bits = {unit: at for at, unit in enumerate(self._units)}
        read = _by_node(
            _propagate_up(below, lambda file: 1 << header_bits[file] if file in header_bits else 0)
        )
        self._read_with = _by_node(
            _propagate_down(below, lambda file: read[file] if file in unit_bits else 0)
        )
        self._readers = _by_node(
            _propagate_down(below, lambda file: 1 << unit_bits[file] if file in unit_bits else 0)
        )

    def of(self, header: str, most_units: int) -> Iterator[tuple[str, list[str]]]:
        """Each other header that a unit reads along with this one, and the first few such units."""
        for other in map(self._headers.__getitem__, positions(self._read_with.get(header, 0))):
            if other != header:
                both = positions(self._readers[header] & self._readers[other])
                yield other, [self._units[at] for at in islice(both, most_units)]


def _reading_several(graph: Adjacency, units: Set[str], headers: Sequence[str]) -> set[str]:
    """The units that read two or more of the headers.

    Any two headers differ in some bit of their position. So each bit splits them in two, and a unit qualifies if it
    reads one of each half.
    """
    found: set[str] = set()
    for bit in range((len(headers) - 1).bit_length()):
        halves = [[one for at, one in enumerate(headers) if at >> bit & 1 == side] for side in (0, 1)]
        rarer, above = _smaller_reach(graph.backward, *halves)
        readers = above & units
        below = reach(graph.forward, readers)
        if met := below.intersection(halves[1 - rarer]):
            found |= readers & reach(graph.backward, met, within=below)
    return found
