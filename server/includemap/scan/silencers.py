"""Comments that switch a warning off."""

import re

from includemap.scan.directives import ANY_CODE, Block

_MARK = re.compile(
    r"includemap:[ \t]*ignore(?:\[([\w, -]{0,400})\])?|NOLINT(NEXTLINE|BEGIN|END)?|IWYU pragma: keep"
)
_DUPLICATE = "duplicate-include"


def silenced_lines(text: str, blocks: list[Block]) -> tuple[tuple[int, str], ...]:
    if "NOLINT" not in text and "includemap:" not in text and "IWYU" not in text:
        return ()
    silenced: list[tuple[int, str]] = []
    marks: dict[int, bool] = {}  # line → whether a NOLINTBEGIN region is open after it
    line, counted = 1, 0
    for mark in _MARK.finditer(text):
        line += text.count("\n", counted, mark.start())
        counted = mark.start()
        if mark[0].startswith("includemap"):
            silenced += [(line, code.strip()) for code in (mark[1] or ANY_CODE).split(",")]
        elif mark[2] in ("BEGIN", "END"):
            marks[line] = mark[2] == "BEGIN"
        else:
            silenced.append((line + bool(mark[2]), _DUPLICATE))
    inside = False
    for line in sorted({*marks, *(line for block in blocks for _, line in block.by_line())}):
        inside = marks.get(line, inside)
        if inside:
            silenced.append((line, _DUPLICATE))
    return tuple(silenced)
