"""Runs `trim` and `speedup` for an editor: one job at a time, on a thread of its own, and only on saved files."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from includemap.cost.evaluation import commands_of
from includemap.index.snapshot import Index
from includemap.refactor import writer
from includemap.refactor.trim.outcome import TrimOutcome
from includemap.refactor.verifier.halt import CannotRunError, Halt
from includemap.vfs.messages import Progress, some
from includemap.workspace.buffers import has_unsaved_changes

if TYPE_CHECKING:
    from includemap.refactor.speedup.outcome import SpeedupOutcome

_Outcome = TypeVar("_Outcome")
_SHUTDOWN_SECONDS = 2
_NO_DATABASE = (
    "Trimming needs a compilation database, and none was found."
    " Have CMake, Meson or Bear write a compile_commands.json in the workspace"
)


class BackgroundTrim:
    def __init__(self) -> None:
        self.offered = TrimOutcome()  # what the user was last shown
        self.offered_speedup: SpeedupOutcome | None = None
        self._thread = ThreadPoolExecutor(1, "trim")
        self._halt = Halt()
        self._running: Future[Any] | None = None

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
        if not commands_of(index):
            raise CannotRunError(_NO_DATABASE)
        return await self._start(index, buffers, partial(_trim, index, path, line, edits_public), progress)

    async def speed_up(
        self, index: Index, buffers: Mapping[str, str], targets: Sequence[str], progress: Progress
    ) -> "SpeedupOutcome":
        """Raises CannotRunError."""
        return await self._start(index, buffers, partial(_speed_up, index, targets), progress)

    async def _start(
        self,
        index: Index,
        buffers: Mapping[str, str],
        work: Callable[[Halt, Progress], _Outcome],
        progress: Progress,
    ) -> _Outcome:
        if self._running and not self._running.done():
            raise CannotRunError("The build is already being trimmed or sped up. Wait for that, or cancel it")
        if files := _unsaved(index, buffers):
            raise CannotRunError(f"Only saved files can be compiled. Save {_names(index, files)}")
        loop, halt = asyncio.get_running_loop(), Halt()

        def report(what: str, done: int, total: int) -> None:
            loop.call_soon_threadsafe(progress, what, done, total)

        self._halt = halt
        self._running = running = self._thread.submit(work, halt, report)
        try:
            return await asyncio.wrap_future(running)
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


def _speed_up(index: Index, targets: Sequence[str], halt: Halt, progress: Progress) -> "SpeedupOutcome":
    from includemap.refactor.job import speedup_job
    from includemap.refactor.speedup.optimiser import speed_up

    return speed_up(speedup_job(index, None, halt, progress), targets)


def _unsaved(index: Index, buffers: Mapping[str, str]) -> list[str]:
    return [file for file, text in buffers.items() if file in index.scans and has_unsaved_changes(file, text)]


def check_still_proven(
    index: Index, buffers: Mapping[str, str], outcome: "TrimOutcome | SpeedupOutcome"
) -> None:
    """Raises CannotRunError."""
    changed = {*outcome.changed_files(), *filter(outcome.basis.__contains__, _unsaved(index, buffers))}
    if changed:
        names = _names(index, sorted(changed))
        command = "Trim" if isinstance(outcome, TrimOutcome) else "Speed Up Build"
        raise CannotRunError(f"Nothing was applied: {names} changed after the check. Run {command} again")


def apply_edits(index: Index, buffers: Mapping[str, str], outcome: "TrimOutcome | SpeedupOutcome") -> None:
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
