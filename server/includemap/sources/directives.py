"""What scanning one file yields. Lines count from 1; columns are UTF-16 units from 0."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

QUOTED = '"'
ANGLED = "<"
COMPUTED = ""  # the operand is a macro whose value is not known

ANY_CODE = "*"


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


# A large tree has 400,000 directives, and the generated constructor takes three times as long.
new_directive: Callable[[tuple[Any, ...]], Directive] = partial(tuple.__new__, Directive)


class Scan(NamedTuple):
    directives: tuple[Directive, ...] = ()
    lines: int = 0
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

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_scan, (tuple(map(tuple, self.directives)), self[1:])


def _unpickled_scan(directives: tuple[tuple[Any, ...], ...], rest: tuple[Any, ...]) -> Scan:
    return tuple.__new__(Scan, (tuple(map(new_directive, directives)), *rest))
