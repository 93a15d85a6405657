"""Runs the fixer on a workspace, for `check --fix` and for Fix All in an editor."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from includemap.checks.finding import Finding
from includemap.checks.runner import FIXABLE_CODES, check_file
from includemap.checks.selection import Selection
from includemap.cpp.scan import Scan
from includemap.cpp.scanner import scan
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.refactor.fixer import Fixed, fix_files
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.messages import Progress, no_progress
from includemap.workspace.indexer import Indexer

if TYPE_CHECKING:
    from includemap.workspace.name_store import NameStore


def compute_fixes(
    indexer: Indexer,
    index: Index,
    files: Collection[str],
    selection: Selection,
    read: Callable[[str], str | None],
    names: "NameStore | None",
    buffers: Mapping[str, str],
    accepted: Iterable[Finding] = (),
    progress: Progress = no_progress,
) -> Fixed:
    """Fixes the selected findings in `files`, except the `accepted` ones.

    `names` is for a selection that needs them. `buffers` are the texts that `index` has in place of the disk's.
    """
    codes = [code for code in FIXABLE_CODES if code in selection.codes(index)]
    spared = Counter((one.place.file, one.code, one.subject) for one in accepted)
    scans: dict[str, tuple[str, Scan]] = {}
    linked = selection.turned_on(index)

    def findings_of(index: Index, file: str) -> Iterator[Finding]:
        seen: Counter[tuple[str, str, str]] = Counter()
        for finding in check_file(index, file, codes):
            seen[key := (file, finding.code, finding.subject)] += 1
            if seen[key] > spared[key] and selection.may_fix(finding):
                yield finding

    def reindex(texts: Mapping[str, str], to_check: Collection[str]) -> Index:
        nonlocal linked
        for file, text in texts.items():
            if file not in scans or scans[file][0] is not text:
                scans[file] = text, scan(text, not is_unit(file))
        edited = {file: scans[file][1] for file in texts}
        linked = indexer.with_buffers(linked, {**index.inputs.buffers, **edited})
        if not names:
            return linked
        return names.with_names(linked, to_check, {**buffers, **texts}, removals="unused-include" in codes)

    return fix_files(
        [one for one in files if is_maintained(index, one)], findings_of, read, reindex, progress
    )
