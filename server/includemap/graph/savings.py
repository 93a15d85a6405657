"""The headers and include lines without which the whole build would read least."""

import heapq
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from includemap.base.progress import Progress, no_progress
from includemap.graph.dominators import dominated
from includemap.graph.include_graph import IncludeGraph, Targets
from includemap.graph.losses import Losses, Saving
from includemap.graph.ranking import Ranking

# Going through the units one by one costs about 3 µs for each file that each reads.
_FEW_READINGS = 300_000
_LONG_LIST = 1000


class Line(NamedTuple):
    includer: str
    targets: Targets  # a line that saves anything is the file's only one with these


class Savings(NamedTuple):
    """Each list has the largest first, and ties in the order of paths and lines."""

    headers: list[tuple[str, Saving]]
    lines: list[tuple[Line, Saving]]


def largest_savings(graph: IncludeGraph, limit: int, progress: Progress = no_progress) -> Savings:
    graph.counts.count_rebuilds()
    readings = sum(map(graph.counts.rebuilds, graph.edges.backward))
    method = by_each_unit if readings <= _FEW_READINGS or limit > _LONG_LIST else by_bounds
    return method(graph, limit, progress)


def _weight_in(graph: IncludeGraph) -> Callable[[str], int]:
    """With docs alone there are no sizes, and files are counted."""
    return lambda file: graph.sizes.get(file, 0 if graph.sizes else 1)


def by_bounds(graph: IncludeGraph, limit: int, progress: Progress = no_progress) -> Savings:
    """Works out only the savings that may be among the largest, each for all units at once."""
    weight = _weight_in(graph)
    ranking = Ranking(graph, Losses(graph.counts, weight), weight, progress)
    lines = [
        (Line(file, graph.includes[file].lines[at]), saving) for file, at, saving in ranking.lines(limit)
    ]
    return Savings(ranking.headers(limit), lines)


def by_each_unit(graph: IncludeGraph, limit: int, progress: Progress = no_progress) -> Savings:
    """Works out every saving, from each unit's dominator tree."""
    files = list(graph.includes)
    numbers = {file: number for number, file in enumerate(files)}
    numbered, places = _numbered(graph, numbers)
    successors = dict(enumerate(numbered))
    weights = dict.fromkeys(successors, 0) | dict(enumerate(map(_weight_in(graph), files)))
    saved, units = [0] * len(successors), [0] * len(successors)
    line_saved, line_units = Counter[tuple[str, int]](), Counter[tuple[str, int]]()
    for done, unit in enumerate(sorted(graph.units)):
        progress("Weighing", done, len(graph.units))
        for node, freed, sole_includer in dominated(numbers[unit], successors, weights)[:-1]:
            saved[node] += freed
            units[node] += 1
            if sole_includer is not None and freed and (place := places.get((sole_includer, node))):
                line_saved[place] += freed
                line_units[place] += 1
    headers = heapq.nsmallest(limit, ((-saved[at], file) for file, at in numbers.items() if saved[at]))
    lines = heapq.nsmallest(limit, line_saved, key=lambda place: (-line_saved[place], place))
    return Savings(
        [(file, Saving(saved[numbers[file]], units[numbers[file]])) for _, file in headers],
        [
            (Line(file, graph.includes[file].lines[at]), Saving(line_saved[file, at], line_units[file, at]))
            for file, at in lines
        ],
    )


def _numbered(
    graph: IncludeGraph, numbers: dict[str, int]
) -> tuple[list[list[int]], dict[tuple[int, int], tuple[str, int]]]:
    """Each node's successors, and for each edge its includer and which of that file's lines it is."""
    successors: list[list[int]] = [[] for _ in numbers]
    places = {}
    for file, number in numbers.items():
        includes = graph.includes[file]
        for at, targets in enumerate(includes.lines):
            heads = [numbers[target] for target in targets]
            if len(heads) > 1:  # a further node stands for a line that builds resolve differently
                successors.append(heads)
                heads = [len(successors) - 1]
            successors[number] += heads
            places.update({(number, head): (file, at) for head in heads})
        successors[number] += [numbers[target] for target in includes.reached]
    return successors, places
