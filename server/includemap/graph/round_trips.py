"""A cycle through each edge of one component, at a cost that does not grow with the component."""

from collections.abc import Mapping, Set
from functools import cached_property
from typing import NamedTuple

from includemap.graph.adjacency import Adjacency, nearest_first, trace

# Up to this many edges, a cycle is a shortest one. A search for longer ones would walk a ring once for each file.
LONGEST_EXACT = 32
_Sets = Mapping[str, Set[str]]


class Cycle(NamedTuple):
    nodes: list[str]  # it begins and ends with the edge's tail
    omitted: int = 0  # how many of a long cycle's nodes are left out, just before the last


class RoundTrips:
    def __init__(self, component: Adjacency) -> None:
        """Each node of `component` leads to each other."""
        self._graph = component
        self._forward = {node: set(others) for node, others in component.forward.items()}
        self._backward = {node: set(others) for node, others in component.backward.items()}

    def through(self, tail: str, head: str) -> Cycle:
        way = self._shortest_way(head, tail)
        return Cycle([tail, *way]) if way else self._by_the_hub(tail, head)

    def _shortest_way(self, start: str, end: str) -> list[str] | None:
        """Searches from both ends, always on the side with less to do, so it passes by an umbrella header."""
        ahead, behind = [{start}], [{end}]
        seen_ahead, seen_behind = {start}, {end}
        while not (met := ahead[-1] & behind[-1]):
            if len(ahead) + len(behind) > LONGEST_EXACT:
                return None
            if _fan(self._forward, ahead[-1]) < _fan(self._backward, behind[-1]):
                ahead.append(_next_level(self._forward, ahead[-1], seen_ahead))
            else:
                behind.append(_next_level(self._backward, behind[-1], seen_behind))
        # The levels of the shortest ways, from `end` back to `start`.
        levels = [met]
        for level in reversed(behind[:-1]):
            levels.insert(0, {node for node in level if not levels[0].isdisjoint(self._backward[node])})
        way = [end]
        for level in levels[1:] + ahead[-2::-1]:
            way.append(min(level & self._backward[way[-1]]))
        return way[::-1]

    def _by_the_hub(self, tail: str, head: str) -> Cycle:
        """On to one chosen node, and from there back. In a plain ring, that is the ring."""
        (onward, steps_to_hub), (backward, steps_from_hub) = self._hub_trees
        nodes = [tail, head]
        while len(nodes) < LONGEST_EXACT and steps_to_hub[nodes[-1]]:
            nodes.append(onward[nodes[-1]])
        if len(nodes) < LONGEST_EXACT:
            nodes += trace(backward, tail)[-2::-1][: LONGEST_EXACT - len(nodes)]
        return Cycle([*nodes, tail], 1 + steps_to_hub[head] + steps_from_hub[tail] - len(nodes))

    @cached_property
    def _hub_trees(self) -> list[tuple[dict[str, str], dict[str, int]]]:
        """Towards the hub and away from it: each node's neighbour on the hub's side, and its distance."""
        trees, hub = [], min(self._forward)
        for neighbours in (self._graph.backward, self._graph.forward):
            came_from, distances = nearest_first(neighbours, hub), {hub: 0}
            for node, before in came_from.items():
                distances.setdefault(node, distances[before] + 1)
            trees.append((came_from, distances))
        return trees


def _fan(neighbours: _Sets, level: set[str]) -> int:
    return sum(len(neighbours[node]) for node in level)


def _next_level(neighbours: _Sets, level: set[str], seen: set[str]) -> set[str]:
    found = set[str]().union(*map(neighbours.__getitem__, level)) - seen
    seen |= found
    return found
