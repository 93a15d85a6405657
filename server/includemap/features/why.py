"""Why a file reaches a header."""

from typing import NamedTuple

from includemap.graph.adjacency import nearest_first, reach
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index


class Step(NamedTuple):
    file: str
    inclusion: Inclusion | None  # the include of the next file; None at the end, or if the route is unknown


class Why(NamedTuple):
    chain: list[Step]  # a shortest one
    entries: list[Inclusion]  # all of the file's own includes that lead to the header


def why(index: Index, file: str, header: str) -> Why | None:
    files = index.graph.edges.chain(file, header)
    if files is None:
        return None
    chain = [*map(Step, files, map(index.hop, files, files[1:])), Step(header, None)]
    leading = reach(index.graph.edges.backward, [header], {file})
    return Why(chain, [one for one in index.inclusions(file) if not leading.isdisjoint(one.targets)])


def reached_headers(index: Index, file: str) -> list[tuple[str, int]]:
    """Every file that this one reaches, with its distance, nearest first."""
    distances = {file: 0}
    for header, includer in nearest_first(index.graph.edges.forward, file).items():
        distances.setdefault(header, distances[includer] + 1)
    return list(distances.items())[1:]
