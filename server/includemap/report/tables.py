"""The report's tables, with their words. `web/tables.js` draws them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from includemap.checks.finding import Finding
from includemap.cost.seconds import seconds_of
from includemap.features.costliest import Costliest
from includemap.features.hotspot_advice import Advice
from includemap.features.hotspots import Hotspot, history_caveats
from includemap.index.snapshot import Index
from includemap.report.breakdown import Breakdown
from includemap.vfs.history import History
from includemap.vfs.messages import count, duration, printable

MOST_ROWS = 4000
_NO_TARGETS = (
    "These are folders. With a configured CMake or Meson build and its database, they would be targets."
)
_NO_COST = "No translation unit reads a header."

Row = Sequence[str | float | None]


class Table(NamedTuple):
    title: str
    about: str
    columns: Mapping[str, str]  # by title: "path", "number", "share", "severity", "code", "text" or "detail"
    rows: Iterable[Row]  # the most important first
    empty: str  # shown in place of no rows
    command: str = ""  # lists the rows that are left out
    notes: Sequence[str] = ()

    def as_json(self) -> dict[str, object]:
        rows, notes = list(islice(self.rows, MOST_ROWS + 1)), list(self.notes)
        if len(rows) > MOST_ROWS:
            remedy = f" `includemap {self.command}` lists more." if self.command else ""
            notes.append(f"Rows after the first {MOST_ROWS:,} are left out, also from the search.{remedy}")
        # A column that is empty throughout, such as that of times where none was measured, is left out.
        filled = [at for at in range(len(self.columns)) if any(row[at] is not None for row in rows)]
        columns = [{"title": title, "kind": kind} for title, kind in self.columns.items()]
        return {
            "title": self.title,
            "about": self.about,
            "columns": [columns[at] for at in filled],
            "rows": [[row[at] for at in filled] for row in rows[:MOST_ROWS]],
            "empty": self.empty,
            "notes": notes,
        }


def groups_table(breakdown: Breakdown) -> Table:
    noun, whole = breakdown.by.capitalize(), breakdown.whole.amount
    return Table(
        f"{noun}s",
        "What the units of each read together. Click one to open it in the treemap.",
        {noun: "path", "Units": "number", f"{breakdown.measure.capitalize()}s": "number"}
        | {"For each unit": "number", "Share of the build": "share"},
        (
            (one.name, one.units, one.amount, one.amount // one.units, _share(one.amount, whole))
            for one in breakdown.groups
        ),
        "There is no translation unit with code.",
        notes=[_NO_TARGETS] if breakdown.groups and breakdown.by == "component" else [],
    )


def hotspots_table(
    index: Index, history: History | str, rows: Sequence[Hotspot], advice: Mapping[str, Advice]
) -> Table:
    """`history` may be the reason why there is none."""
    about = (
        "The files that cause the most recompiling: how often each changed, times the code that it rebuilds."
    )
    if isinstance(history, str):
        return Table("Hotspots", about, {}, (), f"Left out. {history}.")
    sentences = {
        file: printable(" ".join(f"{text}." for text in one.sentences)) for file, one in advice.items()
    }
    commits = count(history.commits, "commit")
    return Table(
        "Hotspots",
        about,
        {"File": "path", f"Changes in {commits}": "number", "Units rebuilt": "number"}
        | {"Share of recompiling": "share", "What would help": "detail"},
        (
            (index.label(one.file), one.changes, one.units, round(one.share, 6), sentences.get(one.file))
            for one in rows
        ),
        f"No file that the build reads has changed in {commits}.",
        "hotspots --limit N",
        [f"{one}." for one in history_caveats(history)],
    )


def headers_table(index: Index, ranking: Costliest) -> Table:
    return Table(
        "Costliest headers",
        "What the build would stop reading without each header. One header can bring another, so shares overlap.",
        {"Header": "path"} | _saving_columns(ranking),
        (
            (index.label(file), *_saving(index, ranking, saved, units))
            for file, saved, units in ranking.headers
        ),
        _NO_COST,
        "top --limit N",
    )


def includes_table(index: Index, ranking: Costliest) -> Table:
    return Table(
        "Costliest includes",
        "What the build would stop reading without each line. It may be needed: `includemap trim` proves which can go.",
        {"Line": "path", "Includes": "path"} | _saving_columns(ranking),
        (
            (
                _place(index, one.includer, one.line),
                index.label(target) if index.root_of(target) or not one.directive else one.directive.written,
                *_saving(index, ranking, saved, units),
            )
            for one, target, saved, units in ranking.lines
        ),
        "No include of the project's own brings code that the units would not read anyway.",
        "top --limit N",
    )


def findings_table(index: Index, findings: Sequence[Finding]) -> Table:
    return Table(
        "Findings",
        "What `includemap check` reports with no baseline, the most severe first.",
        {"Severity": "severity", "Place": "path", "Message": "text", "Code": "code"},
        (
            (one.severity, _place(index, one.place.file, one.place.line), one.message, one.code)
            for one in sorted(findings, key=lambda one: one.severity.rank)
        ),
        "No findings.",
        "check",
    )


def _saving_columns(ranking: Costliest) -> dict[str, str]:
    saved = f"{ranking.measure.capitalize()}s saved"
    return {
        "Units": "number",
        saved: "number",
        "Time saved, estimated": "number",
        "Share of the build": "share",
    }


def _saving(index: Index, ranking: Costliest, saved: int, units: int) -> Row:
    seconds = seconds_of(index, saved)
    return units, saved, duration(seconds) if seconds else None, _share(saved, ranking.total)


def _share(part: int, whole: int | None) -> float | None:
    return round(part / whole, 6) if whole else None


def _place(index: Index, file: str, line: int | None) -> str:
    return f"{index.label(file)}:{line}" if line else index.label(file)
