"""The headers and include lines that cost the whole build most."""

from typing import NamedTuple

from includemap.base.progress import Progress, no_progress
from includemap.graph.savings import Line, largest_savings
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index


class CostlyHeader(NamedTuple):
    file: str
    saved: int
    units: int


class CostlyLine(NamedTuple):
    inclusion: Inclusion
    saved: int
    units: int


class Costliest(NamedTuple):
    measure: str  # "line", or "file" where there are only docs
    headers: list[CostlyHeader]
    lines: list[CostlyLine]


def costliest(index: Index, limit: int, progress: Progress = no_progress) -> Costliest:
    headers, lines = largest_savings(index.graph, limit, progress)
    return Costliest(
        "line" if index.graph.sizes else "file",
        [CostlyHeader(file, *saving) for file, saving in headers],
        [CostlyLine(_inclusion(index, line), *saving) for line, saving in lines],
    )


def _inclusion(index: Index, line: Line) -> Inclusion:
    return next(
        one for one in index.inclusions_of(line.includer, line.targets[0]) if one.targets == line.targets
    )
