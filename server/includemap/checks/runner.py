"""Runs the checks, and applies severities and silencing comments."""

import re
from collections.abc import Callable, Iterable, Iterator

from includemap.base.wording import printable
from includemap.checks import (
    ambiguous_include,
    duplicate_guard,
    duplicate_include,
    forbidden_include,
    heavy_include,
    include_case,
    include_cycle,
    missing_guard,
    missing_include,
    stale_docs,
)
from includemap.checks.finding import Edit, Finding, Fix, Place
from includemap.config.codes import DEFAULT_SEVERITIES, INVALID_SETTINGS, Severity
from includemap.config.root import Root
from includemap.config.settings import Settings
from includemap.index.snapshot import Index
from includemap.scan.directives import ANY_CODE
from includemap.scan.scanner import utf16_length, with_newlines

_CHECKS: dict[str, Callable[[Index, str], Iterator[Finding]]] = {
    "include-cycle": include_cycle.check,
    "duplicate-include": duplicate_include.check,
    "missing-include": missing_include.check,
    "include-case": include_case.check,
    "ambiguous-include": ambiguous_include.check,
    "duplicate-guard": duplicate_guard.check,
    "missing-guard": missing_guard.check,
    "heavy-include": heavy_include.check,
    "forbidden-include": forbidden_include.check,
    "stale-docs": stale_docs.check,
}
_FIXES: dict[str, Callable[[Index, Finding, str], list[Fix]]] = {
    "duplicate-include": duplicate_include.fixes,
    "missing-include": missing_include.fixes,
    "include-case": include_case.fixes,
    "ambiguous-include": ambiguous_include.fixes,
    "missing-guard": missing_guard.fixes,
}
_IGNORE_LIST = re.compile(r"includemap:[ \t]*ignore\[")


def check_file(index: Index, file: str) -> list[Finding]:
    if file not in index.graph.includes or not index.is_first_party(file):
        return []
    settings = index.settings_for(file)
    silenced = set(index.scans[file].silenced) if file in index.scans else set()
    findings = [
        finding
        for code, check in _CHECKS.items()
        for finding in _graded(settings, code, check(index, file))
        if silenced.isdisjoint(((finding.place.line, code), (finding.place.line, ANY_CODE)))
    ]
    return sorted(findings, key=lambda finding: (finding.place.line or 0, finding.severity.rank))


def check_settings(index: Index, root: Root) -> list[Finding]:
    if problem := root.settings_problem:
        message = f"{printable(problem.message)}. The last good settings stay in force."
        return [
            Finding(
                Place(problem.path, problem.line), message, "", code=INVALID_SETTINGS, severity=Severity.ERROR
            )
        ]
    return _graded(root.settings, "unused-exception", forbidden_include.check_exceptions(index, root))


def check_files(
    index: Index, files: Iterable[str], advance: Callable[[], None] = lambda: None
) -> Iterator[Finding]:
    """For many files at once."""
    index.graph.count_all_rebuilds()
    for file in files:
        yield from check_file(index, file)
        advance()


def _graded(settings: Settings, code: str, findings: Iterator[Finding]) -> list[Finding]:
    severity = settings.severity.get(code, DEFAULT_SEVERITIES[code])
    if severity is Severity.OFF:
        return []
    return [
        one._replace(
            code=code, severity=Severity.HINT if one.mild else severity, message=printable(one.message)
        )
        for one in findings
    ]


def fixes_for(index: Index, finding: Finding, text: str) -> list[Fix]:
    """`text` is that of the finding's file."""
    text = with_newlines(text)
    if finding.place.line is None or finding.code not in _CHECKS or finding.place.line > text.count("\n") + 1:
        return []
    own = _FIXES[finding.code](index, finding, text) if finding.code in _FIXES else []
    return [*own, *_silence(finding, finding.place.line, text)]


def _silence(finding: Finding, line: int, text: str) -> list[Fix]:
    source = text.split("\n", line)[line - 1]
    comment = f"// includemap: ignore[{finding.code}]"
    if listed := _IGNORE_LIST.search(source):
        column = utf16_length(source[: listed.end()])
        edit = Edit(line, column, line, column, f"{finding.code}, ")
    elif source.rstrip().endswith("\\"):
        return []  # A comment would swallow the line that this one continues on.
    else:
        column = utf16_length(source.rstrip())
        edit = Edit(line, column, line, utf16_length(source), f"  {comment}" if column else comment)
    return [Fix(f"Silence {finding.code} on this line", edit)]
