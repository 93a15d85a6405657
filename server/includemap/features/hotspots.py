"""The files that cause the most recompiling: how often each changes, times the code that an edit of it rebuilds."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from includemap.cost.includes import rebuild
from includemap.cost.wording import build_caveats
from includemap.index.snapshot import Index
from includemap.vfs.history import History
from includemap.vfs.messages import count
from includemap.vfs.repository import DEEPEN

if TYPE_CHECKING:  # it loads the parser, which the lens does not need
    from includemap.features.hotspot_advice import Advice

_MOST_WITH_A_LENS = 10
_FEWEST_CHANGES = 3
_FEWEST_UNITS = 2


class Hotspot(NamedTuple):
    file: str
    changes: int
    units: int  # that one change rebuilds
    lines: int  # of code, which those units read together
    share: float  # its changes times its lines, over the sum of that for all files


def hotspots(index: Index, history: History) -> list[Hotspot]:
    """Worst first. The index must hold the totals of the build."""
    totals = index.build.summed
    if not totals:
        return []
    rows = []
    for file, changes in history.changes.items():
        if file in index.scans and (units := rebuild(index, file).units):
            rows.append(Hotspot(file, changes, units, round(units * totals.lines_per_reader(file)), 0))
    total = max(1, sum(one.changes * one.lines for one in rows))
    rows = [one._replace(share=one.changes * one.lines / total) for one in rows]
    return sorted(rows, key=lambda one: (-one.share, -one.changes * one.units, one.file))


def commits_read(history: History) -> str:
    return count(history.commits, "commit") + (" of a shallow clone" if history.is_cut_short else "")


def history_caveats(history: History) -> list[str]:
    caveats = []
    if history.is_cut_short:
        commits = count(history.commits, "commit")
        caveats.append(f"The history is short: this shallow clone has only {commits}. {DEEPEN}")
    if history.misses_renames:
        caveats.append(
            "In this partial clone, a file that was edited as it was renamed loses its earlier changes"
        )
    return caveats


def as_json(
    index: Index, history: History, rows: Sequence[Hotspot], advice: "Mapping[str, Advice] | None" = None
) -> dict[str, Any]:
    totals = index.build.summed
    return {
        "commits": history.commits,
        "shallow": history.is_cut_short,
        "estimate": not totals or totals.is_estimate,
        "caveats": history_caveats(history) + build_caveats(index),
        "files": [
            {
                "path": index.label(one.file),
                "changes": one.changes,
                "units": one.units,
                "lines": one.lines,
                "share": one.share,
            }
            | (advice[one.file].as_json(index) if advice else {})
            for one in rows
        ],
    }


def changes_often(history: History, file: str) -> bool:
    """Whether the file could get a lens. It needs no costs."""
    return history.changes.get(file, 0) >= _FEWEST_CHANGES


def lens_title(index: Index, history: History, file: str) -> str:
    """Empty unless the file is one of the worst."""
    worst = index.memo(_worst, history) if changes_often(history, file) else {}
    if not (one := worst.get(file)) or one.units < _FEWEST_UNITS:
        return ""
    # The editor sums only a sample of a large build, and then counts the units of every configuration.
    is_bound = index.workspace.databases and not rebuild(index, file).is_of_build
    return f"Changed {one.changes:,} times in {commits_read(history)}, and rebuilds {'up to ' if is_bound else ''}{one.units:,} units"


def _worst(index: Index, history: History) -> dict[str, Hotspot]:
    return {one.file: one for one in hotspots(index, history)[:_MOST_WITH_A_LENS]}
