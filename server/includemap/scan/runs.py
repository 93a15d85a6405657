"""How a Scan stores its directives. Nothing outside this package knows of it.

Most includes stand in runs of lines that differ only in their operand. Linux has 340,000 includes,
and indexing needs only their requests, so a run is one text and a Directive is made on demand.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from includemap.scan.conditions import Condition
from includemap.scan.directives import Directive, EdgeKind, Form, Request

_FORMS = {'"': Form.QUOTED, "<": Form.ANGLED}


@cache
def _reader(kind: EdgeKind, conditional: bool) -> Callable[[str], Request]:
    """From an operand to its request. Most recur in many files, which then share one."""

    @lru_cache(maxsize=1 << 16)
    def request(operand: str) -> Request:
        form = _FORMS.get(operand[0])
        return Request(operand[1:-1] if form else operand, form or Form.COMPUTED, kind, conditional)

    return request


class Run(NamedTuple):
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
        return map(_reader(self.kind, self.condition is not None), filter(None, self.operands.split("\n")))

    def lines(self) -> list[int]:
        return [line for line, operand in enumerate(self.operands.split("\n"), self.line) if operand]

    def directives(self, wanted: set[Request] | None = None) -> list[Directive]:
        operands, kind, first, start, end, condition, scope_end, may_be_repeated, literal, more = self
        found = []
        for line, operand in enumerate(operands.split("\n"), first):
            request = _reader(kind, condition is not None)(operand) if operand else None
            if request and (wanted is None or request in wanted):
                last = start + len(operand) if end is None else end
                found.append(
                    Directive(
                        request, line, start, last, condition, scope_end, may_be_repeated, literal, more
                    )
                )
        return found
