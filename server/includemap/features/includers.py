"""Who includes a file, and who depends on it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from includemap.graph.adjacency import nearest_first
from includemap.index.snapshot import Inclusion, Index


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
    indirect = index.memo(
        "indirect", lambda: {one for one, known in index.docs.files.items() if known.reaches}
    )
    return len(sources) - sum(
        file in index.graph.includes[one].reached for one in indirect.intersection(sources)
    )


def unresolved_includers(index: Index, fits: Callable[[str], bool]) -> list[Inclusion]:
    """The includes that lead to no project file and whose spelling fits."""
    files = (file for file, includes in index.graph.includes.items() if () in includes.lines)
    return [
        inclusion
        for file in sorted(files)
        for inclusion in index.inclusions(file)
        if not inclusion.resolution.targets and fits(inclusion.spelling)
    ]


def includers_of_target(index: Index, inclusion: Inclusion) -> list[Inclusion]:
    if not inclusion.resolution.targets:
        return unresolved_includers(index, inclusion.spelling.__eq__)
    return list(
        dict.fromkeys(one for target in inclusion.resolution.targets for one in includers(index, target))
    )


def dependents(index: Index, file: str) -> list[Dependent]:
    """Every other file that reaches this one, nearest first."""
    distances = {file: 0}
    found = []
    for dependent, through in nearest_first(index.graph.edges.backward, file).items():
        if dependent != file:
            distances[dependent] = distances[through] + 1
            found.append(Dependent(dependent, through, index.hop(dependent, through), distances[dependent]))
    return sorted(found, key=lambda one: (one.distance, one.file))


def impact(index: Index, files: Iterable[str]) -> set[str]:
    """The translation units that an edit of these files rebuilds."""
    return index.graph.dependents(files) & index.graph.units
