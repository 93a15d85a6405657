"""What one unit reads."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from enum import Enum
from sys import intern
from typing import Any, NamedTuple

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
    """A reason why a reading is an estimate."""

    kind: DoubtKind
    file: str
    line: int  # counted from 1; 0 for the command, or for the file as a whole
    text: str

    def message(self) -> str:
        return self.kind.value.format(printable(self.text))


class Inclusion(NamedTuple):
    includer: str
    line: int  # counted from 1; 0 for a forced include
    target: str | None  # None if it was not found


@dataclass(frozen=True, slots=True)
class UnitReading:
    """A large build keeps thousands of these, so the numbers are in arrays. Make one with `packed`."""

    files: tuple[str, ...]  # real paths: the unit, then the others in order of first entry
    lines: int  # of code, in all
    doubts: tuple[Doubt, ...]  # the first few of each kind
    _file_lines: "array[int]"
    _system: bytes
    _includers: "array[int]"
    _include_lines: "array[int]"
    _targets: "array[int]"  # negative for one that was not found

    @property
    def unit(self) -> str:
        return self.files[0]

    @property
    def estimate(self) -> bool:
        return bool(self.doubts)

    def file_lines(self) -> Sequence[int]:
        """The code lines of each of `files`, summed over its entries."""
        return self._file_lines[:]

    def is_system(self, index: int) -> bool:
        """Whether that one of `files` was found in a system folder, or beside a header that was."""
        return bool(self._system[index])

    def edges(self) -> Iterator[tuple[int, int, int | None]]:
        """As `includes`, but with indexes into `files`."""
        targets = [None if target < 0 else target for target in self._targets]
        return zip(self._includers, self._include_lines, targets, strict=True)

    def includes(self) -> Iterator[Inclusion]:
        """Every include that was taken, in order, even if a guard or `#pragma once` then skipped its file.

        One that was taken again, to the same file, is given once.
        """
        for includer, line, target in self.edges():
            yield Inclusion(self.files[includer], line, None if target is None else self.files[target])

    def __hash__(self) -> int:
        return hash((self.unit, self.lines))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, tuple(getattr(self, field.name) for field in fields(self))


NOT_FOUND = -1


def packed(
    files: Sequence[str],
    lines: Sequence[int],
    system: Sequence[bool],
    edges: Sequence[tuple[int, int, int]],
    doubts: Sequence[Doubt],
) -> UnitReading:
    columns = zip(*dict.fromkeys(edges), strict=True) if edges else ((), (), ())
    return UnitReading(
        tuple(files), sum(lines), tuple(doubts), _array(lines), bytes(system), *map(_array, columns)
    )


def _array(numbers: Sequence[int]) -> "array[int]":
    try:
        return array("h", numbers)
    except OverflowError:
        return array("q", numbers)


def _unpickled(files: tuple[str, ...], *others: Any) -> UnitReading:
    """Readings that come from different workers would otherwise each hold a copy of every path."""
    return UnitReading(tuple(map(intern, files)), *others)
