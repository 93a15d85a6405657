"""What the commands share that run the build's own: the time limit, Ctrl-C, progress and the writer's lock."""

import signal
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from includemap.cli.arguments import indexer_for, load_with
from includemap.cli.terminal import UsageError, note, progress_bar
from includemap.index.inputs import Scope
from includemap.index.snapshot import Index
from includemap.refactor import journal, writer
from includemap.refactor.verifier.halt import CannotRunError, Halt
from includemap.vfs.messages import Progress

if TYPE_CHECKING:
    from includemap.refactor.speedup.outcome import SpeedupOutcome
    from includemap.refactor.trim.outcome import TrimOutcome

INTERRUPTED = 130
_Outcome = TypeVar("_Outcome", bound="TrimOutcome | SpeedupOutcome")


def run_editing(arguments: Namespace, command: Callable[[Namespace, Index, Halt], int]) -> int:
    """Runs a command that has `--time` and `--apply`."""
    halt = Halt() if arguments.time is None else Halt(time.monotonic() + arguments.time)
    index = build_index(arguments)
    root = index.roots[0].path
    if not arguments.apply:
        if writer.was_cut_short(root):
            remedy = f"run `includemap {arguments.command} --apply` to finish it"
            raise UsageError(f"an earlier edit was cut short; {remedy}")
        return command(arguments, index, halt)
    with _all_or_none(index), writer.locked(root):
        if writer.was_cut_short(root):
            writer.resume(root)
            note("finished the edits of an earlier run, which was cut short")
            index = build_index(arguments)
        return command(arguments, index, halt)


def apply_and_report(
    arguments: Namespace,
    index: Index,
    halt: Halt,
    outcome: _Outcome,
    report: Callable[[Namespace, Index, _Outcome, bool], None],
) -> int:
    """`report` is told whether the edits were written. It runs after a refusal too, so that the patch is not lost."""
    is_applied = False
    try:
        if arguments.apply and outcome.texts and not halt.request.is_set():
            if changed := outcome.changed_files():
                raise writer.WriteError(journal.CHANGED, changed)
            writer.write(index.roots[0].path, outcome.texts, outcome.basis)
            is_applied = True
    finally:
        report(arguments, index, outcome, is_applied)
    return INTERRUPTED if halt.request.is_set() else 0


def build_index(arguments: Namespace) -> Index:
    if arguments.no_compiler:
        raise UsageError(f"{arguments.command} runs the build's compiler, which --no-compiler forbids")
    return load_with(indexer_for(arguments, (), Scope.SOURCES))


@contextmanager
def running(halt: Halt) -> Iterator[Progress]:
    try:
        with _stopping(halt), progress_bar() as progress:
            yield progress
    except CannotRunError as error:
        raise UsageError(str(error)) from error


@contextmanager
def _stopping(halt: Halt) -> Iterator[None]:
    """Ctrl-C ends the work, and not the program."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda *_: halt.request.set()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def _all_or_none(index: Index) -> Iterator[None]:
    try:
        yield
    except writer.WriteError as error:
        raise UsageError(f"nothing was applied. {error.describe(index.label)}") from error
