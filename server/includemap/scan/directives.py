"""One include in a file's text. Lines count from 1; columns are UTF-16 units from 0."""

from enum import StrEnum
from typing import NamedTuple

from includemap.scan.conditions import Condition


class Form(StrEnum):
    QUOTED = "quoted"
    ANGLED = "angled"
    COMPUTED = "computed"  # the operand is a macro whose value is not known


class EdgeKind(StrEnum):
    """How one file comes to read another."""

    INCLUDE = "include"
    INCLUDE_NEXT = "include_next"
    IMPORT = "import"
    FORCED = "forced"  # by a compiler flag, such as -include


class Request(NamedTuple):
    """All of an include that has a say in which file it means."""

    spelling: str  # without delimiters; the operand's text if it is computed
    form: Form
    kind: EdgeKind = EdgeKind.INCLUDE
    conditional: bool = False

    @property
    def quoted(self) -> bool:
        return self.form is Form.QUOTED

    @property
    def written(self) -> str:
        return {Form.QUOTED: '"{}"', Form.ANGLED: "<{}>"}.get(self.form, "{}").format(self.spelling)

    def respelled(self, spelling: str) -> "Request":
        return self._replace(spelling=spelling)


class Directive(NamedTuple):
    """One `#include`, `#include_next` or `#import` that some configuration can reach."""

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
