"""Updates a Record from file events, and says what changed. Only the affected queries are repeated."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from includemap.vfs.file_source import Entries, FileSource, GitFailure, Ignored, Kind
from includemap.vfs.paths import ancestors, folder_of, is_under, name_of
from includemap.vfs.record import Question, Record

_GITIGNORE = "/.gitignore"
_REPOSITORY_FILES = ("/.git/index", "/.git/info/exclude")  # a tracked file is never ignored
_MAX_PATHS = 100  # a command line has a limit

_ABOUT_NAMES = (Question.ENTRIES, Question.KIND, Question.ALIAS)


def _update_ignored(
    disk: FileSource, record: Record, reported: Iterable[str], created_or_deleted: Set[str]
) -> bool:
    """Updates the lists of files that git ignores, asking only about changed paths. True if any list changed."""
    known = record.answers[Question.IGNORED]
    within: dict[str, set[str]] = {}
    for path in {*created_or_deleted, *filter(None, map(_ignore_scope, reported))}:
        if repository := max((one for one in known if is_under(path, one)), key=len, default=None):
            within.setdefault(repository, set()).add(path)
    changed = False
    for repository, paths in within.items():
        old, known[repository] = known[repository], _updated_list(disk, repository, known[repository], paths)
        changed |= known[repository] != old
    return changed


def _ignore_scope(path: str) -> str | None:
    """If the file affects what git ignores, the folder in which it does."""
    return next(
        (path.removesuffix(end) for end in (_GITIGNORE, *_REPOSITORY_FILES) if path.endswith(end)), None
    )


def _updated_list(disk: FileSource, repository: str, old: Ignored, paths: set[str]) -> Ignored:
    if isinstance(old, GitFailure) or repository in paths or len(paths) > _MAX_PATHS:
        return disk.ignored(repository)
    # git lists a folder of which all is ignored, and cannot be asked about a path inside it.
    widened = {min((path, *filter(old.__contains__, ancestors(path))), key=len) for path in paths}
    new = disk.ignored(repository, sorted(widened))
    if isinstance(new, GitFailure):
        return disk.ignored(repository)
    below = tuple(f"{path}/" for path in widened)
    return new.union(path for path in old if not f"{path}/".startswith(below))


@dataclass
class Changes:
    """Where the disk may have changed."""

    paths: set[str] = field(default_factory=set)  # a folder stands for all that is below it
    outside: bool = False  # anywhere outside the roots, which an editor may not be watching
    anywhere: bool = False

    def add(self, other: "Changes") -> None:
        self.paths |= other.paths
        self.outside |= other.outside
        self.anywhere |= other.anywhere


class _Entry(Enum):
    FILE = auto()
    FOLDER = auto()
    LINK = auto()


class Difference(NamedTuple):
    """How the disk differs from the Record."""

    rewritten: Set[str] = frozenset()  # files whose text may have changed
    paths: Set[str] = frozenset()  # created, deleted, or a link with a new target


class Recheck:
    """Keeps a Record up to date.

    An irrelevant file that is created or deleted, such as a build's log, is only added to `overlooked`.
    Its folder is listed again once its name matters, or for some other reason.
    """

    def __init__(self, disk: FileSource, record: Record) -> None:
        self._disk = disk
        self._record = record
        self.overlooked: set[str] = set()

    def renew(
        self, changes: Changes, roots: Iterable[str], matters: Callable[[str], bool]
    ) -> Difference | None:
        """None if nothing changed."""
        touched = self._to_ask_again(changes, roots, matters)
        old = {question: self._record.ask_again(question, paths) for question, paths in touched.items()}
        if relisted := touched[Question.ENTRIES]:
            self.overlooked = {path for path in self.overlooked if folder_of(path) not in relisted}
        paths = {*old[Question.KIND], *old[Question.ALIAS]}
        for folder, entries in old[Question.ENTRIES].items():
            paths.update(f"{folder}/{name}" for name in _differing(entries, self._record.entries(folder)))
        ignores_changed = not changes.anywhere and _update_ignored(
            self._disk, self._record, touched[Question.ALIAS], paths
        )
        if not ignores_changed and not any(old.values()):
            return None
        return Difference(old[Question.STAMP].keys(), self._with_links_through(paths))

    def _to_ask_again(
        self, changes: Changes, roots: Iterable[str], matters: Callable[[str], bool]
    ) -> Mapping[Question, Set[str]]:
        answers = self._record.answers
        if changes.anywhere:
            # In the order first asked, folder by folder, which the system answers faster than a set's.
            return {question: known.copy().keys() for question, known in answers.items()}
        touched = self._touched(changes.paths, matters)
        if changes.outside:
            inside = tuple(f"{root}/" for root in roots)
            for question in (*_ABOUT_NAMES, Question.STAMP):
                touched[question].update(
                    one for one in list(answers[question]) if not f"{one}/".startswith(inside)
                )
        return touched

    def _touched(self, reported: Set[str], matters: Callable[[str], bool]) -> dict[Question, set[str]]:
        answers, now = self._record.answers, Record(self._disk)
        # An editor may name a file through a link.
        paths = {
            *reported,
            *(f"{now.real_path(folder_of(path) or '/')}/{name_of(path)}" for path in reported),
        }
        along = paths.union(*map(ancestors, paths))
        trees = {path for path in paths if self._was_or_is_more_than_a_file(now, path)}
        folders = {folder_of(path) for path in paths if path in answers[Question.STAMP]}
        for path in along:
            if (entries := answers[Question.ENTRIES].get(folder_of(path))) is None:
                continue
            before, after = _listed_as(entries, name_of(path)), _found_as(now, path)
            if before is after:
                self.overlooked.discard(path)
            elif {before, after} != {_Entry.FILE, None}:
                folders.add(folder_of(path))
                trees.add(path)
            elif matters(path):
                folders.add(folder_of(path))
            else:
                self.overlooked.add(path)
        return self._questions(along, paths, folders, trees)

    def _was_or_is_more_than_a_file(self, now: FileSource, path: str) -> bool:
        answers = self._record.answers
        on_record = any(path in answers[question] for question in _ABOUT_NAMES)
        return on_record and _found_as(now, path) is not _Entry.FILE

    def _questions(
        self, along: set[str], paths: set[str], folders: set[str], trees: set[str]
    ) -> dict[Question, set[str]]:
        answers = self._record.answers
        # Watchers drop and merge events, so all the files of an affected folder are checked.
        listings = ((folder, answers[Question.ENTRIES].get(folder, Entries())) for folder in folders)
        beside = {f"{folder}/{name}" for folder, entries in listings for name in entries.files}
        touched = {
            Question.ENTRIES: folders | trees | (paths & answers[Question.ENTRIES].keys()),
            Question.KIND: set(along),
            Question.ALIAS: set(along),
            Question.STAMP: paths | beside | folders,
            Question.IGNORED: set(),
        }
        if below := tuple(f"{tree}/" for tree in trees):
            for question, known in answers.items():
                touched[question].update(path for path in list(known) if path.startswith(below))
        return touched

    def _with_links_through(self, paths: set[str]) -> set[str]:
        """The paths, and the links that may lead to or through one of them."""
        aliases = self._record.answers[Question.ALIAS].copy().items()
        links = {link: set(target.split("/")) for link, target in aliases if target}
        names = set(map(name_of, paths))
        while found := [link for link, steps in links.items() if link not in paths and names & steps]:
            paths.update(found)
            names.update(map(name_of, found))
        return paths


def _listed_as(entries: Entries, name: str) -> _Entry | None:
    groups = {_Entry.FILE: entries.files, _Entry.FOLDER: entries.folders, _Entry.LINK: entries.links}
    return next((entry for entry, names in groups.items() if _holds(names, name)), None)


def _holds(sorted_names: tuple[str, ...], name: str) -> bool:
    at = bisect_left(sorted_names, name)
    return sorted_names[at : at + 1] == (name,)


def _found_as(source: FileSource, path: str) -> _Entry | None:
    if source.alias(path):
        return _Entry.LINK
    return {Kind.FILE: _Entry.FILE, Kind.FOLDER: _Entry.FOLDER}.get(source.kind(path))


def _differing(old: Entries, new: Entries) -> set[str]:
    groups = ((old.files, new.files), (old.folders, new.folders), (old.links, new.links))
    return set().union(*(set(ours).symmetric_difference(theirs) for ours, theirs in groups))
