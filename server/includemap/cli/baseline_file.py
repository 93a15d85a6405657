"""Reads and writes the baseline that an argument names."""

import os
import re
from pathlib import Path

from includemap.base import limits
from includemap.base.disk import DISK
from includemap.base.file_kinds import is_source
from includemap.base.file_source import UnreadableError
from includemap.base.wording import printable
from includemap.checks.baseline import Baseline, NotABaselineError, as_json_text, parse_baseline
from includemap.cli.usage import UsageError

# Enough to know a baseline that a merge has left broken, which is a usual reason to write it again.
_OPENING = re.compile(r'\s*\{\s*"version":\s*"?\d+"?,\s*"findings":')


def read_baseline(path: str) -> Baseline:
    try:
        return parse_baseline(DISK.read(path, limits.DATABASE_BYTES))
    except NotABaselineError as error:
        raise UsageError(f"{printable(path)}: not a baseline; write one with --write-baseline") from error
    except (UnreadableError, ValueError) as error:
        raise UsageError(printable(f"{path}: baseline not read: {error}")) from error


def require_writable(path: str) -> None:
    """In `--write-baseline src/*.cpp`, the shell makes a source file the option's value."""
    if is_source(path) or (os.path.isfile(path) and not _holds_a_baseline_or_nothing(path)):
        raise UsageError(
            f"{printable(path)}: not a baseline, so it is left as it is; "
            "give --write-baseline a file of its own, such as includemap-baseline.json"
        )


def _holds_a_baseline_or_nothing(path: str) -> bool:
    try:
        text = DISK.read(path, limits.DATABASE_BYTES)
        if text and not _OPENING.match(text):
            parse_baseline(text)
    except (UnreadableError, NotABaselineError, ValueError):
        return False
    return True


def write_baseline(path: str, baseline: Baseline) -> None:
    try:
        Path(path).write_text(as_json_text(baseline))
    except OSError as error:
        raise UsageError(f"{printable(path)}: baseline not written: {error.strerror}") from error
