"""Reads units for another process, and tells it what the disk was asked."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from includemap.base.file_source import FileSource
from includemap.base.record import Answers, Question, Record
from includemap.build.command import CompileCommand
from includemap.build.precompiled import Precompiled
from includemap.build.toolchains import Learnt, Toolchains
from includemap.build.trust import Trust
from includemap.index.unit_graph import UnitGraph, UnitSavings
from includemap.preprocess.preprocessor import Preprocessor
from includemap.preprocess.reading import UnitReading


@dataclass(frozen=True)
class Errand:
    """What the units of one run share. A worker keeps what it has learnt for as long as the errand is the same."""

    name: str
    disk: FileSource = field(compare=False)
    trust: Trust = field(compare=False)
    learnt: Learnt = field(compare=False)
    precompiled: Precompiled = field(compare=False)
    weigh: bool = field(compare=False)


class Result(NamedTuple):
    reading: UnitReading
    savings: UnitSavings | None
    answers: Answers  # those that this unit was the first to need
    learnt: Learnt  # empty unless a compiler has told more


class _Reader:
    def __init__(self, errand: Errand) -> None:
        self._errand = errand
        self._news = Record(errand.disk)
        self._toolchains = Toolchains(errand.trust, errand.learnt)
        self._preprocessor = Preprocessor(Record(self._news), ask=self._toolchains.ask)

    def read(self, command: CompileCommand) -> Result:
        toolchain = self._toolchains.of(command)
        reading = self._preprocessor.read(command, toolchain, self._errand.precompiled)
        answers, self._news.answers = self._news.answers, {question: {} for question in Question}
        savings = UnitSavings.of(UnitGraph.of(reading)) if self._errand.weigh else None
        now = self._toolchains.latest(toolchain)
        return Result(
            reading,
            savings,
            answers,
            {now.invocation: now} if now.invocation and now is not toolchain else {},
        )


_reader = lru_cache(maxsize=1)(_Reader)


def read_unit(errand: Errand, command: CompileCommand) -> Result:
    return _reader(errand).read(command)
