"""Files that the index leaves out, and that include the project's headers all the same.

They are grammars, templates of sources, and vendored or excluded sources that nothing includes.
"""

import posixpath
import re
from typing import NamedTuple

from includemap.base.file_kinds import extension, is_source
from includemap.base.paths import folder_of, name_of
from includemap.index.snapshot import Index
from includemap.queries.roles import is_maintained
from includemap.trim.source_text import exact_text

_GRAMMARS = frozenset({"y", "yy", "ypp", "yxx", "l", "ll", "lpp", "lxx", "lex", "rl", "re", "gperf", "i"})
_TEMPLATE_MARK = re.compile(r"\.(?:in|cmake|tmpl|template|j2|jinja2?)$")
_INCLUDE = re.compile(r'(?m)^\ufeff?[ \t]*#[ \t]*(?:include|import)[ \t]*["<]([^">\n]+)')
_UPWARDS = re.compile(r"^(?:\.\.?/)+")


class Bystander(NamedTuple):
    headers: list[str]  # those of the project that it may mean
    spellings: list[str]  # of all its includes


def bystanders(index: Index) -> dict[str, Bystander]:
    table, found = index.survey.table, {}
    for file in table.files:
        if file not in index.scans and _holds_code(file) and not table.is_ignored(file):
            spellings = _INCLUDE.findall(exact_text(file))
            meant = (one for spelling in spellings for one in _meanings(index, file, spelling))
            if headers := [one for one in meant if one in index.scans and is_maintained(index, one)]:
                found[file] = Bystander(headers, spellings)
    return found


def _holds_code(file: str) -> bool:
    name = _TEMPLATE_MARK.sub("", file)
    return is_source(name) or extension(name) in _GRAMMARS


def _meanings(index: Index, file: str, spelling: str) -> list[str]:
    """No flags are known for the file, so any path that ends so will do."""
    table, beside = index.survey.table, posixpath.normpath(f"{folder_of(file)}/{spelling}")
    if beside in table.files:
        return [beside]
    return [one for one in table.named(name_of(spelling)) if one.endswith(f"/{_UPWARDS.sub('', spelling)}")]
