"""Comments that switch a warning off."""

import re

from includemap.scan.file_scan import Silencer
from includemap.scan.runs import Run

_MARK = re.compile(
    r"includemap:[ \t]*ignore(?:\[([\w, -]{0,400})\])?|NOLINT(NEXTLINE|BEGIN|END)?|IWYU pragma: keep"
)
_DUPLICATE = "duplicate-include"


def find_silencers(text: str, runs: list[Run]) -> tuple[Silencer, ...]:
    if "NOLINT" not in text and "includemap:" not in text and "IWYU" not in text:
        return ()
    silenced: list[Silencer] = []
    marks: dict[int, bool] = {}  # line → whether a NOLINTBEGIN region is open after it
    line, counted = 1, 0
    for mark in _MARK.finditer(text):
        line += text.count("\n", counted, mark.start())
        counted = mark.start()
        if mark[0].startswith("includemap"):
            codes = [code.strip() for code in mark[1].split(",")] if mark[1] else [None]
            silenced += [Silencer(line, code) for code in codes]
        elif mark[2] in ("BEGIN", "END"):
            marks[line] = mark[2] == "BEGIN"
        else:
            silenced.append(Silencer(line + 1 if mark[2] else line, _DUPLICATE))
    inside = False
    for line in sorted({*marks, *(line for run in runs for line in run.lines())}):
        inside = marks.get(line, inside)
        if inside:
            silenced.append(Silencer(line, _DUPLICATE))
    return tuple(silenced)
