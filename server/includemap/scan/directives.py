"""What scanning one file yields. Lines count from 1; columns are UTF-16 units from 0."""

from collections.abc import Callable, Container, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

QUOTED = '"'
ANGLED = "<"
COMPUTED = ""  # the operand is a macro whose value is not known

ANY_CODE = "*"
_DELIMITERS = QUOTED + ANGLED


class Directive(NamedTuple):
    """One `#include`, `#include_next` or `#import` that some configuration can reach."""

    spelling: str  # without delimiters; the operand's text if COMPUTED
    form: str
    keyword: str
    line: int
    start: int  # the operand's columns, delimiters included
    end: int
    condition: str  # empty if the directive is always active
    scope_end: int  # the line that closes the innermost #if branch around it; 0 for the file's end
    tuned: bool  # follows a #define or #undef, or stands inside braces, so a repeat may be meant
    literal: bool  # the spelling stands between start and end, so it can be rewritten

    @property
    def written(self) -> str:
        return {QUOTED: '"{}"', ANGLED: "<{}>"}.get(self.form, "{}").format(self.spelling)


class Block(NamedTuple):
    """Directives that differ only in operand and line, as most at the top of a file do.

    Indexing needs only the operands, so a Directive is made when something asks for it.
    """

    text: str  # one line for each line of the source: the operand as written, or nothing
    keyword: str
    line: int  # of the first line of `text`
    start: int
    end: int  # 0 if each operand ends where its length says
    condition: str
    scope_end: int
    tuned: bool
    literal: bool

    def operands(self) -> Iterator[str]:
        return filter(None, self.text.split("\n"))

    def by_line(self) -> list[tuple[str, int]]:
        """Each operand with its line."""
        return [(one, line) for line, one in enumerate(self.text.split("\n"), self.line) if one]

    def directive(self, operand: str, line: int) -> Directive:
        end = self.end or self.start + len(operand)
        return _new_directive((*split_operand(operand), self.keyword, line, self.start, end, *self[5:]))

    def directives(self) -> list[Directive]:
        return [self.directive(operand, line) for operand, line in self.by_line()]


def split_operand(operand: str) -> tuple[str, str]:
    """Its spelling and its form."""
    return (operand[1:-1], operand[0]) if operand[0] in _DELIMITERS else (operand, COMPUTED)


def bare_directive(spelling: str, form: str) -> Directive:
    """An unconditional `#include` that stands on no line."""
    return _new_directive((spelling, form, "include", 0, 0, 0, "", 0, False, False))


# The generated constructors take three times as long.
_new_directive: Callable[[tuple[Any, ...]], Directive] = partial(tuple.__new__, Directive)
new_block: Callable[[tuple[Any, ...]], Block] = partial(tuple.__new__, Block)


@lru_cache(maxsize=256)
def _directives_of(blocks: tuple[Block, ...]) -> tuple[Directive, ...]:
    return tuple([directive for block in blocks for directive in block.directives()])


class Scan(NamedTuple):
    blocks: tuple[Block, ...] = ()
    lines: int = 0  # 0 too for a translation unit on disk; see workspace/unit_sizes.py
    guard: str = ""  # the guard macro, if any
    guard_line: int = 0
    guard_define_line: int = 0
    once_line: int = 0  # the line of an unconditional `#pragma once`
    idempotent: bool = False  # a second inclusion is sure to do nothing
    declares: bool = False  # has declarations outside every #if
    undefs: tuple[str, ...] = ()
    silenced: tuple[tuple[int, str], ...] = ()  # (line, code or ANY_CODE)
    # Has `\cond` sections or module imports, so Doxygen's list of includes may rightly differ.
    differs_for_doxygen: bool = False
    problem: str = ""  # why the file could not be read

    @property
    def directives(self) -> tuple[Directive, ...]:
        return _directives_of(self.blocks)

    def directives_at(self, places: Container[int]) -> list[Directive]:
        """Those at some places in `directives`, without making the others."""
        written = ((block, one) for block in self.blocks for one in block.by_line())
        return [block.directive(*one) for at, (block, one) in enumerate(written) if at in places]

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_scan, (tuple(map(tuple, self.blocks)), self[1:])


def _unpickled_scan(blocks: tuple[tuple[Any, ...], ...], rest: tuple[Any, ...]) -> Scan:
    return tuple.__new__(Scan, (tuple(map(new_block, blocks)), *rest))
