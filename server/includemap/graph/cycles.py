"""Cycles among a few edges at a time: between components, or in the difference of two graphs."""

from collections.abc import Iterable
from typing import TypeVar

Edge = tuple[str, str]
_Node = TypeVar("_Node", str, int)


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
