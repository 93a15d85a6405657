"""The doctor's report as text."""

from collections.abc import Iterator
from typing import Any

from includemap.base.wording import count, some
from includemap.features.build_report import build_lines
from includemap.resolve.resolution import Outcome

_MOST_PROBLEMS = 50
_Report = dict[str, Any]


def as_text(report: _Report) -> str:
    summary = (
        f"Indexed {count(report['files'], 'file')}: {report['sources']:,} from sources, "
        f"{count(report['translation_units'], 'translation unit')}"
    )
    sections = {
        "Compilation databases": [*_databases(report)] or ["none, so include paths are inferred"],
        "Costs": [*build_lines(report["build"])],
        "Includes": [*_includes(report)],
        "Doc sets": [line for one in report["doc_sets"] for line in _doc_set(one)] or ["none found"],
        "Skipped": [*_skipped(report)] or ["nothing"],
    }
    blocks = ("\n  ".join([heading, *lines]) for heading, lines in sections.items())
    return "\n\n".join([summary, *blocks])


def _databases(report: _Report) -> Iterator[str]:
    for one in report["databases"]:
        yield f"{one['path']}: {count(one['units'], 'unit')}" if one["units"] else one["path"]
        if one["not_understood"]:
            yield f"  not understood, so inference fills the gap: {some(one['not_understood'], 8)}"
        if one["unknown_flags"]:
            yield f"  flags whose effect is not known, so costs are estimates: {some(one['unknown_flags'], 8)}"
        if one["configuration"]:
            yield f"  has several configurations; costs are those of {one['configuration']}"


def _includes(report: _Report) -> Iterator[str]:
    for outcome, number in report["includes"].items():
        yield f"{number:>9,}  {outcome}"
        if outcome == Outcome.FOUND:
            yield from (f"{'':>9}    {part:,} by {via}" for via, part in report["resolved_by"].items())


def _doc_set(one: _Report) -> Iterator[str]:
    why = f" ({one['why']})" if one["why"] else ""
    release = f", release {one['release']}" if one["release"] else ""
    yield f"{one['path']}: {'in use' if one['used'] else 'not used'}{why}"
    yield f"  Doxygen {one['doxygen'] or 'of unknown version'}{release}"
    yield f"  read: {', '.join(f'{number:,} {form}' for form, number in one['forms'].items())}"
    yield f"  {one['matched']:,} of {count(one['files'], 'file')} matched to the workspace"
    if one["dropped"]:
        yield f"  dropped: {count(one['dropped'], 'file')} that a checkout would have, and so taken for deleted"
    if one["matched"] and (absent := one["files"] - one["matched"] - one["dropped"]):
        yield f"  known only from the docs: {count(absent, 'file')}"
    if one["leftovers"]:
        yield f"  ignored: {count(one['leftovers'], 'graph')} left over from earlier runs"
    if one["doxyfile"]:
        yield "  Doxyfile lines that would help:"
        yield from (f"    {advice['line']}  # {advice['reason']}" for advice in one["doxyfile"])


def _skipped(report: _Report) -> Iterator[str]:
    skipped = report["skipped"]
    yield from (f"{one['path']}: {one['reason']}" for one in skipped[:_MOST_PROBLEMS])
    if len(skipped) > _MOST_PROBLEMS:
        yield f"and {len(skipped) - _MOST_PROBLEMS:,} more"
