"""How many lines the whole build would stop reading without a header, or without an include line.

Each translation unit has a dominator tree. Deleting a header frees its subtree. Deleting a line
u→v frees v's subtree if u is v's only predecessor outside that subtree, and otherwise nothing.
"""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from includemap.graph.include_graph import IncludeGraph


class Savings(NamedTuple):
    headers: Counter[str]
    lines: Counter[tuple[str, int]]  # (includer, index of the line)
    header_units: Counter[str]  # in how many translation units there is a saving
    line_units: Counter[tuple[str, int]]


def savings(graph: IncludeGraph, advance: Callable[[], None] = lambda: None) -> Savings:
    """Calls `advance` once per unit. A file without a source weighs one, so docs alone count files."""
    files = list(graph.includes)
    numbers = {file: number for number, file in enumerate(files)}
    weights = [graph.sizes.get(file, 0 if graph.sizes else 1) for file in files]
    successors: list[list[int]] = [[] for _ in files]
    lines: dict[tuple[int, int], tuple[str, int]] = {}
    for number, file in enumerate(files):
        includes = graph.includes[file]
        for index, targets in enumerate(includes.lines):
            heads = [numbers[target] for target in targets]
            if len(heads) > 1:  # a weightless node stands for a line that builds resolve differently
                successors.append(heads)
                weights.append(0)
                heads = [len(successors) - 1]
            for head in heads:
                successors[number].append(head)
                lines[number, head] = (file, index)
        successors[number] += [numbers[target] for target in includes.reached]
    result = Savings(Counter(), Counter(), Counter(), Counter())
    by_node, node_units = [0] * len(successors), [0] * len(successors)
    for unit in sorted(graph.units):
        for node, freed, sole_includer in _dominated(numbers[unit], successors, weights):
            by_node[node] += freed
            node_units[node] += 1
            if sole_includer >= 0 and freed and (line := lines.get((sole_includer, node))):
                result.lines[line] += freed
                result.line_units[line] += 1
        advance()
    for number, file in enumerate(files):
        if by_node[number]:
            result.headers[file], result.header_units[file] = by_node[number], node_units[number]
    return result


def _dominated(root: int, successors: list[list[int]], weights: list[int]) -> list[tuple[int, int, int]]:
    """(node, weight of its subtree, its only way in or -1) for each node below the root."""
    order: list[int] = []  # postorder
    predecessors: dict[int, list[int]] = {root: []}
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
        result.append((node, freed[at], order[tails[0]] if len(tails) == 1 else -1))
    return result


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
