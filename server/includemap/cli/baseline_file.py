"""Reads and writes the baseline that an argument names."""

from pathlib import Path

from includemap.base import limits
from includemap.base.disk import DISK
from includemap.base.file_source import UnreadableError
from includemap.base.wording import printable
from includemap.checks.baseline import Baseline, NotABaselineError, as_json_text, parse_baseline
from includemap.cli.usage import UsageError


def read_baseline(path: str) -> Baseline:
    try:
        return parse_baseline(DISK.read(path, limits.DATABASE_BYTES))
    except NotABaselineError as error:
        raise UsageError(f"{printable(path)}: not a baseline; write one with --write-baseline") from error
    except (UnreadableError, ValueError) as error:
        raise UsageError(printable(f"{path}: baseline not read: {error}")) from error


def write_baseline(path: str, baseline: Baseline) -> None:
    try:
        Path(path).write_text(as_json_text(baseline))
    except OSError as error:
        raise UsageError(f"{printable(path)}: baseline not written: {error.strerror}") from error
