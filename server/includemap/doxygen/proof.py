"""Proves direct edges from a map that lists none, using only the ids and the order of its areas.

Node ids are a depth-first preorder. Graphviz writes the root, then for each node in id order
its children not yet written, ascending. So if m(v) is the lowest-numbered node with an edge to
v, then m(v) < v, m never falls along the areas, and it rises wherever the id drops. That bounds
m(v) from both sides, and where the bounds meet the edge is proven. This holds with cycles and
with truncation. Coordinates do not, so they are never read.
"""

from bisect import bisect_left
from collections.abc import Collection
from itertools import filterfalse
from operator import gt


def proven_edges(order: list[int], leaves: Collection[int] = ()) -> list[tuple[int, int]] | None:
    """Edges between ids, given the ids after the root (1) in area order.

    `leaves` are ids assumed to have no children. None means that no graph fits the input.
    """
    present = {1, *order}
    if len(present) != len(order) + 1 or min(present) < 1:
        return None
    parents = list(filterfalse(leaves.__contains__, range(1, max(present) + 1)))
    # Both bounds are places in `parents`. We go backwards, so the lower starts at the count of drops.
    lowest, highest = sum(map(gt, order, order[1:])), len(parents) - 1
    edges = set()
    following = max(present)
    for node in reversed(order):
        if following < node:
            lowest -= 1
            highest -= 1
        following = node
        if highest >= 0 and parents[highest] >= node:
            highest = bisect_left(parents, node) - 1
        if highest < lowest:
            return None
        if highest == lowest and (parent := parents[highest]) in present:
            edges.add((parent, node))
            # In a preorder, a node that has any new child has the next id as its first.
            if parent + 1 in present:
                edges.add((parent, parent + 1))
    return sorted(edges)
