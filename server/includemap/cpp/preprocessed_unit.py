"""The files and lines that one unit reads, and the reasons why they may be an estimate."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from enum import Enum
from sys import intern
from typing import Any, NamedTuple

from includemap.vfs.file_kinds import is_config_header
from includemap.vfs.messages import printable

_LONGEST_TEXT = 500

NOT_FOUND = -1


class ReasonKind(Enum):
    """Values are message templates."""

    COMPILER = "{}"
    UNKNOWN_FLAG = "the effect of {} is not known"
    MISSING_HEADER = "{} was not found"
    UNREADABLE = "not read: {}"
    UNKNOWN_CONDITION = "cannot decide `{}`, so both branches count"
    UNKNOWN_INCLUDE = "cannot tell which file `{}` names"
    UNKNOWN_DIRECTIVE = "the effect of `{}` is not known"
    ENDLESS_MACRO = "`{}` expands without end"
    TOO_DEEP = "includes are nested past the compiler's limit at {}"
    TOO_MANY = "includes repeat without end at {}"


class EstimateReason(NamedTuple):
    kind: ReasonKind
    file: str
    line: int  # counted from 1; 0 for the command, or for the file as a whole
    text: str

    def message(self) -> str:
        return self.kind.value.format(printable(self.text))


# How many reasons of each kind a unit keeps. The default is one.
_MAX_REASONS = {
    ReasonKind.MISSING_HEADER: 20,
    ReasonKind.UNKNOWN_CONDITION: 10,
    ReasonKind.UNKNOWN_INCLUDE: 10,
    ReasonKind.UNKNOWN_DIRECTIVE: 10,
    ReasonKind.UNKNOWN_FLAG: 10,
}
_HEADER_NOT_READ = (ReasonKind.MISSING_HEADER, ReasonKind.UNKNOWN_INCLUDE)


class EstimateReasons:
    """Collects the reasons while one unit is preprocessed."""

    def __init__(self) -> None:
        self.kept: list[EstimateReason] = []  # the first few of each kind
        self.raised: list[EstimateReason] = []  # all of them
        self.config_missing = False
        self.macro_endless = False
        self.undecided_depth = 0  # how many undecided conditionals are open
        self._counts: Counter[ReasonKind] = Counter()

    def add(self, kind: ReasonKind, file: str, line: int, text: str) -> None:
        reason = EstimateReason(kind, file, line, text[:_LONGEST_TEXT])
        self.raised.append(reason)
        # Any other header that is missing is taken as empty, as with `gcc -MG`.
        self.config_missing |= kind in _HEADER_NOT_READ and is_config_header(text)
        self.macro_endless |= kind is ReasonKind.ENDLESS_MACRO
        if self._counts[kind] < _MAX_REASONS.get(kind, 1) and reason not in self.kept:
            self.kept.append(reason)
            self._counts[kind] += 1


class TakenInclude(NamedTuple):
    includer: str
    line: int  # counted from 1; 0 for a forced include
    target: str | None  # None if it was not found


@dataclass(frozen=True, slots=True)
class PreprocessedUnit:
    """A large build keeps thousands of these, so the numbers are in arrays. Make one with `packed`."""

    files: tuple[str, ...]  # real paths: the unit, then the others in order of first entry
    lines: int  # of code, in all
    estimate_reasons: tuple[EstimateReason, ...]  # the first few of each kind
    _file_lines: "array[int]"
    _system: bytes
    _edges: "array[int]"  # three numbers for each; a negative target was not found
    precompiled: int = (
        0  # how many of `files`, the unit apart, come from a precompiled header; they are the first
    )
    imports: tuple[tuple[str, int], ...] = ()  # the file and line of each C++20 import that was taken

    @property
    def unit(self) -> str:
        return self.files[0]

    @property
    def estimate(self) -> bool:
        return bool(self.estimate_reasons)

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


def packed(
    files: Sequence[str],
    lines: Sequence[int],
    system: Sequence[bool],
    edges: Sequence[int],
    estimate_reasons: Sequence[EstimateReason],
) -> PreprocessedUnit:
    return PreprocessedUnit(
        tuple(files), sum(lines), tuple(estimate_reasons), _array(lines), bytes(system), _array(edges)
    )


def _array(numbers: Sequence[int]) -> "array[int]":
    try:
        return array("h", numbers)
    except OverflowError:
        return array("i" if max(numbers) < 2**31 else "q", numbers)


def _unpickled(files: tuple[str, ...], *others: Any) -> PreprocessedUnit:
    """Interns the paths. Units from different workers would otherwise each hold a copy of every path."""
    return PreprocessedUnit(tuple(map(intern, files)), *others)
