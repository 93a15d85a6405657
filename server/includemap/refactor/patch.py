"""Takes lines out of a text and puts lines in, and writes the difference as a patch for `git apply`."""

import difflib
import re
from collections import defaultdict

from includemap.cpp.source_text import as_bytes, lines_of
from includemap.vfs.text import encode

_ODD = re.compile(r'["\\\x00-\x1f\x7f]')


def diff(path: str, original: bytes | None, new_text: str) -> str:
    """`original` is None for a new file. A byte that is not UTF-8 stands in the patch as a surrogate."""
    old_name, original = "/dev/null" if original is None else _name(f"a/{path}"), original or b""
    old, new = (one.decode(errors="surrogateescape") for one in (original, encode(new_text, original)))
    lines = difflib.unified_diff(lines_of(old), lines_of(new), old_name, _name(f"b/{path}"))
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _name(path: str) -> str:
    if _ODD.search(path):
        return '"{}"'.format(_ODD.sub(lambda one: f"\\{as_bytes(one[0])[0]:03o}", path))
    return f"{path}\t" if " " in path else path


class LineEditor:
    """A text's lines, counted from 0, and what is to change in them."""

    def __init__(self, text: str, removed: set[int]) -> None:
        self.lines = text.split("\n")
        self._end = "\r" if self.lines[0].endswith("\r") else ""
        self._removed = removed
        self._before: dict[int, list[str]] = defaultdict(list)

    def insert(self, at: int, lines: list[str]) -> None:
        self._before[at] += (line + self._end for line in lines)

    def inserted(self) -> list[tuple[int, str]]:
        return [(at, line.strip()) for at, lines in self._before.items() for line in lines]

    def is_blank(self, at: int) -> bool:
        return at < len(self.lines) and not self.lines[at].strip()

    def text(self) -> str:
        """Where an edit brings two blank lines together, one goes."""
        kept: list[str] = []
        is_seam = False
        for at, line in enumerate([*self.lines, None]):
            for new in self._before.get(at, ()):
                kept += [new] if new.strip() or (kept and kept[-1].strip()) else []
                is_seam = True
            if at in self._removed:
                is_seam = True
            elif line is not None:
                is_spare = is_seam and not line.strip() and not (kept and kept[-1].strip())
                kept += [] if is_spare and at + 1 < len(self.lines) else [line]
                is_seam = False
        return "\n".join(kept)

    def proof_text(self) -> str:
        """The same code with each line under its old number, so that __LINE__ changes no machine code."""
        kept: list[str] = []
        for at, line in enumerate([*self.lines, ""]):
            if at in self._before:
                kept += [*self._before[at], f"#line {at + 1}"]
            kept.append("" if at in self._removed else line)
        return "\n".join(kept)
