"""The headers and include lines that cost the whole build most, for `top` and for Costliest Includes."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from includemap.cost.includes import changeable_lines
from includemap.cost.seconds import seconds_of, total_time
from includemap.cost.wording import build_caveats, headers_not_found
from includemap.index.build_costs import BuildCosts
from includemap.index.inclusion import Inclusion
from includemap.index.roles import is_maintained, is_precompiled
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.paths import ends_with, name_of

Json = dict[str, Any]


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
    view: str
    measure: str  # "line", or "file" where there are only docs
    units: int
    headers: list[CostlyHeader]
    lines: list[CostlyLine]
    total: int | None = None  # the code lines of the whole build


def costliest(index: Index, view: str, limit: int) -> Costliest:
    """The index must hold the totals of that view."""
    totals = index.build.totals
    if not totals:
        return Costliest("all", "line" if index.scans else "file", len(index.graph.units), [], [])
    headers = list(islice(_headers(index, totals), limit))
    if totals.counts_files:
        return Costliest(
            "all", "file", totals.units, headers, list(islice(_documented(index, totals), limit))
        )
    lines = [
        CostlyLine(inclusion, target, share.lines, share.units)
        for inclusion, target, share in islice(changeable_lines(index), limit)
    ]
    return Costliest(view, "line", totals.units, headers, lines, totals.lines)


def as_json(
    index: Index,
    result: Costliest,
    of_header: Callable[[str], Json] = lambda file: {},
    of_line: Callable[[Inclusion], Json] = lambda inclusion: {},
) -> Json:
    """For the command line and the protocol alike. The two functions add what an editor needs to open a row."""
    totals, times = index.build.totals, index.build.times.headers
    built = total_time(index.build.times.units)

    def figures(saved: int, units: int) -> Json:
        share = saved / result.total if result.total else None
        seconds = seconds_of(index, saved)
        return {"saved": saved, "units": units, "share": share} | (
            {"saved_seconds": seconds} if seconds else {}
        )

    return {
        "view": result.view,
        "measure": f"{result.measure}s",
        "translation_units": result.units,
        "lines": result.total,
        "measured": {"seconds": built.seconds, "units": built.units, "old": built.is_old} if built else None,
        "estimate": totals.is_estimate if totals and (result.total or totals.is_sample) else None,
        "not_found": headers_not_found(index),
        "caveats": build_caveats(index),
        "headers": [
            {"path": index.label(file)}
            | figures(saved, units)
            | ({"seconds": times[file].seconds, "seconds_old": times[file].is_old} if file in times else {})
            | of_header(file)
            for file, saved, units in result.headers
        ],
        "includes": [
            {"path": index.label(inclusion.includer), "line": inclusion.line, "to": index.label(target)}
            | figures(saved, units)
            | of_line(inclusion)
            for inclusion, target, saved, units in result.lines
        ],
    }


def _documented(index: Index, totals: BuildCosts) -> Iterator[CostlyLine]:
    """The costliest includes with docs alone. An indirect edge of the docs is not an include, and is left out."""
    for edge, saving in totals.ranked:
        if inclusion := index.hop(edge.includer, edge.target):
            yield CostlyLine(inclusion, edge.target, *saving)


def _headers(index: Index, totals: BuildCosts) -> Iterator[CostlyHeader]:
    for file, saving in sorted(totals.headers().items(), key=lambda pair: (-pair[1].lines, pair[0])):
        if totals.counts_files or (not is_unit(file) and _is_included_by_the_project(index, file)):
            yield CostlyHeader(file, *saving)


def _is_included_by_the_project(index: Index, header: str) -> bool:
    """Whether a first-party file includes it directly. A project cannot remove a library's inner headers."""
    if index.root_of(header):
        if is_precompiled(index, header) and not is_maintained(index, header):
            return False  # such as CMake's cmake_pch.hxx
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
