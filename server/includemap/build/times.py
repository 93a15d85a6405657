"""The times that a build measured and left behind. What it did not measure has no time."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from includemap.base.file_kinds import stem
from includemap.base.file_source import Contents, FileSource, Kind, UnreadableError
from includemap.base.limits import MEGABYTE
from includemap.base.paths import ancestors, folder_of, join
from includemap.build.command import CompileCommand, Dialect
from includemap.build.flag_table import Kind as FlagKind
from includemap.build.flag_values import flag_values, located
from includemap.build.ninja_log import LOG_NAME, LogEntry, log_entries
from includemap.build.time_trace import inclusive_seconds, spans_of

_MOST_BYTES = 256 * MEGABYTE
_LOG_LEVELS = 3  # Ninja's `builddir` puts its log in a folder between where it runs and its outputs
_UNIX_NANOSECONDS = range(10**18, 10**19)


class Timing(NamedTuple):
    seconds: float
    measured: int  # when, in nanoseconds as Stamp.modified


def unit_times(source: FileSource, commands: Sequence[CompileCommand]) -> list[Timing | None]:
    """One for each command, from `.ninja_log`."""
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
    """To parse each header and all beneath it, from Clang's `-ftime-trace`, which omits spans under half a millisecond."""
    contents = _contents(source, _trace(source, command))
    if not contents:
        return {}
    real_path = cache(source.real_path)
    spans = (
        span._replace(header=real_path(located(command, span.header))) for span in spans_of(contents.text)
    )
    return {
        header: Timing(seconds, contents.stamp.modified)
        for header, seconds in inclusive_seconds(spans).items()
    }


def _output(command: CompileCommand) -> str:
    output = flag_values(command).get(FlagKind.OUTPUT, ["./"])[-1]
    if output.endswith("/"):
        output += stem(command.unit) + (".obj" if command.dialect is Dialect.MSVC else ".o")
    return join(command.directory, output)


def _trace(source: FileSource, command: CompileCommand) -> str:
    output = _output(command)
    named = filter(None, reversed(flag_values(command).get(FlagKind.TRACE, ())))
    place = located(command, next(named, folder_of(output)))
    return place if place.endswith(".json") or source.is_file(place) else f"{place}/{stem(output)}.json"


def _contents(source: FileSource, path: str) -> Contents | None:
    path = source.real_path(path)
    try:
        return source.contents(path, _MOST_BYTES) if source.kind(path) is Kind.FILE else None
    except UnreadableError:
        return None


def _log(source: FileSource, folder: str, directory: str) -> tuple[dict[str, LogEntry], int]:
    """The entries by absolute path, and when the log was last written."""
    contents = _contents(source, f"{folder}/{LOG_NAME}")
    if not contents:
        return {}, 0
    entries = {join(directory, output): entry for output, entry in log_entries(contents.text).items()}
    return entries, contents.stamp.modified


def _measured(source: FileSource, entry: LogEntry, output: str, log_written: int) -> int:
    if entry.modified in _UNIX_NANOSECONDS:
        return entry.modified
    # Windows counts from another date and early versions in seconds, so the files themselves must tell.
    stamp = source.stamp(source.real_path(output))
    return min(stamp.modified, log_written) if stamp else log_written
