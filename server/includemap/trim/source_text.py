"""A file's text, its code without its comments and literals, and the `#if` branches in it."""

import re
from typing import NamedTuple

from includemap.base import limits
from includemap.base.disk import DISK
from includemap.base.file_source import UnreadableError

_NOT_CODE = re.compile(
    r"""/\*(?s:.*?)(?:\*/|\Z)
    | //(?:[^\n\\]++|\\\r?\n?)*+
    | "(?<=R")([^\s()\\]{0,16})\((?s:.*?)(?:\)\1"|\Z)
    | "(?:[^"\\\n]++|\\\r?(?s:.))*+"?
    | '(?<![\da-fA-F]')(?:[^'\\\n]++|\\.)*+'?  # but not in 1'000
    """,
    re.VERBOSE,
)
DIRECTIVE = re.compile(r"(?m)^[ \t]*+#[ \t]*+(\w*+)((?:[^\n\\]++|\\\r?\n?)*+)")
WORD = re.compile(r"\b[A-Za-z_]\w*+")


class Arm(NamedTuple):
    """The lines of one `#if`, `#elif` or `#else`, between its directive and the next. Counted from 0."""

    start: int
    end: int
    is_first: bool


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def exact_text(path: str) -> str:
    """Such that `as_bytes` gives back every byte, whatever the encoding."""
    try:
        return DISK.data(path, limits.SOURCE_BYTES).decode(errors="surrogateescape")
    except UnreadableError:
        return ""  # the compiler will say what is wrong with it


def lines_of(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, a form feed ends none."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def code_of(text: str) -> str:
    """Each line keeps its number. A literal becomes an empty string."""

    def blank(found: re.Match[str]) -> str:
        return (" " if found[0][0] == "/" else '""') + "\n" * found[0].count("\n")

    return _NOT_CODE.sub(blank, text.removeprefix("\ufeff"))


def arms_of(code: str) -> list[Arm]:
    """In the order in which they begin."""
    arms: list[Arm] = []
    unclosed: list[int] = []
    line = counted = 0
    for directive in DIRECTIVE.finditer(code):
        line += code.count("\n", counted, directive.start())
        counted, keyword = directive.start(), directive[1]
        if keyword.startswith(("el", "endif")) and unclosed:
            last = unclosed.pop()
            arms[last] = arms[last]._replace(end=line)
        if keyword.startswith(("if", "el")):
            unclosed.append(len(arms))
            start = line + directive[0].count("\n") + 1
            arms.append(Arm(start, start, keyword.startswith("if")))
    return arms


def tested_in(code: str) -> set[str]:
    """The names that its `#if`s test."""
    tests = (one[2] for one in DIRECTIVE.finditer(code) if one[1].startswith(("if", "elif")))
    return {name for test in tests if "__has_" not in test for name in WORD.findall(test)} - {"defined"}
