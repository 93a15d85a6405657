"""What one translation unit would stop reading without each header, or without each include.

Deleting a header frees its subtree in the unit's dominator tree. Deleting an edge u→v frees v's
subtree if u is v's only predecessor outside that subtree, and otherwise nothing.
"""

from collections.abc import Mapping, Sequence
from typing import TypeVar

_Node = TypeVar("_Node")


def dominated(
    root: _Node, successors: Mapping[_Node, Sequence[_Node]], weights: Mapping[_Node, int]
) -> list[tuple[_Node, int, _Node | None]]:
    """(node, weight of its subtree, its only way in if it has one) for each node, the root last."""
    order: list[_Node] = []  # postorder
    predecessors: dict[_Node, list[_Node]] = {root: []}
    walk = [(root, iter(successors[root]))]
    while walk:
        node, heads = walk[-1]
        for head in heads:
            if head in predecessors:
                predecessors[head].append(node)
            else:
                predecessors[head] = [node]
                walk.append((head, iter(successors[head])))
                break
        else:
            order.append(walk.pop()[0])
    place = {node: at for at, node in enumerate(order)}
    incoming = [[place[tail] for tail in predecessors[node]] for node in order]
    dominator = _immediate_dominators(incoming)
    freed = [weights[node] for node in order]
    result = []
    for at, node in enumerate(order[:-1]):
        freed[dominator[at]] += freed[at]
        tails = incoming[at]
        if len(tails) > 1 and dominator[at] == tails[0]:
            tails = [tail for tail in tails if not _dominates(at, tail, dominator)]
        result.append((node, freed[at], order[tails[0]] if len(tails) == 1 else None))
    return [*result, (root, freed[-1], None)]


def _immediate_dominators(incoming: list[list[int]]) -> list[int]:
    """Cooper, Harvey and Kennedy's iteration, on postorder numbers. A node's first tail is its tree parent."""
    root = len(incoming) - 1
    dominator = [tails[0] if tails else root for tails in incoming]
    dominator[root] = root
    joins = [at for at in range(root - 1, -1, -1) if len(incoming[at]) > 1]
    changed = True
    while changed:
        changed = False
        for at in joins:
            common = dominator[at]
            for tail in incoming[at]:
                if common == root:
                    break
                while tail != common:
                    if tail < common:
                        tail = dominator[tail]
                    else:
                        common = dominator[common]
            if common != dominator[at]:
                dominator[at], changed = common, True
    return dominator


def _dominates(node: int, other: int, dominator: list[int]) -> bool:
    while other < node:
        other = dominator[other]
    return other == node
