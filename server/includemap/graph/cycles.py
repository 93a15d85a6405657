"""Cycles among a few edges at a time: between components, or in the difference of two graphs."""

from collections.abc import Iterable

Edge = tuple[str, str]


def cycles_through(edges: Iterable[Edge], chosen: Iterable[Edge]) -> dict[Edge, list[str]]:
    """A shortest cycle for each chosen edge that lies on one, from the edge's tail back to it."""
    import networkx

    graph: networkx.DiGraph[str] = networkx.DiGraph(sorted(edges))
    groups = networkx.strongly_connected_components(graph)
    group_of = {node: number for number, group in enumerate(groups) for node in group}
    return {
        (tail, head): [tail, *networkx.shortest_path(graph, head, tail)]
        for tail, head in chosen
        if graph.has_edge(tail, head) and group_of[tail] == group_of[head]
    }
