"""What scanning one file yields."""

from typing import NamedTuple

from includemap.scan.directives import Directive, Request
from includemap.scan.runs import Run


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


class Silencer(NamedTuple):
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
    silencers: tuple[Silencer, ...] = ()
    # Has `\cond` sections or module imports, so Doxygen's list of includes may rightly differ.
    differs_for_doxygen: bool = False
    problem: str = ""  # why the file could not be read
    has_banner: bool = False  # a generator's
    code_line: int | None = 1  # includes past this line follow a statement; None in a header that has none
    mistyped_guard: MistypedGuard | None = None
    # Names of files that make no edge: in `__has_include`, `#embed` and a few pragmas.
    probes: tuple[Directive, ...] = ()

    def requests(self) -> list[Request]:
        """One for each directive, and much quicker to get than those."""
        return [request for run in self.runs for request in run.requests()]

    def spells(self, text: str) -> bool:
        """Whether any operand holds the text. Quicker still."""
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
        """All of them, or those that make one of the `wanted` requests."""
        return [directive for run in self.runs for directive in run.directives(wanted)]

    def guard_lines(self) -> list[int]:
        """The lines that keep the file from being read twice."""
        lines = [self.guard.line, self.guard.define_line] if self.guard else []
        return [*lines, self.once_line] if self.once_line else lines

    def silences(self, line: int | None, code: str) -> bool:
        return (line, code) in self.silencers or (line, None) in self.silencers
