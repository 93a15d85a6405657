"""Finds cycles among files and among components, and the edges whose removal breaks them.

A minimum feedback arc set is NP-hard to find, so the cuts come from a heuristic. No cut is redundant.
networkx is imported where it is used, since the import is slow and most commands do not need it.
"""

from collections.abc import Collection, Iterable, Mapping, Set
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from includemap.index.graph import Adjacency, nearest_first, trace

if TYPE_CHECKING:
    import networkx

Edge = tuple[str, str]
_Node = TypeVar("_Node", str, int)
# Up to this many edges, a cycle is a shortest one. A search for longer ones would walk a ring once for each file.
LONGEST_EXACT = 32
_Sets = Mapping[str, Set[str]]
Weights = Mapping[Edge, int]


def cycles_through(
    edges: Iterable[tuple[_Node, _Node]], chosen: Iterable[tuple[_Node, _Node]]
) -> dict[tuple[_Node, _Node], list[_Node]]:
    """A shortest cycle for each chosen edge that lies on one, from the edge's tail back to it."""
    import networkx

    graph: networkx.DiGraph[_Node] = networkx.DiGraph(sorted(edges))
    groups = networkx.strongly_connected_components(graph)
    group_of = {node: number for number, group in enumerate(groups) for node in group}
    cycles: dict[tuple[_Node, _Node], list[_Node]] = {}
    for tail, head in chosen:
        if graph.has_edge(tail, head) and group_of[tail] == group_of[head]:
            cycles[tail, head] = networkx.shortest_path(graph, head, tail)
            cycles[tail, head].insert(0, tail)
    return cycles


class Cycle(NamedTuple):
    nodes: list[str]  # it begins and ends with the edge's tail
    omitted: int = 0  # how many of a long cycle's nodes are left out, just before the last


class CycleFinder:
    """Finds a cycle through any edge of a strongly connected component, in time independent of its size."""

    def __init__(self, component: Adjacency) -> None:
        self._graph = component
        self._forward = {node: set(others) for node, others in component.forward.items()}
        self._backward = {node: set(others) for node, others in component.backward.items()}

    def through(self, tail: str, head: str) -> Cycle:
        path = self._shortest_path(head, tail)
        return Cycle([tail, *path]) if path else self._through_hub(tail, head)

    def _shortest_path(self, start: str, end: str) -> list[str] | None:
        """Searches from both ends, always on the side with fewer edges, so an umbrella header is not expanded."""
        ahead, behind = [{start}], [{end}]
        seen_ahead, seen_behind = {start}, {end}
        while not (met := ahead[-1] & behind[-1]):
            if len(ahead) + len(behind) > LONGEST_EXACT:
                return None
            if _edge_count(self._forward, ahead[-1]) < _edge_count(self._backward, behind[-1]):
                ahead.append(_next_level(self._forward, ahead[-1], seen_ahead))
            else:
                behind.append(_next_level(self._backward, behind[-1], seen_behind))
        # The levels of the shortest paths, from `end` back to `start`.
        levels = [met]
        for level in reversed(behind[:-1]):
            levels.insert(0, {node for node in level if not levels[0].isdisjoint(self._backward[node])})
        path = [end]
        for level in levels[1:] + ahead[-2::-1]:
            path.append(min(level & self._backward[path[-1]]))
        return path[::-1]

    def _through_hub(self, tail: str, head: str) -> Cycle:
        """A cycle through one fixed node, for when the shortest is too long to search for."""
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


def _edge_count(neighbours: _Sets, level: set[str]) -> int:
    return sum(len(neighbours[node]) for node in level)


def _next_level(neighbours: _Sets, level: set[str], seen: set[str]) -> set[str]:
    found = set[str]().union(*map(neighbours.__getitem__, level)) - seen
    seen |= found
    return found


class Tangle(NamedTuple):
    """A strongly connected component, and the edges to cut to make it acyclic."""

    nodes: list[str]
    cuts: list[Edge]


def tangles_in(weights: Weights) -> list[Tangle]:
    """The largest first."""
    import networkx

    graph = _graph(weights)
    groups = [sorted(group) for group in networkx.strongly_connected_components(graph) if len(group) > 1]
    return [
        Tangle(group, _cuts(_among(weights, group)))
        for group in sorted(groups, key=lambda group: (-len(group), group))
    ]


def to_blame(weights: Weights) -> set[Edge]:
    """The cuts, and each edge of equal weight that could replace one."""
    blamed: set[Edge] = set()
    for nodes, cuts in tangles_in(weights):
        rest = _graph(_among(weights, nodes).keys() - cuts)
        blamed.update(cuts)
        for cut in cuts:
            blamed.update(_on_every_path_back(rest, cut, weights, weights[cut]))
    return blamed


def layers_of(nodes: Iterable[str], edges: Iterable[Edge]) -> dict[str, int]:
    """The layer of each node of an acyclic graph: 0 for a leaf, and else one more than its highest successor."""
    import networkx

    graph = _graph((head, tail) for tail, head in edges)
    graph.add_nodes_from(nodes)
    return {node: layer for layer, own in enumerate(networkx.topological_generations(graph)) for node in own}


def essential(edges: Iterable[Edge]) -> set[Edge]:
    """The transitive reduction of an acyclic graph."""
    import networkx

    return set(networkx.transitive_reduction(_graph(edges)).edges)


def _graph(edges: Iterable[Edge]) -> "networkx.DiGraph[str]":
    import networkx

    return networkx.DiGraph(sorted(edges))


def _among(weights: Weights, nodes: Collection[str]) -> Weights:
    members = set(nodes)
    return {edge: weight for edge, weight in weights.items() if members.issuperset(edge)}


def _on_every_path_back(
    graph: "networkx.DiGraph[str]", cut: Edge, weights: Weights, weight: int
) -> Iterable[Edge]:
    """The edges of one weight without which the cut edge would close no cycle."""
    import networkx

    for edge in pairwise(networkx.shortest_path(graph, cut[1], cut[0])):
        if weights[edge] == weight:
            graph.remove_edge(*edge)
            if not networkx.has_path(graph, cut[1], cut[0]):
                yield edge
            graph.add_edge(*edge)


def _cuts(weights: Weights) -> list[Edge]:
    """The edges to cut in one tangle: its nodes are put in order, and the edges that run backwards are cut."""
    balance: dict[str, dict[str, int]] = {}  # an edge's weight less that of the reverse edge
    for (tail, head), weight in sorted(weights.items()):
        balance.setdefault(tail, {})[head] = weight - weights.get((head, tail), 0)
        balance.setdefault(head, {})[tail] = -balance[tail][head]
    orders = [
        sorted(balance, key=lambda node: -sum(balance[node].values())),
        sorted(balance, key=lambda node: -sum((one > 0) - (one < 0) for one in balance[node].values())),
    ]
    choices = [_needed(weights, _backward(weights, _sifted(order, balance))) for order in orders]
    choices += [[edge] for edge in _breaking_alone(weights)]
    return min(choices, key=lambda cuts: (sum(map(weights.__getitem__, cuts)), len(cuts)))


def _sifted(order: list[str], balance: Mapping[str, Mapping[str, int]]) -> list[str]:
    """Moves each node to its best place, until no move helps."""
    improved = True
    while improved:
        improved = False
        for node in list(order):
            place = order.index(node)
            order.remove(node)
            # What each place costs more than the first.
            costs, cost = [0], 0
            for other in order:
                cost += balance[node].get(other, 0)
                costs.append(cost)
            if min(costs) < costs[place]:
                place, improved = costs.index(min(costs)), True
            order.insert(place, node)
    return order


def _backward(edges: Iterable[Edge], order: list[str]) -> set[Edge]:
    place = {node: at for at, node in enumerate(order)}
    return {(tail, head) for tail, head in edges if place[tail] > place[head]}


def _needed(weights: Weights, cuts: set[Edge]) -> list[Edge]:
    """The cuts that remain after each edge that closes no cycle is restored, the heaviest first."""
    import networkx

    graph = _graph(weights)
    graph.remove_edges_from(cuts)
    needed = []
    for tail, head in sorted(cuts, key=lambda edge: (-weights[edge], edge)):
        if networkx.has_path(graph, head, tail):
            needed.append((tail, head))
        else:
            graph.add_edge(tail, head)
    return sorted(needed)


def _breaking_alone(weights: Weights) -> Iterable[Edge]:
    """The edges that lie on every cycle. One new include that makes a tangle is such an edge."""
    import networkx

    graph = _graph(weights)
    for tail, head, *_ in networkx.find_cycle(graph):
        graph.remove_edge(tail, head)
        if networkx.is_directed_acyclic_graph(graph):
            yield tail, head
        graph.add_edge(tail, head)
