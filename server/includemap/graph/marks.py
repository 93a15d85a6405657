"""Carries marks along every path at once. A mark is one bit of an integer."""

from collections.abc import Callable, Collection, Iterable, Iterator

from includemap.base.bits import union
from includemap.graph.adjacency import Adjacency, Neighbours

Marks = Iterator[tuple[Collection[str], int]]  # a node, or the nodes of a cycle, with their marks


def spread_down(graph: Adjacency, own: Callable[[str], int]) -> Marks:
    """Each node with an edge gets the marks of all that reach it, and its own."""
    return _spread(graph.from_the_top(), graph.forward, own)


def spread_up(graph: Adjacency, own: Callable[[str], int]) -> Marks:
    """Each node with an edge gets the marks of all that it reaches, and its own."""
    return _spread(reversed(graph.from_the_top()), graph.backward, own)


def by_node(marks: Marks) -> dict[str, int]:
    return {node: bits for nodes, bits in marks for node in nodes}


def _spread(order: Iterable[Collection[str]], onward: Neighbours, own: Callable[[str], int]) -> Marks:
    arriving: dict[str, int] = {}
    for nodes in order:
        bits = 0
        for node in nodes:
            bits = union(union(bits, arriving.pop(node, 0)), own(node))
        for node in nodes if bits else ():
            for other in onward.get(node, ()):
                arriving[other] = arriving[other] | bits if other in arriving else bits
        yield nodes, bits
