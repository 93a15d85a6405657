"""Runs the checks, and applies severities and silencing comments."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from includemap.checks import (
    ambiguous_include,
    duplicate_include,
    forbidden_include,
    guards,
    heavy_include,
    include_cycle,
    indirect_include,
    missing_include,
    nonportable_path,
    over_budget,
    stale_docs,
    undeclared_dependency,
    unmatched_pattern,
    unused_include,
)
from includemap.checks.finding import Edit, Finding, Fix, Place
from includemap.config.codes import CODES, DEFAULT_SEVERITIES, INVALID_SETTINGS, Severity
from includemap.config.settings import Root, Settings
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import extension
from includemap.vfs.messages import Progress, no_progress, printable
from includemap.vfs.text import utf16_length, with_newlines

_CHECKS: dict[str, Callable[[Index, str], Iterator[Finding]]] = {
    "include-cycle": include_cycle.check,
    "duplicate-include": duplicate_include.check,
    "missing-include": missing_include.check,
    "include-case": nonportable_path.check_case,
    "include-backslash": nonportable_path.check_backslash,
    "ambiguous-include": ambiguous_include.check,
    "duplicate-guard": guards.check_duplicate,
    "missing-guard": guards.check_missing,
    "guard-mismatch": guards.check_mismatch,
    "heavy-include": heavy_include.check,
    "unused-include": unused_include.check,
    "indirect-include": indirect_include.check,
    "forbidden-include": forbidden_include.check,
    "undeclared-dependency": undeclared_dependency.check,
    "stale-docs": stale_docs.check,
    "over-budget": over_budget.check,
}
_SETTINGS_CHECKS: dict[str, Callable[[Index, Root], Iterator[Finding]]] = {
    "unmatched-pattern": unmatched_pattern.check,
    "unused-exception": forbidden_include.check_exceptions,
    "over-budget": over_budget.check_settings,
}
_FIXES: dict[str, Callable[[Index, Finding, str], list[Fix]]] = {
    "duplicate-include": duplicate_include.fixes,
    "missing-include": missing_include.fixes,
    "include-case": nonportable_path.fix_case,
    "ambiguous-include": ambiguous_include.fixes,
    "missing-guard": guards.fix_missing,
    "include-backslash": nonportable_path.fix_backslash,
    "guard-mismatch": guards.fix_mismatch,
    "indirect-include": indirect_include.fixes,
    "unused-include": unused_include.fixes,
}
FILE_CODES = tuple(_CHECKS)
FIXABLE_CODES = tuple(_FIXES)
_IGNORE_LIST = re.compile(r"includemap:[ \t]*ignore\[")


def check_file(index: Index, file: str, codes: Iterable[str] = _CHECKS) -> list[Finding]:
    if file not in index.graph.includes or not index.is_first_party(file):
        return []
    settings, scan = index.settings_for(file), index.scans.get(file)
    findings = [
        _with_severity(settings, code, finding)
        for code in codes
        if code not in settings.codes_off
        for finding in _CHECKS[code](index, file)
        if not (scan and scan.suppresses(finding.place.line, code))
    ]
    # Generated and third-party files get no findings, except from rules that the user wrote.
    if findings and not is_maintained(index, file):
        findings = [one for one in findings if one.code == "forbidden-include"]
    return sorted(findings, key=lambda finding: (finding.place.line or 0, finding.severity.rank))


def check_settings(index: Index, root: Root) -> list[Finding]:
    if problem := root.settings_problem:
        message = f"{printable(problem.message)}. The last good settings stay in force."
        return [
            Finding(
                Place(problem.path, problem.line), message, "", code=INVALID_SETTINGS, severity=Severity.ERROR
            )
        ]
    return [
        _with_severity(root.settings, code, finding)
        for code, check in _SETTINGS_CHECKS.items()
        if code not in root.settings.codes_off
        for finding in check(index, root)
    ]


def check_files(
    index: Index, files: Sequence[str], progress: Progress = no_progress, codes: Collection[str] = CODES
) -> Iterator[Finding]:
    in_order = [code for code in _CHECKS if code in codes]
    for done, file in enumerate(files):
        progress("Checking", done, len(files))
        yield from check_file(index, file, in_order)


def check_workspace(
    index: Index,
    is_wanted: Callable[[str], bool],
    progress: Progress = no_progress,
    codes: Collection[str] = CODES,
) -> list[Finding]:
    """The findings of the wanted settings files, and then those of the wanted sources."""
    roots = (root for root in index.roots if is_wanted(root.settings_path))
    findings = [finding for root in roots for finding in check_settings(index, root)]
    findings = [one for one in findings if one.code in codes or one.code == INVALID_SETTINGS]
    return [*findings, *check_files(index, sorted(filter(is_wanted, index.graph.includes)), progress, codes)]


def _with_severity(settings: Settings, code: str, finding: Finding) -> Finding:
    severity = Severity.HINT if finding.is_hint else settings.severity.get(code, DEFAULT_SEVERITIES[code])
    return finding._replace(code=code, severity=severity, message=printable(finding.message))


def fixes_for(index: Index, finding: Finding, text: str) -> list[Fix]:
    """The quick fixes for a finding, with the silencing comment last. `text` is that of its file."""
    text = with_newlines(text)
    if finding.place.line is None or finding.code not in _CHECKS or finding.place.line > text.count("\n") + 1:
        return []
    own = _FIXES[finding.code](index, finding, text) if finding.code in _FIXES else []
    return [*own, *_silence(index, finding, finding.place.line, text)]


def _may_be_read_as_c(index: Index, file: str) -> bool:
    units = index.graph.units.intersection({file, *index.graph.dependents([file])})
    return any(unit.endswith(".c") for unit in units) if units else extension(file) in ("c", "h")


def _silence(index: Index, finding: Finding, line: int, text: str) -> list[Fix]:
    source = text.split("\n", line)[line - 1]
    comment = f"includemap: ignore[{finding.code}]"
    # C89 has no `//`. Where a comment goes on past this line, `*/` would end it early.
    is_block = _may_be_read_as_c(index, finding.place.file) and source.rfind("/*") <= source.rfind("*/")
    comment = f"/* {comment} */" if is_block else f"// {comment}"
    if listed := _IGNORE_LIST.search(source):
        column = utf16_length(source[: listed.end()])
        edit = Edit(line, column, line, column, f"{finding.code}, ")
    elif source.rstrip().endswith("\\"):
        return []  # A comment would swallow the line that this one continues on.
    else:
        column = utf16_length(source.rstrip())
        edit = Edit(line, column, line, utf16_length(source), f"  {comment}" if column else comment)
    return [Fix(f"Silence {finding.code} on this line", edit)]
