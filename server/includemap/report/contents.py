"""Gathers what the report shows, as the JSON that `web/report.js` reads."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from includemap.checks.finding import Finding
from includemap.config.codes import Severity
from includemap.cost.seconds import total_time
from includemap.cost.wording import as_measured, build_caveats
from includemap.features.costliest import costliest
from includemap.features.hotspots import Hotspot, changes_often, commits_read, hotspots
from includemap.index.components import Architecture, architecture_of
from includemap.index.snapshot import Index
from includemap.report import tables
from includemap.report.breakdown import Breakdown, break_down
from includemap.report.levels import architecture_levels
from includemap.report.treemap import treemap_of
from includemap.vfs.history import History
from includemap.vfs.messages import amount, count, duration, percent, printable
from includemap.vfs.paths import name_of
from includemap.workspace.batch_costs import BatchCosts
from includemap.workspace.hotspots import advice_for

_WORST_HOTSPOTS = 10
_MOST_PROBLEMS = 5


def contents_of(
    index: Index, batch_costs: BatchCosts, history: History | str, findings: Sequence[Finding], origin: str
) -> dict[str, Any]:
    """The index must hold the build's totals. `history` may be the reason why there is none."""
    architecture = architecture_of(index)
    breakdown = break_down(index, batch_costs, architecture)
    ranking = costliest(index, "build", tables.MOST_ROWS + 1)
    spots = [] if isinstance(history, str) else hotspots(index, history)
    worst = spots[:_WORST_HOTSPOTS]
    marked = {one.file for one in worst if isinstance(history, History) and changes_often(history, one.file)}
    cards = [
        *_cost_cards(index, breakdown),
        *_hotspot_cards(history, worst),
        _architecture_card(architecture),
        _findings_card(findings),
    ]
    return {
        "name": printable(name_of(index.roots[0].path)),
        "origin": origin,
        "summary": [dict(zip(("section", "figure", "words"), one, strict=True)) for one in cards],
        "estimate": _estimate(index),
        "caveats": [f"{printable(one)}." for one in _caveats(index, breakdown)],
        "treemap": treemap_of(index, breakdown, marked) if breakdown.groups else None,
        "tables": {
            "groups": tables.groups_table(breakdown).as_json(),
            "hotspots": tables.hotspots_table(index, history, spots, advice_for(index, worst)).as_json(),
            "headers": tables.headers_table(index, ranking).as_json(),
            "includes": tables.includes_table(index, ranking).as_json(),
            "findings": tables.findings_table(index, findings).as_json(),
        },
        "architecture": architecture_levels(index, architecture),
    }


_Card = tuple[str, str, str]  # the section that it leads to, a figure, and its meaning


def _cost_cards(index: Index, breakdown: Breakdown) -> Iterator[_Card]:
    if totals := index.build.totals:
        figure = f"{'≈ ' if totals.is_estimate else ''}{amount(totals.lines, breakdown.measure)}"
        yield "cost", figure, f"read by {count(totals.units, 'translation unit')}"
    if time := total_time(index.build.times.units):
        yield "cost", duration(time.seconds), f"to compile {count(time.units, 'unit')}, {as_measured(time)}"


def _hotspot_cards(history: History | str, worst: Sequence[Hotspot]) -> Iterator[_Card]:
    if worst and isinstance(history, History):
        yield (
            "hotspots",
            f"{percent(sum(one.share for one in worst))} of recompiling",
            f"came from {count(len(worst), 'file')}, in {commits_read(history)}",
        )


def _architecture_card(architecture: Architecture) -> _Card:
    tangled = sum(len(one.nodes) for one in architecture.tangles)
    cuts = count(sum(architecture.weights[edge] for edge in architecture.cuts), "include")
    tangles = count(len(architecture.tangles), "tangle")
    return (
        "architecture",
        count(len(architecture.components), "component"),
        f"{tangled:,} in {tangles}; {cuts} to cut" if tangled else "in layers, with no tangle",
    )


def _findings_card(findings: Sequence[Finding]) -> _Card:
    numbers = Counter(one.severity for one in findings)
    failures = " and ".join(count(numbers[one], one) for one in Severity if one.is_failure and numbers[one])
    return "findings", count(len(findings), "finding"), f"with {failures or 'no error or warning'}"


def _estimate(index: Index) -> str:
    """Empty if the costs are exact."""
    totals = index.build.totals
    if not totals or not totals.is_estimate:
        return ""
    if totals.counts_files:
        return "With Doxygen output alone, the costs are estimates"
    if totals.is_all_view:
        return "With no compilation database, the costs are estimates"
    return f"The costs of {totals.estimates:,} of {count(totals.units, 'unit')} are estimates"


def _caveats(index: Index, breakdown: Breakdown) -> Iterator[str]:
    yield from build_caveats(index)
    if breakdown.unsampled:
        yield f"The cost leaves out {count(breakdown.unsampled, 'component')} with no unit in the sample"
    problems = list(index.problems())
    yield from (f"{index.label(one.path)}: {one.message}" for one in problems[:_MOST_PROBLEMS])
    if more := len(problems[_MOST_PROBLEMS:]):
        yield f"`includemap doctor` lists {count(more, 'more such problem')}"
