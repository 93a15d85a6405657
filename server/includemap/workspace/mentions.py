"""The names of headers that may be included in ways that an index does not follow."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from includemap.base import limits
from includemap.base.file_kinds import is_source, may_hold_includes
from includemap.base.file_source import FileSource, UnreadableError
from includemap.base.paths import name_of
from includemap.index.snapshot import Index
from includemap.resolve.resolution import Outcome, Via
from includemap.scan.lexer import find_includes
from includemap.workspace.indirect_reads import indirect_reads
from includemap.workspace.workers import Workers

_HEADER = re.compile(r"[\w+.-]+\.(?:h\w*|inl|ipp|t[cp]\w|txx|icc|cuh)\b")
# `#define PORT "win/port.h"`, and `#define PORT win/port` for a macro that adds the rest.
_DEFINITION = re.compile(
    r"define[ \t]+\w+[ \t(](?:[^\n.\\]*+(?:\\\r?\n[^\n.\\]*+)*+\..*|[ \t]*[A-Za-z_][\w/-]*(?=\s*\n))"
)
_LAST_WORD = re.compile(r"[\w-]+$")


def mentioned_headers(source: FileSource, index: Index) -> set[str]:
    """Those that files outside the index include, and, if any include is computed, those that macros name."""
    table, indirect = index.survey.table, indirect_reads(source, index)
    unread = [
        file
        for file in table.files
        if file not in index.scans and (is_source(file) or may_hold_includes(file))
    ]
    defining = sorted(index.scans) if indirect.computing or _has_computed(index) else []
    with Workers() as workers:
        found = [
            *workers.map(partial(_names_in, source, _included), unread),
            *workers.map(partial(_names_in, source, _defined), defining),
        ]
    return set(_in_flags(index) if defining else ()).union(map(name_of, indirect.readers), *found)


def _has_computed(index: Index) -> bool:
    resolutions = index.derived.resolutions.values()
    return any(
        one.outcome is Outcome.COMPUTED or one.via is Via.MACRO for own in resolutions for one in own.values()
    )


def _names_in(source: FileSource, find: Callable[[str], list[str]], file: str) -> set[str]:
    with suppress(UnreadableError):
        return {name for text in find(source.read(file, limits.SOURCE_BYTES)) for name in _names(text)}
    return set()


def _included(text: str) -> list[str]:
    return [one.spelling for one in find_includes(text, other_language=True)]


def _defined(text: str) -> list[str]:
    return _DEFINITION.findall(text)


def _in_flags(index: Index) -> Iterator[str]:
    for database in index.survey.databases:
        commands = [*database.commands, *filter(None, [database.for_folder])]
        for definition in {one for command in commands for one in command.macros}:
            yield from _names(str(definition))


def _names(text: str) -> list[str]:
    return _HEADER.findall(text) or _LAST_WORD.findall(name_of(text))
