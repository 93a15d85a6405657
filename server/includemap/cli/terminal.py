"""Results go to standard output; progress and problems go to standard error."""

import errno
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TextIO

from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.vfs.messages import Progress, no_progress, printable

USAGE_ERROR, INTERRUPTED = 2, 130  # exit codes
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)


class UsageError(Exception):
    """A bad call or bad settings. The message says what to correct."""


def print_json(value: object) -> None:
    _print([json.dumps(value, indent=2), "\n"])


def print_json_rows(key: str, rows: Iterable[object]) -> None:
    """An object with one long list. A row to a line is many times quicker to write than indented JSON."""
    lines = (f"{',' if at else ''}\n  {json.dumps(row)}" for at, row in enumerate(rows))
    _print(chain([f"{{{json.dumps(key)}: ["], lines, ["\n]}\n"]))


def print_lines(lines: Iterable[str]) -> None:
    _print(f"{printable(line)}\n" for line in lines)


def print_exactly(text: str) -> None:
    """For a patch, whose line ends and bytes must be those of its files."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="surrogateescape", newline="")
    _print([text])


def _print(pieces: Iterable[str]) -> None:
    """A reader that has seen enough, such as `head`, changes nothing of the exit code."""
    try:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
    except OSError as error:
        _discard(sys.stdout)
        if error.errno not in _CLOSED_PIPE:
            raise UsageError(f"output not written: {error.strerror}") from error


def _discard(stream: TextIO) -> None:
    """Python would try again to write what is pending when it exits."""
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def note(*messages: str) -> None:
    """Each on a line of its own. An empty one is left out."""
    try:
        for message in filter(None, messages):
            print(f"includemap: {printable(message)}", file=sys.stderr)
    except OSError:  # there is nowhere left to say so
        _discard(sys.stderr)


def located(path: str, line: int | None) -> str:
    return path if line is None else f"{path}:{line}"


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda what, done, total: bar.update(
            task, description=what, completed=done, total=total or None
        )


def target_of(index: Index, inclusion: Inclusion) -> str:
    return index.label(inclusion.targets[0]) if inclusion.targets else inclusion.spelling


def when(inclusion: Inclusion | None) -> str:
    return f"  [if {inclusion.condition}]" if inclusion and inclusion.condition else ""
