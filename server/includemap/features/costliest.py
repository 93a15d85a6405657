"""The headers and include lines that cost the whole build most."""

import heapq
from collections.abc import Callable
from typing import NamedTuple

from includemap.graph.savings import savings
from includemap.index.snapshot import Inclusion, Index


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


def costliest(index: Index, limit: int, advance: Callable[[], None] = lambda: None) -> Costliest:
    """Calls `advance` once for each translation unit."""
    saved = savings(index.graph, advance)
    headers = heapq.nsmallest(limit, saved.headers, key=lambda file: (-saved.headers[file], file))
    lines = heapq.nsmallest(limit, saved.lines, key=lambda line: (-saved.lines[line], line))
    return Costliest(
        "line" if index.graph.sizes else "file",
        [CostlyHeader(file, saved.headers[file], saved.header_units[file]) for file in headers],
        [
            CostlyLine(index.inclusions(file)[at], saved.lines[file, at], saved.line_units[file, at])
            for file, at in lines
        ],
    )
