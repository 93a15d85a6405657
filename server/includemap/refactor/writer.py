"""The one writer of a workspace's files. It changes several at once, all or none, and only where their text differs.

No file system changes several files in one step. So the change is first saved in a journal, and a process of
its own then carries it out, which a signal to this one or to its terminal does not reach. If the machine stops
halfway, the next writer finishes the change.
"""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import platformdirs

from includemap.refactor import journal
from includemap.vfs.messages import some
from includemap.vfs.paths import slashed
from includemap.vfs.programs import ProgramError, run_in_folder
from includemap.vfs.text import decode, encode

# Each file's old and new text, as `FileSource.read` gives them. A new file has no old one.
Texts = Mapping[str, tuple[str | None, str]]


class WriteError(Exception):
    def __init__(self, reason: str, files: list[str]) -> None:
        super().__init__(reason)
        self.files = files

    def describe(self, label: Callable[[str], str]) -> str:
        return f"{some([label(slashed(file)) for file in self.files])}: {self}" if self.files else str(self)


@contextmanager
def locked(root: str) -> Iterator[None]:
    """Keeps other writers out of a workspace. Hold it around `write` and `resume`. Raises WriteError."""
    lock = _journal_path(root).with_suffix(".lock")
    with ExitStack() as stack:
        try:
            lock.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(journal.locked(str(lock), wait=False))
        except BlockingIOError as error:
            raise WriteError(
                "Another includemap is editing this workspace. Wait for it to end", []
            ) from error
        except OSError as error:
            raise WriteError(f"not written: {error.strerror}", [str(lock)]) from error
        yield


def was_cut_short(root: str) -> bool:
    return _journal_path(root).exists()


def resume(root: str) -> None:
    """Finishes a change that was cut short, or undoes it if a file has been edited since. Raises WriteError."""
    if was_cut_short(root):
        _commit(_journal_path(root), _journal_path(root))


def write(root: str, texts: Texts, unchanged: Collection[str] = ()) -> None:
    """`unchanged` are files that the edit depends on. It must not alter one through a hard link. Raises WriteError."""
    resume(root)
    contents = {os.path.realpath(file): _encoded(file, *pair) for file, pair in texts.items()}
    if read_only := [file for file in contents if os.path.exists(file) and not is_writable(file)]:
        raise WriteError("read-only", read_only)
    _check_hard_links(contents, unchanged)
    draft = _journal_path(root).with_suffix(f".{os.getpid()}.draft")
    try:
        journal.save(str(draft), contents)
    except OSError as error:
        raise WriteError(f"not written: {error.strerror}", [str(draft)]) from error
    _commit(draft, _journal_path(root))


def _journal_path(root: str) -> Path:
    """Not in the cache, which may be deleted at any time."""
    base = os.environ.get("XDG_STATE_HOME", "")
    folder = Path(base, "includemap") if os.path.isabs(base) else platformdirs.user_state_path("includemap")
    return folder / "journals" / f"{hashlib.blake2b(os.fsencode(root), digest_size=16).hexdigest()}.journal"


def _encoded(file: str, old: str | None, new: str) -> tuple[bytes | None, bytes]:
    if old is None:
        if os.path.lexists(file):
            raise WriteError(journal.CHANGED, [file])
        return None, encode(new, b"")
    try:
        data = Path(file).read_bytes()
    except OSError as error:
        raise WriteError(f"not read: {error.strerror}", [file]) from error
    if f"\ufeff{decode(data)}" == old:
        old, new = old[1:], new.removeprefix("\ufeff")
    if decode(data) != old:
        raise WriteError(journal.CHANGED, [file])
    return data, encode(new, data)


def is_writable(file: str) -> bool:
    """The mode counts too, since the system lets root write any file."""
    return os.access(file, os.W_OK) and bool(os.stat(file).st_mode & 0o222)


def _check_hard_links(contents: journal.Contents, unchanged: Collection[str]) -> None:
    for file in [file for file in contents if os.path.exists(file) and os.stat(file).st_nlink > 1]:
        for other in (*contents, *map(os.path.realpath, unchanged)):
            if (
                contents.get(other) != contents[file]
                and os.path.exists(other)
                and os.path.samefile(file, other)
            ):
                raise WriteError("hard links to one file, which would need different edits", [file, other])


def _commit(draft: Path, path: Path) -> None:
    program = ["trim", "--commit"] if getattr(sys, "frozen", False) else ["-I", "-S", journal.__file__]
    words = [sys.executable, *program, str(draft), str(path)]
    try:
        status, out, errors = run_in_folder(words, str(path.parent), os.environ, lambda: False)
    except ProgramError as error:
        raise WriteError(str(error), [sys.executable]) from error
    if status and not path.exists():
        raise WriteError(errors.strip() or "was stopped", [sys.executable])
    try:
        # A nonzero status means that the child was killed, so this process finishes the journal.
        failure = journal.commit(str(path), str(path)) if status else json.loads(out)
    except (OSError, ValueError) as error:
        raise WriteError(
            f"the journal cannot be used ({error}). Check the files, and delete it", [str(path)]
        ) from error
    if failure:
        file, reason = failure
        raise WriteError(
            f"{reason}. The next edit repairs what is half done" if path.exists() else reason, [file]
        )
