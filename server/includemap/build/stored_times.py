"""The compile times that includemap has measured itself. They are kept in the cache, for all workspaces together."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.build.flag_table import Kind
from includemap.build.flags import options_of, program_name
from includemap.build.times import Timing
from includemap.vfs import cache
from includemap.vfs.disk import DISK
from includemap.vfs.paths import name_of

_NAME = "unit times"
_MOST_UNITS = 100_000
_SLOWING = (Kind.OPTIMIZATION, Kind.DEBUG_INFO, Kind.SANITIZER, Kind.LTO)


class _Configuration(NamedTuple):
    """What decides a unit's time beside its text. It holds no folder, so it is the same in a copy of the project."""

    compiler: str
    flags: frozenset[str]
    forced: frozenset[str]  # the names of forced and precompiled headers


_Stored = dict[str, dict[_Configuration, Timing]]  # by unit, the latest last


def _configuration(command: CompileCommand) -> _Configuration:
    path = command.search_path
    return _Configuration(
        program_name(command.driver),
        frozenset(
            one.text for one in options_of(command) if one.kind in _SLOWING and "/" not in one.text[1:]
        ),
        frozenset(map(name_of, (*path.forced, *path.precompiled))),
    )


def store_unit_times(seconds: Iterable[tuple[CompileCommand, float]], copied: int | None = None) -> None:
    """Stores the times of one build. Each command's `unit` must be the real path in the user's project.

    `copied` is when the sources were read, as `time.time_ns` gives it. A file that has changed since makes a time old.
    """
    by_key: dict[tuple[str, _Configuration], list[float]] = {}
    for command, took in seconds:
        by_key.setdefault((command.unit, _configuration(command)), []).append(took)
    stored: _Stored = cache.load(_NAME) or {}
    for (unit, configuration), times in by_key.items():
        timing = Timing(sum(times) / len(times), copied or time.time_ns())
        stored[unit] = stored.pop(unit, {}) | {configuration: timing}
    cache.store(_NAME, dict(list(stored.items())[-_MOST_UNITS:]))


def stored_unit_times(commands: Sequence[CompileCommand]) -> list[Timing | None]:
    """The time of each command, if it was measured with the same compiler, optimisation and precompiled header."""
    stored: _Stored = cache.load(_NAME) or {}
    return [stored[one.unit].get(_configuration(one)) if one.unit in stored else None for one in commands]


def stored_times_of(units: Iterable[str]) -> dict[str, Timing]:
    """For units with no command. Costs then count every header, so the time with the fewest precompiled is taken."""
    stored: _Stored = cache.load(_NAME) or {}
    return {
        unit: min(stored[unit].items(), key=lambda pair: (len(pair[0].forced), -pair[1].measured))[1]
        for unit in units
        if unit in stored
    }


def last_stored() -> int:
    """Changes whenever any process stores times."""
    stamp = DISK.stamp(str(cache.entry_path(_NAME)))
    return stamp.modified if stamp else 0
