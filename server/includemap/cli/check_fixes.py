"""`check --fix` and `check --diff`: which files may be edited, and how the edits are shown and written."""

from collections.abc import Iterator
from contextlib import contextmanager

from includemap.cli.terminal import UsageError, note
from includemap.cpp.scanner import scan
from includemap.index.snapshot import Index
from includemap.refactor import journal, writer
from includemap.refactor.fixer import Fixed
from includemap.refactor.patch import diff
from includemap.vfs import limits
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.file_source import UnreadableError


@contextmanager
def sole_writer(root: str) -> Iterator[None]:
    """Hold it from before the files are read until they are written."""
    try:
        with writer.locked(root):
            if writer.was_cut_short(root):
                writer.resume(root)
                note("finished the edits of an earlier run, which was cut short")
            yield
    except writer.WriteError as error:
        reason = error.describe(lambda file: file.removeprefix(f"{root}/"))
        raise UsageError(f"nothing was fixed. {reason}") from error


def indexed_text(index: Index, file: str) -> str | None:
    """The text that the index was made from. None if the file has changed since, or only the docs were read."""
    if file not in index.scans:
        return None
    try:
        text = DISK.read(file, limits.SOURCE_BYTES)
    except UnreadableError as error:
        note(f"{index.label(file)}: not fixed: {error}")
        return None
    if scan(text, not is_unit(file)) != index.scans[file]:
        note(f"{index.label(file)}: not fixed: {journal.CHANGED}")
        return None
    return text


def writable_text(index: Index, file: str) -> str | None:
    """A read-only file is left out from the start, so that no other fix relies on its edits."""
    if file in index.scans and not writer.is_writable(file):
        note(f"{index.label(file)}: not fixed: read-only")
        return None
    return indexed_text(index, file)


def patch_of(index: Index, fixed: Fixed) -> str:
    """Its paths start at the folder from which findings are shown. Call it before the files are written."""
    try:
        return "".join(
            diff(index.shown(file), DISK.data(file, limits.SOURCE_BYTES), new)
            for file, (_, new) in fixed.texts.items()
        )
    except UnreadableError as error:
        raise UsageError(f"nothing was fixed: a file {journal.CHANGED} ({error})") from error


def fixes_as_json(index: Index, fixed: Fixed) -> list[dict[str, object]]:
    return [
        {"path": index.label(finding.place.file), "code": finding.code, "title": fix.title}
        for finding, fix in fixed.applied
    ]
