"""Tangles among components, and light sets of edges that break them.

The lightest such set is NP-hard to find. These are good, and none holds an edge that it could do without.
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import networkx

Edge = tuple[str, str]
Weights = Mapping[Edge, int]


class Tangle(NamedTuple):
    """Nodes that all reach each other."""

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
    """The cuts, and each edge that would do just as well in the place of one."""
    blamed: set[Edge] = set()
    for nodes, cuts in tangles_in(weights):
        rest = _graph(_among(weights, nodes).keys() - cuts)
        blamed.update(cuts)
        for cut in cuts:
            blamed.update(_on_every_way_back(rest, cut, weights, weights[cut]))
    return blamed


def layers_of(nodes: Iterable[str], edges: Iterable[Edge]) -> dict[str, int]:
    """For edges without a cycle: 0 where none leaves a node, and else one more than all that it leads to."""
    import networkx

    graph = _graph((head, tail) for tail, head in edges)
    graph.add_nodes_from(nodes)
    return {node: layer for layer, own in enumerate(networkx.topological_generations(graph)) for node in own}


def essential(edges: Iterable[Edge]) -> set[Edge]:
    """Of edges without a cycle, those that no longer way implies."""
    import networkx

    return set(networkx.transitive_reduction(_graph(edges)).edges)


def _graph(edges: Iterable[Edge]) -> "networkx.DiGraph[str]":
    import networkx

    return networkx.DiGraph(sorted(edges))


def _among(weights: Weights, nodes: Collection[str]) -> Weights:
    members = set(nodes)
    return {edge: weight for edge, weight in weights.items() if members.issuperset(edge)}


def _on_every_way_back(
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
    """Of one tangle. Its nodes are put in an order, and the edges that run against it are cut."""
    pull: dict[str, dict[str, int]] = {}  # how much more a node needs another than that one needs it
    for (tail, head), weight in sorted(weights.items()):
        pull.setdefault(tail, {})[head] = weight - weights.get((head, tail), 0)
        pull.setdefault(head, {})[tail] = -pull[tail][head]
    orders = [
        sorted(pull, key=lambda node: -sum(pull[node].values())),
        sorted(pull, key=lambda node: -sum((one > 0) - (one < 0) for one in pull[node].values())),
    ]
    choices = [_needed(weights, _backward(weights, _sifted(order, pull))) for order in orders]
    choices += [[edge] for edge in _breaking_alone(weights)]
    return min(choices, key=lambda cuts: (sum(map(weights.__getitem__, cuts)), len(cuts)))


def _sifted(order: list[str], pull: Mapping[str, Mapping[str, int]]) -> list[str]:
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
                cost += pull[node].get(other, 0)
                costs.append(cost)
            if min(costs) < costs[place]:
                place, improved = costs.index(min(costs)), True
            order.insert(place, node)
    return order


def _backward(edges: Iterable[Edge], order: list[str]) -> set[Edge]:
    place = {node: at for at, node in enumerate(order)}
    return {(tail, head) for tail, head in edges if place[tail] > place[head]}


def _needed(weights: Weights, cuts: set[Edge]) -> list[Edge]:
    """Gives back each cut edge that closes no cycle, the heaviest first."""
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
