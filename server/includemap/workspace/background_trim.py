"""Runs `trim` for an editor: one job at a time, on a thread of its own, and only on saved files."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait

from includemap.cost.evaluation import commands_of
from includemap.index.snapshot import Index
from includemap.refactor import writer
from includemap.refactor.trim.outcome import TrimOutcome
from includemap.refactor.verifier.halt import CannotRunError, Halt
from includemap.vfs.messages import Progress, some
from includemap.workspace.buffers import has_unsaved_changes

_SHUTDOWN_SECONDS = 2
_NO_DATABASE = (
    "Trimming needs a compilation database, and none was found."
    " Have CMake, Meson or Bear write a compile_commands.json in the workspace"
)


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
        if not commands_of(index):
            raise CannotRunError(_NO_DATABASE)
        if files := _unsaved(index, buffers):
            raise CannotRunError(f"Only saved files can be compiled. Save {_names(index, files)}")
        loop, halt = asyncio.get_running_loop(), Halt()

        def report(what: str, done: int, total: int) -> None:
            loop.call_soon_threadsafe(progress, what, done, total)

        self._halt = halt
        self._running = self._thread.submit(_trim, index, path, line, edits_public, halt, report)
        try:
            return await asyncio.wrap_future(self._running)
        finally:
            halt.request.set()

    def stop(self) -> None:
        """The job then ends with what it has proven."""
        self._halt.request.set()

    def shut_down(self) -> None:
        """Stops the compilers and removes the private copy before the process ends. Any thread may call it."""
        self.stop()
        wait(filter(None, [self._running]), _SHUTDOWN_SECONDS)


def _trim(
    index: Index, path: str, line: int | None, edits_public: bool, halt: Halt, progress: Progress
) -> TrimOutcome:
    # Imported here, so that a server that never trims does not load the parser.
    from includemap.refactor.job import trim_job
    from includemap.refactor.trim.trimmer import trim

    with trim_job(index, [path], None, halt, progress) as job:
        return trim(job, edits_public, line)


def _unsaved(index: Index, buffers: Mapping[str, str]) -> list[str]:
    return [file for file, text in buffers.items() if file in index.scans and has_unsaved_changes(file, text)]


def check_still_proven(index: Index, buffers: Mapping[str, str], outcome: TrimOutcome) -> None:
    """Raises CannotRunError."""
    changed = {*outcome.changed_files(), *filter(outcome.basis.__contains__, _unsaved(index, buffers))}
    if changed:
        names = _names(index, sorted(changed))
        raise CannotRunError(f"Nothing was applied: {names} changed after the check. Run Trim again")


def apply_trim(index: Index, buffers: Mapping[str, str], outcome: TrimOutcome) -> None:
    """Writes the edits to disk. Raises CannotRunError."""
    root = index.roots[0].path
    try:
        with writer.locked(root):
            check_still_proven(index, buffers, outcome)
            writer.write(root, outcome.texts, outcome.basis)
    except writer.WriteError as error:
        raise CannotRunError(f"Nothing was applied. {error.describe(index.label)}") from error


def _names(index: Index, files: list[str]) -> str:
    return some(list(map(index.label, files)))
