"""A review as JSON, for the command line and the editor alike."""

from collections.abc import Callable, Mapping
from typing import Any

from includemap.base.wording import printable
from includemap.checks.finding import Finding, finding_as_json
from includemap.features.growth import Cost, summary_of
from includemap.features.include_changes import Line
from includemap.index.snapshot import Index
from includemap.workspace.revisions.comparison import Review

Json = dict[str, Any]


def review_as_json(review: Review, more: Callable[[Index, Line | Finding], Json] = lambda *_: {}) -> Json:
    """`more` gives further keys for the row of an include or a finding, such as its place in an editor."""
    before, after, growth = review.pair.before, review.pair.after, review.growth

    def include(index: Index, line: Line) -> Json:
        inclusion = line.inclusion
        row = {
            "from": index.label(inclusion.includer),
            "to": printable(line.label(index)),
            "line": inclusion.line,
        }
        return row | more(index, line)

    def priced(index: Index, lines: list[Line], costs: Mapping[Line, Cost]) -> list[Json]:
        return [include(index, one) | {"cost": costs[one].lines, "units": costs[one].units} for one in lines]

    def findings(index: Index, found: list[Finding]) -> list[Json]:
        return [finding_as_json(index, one) | more(index, one) for one in found]

    return {
        "added": priced(after, review.added, growth.added),
        "removed": priced(before, review.removed, growth.removed),
        "new_findings": findings(after, review.new_findings),
        "fixed_findings": findings(before, review.fixed_findings),
        "lost": findings(after, review.lost),
        "new_dependencies": [
            {
                "from": printable(one.includer),
                "to": printable(one.target),
                "cycle": list(map(printable, one.cycle)),
                "includes": [include(after, line) for line in one.lines],
            }
            for one in review.dependencies
        ],
        "edited": [
            {"path": after.label(file), "cost": cost.lines, "units": cost.units}
            for file, cost in growth.files.items()
        ],
        "renamed": [
            {"from": before.label(old), "to": after.label(new)}
            for old, new in sorted(review.pair.renames.items())
        ],
        "unknown": list(map(after.label, review.unknown)),
        "unread": list(map(after.label, growth.unread)),
        "lines_before": growth.before,
        "lines_after": growth.after,
        "estimate": growth.is_estimate,
        "summary": summary_of(growth),
    }
