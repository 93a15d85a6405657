"""What one unit reads."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from sys import intern
from typing import Any, NamedTuple

from includemap.preprocess.doubts import Doubt


class TakenInclude(NamedTuple):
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
    _edges: "array[int]"  # three numbers for each; a negative target was not found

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
        targets = [None if target < 0 else target for target in self._edges[2::3]]
        return zip(self._edges[::3], self._edges[1::3], targets, strict=True)

    def includes(self) -> Iterator[TakenInclude]:
        """Every include that was taken, in order, even if a guard or `#pragma once` then skipped its file."""
        for includer, line, target in self.edges():
            yield TakenInclude(self.files[includer], line, None if target is None else self.files[target])

    def includes_in(self, file: str) -> list[tuple[int, str | None]]:
        """The line and the target of each include that one of `files` took."""
        index, includers, found, at = self.files.index(file), self._edges[::3], [], -1
        for _ in range(includers.count(index)):
            at = includers.index(index, at + 1)
            line, target = self._edges[3 * at + 1 : 3 * at + 3]
            found.append((line, None if target < 0 else self.files[target]))
        return found

    def __hash__(self) -> int:
        return hash((self.unit, self.lines))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, tuple(getattr(self, field.name) for field in fields(self))


NOT_FOUND = -1


def packed(
    files: Sequence[str],
    lines: Sequence[int],
    system: Sequence[bool],
    edges: Sequence[int],
    doubts: Sequence[Doubt],
) -> UnitReading:
    return UnitReading(tuple(files), sum(lines), tuple(doubts), _array(lines), bytes(system), _array(edges))


def _array(numbers: Sequence[int]) -> "array[int]":
    try:
        return array("h", numbers)
    except OverflowError:
        return array("i" if max(numbers) < 2**31 else "q", numbers)


def _unpickled(files: tuple[str, ...], *others: Any) -> UnitReading:
    """Readings that come from different workers would otherwise each hold a copy of every path."""
    return UnitReading(tuple(map(intern, files)), *others)
