"""Keeps git's list of ignored files on record current, by asking about changed paths and not whole repositories."""

from collections.abc import Iterable, Set

from includemap.base.file_source import FileSource, GitFailure, Ignored
from includemap.base.paths import ancestors, is_under
from includemap.base.record import Question, Record

_RULES = "/.gitignore"
_OF_THE_WHOLE = ("/.git/index", "/.git/info/exclude")  # a tracked file is never ignored
_MOST_PATHS = 100  # a command line has a limit


def renew_ignored(disk: FileSource, record: Record, reported: Iterable[str], came_or_went: Set[str]) -> bool:
    """Whether any repository's list changed."""
    known = record.answers[Question.IGNORED]
    within: dict[str, set[str]] = {}
    for path in {*came_or_went, *filter(None, map(_governed_by, reported))}:
        if repository := max((one for one in known if is_under(path, one)), key=len, default=None):
            within.setdefault(repository, set()).add(path)
    changed = False
    for repository, paths in within.items():
        old, known[repository] = known[repository], _patched(disk, repository, known[repository], paths)
        changed |= known[repository] != old
    return changed


def _governed_by(path: str) -> str | None:
    """The folder in which a file has a say on what is ignored."""
    return next((path.removesuffix(end) for end in (_RULES, *_OF_THE_WHOLE) if path.endswith(end)), None)


def _patched(disk: FileSource, repository: str, old: Ignored, paths: set[str]) -> Ignored:
    if isinstance(old, GitFailure) or repository in paths or len(paths) > _MOST_PATHS:
        return disk.ignored(repository)
    # git lists a folder of which all is ignored, and cannot be asked about a path inside it.
    widened = {min((path, *filter(old.__contains__, ancestors(path))), key=len) for path in paths}
    new = disk.ignored(repository, sorted(widened))
    if isinstance(new, GitFailure):
        return disk.ignored(repository)
    below = tuple(f"{path}/" for path in widened)
    return new.union(path for path in old if not f"{path}/".startswith(below))
