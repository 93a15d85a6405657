"""Reads `.ninja_log`, in which Ninja notes how long each output took."""

import re
from typing import NamedTuple

LOG_NAME = ".ninja_log"

_OLDEST_VERSION = 5
_HEADING = re.compile(r"# ninja log v(\d{1,4})\r?\n")
# Start and end in milliseconds, the output's time of change, the output, and a hash of its command.
# A line with no end was cut short.
_ENTRY = re.compile(r"(?m)^(\d{1,12})\t(\d{1,12})\t(\d{1,20})\t([^\t\n]+)\t[\da-f]+\r?\n")


class LogEntry(NamedTuple):
    seconds: float
    modified: int  # in a unit that depends on the system and on Ninja's version


def log_entries(text: str) -> dict[str, LogEntry]:
    """By output, as Ninja spells it but with `/` separators. Ninja appends, so the last entry wins."""
    heading = _HEADING.match(text)
    if not heading or int(heading[1]) < _OLDEST_VERSION:
        return {}
    return {
        output.replace("\\", "/"): LogEntry((int(end) - int(start)) / 1000, int(modified))
        for start, end, modified, output in _ENTRY.findall(text)
        if int(end) >= int(start)
    }
