"""Detects renames by the similarity of texts.

git has this too, but not across submodules, nor for a file that was moved and not yet added.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

from includemap.cpp.lexer import find_includes
from includemap.vfs import limits
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.paths import name_of, shared_depth

_MIN_SIMILARITY = 0.5  # of the longer text, as in git
_MIN_SIMILARITY_SAME_NAME = 0.2
_MAX_FILES_PER_LINE = 20  # a line that more files have, such as a licence's, leads to no candidate
_Lines = Counter[str]


def lines_of(source: FileSource, files: Iterable[str]) -> dict[str, _Lines]:
    """The non-blank lines of each file that can be read."""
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


def find_renames(deleted: Mapping[str, _Lines], added: Mapping[str, _Lines]) -> dict[str, str]:
    """From old path to new. The most similar files are paired first."""
    by_line: dict[str, list[str]] = {}
    by_name: dict[str, list[str]] = {}
    for file, lines in added.items():
        by_name.setdefault(name_of(file), []).append(file)
        for line in lines:
            by_line.setdefault(line, []).append(file)
    pairs = []
    for old, lines in deleted.items():
        sharing = (files for line in lines if len(files := by_line.get(line, [])) <= _MAX_FILES_PER_LINE)
        for new in set(by_name.get(name_of(old), ())).union(*sharing):
            similarity, has_same_name = _similarity(lines, added[new]), name_of(old) == name_of(new)
            if similarity >= (_MIN_SIMILARITY_SAME_NAME if has_same_name else _MIN_SIMILARITY):
                pairs.append((-similarity, -shared_depth(_backwards(old), _backwards(new)), old, new))
    renames: dict[str, str] = {}
    taken: set[str] = set()
    for *_, old, new in sorted(pairs):
        if old not in renames and new not in taken:
            renames[old] = new
            taken.add(new)
    return renames


def _similarity(one: _Lines, other: _Lines) -> float:
    return 1 if one == other else _length(one & other) / max(_length(one), _length(other))


def _length(lines: _Lines) -> int:
    return sum(len(line) * number for line, number in lines.items())


def _backwards(path: str) -> str:
    return "/".join(path.split("/")[::-1])
