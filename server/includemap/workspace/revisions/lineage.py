"""Applies a baseline, following the files that were renamed since it was written."""

from collections.abc import Sequence, Set

from includemap.base.checkout import Checkout
from includemap.base.file_kinds import is_source
from includemap.base.file_source import FileSource
from includemap.base.git import GitError
from includemap.base.paths import join
from includemap.base.repository import Repository
from includemap.checks.baseline import Baseline, Verdict, baseline_of, judge, likely_old_names
from includemap.checks.finding import Finding
from includemap.index.snapshot import Index
from includemap.workspace.revisions.likeness import lines_of, renames_among


def _renames_since(
    disk: FileSource, index: Index, baseline: str, gone: Set[str]
) -> tuple[dict[str, str], Set[str]]:
    """From old path to new, since the commit that last changed the baseline.

    `gone` are the files that it names and that are no more. Those of which git cannot tell are given back too.
    """
    try:
        repository = Repository.around(index.roots[0].path)
        then = repository.differences(repository.last_change(baseline) or repository.commit("HEAD"))
    except GitError:
        return {}, set(gone)
    went = {path for path, blob in then.blobs.items() if blob and (path in gone or is_source(path))}
    went -= index.scans.keys()
    came = (
        file for file in index.scans if not then.blobs.get(file, file in then.tracked) and index.root_of(file)
    )
    old_lines = lines_of(Checkout(disk, then.blobs), went)
    return renames_among(old_lines, lines_of(disk, came if went else ())), gone - old_lines.keys()


def judged(
    disk: FileSource, index: Index, findings: Sequence[Finding], baseline: Baseline, path: str
) -> Verdict:
    """git is asked only if a rename could excuse something. `path` is that of the baseline."""
    verdict = judge(baseline, index, findings, {})
    new = baseline_of(index, verdict.new)
    if {code for _, code, _ in new}.isdisjoint(code for _, code, _ in verdict.unused):
        return verdict
    files = (file_of(index, label) for label, _, _ in verdict.unused)
    renames, untold = _renames_since(disk, index, path, {file for file in files if not disk.is_file(file)})
    old_names = likely_old_names(baseline, set(map(index.label, untold)), new)
    old_names |= {index.label(new): index.label(old) for old, new in renames.items()}
    return judge(baseline, index, findings, old_names)


def file_of(index: Index, label: str) -> str:
    root = index.roots[0]
    return join(root.viewpoint or root.path, label)
