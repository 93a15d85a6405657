"""The times that builds have measured. A trace is parsed again only when it has changed."""

from collections.abc import Callable, Sequence
from functools import partial

from includemap.base.file_source import FileSource
from includemap.base.record import Record
from includemap.build.command import CompileCommand
from includemap.build.times import header_times, unit_times
from includemap.index.build_view import Measured, Times
from includemap.workspace.memos import Memos, Stored
from includemap.workspace.pricing.evaluation import Steps


class TimeStore:
    def __init__(self, disk: FileSource) -> None:
        self.times = Times()
        self._disk = disk
        self._traces: Stored = {}

    def read(self, commands: Sequence[CompileCommand], last_change: Callable[[CompileCommand], int]) -> Steps:
        """Renews `times`. `last_change` is when any file that a command reads was last modified."""
        source, memos = Record(self._disk), Memos(self._traces)
        units: dict[str, Measured] = {}
        headers: dict[str, Measured] = {}
        for done, (command, time) in enumerate(zip(commands, unit_times(source, commands), strict=True)):
            traced = memos.get(command, source, partial(header_times, command=command))
            changed = last_change(command) if time or traced else 0
            if time:
                _add(units, command.unit, Measured(time.seconds, is_old=changed > time.measured))
            for header, time in traced.items():
                _add(headers, header, Measured(time.seconds, is_old=changed > time.measured))
            yield done, len(commands)
        self.times, self._traces = Times(units, headers), memos.stored


def _add(sums: dict[str, Measured], file: str, time: Measured) -> None:
    sums[file] = sums[file].plus(time) if file in sums else time
