"""Reads the names that the advice on hotspots needs."""

from collections.abc import Sequence

from includemap.features.hotspot_advice import Advice, advice_on, needs_names
from includemap.features.hotspots import Hotspot
from includemap.index.snapshot import Index
from includemap.vfs.messages import Progress, no_progress
from includemap.workspace.name_store import with_names

# Parsing is slow beside all else, and a few headers' includers may be most of a project.
_MOST_LINES = 40_000


def advice_for(
    index: Index, rows: Sequence[Hotspot], progress: Progress = no_progress, read_all: bool = False
) -> dict[str, Advice]:
    """By file. Unless `read_all`, includers are read while they fit a limit. Headers go first, as they spread a change."""
    backward = index.graph.edges.backward
    groups = [{one.file, *backward[one.file]} for one in rows if needs_names(index, one.file)]
    asked: set[str] = set()
    for group in (*(own - index.graph.units for own in groups), *groups):
        if read_all or _lines_to_parse(index, asked | group) <= _MOST_LINES:
            asked |= group
    index = with_names(index, asked, progress)
    return {one.file: advice_on(index, one.file) for one in rows}


def _lines_to_parse(index: Index, files: set[str]) -> int:
    scans = filter(None, map(index.scans.get, index.graph.pulls_in(files)))
    return sum(scan.lines or 0 for scan in scans)
