"""A directed graph that is never changed in place, so any thread may read it.

It stands beside networkx, which is too slow and too large for the whole graph: `docs/architecture.md`
has the figures. The tests hold the two against each other.
"""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from itertools import filterfalse
from typing import TypeVar

_Node = TypeVar("_Node")
Neighbours = Mapping[str, Sequence[str]]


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


def smaller_reach(neighbours: Neighbours, *starts: Iterable[str]) -> tuple[int, set[str]]:
    """Which of some groups of starts leads to least, and its `reach`. The other walks are cut short."""
    seen = list(map(set, starts))
    frontiers = seen.copy()
    while frontiers[behind := min(range(len(seen)), key=lambda at: len(seen[at]))]:
        frontiers[behind] = set().union(*filter(None, map(neighbours.get, frontiers[behind]))) - seen[behind]
        seen[behind] |= frontiers[behind]
    return behind, seen[behind]


def only_through_each(neighbours: Neighbours, node: str, ways: Iterable[Iterable[str]]) -> list[set[str]]:
    """For each way out of a node, what it would no longer reach without that one. No node is visited thrice."""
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
    """The way from `node` back to a start of a `nearest_first` walk."""
    way = [node]
    while (before := came_from[node]) != node:
        way.append(node := before)
    return way


class Adjacency:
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
        edit = AdjacencyEdit(self)
        for node, targets in changes.items():
            edit.put(node, targets)
        return edit.done()

    def chain(self, start: str, end: str) -> list[str] | None:
        """A shortest path, with both its ends."""
        came_from = nearest_first(self.forward, start)
        return trace(came_from, end)[::-1] if end in came_from else None

    def leading_to(self, node: str) -> Iterator[str]:
        """The node and all that reach it, nearest first. For a caller that stops early."""
        seen, queue = {node}, [node]
        yield node
        for one in queue:
            for other in filterfalse(seen.__contains__, self.backward.get(one, ())):
                seen.add(other)
                queue.append(other)
                yield other

    def component(self, node: str) -> frozenset[str]:
        """The nodes that share a cycle with this one, itself among them. Empty if it is on none."""
        if node not in self.backward or node not in self.forward:
            return frozenset()
        self._settle(node)
        return self._components[node] or frozenset()

    def from_the_top(self) -> list[Collection[str]]:
        """Each node with an edge, alone or with those that share a cycle with it, before all it leads to."""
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

    def _settle(self, node: str) -> None:
        with self._lock:
            if node not in self._components:
                self._find_components(node)

    def _find_components(self, start: str) -> None:
        """Tarjan's algorithm without recursion. It skips what earlier calls have settled."""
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


class AdjacencyEdit:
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
