"""Runs `trim` for an editor: one job at a time, on a thread of its own, and only on saved files."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait

from includemap.base import limits
from includemap.base.disk import DISK
from includemap.base.file_source import UnreadableError
from includemap.base.progress import Progress
from includemap.base.text import with_newlines
from includemap.base.wording import some
from includemap.index.snapshot import Index
from includemap.trim.halt import CannotRunError, Halt
from includemap.trim.outcome import TrimOutcome

_END_SECONDS = 2


class BackgroundTrim:
    def __init__(self) -> None:
        self.offered = TrimOutcome()  # what the user was last shown
        self._thread = ThreadPoolExecutor(1, "trim")
        self._halt = Halt()
        self._running: Future[TrimOutcome] | None = None

    async def run(
        self,
        index: Index,
        buffers: Mapping[str, str],
        path: str,
        line: int | None,
        edits_public: bool,
        progress: Progress,
    ) -> TrimOutcome:
        """Raises CannotRunError."""
        if self._running and not self._running.done():
            raise CannotRunError("Includes are already being trimmed. Wait for that, or cancel it")
        _refuse(index, unsaved(index, buffers), "Only saved files can be compiled. Save")
        loop, halt = asyncio.get_running_loop(), Halt()

        def tell(what: str, done: int, total: int) -> None:
            loop.call_soon_threadsafe(progress, what, done, total)

        self._halt = halt
        self._running = self._thread.submit(_trim, index, path, line, edits_public, halt, tell)
        try:
            return await asyncio.wrap_future(self._running)
        finally:
            halt.request.set()

    def stop(self) -> None:
        """The job then ends with what it has proven."""
        self._halt.request.set()

    def end(self) -> None:
        """For any thread, before the process ends, so that no compiler and no private copy is left."""
        self.stop()
        wait(filter(None, [self._running]), _END_SECONDS)


def _trim(
    index: Index, path: str, line: int | None, edits_public: bool, halt: Halt, progress: Progress
) -> TrimOutcome:
    # Imported here, so that a server that never trims does not load the parser.
    from includemap.trim.trimmer import trim
    from includemap.workspace.trim_jobs import trim_job

    with trim_job(index, [path], None, halt, progress) as job:
        return trim(job, edits_public, line)


def unsaved(index: Index, buffers: Mapping[str, str]) -> list[str]:
    def differs(file: str) -> bool:
        try:
            return _comparable(DISK.read(file, limits.SOURCE_BYTES)) != _comparable(buffers[file])
        except UnreadableError:
            return False  # no compiler reads it either

    return [file for file in buffers if file in index.scans and differs(file)]


def _comparable(text: str) -> bytes:
    """An editor may decode a file in its own way, and end its last line."""
    return with_newlines(text).rstrip("\n").encode("ascii", "ignore")


def check_still_proven(index: Index, buffers: Mapping[str, str], outcome: TrimOutcome) -> None:
    """Raises CannotRunError."""
    changed = {*outcome.changed_files(), *filter(outcome.basis.__contains__, unsaved(index, buffers))}
    _refuse(
        index,
        sorted(changed),
        "Nothing was applied, as the proof no longer holds. Try again, now that there are changes in",
    )


def _refuse(index: Index, files: list[str], message: str) -> None:
    if files:
        raise CannotRunError(f"{message} {some(list(map(index.label, files)))}")
