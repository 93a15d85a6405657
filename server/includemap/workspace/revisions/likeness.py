"""Which of the files that went and came are the same, renamed.

git would say, but not across submodules, nor for a file that was moved and not yet added.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

from includemap.base import limits
from includemap.base.file_source import FileSource, UnreadableError
from includemap.base.paths import name_of, shared_depth
from includemap.scan.lexer import find_includes

_ALIKE = 0.5  # of the longer text, as in git
_ALIKE_WITH_ONE_NAME = 0.2
_COMMON = 20  # a line that more files have, such as a licence's, leads to no candidate

Lines = Counter[str]


def lines_of(source: FileSource, files: Iterable[str]) -> dict[str, Lines]:
    found = {}
    for file in files:
        with suppress(UnreadableError):
            text = _without_included_folders(source.read(file, limits.SOURCE_BYTES))
            found[file] = Counter(filter(None, map(str.strip, text.splitlines())))
    return found


def _without_included_folders(text: str) -> str:
    """A move changes the folders in a file's includes, and it is still the same file."""
    parts: list[str] = []
    start = 0
    for include in find_includes(text):
        parts += text[start : include.start], name_of(include.spelling)
        start = include.end
    return "".join((*parts, text[start:]))


def renames_among(went: Mapping[str, Lines], came: Mapping[str, Lines]) -> dict[str, str]:
    """From old path to new. The most alike are paired first."""
    having: dict[str, list[str]] = {}
    named: dict[str, list[str]] = {}
    for file, lines in came.items():
        named.setdefault(name_of(file), []).append(file)
        for line in lines:
            having.setdefault(line, []).append(file)
    pairs = []
    for old, lines in went.items():
        sharing = (files for line in lines if len(files := having.get(line, [])) <= _COMMON)
        for new in set(named.get(name_of(old), ())).union(*sharing):
            likeness, has_name = _likeness(lines, came[new]), name_of(old) == name_of(new)
            if likeness >= (_ALIKE_WITH_ONE_NAME if has_name else _ALIKE):
                pairs.append((-likeness, -shared_depth(_backwards(old), _backwards(new)), old, new))
    renames: dict[str, str] = {}
    taken: set[str] = set()
    for *_, old, new in sorted(pairs):
        if old not in renames and new not in taken:
            renames[old] = new
            taken.add(new)
    return renames


def _likeness(one: Lines, other: Lines) -> float:
    return 1 if one == other else _length(one & other) / max(_length(one), _length(other))


def _length(lines: Lines) -> int:
    return sum(len(line) * number for line, number in lines.items())


def _backwards(path: str) -> str:
    return "/".join(path.split("/")[::-1])
