"""What makes a reading an estimate."""

import re
from collections import Counter
from enum import Enum
from typing import NamedTuple

from includemap.base.paths import name_of
from includemap.base.wording import printable


class DoubtKind(Enum):
    """Each value words its doubt."""

    COMPILER = "{}"
    MISSING_HEADER = "{} was not found"
    UNREADABLE = "not read: {}"
    UNKNOWN_TEST = "cannot decide `{}`, so both branches count"
    UNKNOWN_INCLUDE = "cannot tell which file `{}` names"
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


_MOST = {DoubtKind.MISSING_HEADER: 20, DoubtKind.UNKNOWN_TEST: 10, DoubtKind.UNKNOWN_INCLUDE: 10}  # else one
_LOSE_A_HEADER = (DoubtKind.MISSING_HEADER, DoubtKind.UNKNOWN_INCLUDE)
# Such a header exists to define what others test. Any other that is missing is taken as empty, as with `gcc -MG`.
_CONFIGURATION = re.compile(r"(?i)conf(ig)?(?![a-z])")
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
        self.config_missing |= kind in _LOSE_A_HEADER and bool(_CONFIGURATION.search(name_of(text)))
        self.macro_endless |= kind is DoubtKind.ENDLESS_MACRO
        if self._counts[kind] < _MOST.get(kind, 1) and doubt not in self.kept:
            self.kept.append(doubt)
            self._counts[kind] += 1
