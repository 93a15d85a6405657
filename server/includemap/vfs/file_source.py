"""The interface through which files are read. The disk, a Record and a git revision implement it."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from includemap.vfs.paths import folder_of, slashed

_MAX_LINKS = 40  # as on Linux; a longer chain is a loop


class UnreadableError(Exception):
    """The message names the cause, and not the path."""


class Kind(Enum):
    FILE = auto()
    FOLDER = auto()
    NOTHING = auto()  # pipes and devices too


class Entries(NamedTuple):
    """The names in a folder, each group sorted."""

    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    problem: str = ""  # why the folder could not be listed

    def names(self) -> tuple[str, ...]:
        return self.files + self.folders + self.links


class Stamp(NamedTuple):
    """What changes when a file's text does. Times are in nanoseconds."""

    modified: int
    changed: int
    size: int
    # A file may change again within one tick of its clock. So the stamp of a very new file
    # also says when it was taken, and equals no later stamp.
    taken: int = 0


class Contents(NamedTuple):
    text: str  # by `text.decode`, which loses no byte
    stamp: Stamp  # from before the reading, so that a write during it shows as a change


class GitFailure(NamedTuple):
    reason: str  # in git's words


Ignored = frozenset[str] | GitFailure


class FileSource(ABC):
    """The abstract methods take real paths, so that a file event names the answer that it invalidates."""

    @abstractmethod
    def entries(self, folder: str) -> Entries: ...

    @abstractmethod
    def kind(self, path: str) -> Kind: ...

    @abstractmethod
    def alias(self, path: str) -> str | None:
        """The absolute path that the last name stands for: a link's target, or the name in its true case."""

    @abstractmethod
    def stamp(self, path: str) -> Stamp | None: ...

    @abstractmethod
    def contents(self, path: str, limit: int) -> Contents:
        """Raises UnreadableError, also for a file of more than `limit` bytes."""

    @abstractmethod
    def ignored(self, repository: str, within: Sequence[str] = ()) -> Ignored:
        """The files and folders that git ignores, in all of a repository or at some paths."""

    def data(self, path: str, limit: int) -> bytes:
        """Like `contents`, for the rare file that is not text."""
        raise UnreadableError("only text can be read from here")

    def real_path(self, path: str) -> str:
        """Resolves the links and the letter case of an absolute path, which need not exist."""
        real, pending = _split(path)
        links = 0
        while pending:
            name = pending.pop()
            if name == "..":
                real = folder_of(real) or os.path.splitdrive(real)[0]
            elif name not in ("", "."):
                real = f"{real}/{name}"
                if links < _MAX_LINKS and (target := self.alias(real)):
                    real, names = _split(target)
                    pending += names
                    links += 1
        return real if "/" in real else f"{real}/"

    def is_file(self, path: str) -> bool:
        return self.kind(self.real_path(path)) is Kind.FILE

    def is_folder(self, path: str) -> bool:
        return self.kind(self.real_path(path)) is Kind.FOLDER

    def read(self, path: str, limit: int) -> str:
        return self.contents(self.real_path(path), limit).text


def _split(path: str) -> tuple[str, list[str]]:
    """The drive, and the names after it in reverse order."""
    drive, rest = os.path.splitdrive(slashed(path))
    return drive, rest.split("/")[::-1]
