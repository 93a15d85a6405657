"""The real file system, as a FileSource."""

import os
import stat
import sys
import time
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from includemap.vfs.file_source import Contents, Entries, FileSource, Ignored, Kind, Stamp, UnreadableError
from includemap.vfs.git import ignored_paths
from includemap.vfs.limits import MEGABYTE
from includemap.vfs.paths import slashed
from includemap.vfs.text import decode

_SETTLE_NS = 2_000_000_000  # the coarsest file clock, that of FAT
_BAD_PATH = (OSError, ValueError)  # the second is for a NUL in a name


class Disk(FileSource):
    def entries(self, folder: str) -> Entries:
        files, folders, links = [], [], []
        try:
            with os.scandir(folder) as found:
                for entry in found:
                    if entry.is_file(follow_symlinks=False):
                        files.append(entry.name)
                    elif entry.is_symlink() or _is_junction(entry):
                        links.append(entry.name)
                    elif entry.is_dir():
                        folders.append(entry.name)
        except _BAD_PATH as error:
            return Entries(problem=_cause(error))
        return Entries(tuple(sorted(files)), tuple(sorted(folders)), tuple(sorted(links)))

    def kind(self, path: str) -> Kind:
        try:
            mode = os.stat(path).st_mode
        except _BAD_PATH:
            return Kind.NOTHING
        return Kind.FILE if stat.S_ISREG(mode) else Kind.FOLDER if stat.S_ISDIR(mode) else Kind.NOTHING

    def alias(self, path: str) -> str | None:
        try:
            other = slashed(os.path.realpath(path)) if os.name == "nt" else _posix_alias(path)
        except _BAD_PATH:
            return None
        return None if other == path else other

    def stamp(self, path: str) -> Stamp | None:
        try:
            return _stamp(os.stat(path))
        except _BAD_PATH:
            return None

    def contents(self, path: str, limit: int) -> Contents:
        data, stamp = _read(path, limit)
        return Contents(decode(data), stamp)

    def data(self, path: str, limit: int) -> bytes:
        return _read(path, limit)[0]

    def ignored(self, repository: str, within: Sequence[str] = ()) -> Ignored:
        return ignored_paths(repository, within)


DISK = Disk()


def real_path(path: str) -> str:
    """For a path from the user or the editor. A relative one starts at the current folder."""
    return DISK.real_path(path if os.path.isabs(path) else os.path.join(os.getcwd(), path))


def hard_link_identity(path: str) -> tuple[int, int] | None:
    """The device and inode of a file with several hard links, or else None."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_nlink > 1 else None


def _read(path: str, limit: int) -> tuple[bytes, Stamp]:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("not a regular file")
        if status.st_size > limit:
            raise UnreadableError(f"larger than the limit of {limit // MEGABYTE} MB")
        stamp = _stamp(status)
        with open(path, "rb", buffering=0) as file:
            return file.read(), stamp
    except _BAD_PATH as error:
        raise UnreadableError(_cause(error)) from error


def _cause(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def _stamp(status: os.stat_result) -> Stamp:
    now = time.time_ns()
    taken = now if abs(now - status.st_mtime_ns) < _SETTLE_NS else 0
    return Stamp(status.st_mtime_ns, status.st_ctime_ns, status.st_size, taken)


def _is_junction(entry: "os.DirEntry[str]") -> bool:
    """Windows's other kind of link to a folder. Python has a method for this only from 3.12."""
    if sys.platform == "win32":
        return entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _posix_alias(path: str) -> str:
    folder, _, name = path.rpartition("/")
    if os.path.islink(path):
        return os.path.join(folder or "/", os.readlink(path))
    if not _ignores_case(folder, name):
        return path
    status = os.stat(f"{folder}/")
    names = _true_names(folder, status.st_ino, _stamp(status))
    return f"{folder}/{names.get(name) or names.get(_folded(name), name)}"


def _ignores_case(folder: str, name: str) -> bool:
    return name != name.swapcase() and os.path.exists(f"{folder}/{name.swapcase()}")


@lru_cache(maxsize=1024)
def _true_names(folder: str, inode: int, stamp: Stamp) -> dict[str, str]:
    """A folder's names, keyed as written and case-folded. `inode` and `stamp` only keep the cache fresh."""
    names = os.listdir(f"{folder}/")
    return {_folded(name): name for name in names} | {name: name for name in names}


def _folded(name: str) -> str:
    """macOS also takes the two encodings of an accented letter as the same."""
    return unicodedata.normalize("NFD", name).casefold()
