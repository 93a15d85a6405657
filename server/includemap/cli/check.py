"""The `check` command."""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import TYPE_CHECKING

from includemap.checks import heavy_include
from includemap.checks.baseline import Baseline, BaselineResult, baseline_of, entries_of
from includemap.checks.finding import Finding, Place, finding_as_json
from includemap.checks.runner import FILE_CODES, FIXABLE_CODES, check_files, check_workspace
from includemap.checks.selection import Selection
from includemap.cli.arguments import (
    costs_for,
    indexer_for,
    load_with,
    path_argument,
    required_file,
    sole_writer,
)
from includemap.cli.baseline_file import (
    apply_across_renames,
    checked_entries,
    existing_baseline,
    report_stale_entries,
    require_same_root,
    require_writable,
    with_paths_of_baseline,
    write_baseline,
)
from includemap.cli.sarif import MOST_RESULTS, as_sarif
from includemap.cli.terminal import UsageError, note, print_exactly, print_json, print_lines, progress_bar
from includemap.config.codes import CODES, Severity
from includemap.cpp.scanner import scan
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.refactor import journal, writer
from includemap.refactor.fixer import Fixed
from includemap.refactor.patch import diff
from includemap.vfs import limits
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.file_source import UnreadableError
from includemap.vfs.git import GitError
from includemap.vfs.messages import count
from includemap.vfs.paths import is_under
from includemap.vfs.repository import Checkout
from includemap.workspace.fixes import compute_fixes
from includemap.workspace.indexer import Indexer
from includemap.workspace.review import caused_by_uncommitted

if TYPE_CHECKING:
    from includemap.workspace.name_store import NameStore


@dataclass(frozen=True)
class _Report:
    """The outcome of checking the files once."""

    index: Index
    baseline_index: Index  # names files as the baseline does
    is_named: Callable[[str], bool]
    findings: list[Finding]  # those in the baseline too
    result: BaselineResult
    new: list[Finding]  # those to report


def check(arguments: Namespace) -> int:
    selection = _selection(arguments.select)
    if arguments.diff and (
        arguments.write_baseline or arguments.prune_baseline or arguments.format == "sarif"
    ):
        raise UsageError("--diff only prints a patch, so it cannot write a baseline or SARIF; use --fix")
    name = arguments.baseline or arguments.prune_baseline or arguments.write_baseline
    path = path_argument(arguments, name) if name else ""
    if arguments.write_baseline:
        require_writable(path)
    known = existing_baseline(arguments, path)
    run = partial(_run, arguments, selection, path, known)
    if arguments.diff:
        return _print_patch(arguments, selection, *run())
    of_fixes: dict[str, object] = {}
    if arguments.fix:
        report, of_fixes = _fix(arguments, selection, run)
    else:
        _, report = run()
    index, findings, result = report.index, report.findings, report.result
    checked = partial(
        checked_entries, index=report.baseline_index, is_named=report.is_named, selection=selection
    )
    if arguments.write_baseline:
        recorded = baseline_of(report.baseline_index, findings)
        kept = known - recorded - checked(known - recorded)
        write_baseline(path, recorded + kept)
        others = f", and kept {kept.total():,} that this run did not check" if kept else ""
        note(f"recorded {count(recorded.total(), 'finding')} in {name}{others}")
        return 0
    stale = checked(result.unused)
    more = of_fixes | ({"stale": entries_of(stale)} if name else {})
    _print_findings(arguments.format, index, report.new, more, len(findings) - len(result.new))
    if arguments.prune_baseline:
        write_baseline(path, result.kept + (result.unused - stale))
        note(f"took {count(stale.total(), 'finding')} out of {name}")
    else:
        report_stale_entries(name, stale, result.renames)
    fails_as_stale = arguments.fail_on_stale and stale and not arguments.prune_baseline
    return int(bool(fails_as_stale) or any(finding.severity.is_failure for finding in report.new))


def _selection(values: list[str]) -> Selection:
    names = {name.strip() for value in values for name in value.split(",")}
    for name in sorted(names - {"all", *CODES}):
        similar = get_close_matches(name, CODES, 1)
        advice = f"did you mean {similar[0]}?" if similar else f"the codes are {', '.join(CODES)}"
        raise UsageError(f"--select: no code is named {name!r}; {advice}")
    return Selection.of(CODES if "all" in names else names)


def _run(arguments: Namespace, selection: Selection, path: str, known: Baseline) -> tuple[Indexer, _Report]:
    indexer = indexer_for(arguments, disk=Checkout(DISK) if arguments.uncommitted else DISK)
    index, uncommitted = _load(arguments, indexer, selection)
    is_named = _path_filter(index, arguments)
    uncommitted_files = {one.place.file for one in uncommitted}
    findings = findings_in(index, lambda file: is_named(file) or file in uncommitted_files, selection)
    found = {(one.place, one.code) for one in findings}
    findings += {
        (one.place, one.code): one for one in uncommitted if (one.place, one.code) not in found
    }.values()
    baseline_index = with_paths_of_baseline(index, path)
    if arguments.write_baseline or arguments.prune_baseline:
        require_same_root(path, known, baseline_index)
    result = apply_across_renames(
        path, Counter() if arguments.write_baseline else known, baseline_index, findings
    )
    places = {(one.place, one.code) for one in uncommitted}
    new = [one for one in result.new if is_named(one.place.file) or (one.place, one.code) in places]
    return indexer, _Report(index, baseline_index, is_named, findings, result, new)


def findings_in(index: Index, is_wanted: Callable[[str], bool], selection: Selection) -> list[Finding]:
    """Reads the names that the checks need. The index must hold the build's totals and the broken budgets."""
    codes, name_codes = selection.codes(index), selection.name_codes(index)
    heavy = list(filter(is_wanted, heavy_include.files_to_read(index, bool(selection.named))))
    with progress_bar() as progress:
        if not heavy and not name_codes:
            return check_workspace(index, is_wanted, progress, codes)
        store = _name_store()
        findings = check_workspace(store.with_names(index, heavy), is_wanted, progress, codes - name_codes)
        files = [
            one for one in sorted(index.scans) if name_codes and is_wanted(one) and is_maintained(index, one)
        ]
        for named, some in store.in_batches(index, files, progress=progress):
            findings += check_files(named, some, progress, name_codes)
    store.save()
    # The findings of the settings stay first.
    of_settings = [one for one in findings if one.code not in FILE_CODES]
    of_files = [one for one in findings if one.code in FILE_CODES]
    return of_settings + sorted(of_files, key=lambda one: (one.place.file, one.place.line or 0))


def _name_store() -> "NameStore":
    """Most runs need no names, and do not load the parser."""
    from includemap.workspace.name_store import NameStore

    return NameStore()


def _fixes(arguments: Namespace, selection: Selection, indexer: Indexer, report: _Report) -> Fixed:
    """Only what would be reported is fixed, so a finding in the baseline stays."""
    fixable = {one.place.file for one in report.new if one.code in FIXABLE_CODES and selection.may_fix(one)}
    if not fixable:
        return Fixed({}, [])
    if arguments.uncommitted:  # which has left the indexer at HEAD
        indexer = indexer_for(arguments)
    index = load_with(indexer, quiet=True) if arguments.uncommitted else report.index
    files = fixable.union(filter(report.is_named, index.scans))
    new = set(map(id, report.new))
    accepted = [one for one in report.findings if id(one) not in new]
    read = partial(_writable_text if arguments.fix else _indexed_text, index)
    names = _name_store() if selection.name_codes(index) else None
    with progress_bar() as progress:
        return compute_fixes(indexer, index, files, selection, read, names, {}, accepted, progress)


def _print_patch(arguments: Namespace, selection: Selection, indexer: Indexer, report: _Report) -> int:
    index, fixed = report.index, _fixes(arguments, selection, indexer, report)
    patch = _patch_of(index, fixed)
    if arguments.format == "json":
        more = {"fixes": _fixes_as_json(index, fixed), "patch": patch, "applied": False}
        _print_findings("json", index, report.new, more, 0)
    else:
        print_exactly(patch)
        note(f"would fix {_amount(fixed)}; --fix does that" if patch else "nothing has a safe fix")
    return int(bool(patch))


def _fix(
    arguments: Namespace, selection: Selection, run: Callable[[], tuple[Indexer, _Report]]
) -> tuple[_Report, dict[str, object]]:
    """The report of what is left, and the keys that the fixes add to the JSON."""
    with sole_writer(arguments, "nothing was fixed") as root:
        indexer, report = run()
        fixed = _fixes(arguments, selection, indexer, report)
        patch = _patch_of(report.index, fixed) if arguments.format == "json" else ""
        if fixed.texts:
            writer.write(root, fixed.texts, report.index.scans)
    if fixed.texts:
        note(f"fixed {_amount(fixed)}")
        _, report = run()
    return report, {
        "fixes": _fixes_as_json(report.index, fixed),
        "patch": patch,
        "applied": bool(fixed.texts),
    }


def _indexed_text(index: Index, file: str) -> str | None:
    """The text that the index was made from. None if the file has changed since, or only the docs were read."""
    if file not in index.scans:
        return None
    try:
        text = DISK.read(file, limits.SOURCE_BYTES)
    except UnreadableError as error:
        note(f"{index.label(file)}: not fixed: {error}")
        return None
    if scan(text, not is_unit(file)) != index.scans[file]:
        note(f"{index.label(file)}: not fixed: {journal.CHANGED}")
        return None
    return text


def _writable_text(index: Index, file: str) -> str | None:
    """A read-only file is left out from the start, so that no other fix relies on its edits."""
    if file in index.scans and not writer.is_writable(file):
        note(f"{index.label(file)}: not fixed: read-only")
        return None
    return _indexed_text(index, file)


def _patch_of(index: Index, fixed: Fixed) -> str:
    """Its paths start at the folder from which findings are shown. Call it before the files are written."""
    try:
        return "".join(
            diff(index.shown(file), DISK.data(file, limits.SOURCE_BYTES), new)
            for file, (_, new) in fixed.texts.items()
        )
    except UnreadableError as error:
        raise UsageError(f"nothing was fixed: a file {journal.CHANGED} ({error})") from error


def _fixes_as_json(index: Index, fixed: Fixed) -> list[dict[str, object]]:
    return [
        {"path": index.label(finding.place.file), "code": finding.code, "title": fix.title}
        for finding, fix in fixed.applied
    ]


def _amount(fixed: Fixed) -> str:
    return f"{count(len(fixed.applied), 'finding')} in {count(len(fixed.texts), 'file')}"


def _load(arguments: Namespace, indexer: Indexer, selection: Selection) -> tuple[Index, list[Finding]]:
    """The index, and with `--uncommitted` the findings that HEAD does not have."""
    working = load_with(indexer)
    codes = selection.codes(working)
    needs_totals = "heavy-include" in codes and heavy_include.is_enabled(selection.turned_on(working))
    with costs_for(arguments, indexer, working) as batch_costs:
        if "over-budget" in codes:
            batch_costs.check_budgets()
        index = batch_costs.index()
        index = batch_costs.with_totals() if needs_totals else index
    try:
        uncommitted = caused_by_uncommitted(indexer, working) if arguments.uncommitted else []
    except GitError as error:
        raise UsageError(f"--uncommitted: {error}") from error
    return selection.turned_on(index), [one for one in uncommitted if one.code in codes]


def _print_findings(
    format: str, index: Index, new: list[Finding], more: Mapping[str, object], in_baseline: int
) -> None:
    """`more` are further keys of the JSON."""
    if format == "json":
        print_json({"diagnostics": [finding_as_json(index, finding) for finding in new], **more})
    elif format == "sarif":
        print_json(as_sarif(index, new))
        if len(new) > MOST_RESULTS:
            note(
                f"left out the {len(new) - MOST_RESULTS:,} least severe findings: GitHub takes {MOST_RESULTS:,}"
            )
    else:
        print_lines(line for finding in new for line in _as_text(index, finding))
        note(_summary(new, in_baseline))


def _as_text(index: Index, finding: Finding) -> Iterator[str]:
    def where(place: Place) -> str:
        path = index.label(place.file)
        return f"{path}:{place.line}:{place.start + 1}" if place.line else path

    yield f"{where(finding.place)}: {finding.severity}: {finding.message} [{finding.code}]"
    if finding.severity.is_failure:
        yield from (
            f"{where(place)}: note: {message}" for place, message in finding.related if place != finding.place
        )


def _path_filter(index: Index, arguments: Namespace) -> Callable[[str], bool]:
    """Tells whether a file is among the PATH arguments, or under the current folder if there are none."""
    paths = [path_argument(arguments, name) for name in arguments.paths]
    folders = [path for path in paths if os.path.isdir(path)]
    named = {
        required_file(index, arguments, name)
        for name, path in zip(arguments.paths, paths, strict=True)
        if path not in folders
    }

    if not paths and not arguments.uncommitted:
        root = index.roots[0]
        if not root.viewpoint:
            return lambda file: True
        folders, named = [root.viewpoint], {root.settings_path}
    return lambda file: file in named or any(is_under(file, folder) for folder in folders)


def _summary(findings: list[Finding], in_baseline: int) -> str:
    numbers = Counter(finding.severity for finding in findings)
    nouns = {Severity.INFORMATION: "information message"}
    parts = [
        count(numbers[severity], nouns.get(severity, severity)) for severity in Severity if numbers[severity]
    ]
    summary = ", ".join(parts) or "no findings"
    return f"{summary}; {in_baseline:,} more in the baseline" if in_baseline else summary
