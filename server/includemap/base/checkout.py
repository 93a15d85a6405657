"""A git revision as a file source: the disk, with the files in which the revision differs laid over it."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from includemap.base.file_source import (
    Contents,
    Entries,
    FileSource,
    GitFailure,
    Ignored,
    Kind,
    Stamp,
    UnreadableError,
)
from includemap.base.git import BlobReader, Git
from includemap.base.limits import MEGABYTE, SOURCE_BYTES
from includemap.base.paths import ancestors, folder_of, name_of
from includemap.base.repository import Blob
from includemap.base.text import decode

Blobs = Mapping[str, Blob | None]  # by path; None hides a file of the disk
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\r?\n(ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\n")


class Checkout(FileSource):
    """Like a real one, it can be switched. What git does not track, such as a build folder, is always there."""

    def __init__(self, disk: FileSource, blobs: Blobs | None = None) -> None:
        self._disk = disk
        self._blobs: Blobs = {}
        self._readers: dict[Git, BlobReader] = {}
        self._lfs_stores: dict[Git, str] = {}
        self.switch(blobs or {})

    def __reduce__(self) -> tuple[object, ...]:
        return Checkout, (self._disk, self._blobs)

    def switch(self, blobs: Blobs) -> set[str]:
        """Gives the paths that may have changed."""
        changed = {path for path, _ in self._blobs.items() ^ blobs.items()}
        self._blobs = blobs
        self._touched: dict[str, set[str]] = {}  # by folder, the names at or below which the disk is overlaid
        for path in blobs:
            for one in (path, *ancestors(path)):
                if name_of(one) in (names := self._touched.setdefault(folder_of(one), set())):
                    break
                names.add(name_of(one))
        return changed

    def entries(self, folder: str) -> Entries:
        on_disk = (
            Entries(problem="no such folder") if self._is_covered(folder) else self._disk.entries(folder)
        )
        names = self._touched.get(folder)
        if not names:
            return on_disk
        files, folders, links = (set(group) - names for group in on_disk[:3])
        for name in names:
            if blob := self._blobs.get(f"{folder}/{name}"):
                (links if blob.is_link else files).add(name)
            elif self.kind(f"{folder}/{name}") is Kind.FOLDER:
                folders.add(name)
        return Entries(tuple(sorted(files)), tuple(sorted(folders)), tuple(sorted(links)))

    def kind(self, path: str) -> Kind:
        if blob := self._blobs.get(path):
            return Kind.NOTHING if blob.is_link else Kind.FILE
        if path in self._touched:  # git has no empty folders
            return Kind.FOLDER if self._holds_a_blob(path) or self.entries(path).names() else Kind.NOTHING
        return Kind.NOTHING if self._is_covered(path) else self._disk.kind(path)

    def alias(self, path: str) -> str | None:
        if (blob := self._blobs.get(path)) and blob.is_link:
            with suppress(UnreadableError):
                return os.path.join(folder_of(path), os.fsdecode(self._read(blob, MEGABYTE)))
        return None if self._is_covered(path) else self._disk.alias(path)

    def stamp(self, path: str) -> Stamp | None:
        if blob := self._blobs.get(path):
            return _stamp(blob)
        return None if self._is_covered(path) else self._disk.stamp(path)

    def contents(self, path: str, limit: int) -> Contents:
        if blob := self._blobs.get(path):
            return Contents(decode(self._read(blob, limit)), _stamp(blob))
        if self._is_covered(path):
            raise UnreadableError("not in this revision")
        return self._disk.contents(path, limit)

    def data(self, path: str, limit: int) -> bytes:
        """Only a build writes such files, so no revision has them."""
        return self._disk.data(path, limit)

    def ignored(self, repository: str, within: Sequence[str] = ()) -> Ignored:
        ignored = self._disk.ignored(repository, within)
        if isinstance(ignored, GitFailure):
            return ignored
        return frozenset(one for one in ignored if not self._holds_a_blob(one))

    def can_read(self, blob: Blob) -> bool:
        try:
            self._read(blob, SOURCE_BYTES)
        except UnreadableError:
            return False
        return True

    def _is_covered(self, path: str) -> bool:
        """Whether the disk has no say here. It may have a link where the revision has a folder."""
        blobs = self._blobs
        return bool(blobs) and (path in blobs or any(folder in blobs for folder in ancestors(path)))

    def _holds_a_blob(self, path: str) -> bool:
        below = (f"{path}/{name}" for name in self._touched.get(path, ()))
        return bool(self._blobs.get(path)) or any(map(self._holds_a_blob, below))

    def _read(self, blob: Blob, limit: int) -> bytes:
        if blob.is_missing:
            raise UnreadableError("its contents are not in this clone")
        data = self._readers.setdefault(blob.git, BlobReader(blob.git)).read(blob.id, limit)
        if pointer := _LFS_POINTER.match(data):
            if pointer[1]:
                raise UnreadableError("it is stored through a Git LFS extension")
            id = pointer[2].decode()
            return self._disk.data(f"{self._lfs_store(blob.git)}/{id[:2]}/{id[2:4]}/{id}", limit)
        if blob.is_filtered and b"\0" in data:
            raise UnreadableError("git stores it encrypted or compressed")
        return data

    def _lfs_store(self, git: Git) -> str:
        if git not in self._lfs_stores:
            own = git.answer("rev-parse", "--absolute-git-dir")
            # A linked work tree shares the store of the main one.
            self._lfs_stores[git] = re.sub(r"/worktrees/[^/]+$", "", own) + "/lfs/objects"
        return self._lfs_stores[git]


def _stamp(blob: Blob) -> Stamp:
    return Stamp(modified=0, changed=int(blob.id[:15], 16), size=-blob.is_missing)
