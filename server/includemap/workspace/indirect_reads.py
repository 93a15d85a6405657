"""Project files that a compiler reads by ways that the graph does not follow, and that only the disk can show.

A library's header may include one of the project's, as `FreeRTOS.h` does `FreeRTOSConfig.h`. A header that is
reached through a symbolic link looks beside the link.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial

from includemap.cpp.lexer import find_includes
from includemap.cpp.scan import Form, Request
from includemap.cpp.scanner import scan_file
from includemap.cpp.standard_headers import LIBC, STANDARD, is_of_the_system
from includemap.features.impact import IndirectReads
from includemap.index.graph import reach
from includemap.index.resolution import Outcome, Via
from includemap.index.resolver import SYSTEM_INCLUDE_FOLDERS, Resolver
from includemap.index.snapshot import Index
from includemap.vfs import limits
from includemap.vfs.file_kinds import is_source, may_hold_includes
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.paths import join, name_of
from includemap.vfs.workers import Workers

_HEADER = re.compile(r"(?<![\w+.-])[\w+.-]+\.(?:h\w*|inl|ipp|t[cp]\w|txx|icc|cuh)\b")
# `#define PORT "win/port.h"`, and `#define PORT win/port` for a macro that adds the rest.
_DEFINITION = re.compile(
    r"define[ \t]+\w+[ \t(](?:[^\n.\\]*+(?:\\\r?\n[^\n.\\]*+)*+\..*|[ \t]*[A-Za-z_][\w/-]*(?=\s*\n))"
)
_LAST_WORD = re.compile(r"[\w-]+$")


def indirect_reads(source: FileSource, index: Index) -> IndirectReads:
    resolver = Resolver(index.workspace.table, index.workspace.rules, source)
    found = _LibraryIncludes(source, index, resolver).run()
    for file, reader in (*_beside_links(index, resolver), *_in_place_of_system_headers(index, resolver)):
        found.readers.setdefault(file, set()).add(reader)
    return found


class _LibraryIncludes:
    """Follows the includes of the headers that are not indexed, in all branches, under the builds that reach them."""

    def __init__(self, source: FileSource, index: Index, resolver: Resolver) -> None:
        self._index = index
        self._resolver = resolver
        self._requests = cache(lambda header: scan_file(source, header)[0].requests())
        self._installed = cache(self._find_installed)
        self._includers: defaultdict[str, set[str]] = defaultdict(set)
        self._builds: dict[str, int] = {}
        self._pending: deque[str] = deque()

    def run(self) -> IndirectReads:
        index = self._index
        if not (index.workspace.rules.builds or index.workspace.rules.include_paths):
            return IndirectReads({}, set())  # no folder of the project is known to be searched
        for file, resolutions in index.derived.resolutions.items():
            for request, found in resolutions.items():
                if found.outside or not found.targets:
                    self._reach(file, found.outside or self._installed(request), index.builds_reaching(file))
        computing = set()
        while self._pending:
            header = self._pending.popleft()
            builds = self._builds[header]
            for request in self._requests(header):
                if request.form is Form.COMPUTED:
                    computing.add(header)
                else:
                    self._reach(
                        header, self._find(header, request, builds) or self._installed(request), builds
                    )
        own = [file for file in self._includers if file in index.scans or index.root_of(file)]
        return IndirectReads({file: self._leading_to([file]) for file in own}, self._leading_to(computing))

    def _find(self, header: str, request: Request, builds: int) -> list[str]:
        if self._resolver.is_fully_known(builds):
            return list(self._resolver.destinations(header, request, builds))
        found = self._resolver.resolve(header, request, builds)
        return [*found.targets, *found.outside, *found.candidates]

    def _reach(self, includer: str, headers: Iterable[str], builds: int) -> None:
        for header in headers:
            is_library = header not in self._index.scans
            if is_library or includer in self._builds:
                self._includers[header].add(includer)
            known = self._builds.get(header)
            if is_library and (known is None or builds & ~known):
                self._builds[header] = builds | (known or 0)
                self._pending.append(header)

    def _find_installed(self, request: Request) -> list[str]:
        """Finds a library in the compilers' default folders. The system's own headers are too many to follow."""
        if request.form is Form.COMPUTED or is_of_the_system(request.spelling):
            return []
        paths = (f"{folder}/{request.spelling}" for folder in SYSTEM_INCLUDE_FOLDERS)
        return list(filter(None, map(self._resolver.finder.find, paths)))

    def _leading_to(self, files: Iterable[str]) -> set[str]:
        """The indexed files from which library headers lead to one of these."""
        includers = {one for file in files for one in self._includers[file]}
        libraries = reach(self._includers, includers & self._builds.keys(), within=self._builds.keys())
        return includers.union(*map(self._includers.__getitem__, libraries)) - self._builds.keys()


def _beside_links(index: Index, resolver: Resolver) -> Iterator[tuple[str, str]]:
    """Each file that a linked header's quoted include means from the link's folder, with that header."""
    for link, header in index.workspace.table.links.items():
        for request in index.scans[header].requests() if header in index.scans else ():
            if request.quoted:
                found = resolver.resolve(link, request, index.builds_reaching(header))
                yield from ((file, header) for file in found.targets)


def _in_place_of_system_headers(index: Index, resolver: Resolver) -> Iterator[tuple[str, str]]:
    """A project's `stdint.h` in a search folder also serves the system's headers that include that name."""
    table, builds = index.workspace.table, index.workspace.rules.builds
    every_build = (1 << len(builds.paths)) - 1
    names = [name for name in STANDARD | LIBC if builds and table.named(name_of(name))]
    for name in names:
        for file, serving in resolver.destinations("", Request(name, Form.ANGLED), every_build).items():
            if file in table.files:
                users = index.memo(_including_system_headers)
                yield from ((file, user) for user in users if index.builds_reaching(user) & serving)


def _including_system_headers(index: Index) -> list[str]:
    return [
        file
        for file, resolutions in index.derived.resolutions.items()
        if any(not found.targets and is_of_the_system(one.spelling) for one, found in resolutions.items())
    ]


def mentioned_headers(source: FileSource, index: Index) -> set[str]:
    """The names of headers that may be included in ways that the index does not follow.

    They are those that other files include, that unknown flags name and, if any include is computed, that macros name.
    """
    table, indirect = index.workspace.table, indirect_reads(source, index)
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
    names = {*map(name_of, indirect.readers), *_in_unknown_flags(source, index)}
    return names.union(_in_macro_flags(index) if defining else (), *found)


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


def _in_macro_flags(index: Index) -> Iterator[str]:
    for database in index.workspace.databases:
        for definition in {one for command in database.all_commands for one in command.macros}:
            yield from _names(str(definition))


def _in_unknown_flags(source: FileSource, index: Index) -> Iterator[str]:
    """The headers in such a flag, and in the file that it names, such as an overlay or a specs file."""
    commands = (command for database in index.workspace.databases for command in database.all_commands)
    for directory, flag in {(one.directory, flag) for one in commands for flag in one.unknown_flags}:
        yield from _HEADER.findall(flag)
        path = join(directory, re.split("[ =,]", flag)[-1])
        with suppress(UnreadableError):
            yield from _HEADER.findall(source.read(path, limits.SETTINGS_BYTES))


def _names(text: str) -> list[str]:
    return _HEADER.findall(text) or _LAST_WORD.findall(name_of(text))
