"""The result of scanning one file: its includes in all branches, their conditions, and its guard.

Lines count from 1. Columns count from 0, in UTF-16 units.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, lru_cache
from typing import NamedTuple

_ELLIPSIS = "…"
_MAX_SHOWN = 200  # characters of one expression
_PRIMARY = re.compile(r"!?(?:\w+ ?\([^()]*\)|(?:defined )?\w+)")
_LOOSE_OPERATOR_OR_BRACKET = re.compile(r"[(),?]|\|\||\bor\b")


@dataclass(frozen=True, slots=True)
class Expression:
    """The operand of one `#if` or `#elif`. That of `#ifdef X` is `defined(X)`."""

    text: str

    def __str__(self) -> str:
        return self.text if len(self.text) <= _MAX_SHOWN else self.text[:_MAX_SHOWN] + _ELLIPSIS


@dataclass(frozen=True, slots=True)
class Not:
    operand: Expression

    def __str__(self) -> str:
        text = str(self.operand)
        if _PRIMARY.fullmatch(text):
            return text[1:] if text.startswith("!") else f"!{text}"
        return f"!({text})"


@dataclass(frozen=True, slots=True)
class Omitted:
    """Terms that were too many to keep."""

    def __str__(self) -> str:
        return _ELLIPSIS


Term = Expression | Not | Omitted


@dataclass(frozen=True, slots=True)
class AllOf:
    terms: tuple[Term, ...]  # outermost first

    def __str__(self) -> str:
        return " && ".join(f"({term})" if _needs_brackets(term) else str(term) for term in self.terms)


Condition = Term | AllOf  # under which a directive is active; `str` renders it


def all_of(terms: list[Term]) -> Condition | None:
    """None stands for always."""
    if len(terms) > 1:
        return AllOf(tuple(terms))
    return terms[0] if terms else None


def _needs_brackets(term: Term) -> bool:
    text = str(term)
    # Around any `||` they spare the reader from working out whether they are needed.
    if "||" in text and not text.startswith("!("):
        return True
    return isinstance(term, Expression) and (text != term.text or _binds_looser_than_and(text))


def _binds_looser_than_and(text: str) -> bool:
    depth = 0
    for token in _LOOSE_OPERATOR_OR_BRACKET.findall(text):
        if token in ("(", ")"):
            depth += 1 if token == "(" else -1
        elif depth <= 0:
            return True
    return False


class Form(StrEnum):
    QUOTED = "quoted"
    ANGLED = "angled"
    COMPUTED = "computed"  # the operand is a macro whose value is not known
    NAMED = "named"  # the operand is a module's name


class EdgeKind(StrEnum):
    """How one file comes to read another."""

    INCLUDE = "include"
    INCLUDE_NEXT = "include_next"
    IMPORT = "import"
    FORCED = "forced"  # by a compiler flag, such as -include
    MODULE = "module"  # `import m;`, or `module m;` in an implementation unit
    HEADER_UNIT = "header_unit"  # `import "a.h";`

    @property
    def is_module_import(self) -> bool:
        """Whether the target is compiled on its own, and its text is not read. `#import` is not one."""
        return self is EdgeKind.MODULE or self is EdgeKind.HEADER_UNIT


class Request(NamedTuple):
    """The parts of an include that header search depends on."""

    spelling: str  # without delimiters; the operand's text if it is computed
    form: Form
    kind: EdgeKind = EdgeKind.INCLUDE
    conditional: bool = False

    @property
    def quoted(self) -> bool:
        return self.form is Form.QUOTED

    @property
    def names_a_file(self) -> bool:
        """False for a macro and for a module's name."""
        return self.form is Form.QUOTED or self.form is Form.ANGLED

    @property
    def written(self) -> str:
        return {Form.QUOTED: '"{}"', Form.ANGLED: "<{}>"}.get(self.form, "{}").format(self.spelling)

    def respelled(self, spelling: str) -> "Request":
        return self._replace(spelling=spelling)


class Directive(NamedTuple):
    """One `#include`, `#include_next`, `#import` or C++20 `import` that some configuration can reach."""

    request: Request
    line: int
    start: int  # the operand's columns, delimiters included
    end: int
    condition: Condition | None  # None if the directive is always active
    scope_end: int | None  # the line that closes the innermost #if branch around it
    may_be_repeated: bool  # follows a #define or #undef, or stands inside braces, as with X-macro files
    literal: bool  # the spelling stands between start and end, so it can be rewritten
    more_lines: int = 0  # after `line`, if a splice or a comment carries the operand on

    @property
    def spelling(self) -> str:
        return self.request.spelling

    @property
    def written(self) -> str:
        return self.request.written


_FORMS = {'"': Form.QUOTED, "<": Form.ANGLED}


@cache
def _request_parser(kind: EdgeKind, conditional: bool) -> Callable[[str], Request]:
    """A function from an operand to its Request. Most operands recur, so the results are shared."""

    @lru_cache(maxsize=1 << 16)
    def request(operand: str) -> Request:
        if kind is EdgeKind.MODULE:
            return Request(operand, Form.NAMED, kind, conditional)
        form = _FORMS.get(operand[0])
        return Request(operand[1:-1] if form else operand, form or Form.COMPUTED, kind, conditional)

    return request


class Run(NamedTuple):
    """Consecutive includes that differ only in their operand, stored as one string.

    Linux has 340,000 includes and indexing needs only their requests, so a Directive is made on demand.
    """

    operands: str  # one line for each line of the source: the operand as written, or nothing
    kind: EdgeKind
    line: int  # of the first line of `operands`
    start: int
    end: int | None  # None if each operand ends where its length says
    condition: Condition | None
    scope_end: int | None
    may_be_repeated: bool
    literal: bool
    more_lines: int = 0

    def requests(self) -> Iterator[Request]:
        return map(
            _request_parser(self.kind, self.condition is not None), filter(None, self.operands.split("\n"))
        )

    def lines(self) -> list[int]:
        return [line for line, operand in enumerate(self.operands.split("\n"), self.line) if operand]

    def directives(self, wanted: set[Request] | None = None) -> list[Directive]:
        operands, kind, first, start, end, condition, scope_end, may_be_repeated, literal, more = self
        found = []
        for line, operand in enumerate(operands.split("\n"), first):
            request = _request_parser(kind, condition is not None)(operand) if operand else None
            if request and (wanted is None or request in wanted):
                last = start + len(operand) if end is None else end
                found.append(
                    Directive(
                        request, line, start, last, condition, scope_end, may_be_repeated, literal, more
                    )
                )
        return found


class Guard(NamedTuple):
    macro: str
    line: int  # of its #ifndef
    define_line: int


class MistypedGuard(NamedTuple):
    """An #ifndef around a whole file, and a #define below it of nearly the same name."""

    tested: str
    defined: str
    line: int
    define_line: int


class Suppression(NamedTuple):
    """A comment that switches a warning off, such as `NOLINT`."""

    line: int
    code: str | None  # None for every code


class Scan(NamedTuple):
    runs: tuple[Run, ...] = ()
    lines: int | None = None  # None if the file could not be read
    guard: Guard | None = None
    once_line: int | None = None  # the line of an unconditional `#pragma once`
    idempotent: bool = False  # a second inclusion is sure to do nothing
    declares: bool = False  # has declarations outside every #if
    undefs: tuple[str, ...] = ()
    suppressions: tuple[Suppression, ...] = ()
    # Has `\cond` sections or module imports, so Doxygen's list of includes may rightly differ.
    differs_for_doxygen: bool = False
    problem: str = ""  # why the file could not be read
    has_banner: bool = False  # a generator's "do not edit" comment
    code_line: int | None = 1  # includes past this line follow a statement; None in a header that has none
    mistyped_guard: MistypedGuard | None = None
    # Names of files that make no edge: in `__has_include`, `#embed` and a few pragmas.
    probes: tuple[Directive, ...] = ()
    uses_modules: bool = False  # has a C++20 module declaration or import
    module: str = ""  # the C++20 module that it provides, as `m` or `m:part`
    module_line: int | None = None  # of the declaration that does

    def requests(self) -> list[Request]:
        """One for each directive, and much quicker to get than those."""
        return [request for run in self.runs for request in run.requests()]

    def spells(self, text: str) -> bool:
        """Whether any operand contains the text. Quicker than `requests`."""
        return any(text in run.operands for run in self.runs)

    def request_lines(self) -> list[int]:
        """The line of each of `requests`."""
        return [line for run in self.runs for line in run.lines()]

    def same_lines_in(self, other: "Scan") -> dict[int, int]:
        """Where the include on each line stands in another version of the text. Repeats pair up in order."""
        theirs = other.lines_by_request()
        return {
            line: there
            for request, lines in self.lines_by_request().items()
            for line, there in zip(lines, theirs.get(request, ()), strict=False)
        }

    def lines_by_request(self) -> dict[Request, list[int]]:
        lines: dict[Request, list[int]] = {}
        for request, line in zip(self.requests(), self.request_lines(), strict=True):
            lines.setdefault(request, []).append(line)
        return lines

    def directives(self, wanted: set[Request] | None = None) -> list[Directive]:
        """All the directives, or those that make one of the `wanted` requests."""
        return [directive for run in self.runs for directive in run.directives(wanted)]

    def guard_lines(self) -> list[int]:
        """The lines that keep the file from being read twice. A module's declaration is one."""
        lines = [self.guard.line, self.guard.define_line] if self.guard else []
        return [*lines, *filter(None, (self.once_line, self.module_line))]

    def suppresses(self, line: int | None, code: str) -> bool:
        return (line, code) in self.suppressions or (line, None) in self.suppressions
