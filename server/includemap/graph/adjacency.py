"""A directed graph that is never changed in place, so any thread may read it.

It stands beside networkx because a walk here is a few set operations per level, which is many
times faster and smaller. The tests hold the two against each other.
"""

import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Set

Neighbours = Mapping[str, tuple[str, ...]]


def reach(neighbours: Neighbours, starts: Iterable[str], avoid: Set[str] = frozenset()) -> set[str]:
    """The starts and all that they lead to, without entering `avoid`."""
    seen = {start for start in starts if start not in avoid}
    frontier, step = seen, neighbours.get
    while frontier:
        frontier = set().union(*filter(None, map(step, frontier))) - seen
        if avoid:
            frontier = frontier - avoid
        seen |= frontier
    return seen


def nearest_first(neighbours: Neighbours, *starts: str) -> dict[str, str]:
    """Each node that the starts lead to, in order of distance, with the node that it was reached from."""
    came_from = {start: start for start in starts}
    queue = list(came_from)
    for node in queue:
        for other in neighbours.get(node, ()):
            if other not in came_from:
                came_from[other] = node
                queue.append(other)
    return came_from


def trace(came_from: Mapping[str, str], node: str) -> list[str]:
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

    def updated(self, changes: Neighbours) -> "Adjacency":
        """A graph in which these nodes have these successors."""
        changes = {
            node: targets for node, targets in changes.items() if self.forward.get(node, ()) != targets
        }
        if not changes:
            return self
        forward, backward = self.forward.copy(), self.backward.copy()
        added: dict[str, list[str]] = {}
        removed: dict[str, set[str]] = {}
        for node, targets in changes.items():
            new: Iterable[str] = targets
            if old := forward.pop(node, None):
                new = set(targets).difference(old)
                for target in set(old).difference(targets):
                    removed.setdefault(target, set()).add(node)
            for target in new:
                if target in added:
                    added[target].append(node)
                else:
                    added[target] = [node]
            if targets:
                forward[node] = targets
        for target in added.keys() | removed.keys():
            kept: Iterable[str] = backward.pop(target, ())
            if gone := removed.get(target):
                kept = [node for node in kept if node not in gone]
            if sources := sorted([*kept, *added.get(target, ())]):
                backward[target] = tuple(sources)
        return Adjacency(forward, backward)

    def chain(self, start: str, end: str) -> list[str] | None:
        """A shortest path, with both its ends."""
        came_from = nearest_first(self.forward, start)
        return trace(came_from, end)[::-1] if end in came_from else None

    def component(self, node: str) -> frozenset[str]:
        """The nodes that share a cycle with this one, itself among them. Empty if it is on none."""
        if node not in self.backward or node not in self.forward:
            return frozenset()
        self._settle(node)
        return self._components[node] or frozenset()

    def from_the_top(self) -> Iterator[Collection[str]]:
        """Each node with an edge, alone or with those that share a cycle with it, before all it leads to."""
        for node in sorted(self.forward):
            self._settle(node)
        given = None
        for node, component in reversed(self._components.items()):
            if component is None or component is not given:
                yield component or (node,)
            given = component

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
                    continue
                members = [open_nodes.pop()]
                while members[-1] != node:
                    members.append(open_nodes.pop())
                cyclic = len(members) > 1 or node in forward[node]
                settled.update(dict.fromkeys(members, frozenset(members) if cyclic else None))
