"""Finds the files that were renamed since a revision, so that their findings still match a baseline."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress

from includemap.checks.baseline import Baseline, Verdict, baseline_of, judge, likely_old_names
from includemap.checks.finding import Finding
from includemap.cpp.lexer import find_includes
from includemap.index.snapshot import Index
from includemap.vfs import limits
from includemap.vfs.file_kinds import is_source
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.git import GitError
from includemap.vfs.paths import join, name_of, shared_depth
from includemap.vfs.repository import Checkout, Repository

# JOINED: Which of the files that went and came are the same, renamed.
#
# git would say, but not across submodules, nor for a file that was moved and not yet added.
_ALIKE = 0.5  # of the longer text, as in git
_ALIKE_WITH_ONE_NAME = 0.2
_COMMON = 20  # a line that more files have, such as a licence's, leads to no candidate

Lines = Counter[str]


def lines_of(source: FileSource, files: Iterable[str]) -> dict[str, Lines]:
    found = {}
    for file in files:
        with suppress(UnreadableError):
            text = _without_included_folders(source.read(file, limits.SOURCE_BYTES))
            found[file] = Counter(filter(None, map(str.strip, text.splitlines())))
    return found


def _without_included_folders(text: str) -> str:
    """A move changes the folders in a file's includes, and it is still the same file."""
    parts: list[str] = []
    start = 0
    for include in find_includes(text):
        parts += text[start : include.start], name_of(include.spelling)
        start = include.end
    return "".join((*parts, text[start:]))


def renames_among(went: Mapping[str, Lines], came: Mapping[str, Lines]) -> dict[str, str]:
    """From old path to new. The most alike are paired first."""
    having: dict[str, list[str]] = {}
    named: dict[str, list[str]] = {}
    for file, lines in came.items():
        named.setdefault(name_of(file), []).append(file)
        for line in lines:
            having.setdefault(line, []).append(file)
    pairs = []
    for old, lines in went.items():
        sharing = (files for line in lines if len(files := having.get(line, [])) <= _COMMON)
        for new in set(named.get(name_of(old), ())).union(*sharing):
            likeness, has_name = _likeness(lines, came[new]), name_of(old) == name_of(new)
            if likeness >= (_ALIKE_WITH_ONE_NAME if has_name else _ALIKE):
                pairs.append((-likeness, -shared_depth(_backwards(old), _backwards(new)), old, new))
    renames: dict[str, str] = {}
    taken: set[str] = set()
    for *_, old, new in sorted(pairs):
        if old not in renames and new not in taken:
            renames[old] = new
            taken.add(new)
    return renames


def _likeness(one: Lines, other: Lines) -> float:
    return 1 if one == other else _length(one & other) / max(_length(one), _length(other))


def _length(lines: Lines) -> int:
    return sum(len(line) * number for line, number in lines.items())


def _backwards(path: str) -> str:
    return "/".join(path.split("/")[::-1])


# JOINED: Applies a baseline, following the files that were renamed since it was written.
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
