"""Who includes a file, and who depends on it."""

from collections.abc import Callable
from typing import NamedTuple

from includemap.index.build_view import BuildGraph
from includemap.index.graph import nearest_first
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index, inclusion_at


class Dependent(NamedTuple):
    file: str
    through: str  # the next file on a shortest way
    inclusion: Inclusion | None  # None if the docs show only that `through` is reached
    distance: int


def includers(index: Index, file: str) -> list[Inclusion]:
    """Every include that leads straight to the file."""
    return [
        one
        for includer in index.graph.edges.backward.get(file, ())
        for one in index.inclusions_of(includer, file)
    ]


def includer_count(index: Index, file: str) -> int:
    sources = index.graph.edges.backward.get(file, ())
    indirect = index.docs.with_unknown_routes.intersection(sources)
    return len(sources) - sum(file in index.graph.includes[one].reached for one in indirect)


def unresolved_includers(index: Index, fits: Callable[[str], bool]) -> list[Inclusion]:
    """The includes that lead to no project file and whose spelling fits."""
    files = (file for file, includes in index.graph.includes.items() if () in includes.lines)
    return [
        inclusion
        for file in sorted(files)
        for inclusion in index.inclusions(file, lambda resolution: not resolution.targets)
        if fits(inclusion.spelling)
    ]


def includers_of_target(index: Index, inclusion: Inclusion) -> list[Inclusion]:
    if not inclusion.targets:
        return unresolved_includers(index, inclusion.spelling.__eq__)
    return list(dict.fromkeys(one for target in inclusion.targets for one in includers(index, target)))


def includers_at(index: Index, file: str, line: int) -> list[Inclusion]:
    """The includers of the header on this line, or else of the file itself."""
    inclusion = inclusion_at(index, file, line)
    return includers_of_target(index, inclusion) if inclusion else includers(index, file)


def dependents(index: Index, file: str) -> list[Dependent]:
    """Every other file that reaches this one, nearest first."""
    distances = {file: 0}
    found = []
    for dependent, through in nearest_first(index.graph.edges.backward, file).items():
        if dependent != file:
            distances[dependent] = distances[through] + 1
            found.append(Dependent(dependent, through, index.hop(dependent, through), distances[dependent]))
    return sorted(found, key=lambda one: (one.distance, one.file))


def external_includers(index: Index, spelling: str, transitive: bool) -> list[tuple[str, Inclusion | None]]:
    """The files that include a header which is not in the graph, and then those that only reach them."""
    direct = unresolved_includers(index, spelling.strip("<>").__eq__)
    files = {inclusion.includer for inclusion in direct}
    further = sorted(index.graph.dependents(files) - files) if transitive else []
    return [*((one.includer, one) for one in direct), *((file, None) for file in further)]


def includers_in_build(graph: BuildGraph, file: str, transitive: bool) -> list[tuple[str, int]]:
    """The file and line of each include of a file. If transitive, one for each file that reaches it, nearest first."""
    backward = graph.edges.backward
    if not transitive:
        return [
            (includer, line) for includer in backward.get(file, ()) for line in graph.lines_to(includer, file)
        ]
    came_from = nearest_first(backward, file)
    return [(one, graph.lines_to(one, through)[0]) for one, through in came_from.items() if one != file]
