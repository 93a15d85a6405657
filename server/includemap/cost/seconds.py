"""Measured times, and the estimate of what code lines cost in seconds."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from itertools import accumulate

from includemap.build.command import CompileCommand
from includemap.build.stored_times import stored_times_of, stored_unit_times
from includemap.build.times import header_times, unit_times
from includemap.cost.evaluation import Steps
from includemap.index.build_view import Measured, Times
from includemap.index.snapshot import Index
from includemap.vfs.file_source import FileSource
from includemap.vfs.record import Memos, Record, Stored

_QUICKEST_PART = 0.25  # of the build's lines
_FEWEST_LINES = 2000  # the time of a smaller unit is mostly that of starting the compiler


class TimeStore:
    """The times that builds have measured. A trace is parsed again only when it has changed."""

    def __init__(self, disk: FileSource) -> None:
        self.times = Times()
        self._disk = disk
        self._traces: Stored = {}

    def read(self, commands: Sequence[CompileCommand], last_change: Callable[[CompileCommand], int]) -> Steps:
        """Updates `times`. `last_change` gives the newest modification time among the files of a unit."""
        source, memos = Record(self._disk), Memos(self._traces)
        units: dict[str, Measured] = {}
        headers: dict[str, Measured] = {}
        measured = zip(commands, unit_times(source, commands), stored_unit_times(commands), strict=True)
        for done, (command, *timings) in enumerate(measured):
            built = max(filter(None, timings), key=lambda one: one.measured, default=None)
            traced = memos.get(command, source, partial(header_times, command=command))
            changed = last_change(command) if built or traced else 0
            if built:
                _add(units, command.unit, Measured(built.seconds, is_old=changed > built.measured))
            for header, parsed in traced.items():
                _add(headers, header, Measured(parsed.seconds, is_old=changed > parsed.measured))
            yield done, len(commands)
        self.times, self._traces = Times(units, headers), memos.stored

    def read_without_commands(self, units: frozenset[str], last_change: Callable[[str], int]) -> Steps:
        """Like `read`, where there is no database."""
        stored, times = stored_times_of(units), {}
        for unit, built in stored.items():
            times[unit] = Measured(built.seconds, is_old=last_change(unit) > built.measured)
            yield len(times), len(stored)
        self.times = Times(times)


def _add(sums: dict[str, Measured], file: str, measured: Measured) -> None:
    sums[file] = sums[file].plus(measured) if file in sums else measured


def total_time(times: Mapping[str, Measured]) -> Measured | None:
    return reduce(Measured.plus, times.values()) if times else None


def seconds_of(index: Index, lines: int) -> float | None:
    """An estimate of the time that compilers spend on so many lines of headers. None if no unit of some size was measured."""
    rate = index.memo(_seconds_per_line)
    return lines * rate if rate else None


def _seconds_per_line(index: Index) -> float | None:
    """The rate of the units that are quickest for their size.

    Those do little but parse headers. The others spend most of their time on their own code, which no include costs.
    """
    totals, times = index.build.totals, index.build.times.units
    if not totals or totals.counts_files:
        return None
    rates = sorted(
        (times[unit].seconds / times[unit].units / lines, lines)
        for unit, lines in totals.unit_lines
        if lines >= _FEWEST_LINES and unit in times
    )
    enough = _QUICKEST_PART * sum(lines for _, lines in rates)
    so_far = accumulate(lines for _, lines in rates)
    return next((rate for (rate, _), lines in zip(rates, so_far, strict=True) if lines >= enough), None)
