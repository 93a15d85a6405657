"""A file's text, its directives and its `#if` branches. A row is a line's number counted from 0."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from includemap.cpp.lexer import DIRECTIVE, find_includes
from includemap.vfs import limits
from includemap.vfs.disk import DISK
from includemap.vfs.file_source import UnreadableError

WORD = re.compile(r"\b[A-Za-z_]\w*+")
_MARK = re.compile(r"IWYU pragma: (?:(begin|end)_)?(keep|export|associated)")
_AFTER_OPERAND = re.compile(r'[>"]\s*(?://.*(?<![\\\r])|/\*(?:(?!\*/).)*\*/)?\s*')


class Marks(NamedTuple):
    """The lines, counted from 1, that include-what-you-use's comments speak of."""

    kept: frozenset[int] = frozenset()  # the exported ones too
    exported: frozenset[int] = frozenset()


class Branch(NamedTuple):
    """The rows of one `#if`, `#elif` or `#else`, between its directive and the next."""

    start: int
    end: int
    is_first: bool


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def exact_text(path: str) -> str:
    """Such that the writer can give back every byte, whatever the encoding. Empty if it cannot be read."""
    try:
        return DISK.read(path, limits.SOURCE_BYTES)
    except UnreadableError:
        return ""


def lines_of(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, a form feed ends none."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def directives_in(code: str) -> Iterator[tuple[str, str, range]]:
    """The keyword, the operand and the rows of each."""
    row = counted = 0
    for directive in DIRECTIVE.finditer(code):
        row, counted = row + code.count("\n", counted, directive.start()), directive.start()
        yield directive[1], directive[2], range(row, row + directive[0].count("\n") + 1)


def branches_in(code: str) -> list[Branch]:
    """In the order in which they begin."""
    branches: list[Branch] = []
    unclosed: list[int] = []
    for keyword, _, rows in directives_in(code):
        if keyword.startswith(("el", "endif")) and unclosed:
            last = unclosed.pop()
            branches[last] = branches[last]._replace(end=rows.start)
        if keyword.startswith(("if", "el")):
            unclosed.append(len(branches))
            branches.append(Branch(rows.stop, rows.stop, keyword.startswith("if")))
    return branches


def without_branches(code: str, branches: Iterable[Branch]) -> str:
    """The other rows keep their numbers."""
    lines = code.split("\n")
    for start, end, _ in branches:
        lines[start:end] = [""] * (end - start)
    return "\n".join(lines)


def tests_in(code: str) -> Iterator[tuple[int, str]]:
    """Each name that an `#if` tests, with its row."""
    for keyword, operand, rows in directives_in(code):
        if keyword.startswith(("if", "elif")):
            names = WORD.findall(re.sub(r"__has_\w+\s*\([^()]*\)", "", operand))
            yield from ((rows.start, one) for one in names if one != "defined" and "__has_" not in one)


def tested_in(code: str) -> set[str]:
    return {name for _, name in tests_in(code)}


def marked_lines(text: str) -> Marks:
    marks: dict[int, str] = {}
    region = ""
    for number, line in enumerate(text.split("\n") if "IWYU" in text else (), 1):
        mark = _MARK.search(line)
        if mark and mark[1]:
            region = mark[2] if mark[1] == "begin" else ""
        if mark or region:
            marks[number] = mark[2] if mark and region != "export" else region
    return Marks(frozenset(marks), frozenset(number for number, word in marks.items() if word == "export"))


def directives_in_braces(code: str) -> Iterator[int]:
    """Their lines, counted from 1."""
    depth = 0
    for number, line in enumerate(code.split("\n"), 1):
        if depth > 0 and "#" in line:
            yield number
        depth += line.count("{") - line.count("}")


def stands_alone(line: str, spelling: str) -> bool:
    """Whether deleting the line deletes the include and a comment, and no more."""
    return line.lstrip().startswith("#") and any(
        one.spelling == spelling and _AFTER_OPERAND.fullmatch(line, one.end) for one in find_includes(line)
    )
