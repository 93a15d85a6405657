"""The compile times that a build recorded, in `.ninja_log` and in the JSON of Clang's `-ftime-trace`."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from includemap.build.command import CompileCommand, Dialect, located
from includemap.build.flag_table import Kind as FlagKind
from includemap.build.flags import last_value
from includemap.vfs.file_kinds import stem
from includemap.vfs.file_source import Contents, FileSource, Kind, UnreadableError
from includemap.vfs.limits import MEGABYTE
from includemap.vfs.paths import ancestors, folder_of, join

_LOG_NAME = ".ninja_log"

_OLDEST_VERSION = 5
_HEADING = re.compile(r"# ninja log v(\d{1,4})\r?\n")
# Start and end in milliseconds, the output's time of change, the output, and a hash of its command.
# A line with no end was cut short.
_ENTRY = re.compile(r"(?m)^(\d{1,12})\t(\d{1,12})\t(\d{1,20})\t([^\t\n]+)\t[\da-f]+\r?\n")

_MICROSECONDS = 1e6

_MAX_BYTES = 256 * MEGABYTE
_LOG_LEVELS = 3  # Ninja's `builddir` puts its log in a folder between where it runs and its outputs
_UNIX_NANOSECONDS = range(10**18, 10**19)


class _LogEntry(NamedTuple):
    seconds: float
    modified: int  # in a unit that depends on the system and on Ninja's version


def _log_entries(text: str) -> dict[str, _LogEntry]:
    """The entries by output, as Ninja spells it but with `/` separators. Ninja appends, so the last entry wins."""
    heading = _HEADING.match(text)
    if not heading or int(heading[1]) < _OLDEST_VERSION:
        return {}
    return {
        output.replace("\\", "/"): _LogEntry((int(end) - int(start)) / 1000, int(modified))
        for start, end, modified, output in _ENTRY.findall(text)
        if int(end) >= int(start)
    }


class _Span(NamedTuple):
    """From entering a header to leaving it, in microseconds."""

    header: str  # as Clang spelt it
    start: float
    end: float


def _parse_trace(text: str) -> list[_Span]:
    """A broken trace gives no spans, since partial times would look complete."""
    try:
        return list(_spans(json.loads(text)["traceEvents"]))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        return []


def _inclusive_seconds(spans: Iterable[_Span]) -> dict[str, float]:
    """A header that is entered again from within itself counts once for that time."""
    seconds: dict[str, float] = {}
    counted_to: dict[str, float] = {}
    for header, start, end in sorted(spans):
        start = max(start, counted_to.get(header, start))
        counted_to[header] = max(start, end)
        seconds[header] = seconds.get(header, 0) + max(0, end - start) / _MICROSECONDS
    return seconds


def _spans(events: Any) -> Iterator[_Span]:
    # Before Clang 19 a span is one event with a duration. Since then it is two, and the second has no name.
    begun: dict[Any, list[Any]] = {}
    for event in events:
        if event.get("name") != "Source":
            continue
        if event["ph"] == "X":
            yield _span(event, event["ts"] + event["dur"])
        elif event["ph"] == "b":
            begun.setdefault(event.get("tid"), []).append(event)
        elif event["ph"] == "e":
            yield _span(begun[event.get("tid")].pop(), event["ts"])


def _span(event: Any, end: float) -> _Span:
    header, start = event["args"]["detail"], event["ts"]
    if not isinstance(header, str) or not 0 <= float(end - start) < math.inf:
        raise ValueError("not a span")
    return _Span(header, float(start), float(end))


class Timing(NamedTuple):
    seconds: float
    measured: int  # when, in nanoseconds as Stamp.modified


def unit_times(source: FileSource, commands: Sequence[CompileCommand]) -> list[Timing | None]:
    """The time of each command, from `.ninja_log`."""
    logs = cache(partial(_log, source))

    def time_of(command: CompileCommand) -> Timing | None:
        output = _output(command)
        below = [folder for folder in ancestors(output) if folder.startswith(f"{command.directory}/")]
        for folder in (command.directory, *islice(reversed(below), _LOG_LEVELS - 1)):
            entries, written = logs(folder, command.directory)
            if entry := entries.get(output):
                return Timing(entry.seconds, _measured(source, entry, output, written))
        return None

    return [time_of(command) for command in commands]


def header_times(source: FileSource, command: CompileCommand) -> dict[str, Timing]:
    """The time to parse each header with its includes. `-ftime-trace` omits spans under half a millisecond."""
    contents = _contents(source, _trace(source, command))
    if not contents:
        return {}
    real_path = cache(source.real_path)
    spans = (
        span._replace(header=real_path(located(command, span.header))) for span in _parse_trace(contents.text)
    )
    return {
        header: Timing(seconds, contents.stamp.modified)
        for header, seconds in _inclusive_seconds(spans).items()
    }


def _output(command: CompileCommand) -> str:
    output = last_value(command, FlagKind.OUTPUT) or "./"
    if output.endswith("/"):
        output += stem(command.unit) + (".obj" if command.dialect is Dialect.MSVC else ".o")
    return join(command.directory, output)


def _trace(source: FileSource, command: CompileCommand) -> str:
    output = _output(command)
    path = located(command, last_value(command, FlagKind.TRACE) or folder_of(output))
    return path if path.endswith(".json") or source.is_file(path) else f"{path}/{stem(output)}.json"


def _contents(source: FileSource, path: str) -> Contents | None:
    path = source.real_path(path)
    try:
        return source.contents(path, _MAX_BYTES) if source.kind(path) is Kind.FILE else None
    except UnreadableError:
        return None


def _log(source: FileSource, folder: str, directory: str) -> tuple[dict[str, _LogEntry], int]:
    """The entries by absolute path, and when the log was last written."""
    contents = _contents(source, f"{folder}/{_LOG_NAME}")
    if not contents:
        return {}, 0
    entries = {join(directory, output): entry for output, entry in _log_entries(contents.text).items()}
    return entries, contents.stamp.modified


def _measured(source: FileSource, entry: _LogEntry, output: str, log_written: int) -> int:
    if entry.modified in _UNIX_NANOSECONDS:
        return entry.modified
    # Windows counts from another date and early versions in seconds, so the files themselves must tell.
    stamp = source.stamp(source.real_path(output))
    return min(stamp.modified, log_written) if stamp else log_written
