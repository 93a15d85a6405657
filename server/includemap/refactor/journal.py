"""Applies a journal of file changes. It runs as a program of its own, on the standard library alone.

A file is replaced by a finished copy where that copy can have the same owner, mode and extended attributes.
Any other, such as one with a second hard link, is overwritten in place, and the journal repairs it after a crash.
"""

import contextlib
import hashlib
import json
import os
import signal
import sys
from collections.abc import Iterator
from itertools import zip_longest

CHANGED = "changed after the edit was worked out"

Contents = dict[str, tuple[bytes | None, bytes]]  # each file's old and new bytes; None if it did not exist
Failure = tuple[str, str]  # a file, and why it was not written


def save(path: str, contents: Contents) -> None:
    texts = {
        file: [None if data is None else data.decode("latin-1") for data in pair]
        for file, pair in contents.items()
    }
    _write(path, "wb", json.dumps(texts).encode())


def _load(path: str) -> Contents:
    with open(path, "rb") as stream:
        texts = json.load(stream)
    return {
        file: (None if old is None else old.encode("latin-1"), new.encode("latin-1"))
        for file, (old, new) in texts.items()
    }


@contextlib.contextmanager
def locked(path: str, wait: bool) -> Iterator[None]:
    """The system releases the lock however the process ends. Raises BlockingIOError if another holds it."""
    with open(path, "ab") as stream:
        if sys.platform == "win32":
            import msvcrt

            try:
                msvcrt.locking(stream.fileno(), msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
            except OSError as error:
                raise BlockingIOError(error.errno, "locked by another process", path) from error
        else:
            import fcntl

            fcntl.flock(stream, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def commit(draft: str, journal: str) -> Failure | None:
    """Renames the draft to the journal, and applies it. Pass the journal as both to finish an interrupted change."""
    # One lock for all workspaces, since they may overlap.
    with locked(os.path.join(os.path.dirname(journal), "commit.lock"), wait=True):
        if draft == journal and not os.path.exists(journal):
            return None  # the process that began it was still running
        contents = _load(draft)
        is_expected = _is_old_new_or_torn if draft == journal else _is_old
        failure = next(((file, CHANGED) for file in contents if not is_expected(file, *contents[file])), None)
        if failure and draft != journal:
            os.remove(draft)
            return failure
        os.replace(draft, journal)
        _sync_folder(os.path.dirname(journal))
        failure = failure or _write_all({file: new for file, (_, new) in contents.items()})
        if failure:
            originals = {file: pair[0] for file, pair in contents.items() if _is_old_new_or_torn(file, *pair)}
            if _write_all(originals):
                return failure  # the journal stays, as it alone has the old contents
        os.remove(journal)
        _sync_folder(os.path.dirname(journal))
        return failure


def _read(file: str) -> bytes | None:
    try:
        with open(file, "rb") as stream:
            return stream.read()
    except OSError:
        return None


def _is_old(file: str, old: bytes | None, new: bytes) -> bool:
    return _read(file) == old


def _is_old_new_or_torn(file: str, old: bytes | None, new: bytes) -> bool:
    """A write in place that was cut short leaves old bytes, new bytes and zeros. A person's edit leaves others."""
    data = _read(file)
    if old is None:
        return data is None or _is_old_new_or_torn(file, b"", new)
    if data is None or not min(len(old), len(new)) <= len(data) <= max(len(old), len(new)):
        return False
    return data in (old, new) or all(
        byte in (0, *either) for byte, either in zip(data, zip_longest(old, new), strict=False)
    )


def _write_all(wanted: dict[str, bytes | None]) -> Failure | None:
    """All copies are made before the first file changes, so that a full disk changes none. None removes a file."""
    pending = {file: data for file, data in wanted.items() if _read(file) != data}
    file = ""
    try:
        copied = set()
        for file, data in pending.items():
            if data is not None and os.path.exists(file) and _make_copy(file, data):
                copied.add(file)
        # New files come first, since the changed ones may refer to them.
        for file, data in sorted(pending.items(), key=lambda one: os.path.exists(one[0])):
            if data is None:
                os.remove(file)
            elif file in copied:
                os.replace(_copy_name(file), file)
            elif os.path.exists(file):
                _write(file, "r+b", data)
            else:
                os.makedirs(os.path.dirname(file), exist_ok=True)
                _write(file, "xb", data)
                copied.add(file)
        for folder in set(map(os.path.dirname, copied)):
            _sync_folder(folder)
    except OSError as error:
        return file, f"not written: {error.strerror}"
    finally:
        for name in wanted:
            with contextlib.suppress(OSError):
                os.remove(_copy_name(name))
    return None


def _copy_name(file: str) -> str:
    """The same in each run, so that the next run removes what a crash left."""
    digest = hashlib.blake2b(os.fsencode(file), digest_size=8).hexdigest()
    return os.path.join(os.path.dirname(file), f".includemap-{digest}.tmp")


def _make_copy(file: str, data: bytes) -> bool:
    """Writes the new contents beside the file. Returns whether the copy has the same metadata, and can replace it."""
    if sys.platform == "linux":  # elsewhere Python can copy neither extended attributes nor access lists
        status, copy = os.stat(file), _copy_name(file)
        with contextlib.suppress(FileNotFoundError, PermissionError):
            os.remove(copy)
        with contextlib.suppress(PermissionError):
            descriptor = os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with open(descriptor, "wb") as stream:
                stream.write(data)
                stream.flush()
                with contextlib.suppress(OSError):  # a failure shows in the comparison below
                    os.chown(descriptor, status.st_uid, status.st_gid)
                    for name, value in _attributes(file).items():
                        os.setxattr(descriptor, name, value)
                    os.chmod(descriptor, status.st_mode)
                os.fsync(descriptor)
            return _metadata(copy) == _metadata(file)
    return False


def _attributes(file: str) -> dict[str, bytes]:
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # not every file system has them
            return {name: os.getxattr(file, name) for name in os.listxattr(file)}
    return {}


def _metadata(file: str) -> tuple[object, ...]:
    status = os.stat(file)
    return status.st_nlink, status.st_mode, status.st_uid, status.st_gid, _attributes(file)


def _write(file: str, mode: str, data: bytes) -> None:
    with open(file, mode) as stream:
        stream.write(data)
        stream.truncate()
        stream.flush()
        os.fsync(stream.fileno())


def _sync_folder(folder: str) -> None:
    with contextlib.suppress(OSError):  # Windows and some file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def main(draft: str, journal: str) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    sys.stdout.write(json.dumps(commit(draft, journal)))
    return 0


if __name__ == "__main__":
    main(*sys.argv[1:])
