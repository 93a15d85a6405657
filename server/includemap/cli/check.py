"""`check`."""

import os
from argparse import Namespace
from collections import Counter
from dataclasses import replace

from includemap.base.paths import is_under
from includemap.base.wording import count
from includemap.checks import heavy_include
from includemap.checks.baseline import baseline_of, not_in
from includemap.checks.finding import Finding
from includemap.checks.runner import check_workspace
from includemap.cli.arguments import appraise, path_argument, required_file
from includemap.cli.baseline_file import read_baseline, require_writable, write_baseline
from includemap.cli.finding_formats import finding_as_json, finding_as_text
from includemap.cli.sarif import as_sarif
from includemap.cli.terminal import note, print_json, print_lines, progress_bar
from includemap.config.codes import Severity
from includemap.index.snapshot import Index


def check(arguments: Namespace) -> int:
    known = read_baseline(path_argument(arguments, arguments.baseline)) if arguments.baseline else Counter()
    if arguments.write_baseline:
        require_writable(path_argument(arguments, arguments.write_baseline))
    with appraise(arguments) as appraisal:
        index = appraisal.index()
        index = appraisal.priced() if heavy_include.is_wanted(index) else index
    findings = _findings(index, arguments)
    recorder = _as_baseline_sees_it(index, arguments)
    if arguments.write_baseline:
        recorded = baseline_of(recorder, findings)
        write_baseline(path_argument(arguments, arguments.write_baseline), recorded)
        note(f"recorded {count(recorded.total(), 'finding')} in {arguments.write_baseline}")
        return 0
    new = not_in(known, recorder, findings)
    if arguments.format == "json":
        print_json({"diagnostics": [finding_as_json(index, finding) for finding in new]})
    elif arguments.format == "sarif":
        print_json(as_sarif(index, new))
    else:
        print_lines(line for finding in new for line in finding_as_text(index, finding))
        note(_summary(new, len(findings) - len(new)))
    return int(any(finding.severity.rank <= Severity.WARNING.rank for finding in new))


def _as_baseline_sees_it(index: Index, arguments: Namespace) -> Index:
    """A baseline above the current folder is the whole project's, and names files from the root."""
    root, name = index.roots[0], arguments.baseline or arguments.write_baseline
    if not (name and root.viewpoint) or is_under(path_argument(arguments, name), root.viewpoint):
        return index
    survey = replace(index.survey, roots=(replace(root, viewpoint=""),))
    return Index(replace(index.inputs, survey=survey), index.derived)


def _findings(index: Index, arguments: Namespace) -> list[Finding]:
    paths = [path_argument(arguments, name) for name in arguments.paths]
    folders = [path for path in paths if os.path.isdir(path)]
    named = {
        required_file(index, arguments, name)
        for name, path in zip(arguments.paths, paths, strict=True)
        if path not in folders
    }

    if not paths and (root := index.roots[0]).viewpoint:
        folders, named = [root.viewpoint], {root.settings_path}

    def is_wanted(file: str) -> bool:
        return not (folders or named) or file in named or any(is_under(file, folder) for folder in folders)

    with progress_bar() as progress:
        return check_workspace(index, is_wanted, progress)


def _summary(findings: list[Finding], excused: int) -> str:
    numbers = Counter(finding.severity for finding in findings)
    nouns = {Severity.INFORMATION: "information message"}
    parts = [
        count(numbers[severity], nouns.get(severity, severity)) for severity in Severity if numbers[severity]
    ]
    summary = ", ".join(parts) or "no findings"
    return f"{summary}; {excused:,} more in the baseline" if excused else summary
