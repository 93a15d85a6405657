"""The headers and include lines that cost the whole build most."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from includemap.base.file_kinds import is_unit
from includemap.base.paths import ends_with, name_of
from includemap.base.progress import Progress, no_progress
from includemap.graph.savings import Line, largest_savings
from includemap.index.inclusion import Inclusion
from includemap.index.ledger import Ledger
from includemap.index.snapshot import Index
from includemap.queries.build_cost import changeable_lines


class CostlyHeader(NamedTuple):
    file: str
    saved: int
    units: int


class CostlyLine(NamedTuple):
    inclusion: Inclusion
    target: str
    saved: int
    units: int


class Costliest(NamedTuple):
    measure: str  # "line", or "file" where there are only docs
    units: int
    headers: list[CostlyHeader]
    lines: list[CostlyLine]
    total: int | None = None  # the code lines of the whole build; None in the `all` view


def costliest(index: Index, limit: int, progress: Progress = no_progress) -> Costliest:
    """In the `build` view if that has been weighed, and otherwise in the `all` view."""
    if ledger := index.build.ledger:
        lines = [
            CostlyLine(inclusion, target, share.lines, share.units)
            for inclusion, target, share in islice(changeable_lines(index), limit)
        ]
        return Costliest(
            "line", ledger.units, list(islice(_headers(index, ledger), limit)), lines, ledger.lines
        )
    headers, ranked = largest_savings(index.graph, limit, progress)
    return Costliest(
        "line" if index.graph.sizes else "file",
        len(index.graph.units),
        [CostlyHeader(file, *saving) for file, saving in headers],
        [CostlyLine(_inclusion(index, line), line.targets[0], *saving) for line, saving in ranked],
    )


def _inclusion(index: Index, line: Line) -> Inclusion:
    return next(
        one for one in index.inclusions_of(line.includer, line.targets[0]) if one.targets == line.targets
    )


def _headers(index: Index, ledger: Ledger) -> Iterator[CostlyHeader]:
    for file, saving in sorted(ledger.headers().items(), key=lambda pair: (-pair[1].weight, pair[0])):
        if not is_unit(file) and _is_named_by_the_project(index, file):
            yield CostlyHeader(file, *saving)


def _is_named_by_the_project(index: Index, header: str) -> bool:
    """The inner parts of a library are nothing that a project can do without."""
    if index.root_of(header):
        return any(map(index.is_first_party, index.graph.edges.backward.get(header, ())))
    named = index.memo(_outside_spellings).get(name_of(header), ())
    return any(ends_with(header, spelling) and index.is_first_party(file) for spelling, file in named)


def _outside_spellings(index: Index) -> dict[str, list[tuple[str, str]]]:
    """By file name, the spellings that lead out of the workspace, with their includers."""
    found: dict[str, list[tuple[str, str]]] = {}
    for file, resolutions in index.derived.resolutions.items():
        for request, resolution in resolutions.items():
            if not resolution.targets or resolution.targets[0] in index.derived.outside:
                found.setdefault(name_of(request.spelling), []).append((request.spelling, file))
    return found
