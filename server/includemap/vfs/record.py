"""Records every file system query, misses too. A result is valid while its queries give the same answers."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import StrEnum
from typing import Any, TypeVar

from includemap.vfs.file_source import Contents, Entries, FileSource, Ignored, Kind, Stamp

_Value = TypeVar("_Value")


class Question(StrEnum):
    """Each is the name of a method of FileSource."""

    ENTRIES = "entries"
    KIND = "kind"
    ALIAS = "alias"
    STAMP = "stamp"
    IGNORED = "ignored"


Answers = dict[Question, dict[str, Any]]  # then by path


class NotAskedError(Exception):
    """A frozen record has no answer to the question."""


class Record(FileSource):
    """Asks its source each question once, until `ask_again`."""

    def __init__(self, source: FileSource | None, answers: Answers | None = None) -> None:
        self._source = source
        self.answers: Answers = {question: {} for question in Question} | (answers or {})

    def entries(self, folder: str) -> Entries:
        entries: Entries = self._ask(Question.ENTRIES, folder)
        return entries

    def kind(self, path: str) -> Kind:
        kind: Kind = self._ask(Question.KIND, path)
        return kind

    def alias(self, path: str) -> str | None:
        target: str | None = self._ask(Question.ALIAS, path)
        return target

    def stamp(self, path: str) -> Stamp | None:
        stamp: Stamp | None = self._ask(Question.STAMP, path)
        return stamp

    def contents(self, path: str, limit: int) -> Contents:
        """Records the stamp, and not the text."""
        self.stamp(path)
        return self._reachable(path).contents(path, limit)

    def data(self, path: str, limit: int) -> bytes:
        self.stamp(path)
        return self._reachable(path).data(path, limit)

    def ignored(self, repository: str, within: Sequence[str] = ()) -> Ignored:
        ignored: Ignored = self._ask(Question.IGNORED, repository)
        return ignored

    def note_stamp(self, path: str, stamp: Stamp | None) -> None:
        """Records the stamp of a file that a worker process has read."""
        if isinstance(self._source, Record):
            self._source.note_stamp(path, stamp)
            stamp = self._source.stamp(path)
        self.answers[Question.STAMP].setdefault(path, stamp)

    def add(self, answers: Answers) -> None:
        """Adds the answers that a worker process was given."""
        for question, theirs in answers.items():
            for path, answer in theirs.items():
                self.answers[question].setdefault(path, answer)

    def ask_again(self, question: Question, paths: Iterable[str]) -> dict[str, Any]:
        """Repeats the recorded queries for these paths. Gives the old answer of each that changed."""
        known, ask, changed = self.answers[question], getattr(self._source, question), {}
        for path in paths:
            if path in known and (answer := ask(path)) != known[path]:
                changed[path], known[path] = known[path], answer
        return changed

    def frozen(self) -> "Record":
        """A copy of the answers about names, which does no I/O and raises NotAskedError instead."""
        names = (Question.ENTRIES, Question.KIND, Question.ALIAS)
        return Record(None, {question: self.answers[question].copy() for question in names})

    def _ask(self, question: Question, path: str) -> Any:
        known = self.answers[question]
        if path not in known:
            known.setdefault(path, getattr(self._reachable(path), question)(path))
        return known[path]

    def _reachable(self, path: str) -> FileSource:
        if self._source is None:
            raise NotAskedError(path)
        return self._source


def is_up_to_date(answers: Answers, source: FileSource) -> bool:
    for question, known in answers.items():
        ask = getattr(source, question)
        if any(ask(path) != answer for path, answer in known.items()):
            return False
    return True


Stored = dict[Hashable, tuple[Answers, Any]]


class Memos:
    """Caches results that were computed from files. An earlier one is kept only if it is used and still valid."""

    def __init__(self, earlier: Stored) -> None:
        self._earlier = earlier
        self.stored: Stored = {}
        self.any_new = False

    def get(self, key: Hashable, source: FileSource, read: Callable[[Record], _Value]) -> _Value:
        """`key` must hold all that `read` depends on, apart from the source."""
        known = self.stored.get(key) or self._earlier.get(key)
        if not known or not is_up_to_date(known[0], source):
            record = Record(source)
            known = (record.answers, read(record))
            self.any_new = True
        self.stored[key] = known
        value: _Value = known[1]
        return value
