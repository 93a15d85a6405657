"""`check`."""

import itertools
import os
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from includemap.base.paths import is_under
from includemap.base.wording import count
from includemap.checks.finding import Finding, Place
from includemap.checks.runner import check_file, check_files, check_settings
from includemap.cli.arguments import load, path_argument, required_file
from includemap.cli.baseline import key_of, read_baseline, write_baseline
from includemap.cli.sarif import as_sarif
from includemap.cli.terminal import located, note, print_json, print_lines, progress_bar
from includemap.config.codes import Severity
from includemap.index.snapshot import Index

_FEW_FILES = 100


def check(arguments: Namespace) -> int:
    known = read_baseline(path_argument(arguments, arguments.baseline)) if arguments.baseline else Counter()
    index = load(arguments)
    findings = _findings(index, arguments)
    if arguments.write_baseline:
        # Hints fail no run, and a recorded hint would excuse the warning that it may grow into.
        recorded = Counter(key_of(index, one) for one in findings if one.severity is not Severity.HINT)
        write_baseline(path_argument(arguments, arguments.write_baseline), recorded)
        note(f"recorded {count(recorded.total(), 'finding')} in {arguments.write_baseline}")
        return 0
    new = []
    for finding in findings:
        if known[key := key_of(index, finding)] > 0:
            known[key] -= 1
        else:
            new.append(finding)
    if arguments.format == "json":
        print_json({"diagnostics": [_as_json(index, finding) for finding in new]})
    elif arguments.format == "sarif":
        print_json(as_sarif(index, new))
    else:
        print_lines(line for finding in new for line in _as_text(index, finding))
        note(_summary(new, len(findings) - len(new)))
    return int(any(finding.severity.rank <= Severity.WARNING.rank for finding in new))


def _findings(index: Index, arguments: Namespace) -> list[Finding]:
    paths = [path_argument(arguments, name) for name in arguments.paths]
    folders = [path for path in paths if os.path.isdir(path)]
    named = {
        required_file(index, arguments, name)
        for name, path in zip(arguments.paths, paths, strict=True)
        if path not in folders
    }

    def is_wanted(file: str) -> bool:
        return not paths or file in named or any(is_under(file, folder) for folder in folders)

    root = index.roots[0]
    findings = check_settings(index, root) if is_wanted(root.settings_path) else []
    files = sorted(filter(is_wanted, index.graph.includes))
    if len(files) <= _FEW_FILES:
        return findings + [finding for file in files for finding in check_file(index, file)]
    done = itertools.count(1)
    with progress_bar() as progress:
        return [*findings, *check_files(index, files, lambda: progress("Checking", next(done), len(files)))]


def _as_json(index: Index, finding: Finding) -> dict[str, object]:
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


def _as_text(index: Index, finding: Finding) -> Iterator[str]:
    def where(place: Place) -> str:
        return located(index.label(place.file), place.line) + f":{place.start + 1}" * bool(place.line)

    yield f"{where(finding.place)}: {finding.severity}: {finding.message} [{finding.code}]"
    if finding.severity.rank <= Severity.WARNING.rank:
        yield from (
            f"{where(place)}: note: {message}" for place, message in finding.related if place != finding.place
        )


def _summary(findings: list[Finding], excused: int) -> str:
    numbers = Counter(finding.severity for finding in findings)
    nouns = {Severity.INFORMATION: "information message"}
    parts = [
        count(numbers[severity], nouns.get(severity, severity)) for severity in Severity if numbers[severity]
    ]
    return (", ".join(parts) or "no findings") + f"; {excused:,} more in the baseline" * bool(excused)
