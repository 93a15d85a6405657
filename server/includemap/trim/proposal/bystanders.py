"""Files that the index leaves out, and that include the project's headers all the same.

They are grammars, linker scripts, templates, generators, and excluded sources that nothing includes.
"""

import posixpath
from contextlib import suppress
from typing import NamedTuple

from includemap.base.disk import DISK
from includemap.base.file_kinds import extension, is_source, may_hold_includes
from includemap.base.file_source import UnreadableError
from includemap.base.limits import MEGABYTE, SOURCE_BYTES
from includemap.base.paths import ends_with, folder_of, name_of, tail_of
from includemap.index.snapshot import Index
from includemap.queries.roles import is_maintained
from includemap.scan.lexer import find_includes

# No build reads the includes that these quote.
_NOT_BUILT = frozenset(
    "adoc diff dox htm html i ii json log markdown md orig patch rej rst svg tex texi txt xml".split()  # noqa: SIM905
)


class Bystander(NamedTuple):
    headers: list[str]  # those of the project that it may mean
    spellings: list[str]  # of all its includes


def bystanders(index: Index) -> dict[str, Bystander]:
    table, found = index.survey.table, {}
    for file in table.files:
        if file not in index.scans and not table.is_ignored(file):
            spellings = _spellings(file)
            meant = (one for spelling in spellings for one in meanings(index, file, spelling))
            if headers := [one for one in meant if one in index.scans and is_maintained(index, one)]:
                found[file] = Bystander(headers, spellings)
    return found


def _spellings(file: str) -> list[str]:
    is_known = is_source(file) or may_hold_includes(file)
    if is_known or extension(file) not in _NOT_BUILT:
        with suppress(UnreadableError):
            text = DISK.read(file, SOURCE_BYTES if is_known else MEGABYTE)
            if is_known or ("#include" in text and "\0" not in text):
                return [one.spelling for one in find_includes(text, other_language=not is_source(file))]
    return []


def meanings(index: Index, file: str, spelling: str) -> list[str]:
    """No flags are known for the file, so any path that ends so will do."""
    table, beside = index.survey.table, posixpath.normpath(f"{folder_of(file)}/{spelling}")
    if beside in table.files:
        return [beside]
    return [one for one in table.named(name_of(spelling)) if ends_with(one, tail_of(spelling))]
