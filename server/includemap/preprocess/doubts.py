"""What makes a reading an estimate."""

from collections import Counter
from enum import Enum
from typing import NamedTuple

from includemap.base.file_kinds import is_config_header
from includemap.base.wording import printable


class DoubtKind(Enum):
    """Each value words its doubt."""

    COMPILER = "{}"
    UNKNOWN_FLAG = "the effect of {} is not known"
    MISSING_HEADER = "{} was not found"
    UNREADABLE = "not read: {}"
    UNKNOWN_TEST = "cannot decide `{}`, so both branches count"
    UNKNOWN_INCLUDE = "cannot tell which file `{}` names"
    UNKNOWN_DIRECTIVE = "the effect of `{}` is not known"
    ENDLESS_MACRO = "`{}` expands without end"
    TOO_DEEP = "includes are nested past the compiler's limit at {}"
    TOO_MANY = "includes repeat without end at {}"


class Doubt(NamedTuple):
    kind: DoubtKind
    file: str
    line: int  # counted from 1; 0 for the command, or for the file as a whole
    text: str

    def message(self) -> str:
        return self.kind.value.format(printable(self.text))


# How many of each kind a unit keeps. Of the other kinds it keeps one.
_MOST = {
    DoubtKind.MISSING_HEADER: 20,
    DoubtKind.UNKNOWN_TEST: 10,
    DoubtKind.UNKNOWN_INCLUDE: 10,
    DoubtKind.UNKNOWN_DIRECTIVE: 10,
    DoubtKind.UNKNOWN_FLAG: 10,
}
_LOSE_A_HEADER = (DoubtKind.MISSING_HEADER, DoubtKind.UNKNOWN_INCLUDE)
_LONGEST_TEXT = 500


class Doubts:
    """Those of one unit, so far."""

    def __init__(self) -> None:
        self.kept: list[Doubt] = []  # the first few of each kind
        self.raised: list[Doubt] = []  # kept or not
        self.config_missing = False
        self.macro_endless = False
        self.open_tests = 0  # how many unknown tests the reading is now under
        self._counts: Counter[DoubtKind] = Counter()

    def add(self, kind: DoubtKind, file: str, line: int, text: str) -> None:
        doubt = Doubt(kind, file, line, text[:_LONGEST_TEXT])
        self.raised.append(doubt)
        # Any other header that is missing is taken as empty, as with `gcc -MG`.
        self.config_missing |= kind in _LOSE_A_HEADER and is_config_header(text)
        self.macro_endless |= kind is DoubtKind.ENDLESS_MACRO
        if self._counts[kind] < _MOST.get(kind, 1) and doubt not in self.kept:
            self.kept.append(doubt)
            self._counts[kind] += 1
