"""A finding as JSON, and as text in a compiler's style."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, Place
from includemap.config.codes import Severity
from includemap.index.snapshot import Index


def finding_as_json(index: Index, finding: Finding) -> dict[str, object]:
    return {
        "path": index.label(finding.place.file),
        "line": finding.place.line,
        "column": finding.place.line and finding.place.start + 1,
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "related": [
            {"path": index.label(at.file), "line": at.line, "message": text} for at, text in finding.related
        ],
    }


def finding_as_text(index: Index, finding: Finding) -> Iterator[str]:
    def where(place: Place) -> str:
        path = index.label(place.file)
        return f"{path}:{place.line}:{place.start + 1}" if place.line else path

    yield f"{where(finding.place)}: {finding.severity}: {finding.message} [{finding.code}]"
    if finding.severity.rank <= Severity.WARNING.rank:
        yield from (
            f"{where(place)}: note: {message}" for place, message in finding.related if place != finding.place
        )
