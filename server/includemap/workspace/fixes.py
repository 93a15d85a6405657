"""Runs the fixer on a workspace, for `check --fix` and for Fix All in an editor."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from includemap.checks.finding import Finding
from includemap.checks.runner import FIXABLE_CODES, check_file
from includemap.checks.selection import Selection
from includemap.cpp.scan import Scan
from includemap.cpp.scanner import scan
from includemap.index.snapshot import Index
from includemap.refactor.fixer import Fixed, fix_files
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.messages import Progress, no_progress
from includemap.workspace.indexer import Indexer


def compute_fixes(
    indexer: Indexer,
    index: Index,
    files: Collection[str],
    selection: Selection,
    read: Callable[[str], str | None],
    accepted: Iterable[Finding] = (),
    progress: Progress = no_progress,
) -> Fixed:
    """Fixes the selected findings in `files`, except the `accepted` ones. `index` is as the indexer made it."""
    codes = [code for code in FIXABLE_CODES if code in selection.codes(index)]
    spared = Counter((one.place.file, one.code, one.subject) for one in accepted)
    scans: dict[str, tuple[str, Scan]] = {}
    linked = index

    def findings_of(index: Index, file: str) -> Iterator[Finding]:
        seen: Counter[tuple[str, str, str]] = Counter()
        for finding in check_file(index, file, codes):
            seen[key := (file, finding.code, finding.subject)] += 1
            if seen[key] > spared[key] and selection.may_fix(finding):
                yield finding

    def reindex(texts: Mapping[str, str]) -> Index:
        nonlocal linked
        for file, text in texts.items():
            if file not in scans or scans[file][0] is not text:
                scans[file] = text, scan(text, not is_unit(file))
        linked = indexer.with_buffers(
            linked, {**index.inputs.buffers, **{file: scans[file][1] for file in texts}}
        )
        return selection.turned_on(linked)

    return fix_files(reindex({}), files, findings_of, read, reindex, progress)
