"""Numbers and workspace text as words, and how readers report problems and progress."""

import re
from collections.abc import Callable
from typing import NamedTuple

# Control characters, bytes that were not UTF-8, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

Progress = Callable[[str, int, int], None]  # what is being done, how much of it, and of how much


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: list[str], most: int = 4) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def amount(number: int, noun: str) -> str:
    """As `count`, but rounds millions and billions."""
    for size, word in ((10**9, "billion"), (10**6, "million")):
        if number >= size:
            return f"{number / size:.1f} {word} {noun}s"
    return count(number, noun)


def percent(fraction: float, is_estimate: bool = False) -> str:
    if fraction < 0.0001:
        return "under 0.01%"
    digits = 2 if fraction < 0.001 else 1 if fraction < 0.1 else 0
    return f"{'about ' if is_estimate else ''}{fraction:.{digits}%}"


def duration(seconds: float) -> str:
    if seconds >= 100 * 60:
        return f"{seconds / 3600:.1f} h"
    if seconds >= 100:
        return f"{seconds / 60:.0f} min"
    if seconds >= 1:
        return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"
    return f"{seconds * 1000:.0f} ms"


class Problem(NamedTuple):
    """Input that could not be used."""

    path: str
    message: str
    line: int = 1
    # True if the user has something to fix. The editor then shows a message, and not only a log line.
    serious: bool = False


def no_progress(what: str, done: int, total: int) -> None:
    pass
