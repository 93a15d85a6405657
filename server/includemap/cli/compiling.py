"""`trim`, `standalone` and `speedup`: the commands that run the build's own compiler."""

import os
import re
import signal
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TypeVar

from includemap.cli.arguments import find_file, indexer_for, load_with, path_argument, sole_writer
from includemap.cli.terminal import (
    INTERRUPTED,
    UsageError,
    note,
    print_exactly,
    print_json,
    print_lines,
    progress_bar,
)
from includemap.index.inputs import Scope
from includemap.index.snapshot import Index
from includemap.refactor import journal, writer
from includemap.refactor import standalone as alone
from includemap.refactor.job import Job, speedup_job, trim_job
from includemap.refactor.speedup import outcome as sped_up
from includemap.refactor.speedup.optimiser import speed_up
from includemap.refactor.speedup.outcome import SpeedupOutcome
from includemap.refactor.trim import trimmer
from includemap.refactor.trim.outcome import TrimOutcome, headline, kept_text, message_text, remarks
from includemap.refactor.verifier.halt import CannotRunError, Halt, HaltedError
from includemap.vfs.messages import Progress, count, printable

_AT_LINE = re.compile(r"(.+):(\d+)")
_Outcome = TypeVar("_Outcome", TrimOutcome, SpeedupOutcome)


def trim(arguments: Namespace) -> int:
    if arguments.commit:
        return journal.main(*arguments.commit)
    return _edit(arguments, _prove_trim, _print_trim)


def speedup(arguments: Namespace) -> int:
    return _edit(arguments, _prove_speedup, _print_speedup)


def standalone(arguments: Namespace) -> int:
    index = _load(arguments)
    try:
        with _trim_job(arguments, index, arguments.paths, Halt()) as job:
            tried, failures, caveats = alone.standalone(job)
    except HaltedError:
        return INTERRUPTED
    rows = {index.label(header): message_text(index, error) for header, error in failures.items()}
    if arguments.format == "json":
        listed = [{"path": path, "message": message} for path, message in rows.items()]
        print_json({"failures": listed, "tried": tried, "caveats": caveats})
    else:
        print_lines(f"{path}: {message}" for path, message in rows.items())
        note(*caveats, f"{len(rows):,} of {count(tried, 'header')} failed to compile alone")
    return 1 if failures else 0


def _edit(
    arguments: Namespace,
    prove: Callable[[Namespace, Index, Halt], _Outcome],
    show: Callable[[Namespace, Index, _Outcome, bool], None],
) -> int:
    """`show` is told whether the edits were written. It runs after a refusal too, so that the patch is not lost."""
    halt = Halt() if arguments.time is None else Halt(time.monotonic() + arguments.time)
    with sole_writer(arguments, "nothing was applied") if arguments.apply else nullcontext():
        index = _load(arguments)
        root = index.roots[0].path
        if writer.was_cut_short(root):
            remedy = f"run `includemap {arguments.command} --apply` to finish it"
            raise UsageError(f"an earlier edit was cut short; {remedy}")
        outcome, is_applied = prove(arguments, index, halt), False
        try:
            if arguments.apply and outcome.texts and not halt.request.is_set():
                if changed := outcome.changed_files():
                    raise writer.WriteError(journal.CHANGED, changed)
                writer.write(root, outcome.texts, outcome.basis)
                is_applied = True
        finally:
            show(arguments, index, outcome, is_applied)
    return INTERRUPTED if halt.request.is_set() else 0


def _load(arguments: Namespace) -> Index:
    if arguments.no_compiler:
        raise UsageError(f"{arguments.command} runs the build's compiler, which --no-compiler forbids")
    return load_with(indexer_for(arguments, (), Scope.SOURCES))


@contextmanager
def _running(halt: Halt) -> Iterator[Progress]:
    """Meanwhile Ctrl-C ends the work, and not the program."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, lambda *_: halt.request.set()) for number in numbers}
    try:
        with progress_bar() as progress:
            yield progress
    except CannotRunError as error:
        raise UsageError(str(error)) from error
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _ending(outcome: TrimOutcome | SpeedupOutcome, is_applied: bool) -> str:
    if is_applied:
        return ". Applied"
    return ". Nothing was changed; --apply does that" if outcome.texts else ""


def _prove_speedup(arguments: Namespace, index: Index, halt: Halt) -> SpeedupOutcome:
    with _running(halt) as progress:
        return speed_up(speedup_job(index, arguments.jobs, halt, progress), arguments.targets)


def _print_speedup(arguments: Namespace, index: Index, outcome: SpeedupOutcome, is_applied: bool) -> None:
    if arguments.format == "json":
        print_json(sped_up.as_json(index, outcome) | {"applied": is_applied})
    else:
        print_exactly(outcome.patch)
        for step in outcome.steps:
            note(sped_up.step_text(step))
            note(*(f"  but not {index.label(source)}: {reason}" for source, reason in step.excluded.items()))
        note(*outcome.advice, *sped_up.table(outcome))
    note(sped_up.headline(outcome) + _ending(outcome, is_applied))


def _prove_trim(arguments: Namespace, index: Index, halt: Halt) -> TrimOutcome:
    places = [_AT_LINE.fullmatch(one) for one in arguments.paths]
    if any(places) and not all(places):
        raise UsageError("give either lines, as FILE:LINE, or files and folders")
    names = [place[1] for place in places if place] or arguments.paths
    with _trim_job(arguments, index, names, halt) as job:
        return trimmer.trim(job, arguments.public, *(int(place[2]) for place in places if place))


@contextmanager
def _trim_job(arguments: Namespace, index: Index, names: Sequence[str], halt: Halt) -> Iterator[Job]:
    paths = [_path(arguments, index, name) for name in names]
    with _running(halt) as progress, trim_job(index, paths, arguments.jobs, halt, progress) as job:
        yield job


def _path(arguments: Namespace, index: Index, name: str) -> str:
    path = path_argument(arguments, name)
    if found := path if os.path.isdir(path) else find_file(index, arguments, name):
        return found
    raise UsageError(f"{printable(name)}: no such file or folder")


def _print_trim(arguments: Namespace, index: Index, outcome: TrimOutcome, is_applied: bool) -> None:
    if arguments.format == "json":
        print_json(_trim_as_json(index, outcome) | {"patch": outcome.patch, "applied": is_applied})
    else:
        print_exactly(outcome.patch)
        for file, line, include, kind, saved in outcome.edits:
            note(f"{index.label(file)}:{line}: {kind} {include}, saving {count(saved, 'line')}")
        for kept in outcome.kept:
            note(f"{index.label(kept.file)}:{kept.line}: {kept_text(index, kept)}")
    note(*remarks(index, outcome), "--public trims public headers too" if outcome.spared_public else "")
    note(headline(outcome) + _ending(outcome, is_applied))


def _trim_as_json(index: Index, outcome: TrimOutcome) -> dict[str, object]:
    return {
        "edits": [
            {"path": index.label(file), "line": line, "include": include, "kind": kind, "saved": saved}
            for file, line, include, kind, saved in outcome.edits
        ],
        "repairs": [{"path": index.label(file), "adds": text} for file, text in outcome.repairs],
        "kept": [
            {"path": index.label(one.file), "line": one.line, "reason": kept_text(index, one)}
            for one in outcome.kept
        ],
        "broken": [
            {"path": index.label(unit), "message": message_text(index, error)}
            for unit, error in outcome.broken.items()
        ],
        "not_proven": outcome.not_proven,
        "public": list(map(index.label, outcome.spared_public)),
        "lines_before": outcome.lines_before,
        "lines_after": outcome.lines_after,
        "complete": outcome.is_complete,
        "compiles": outcome.compiles,
    }
