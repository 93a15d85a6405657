"""Reads a compiler's arguments into a CompileCommand."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from sys import intern

from includemap.base import limits
from includemap.base.file_source import FileSource, UnreadableError
from includemap.base.paths import folder_of, join, name_of
from includemap.base.problems import Problem
from includemap.build.command import CompileCommand, Dialect, HeaderMap, MacroFlag, SearchPath
from includemap.build.drivers import GCC, MSVC, Family, Flag, Role, family_of, program_name
from includemap.build.header_map import read_header_map
from includemap.build.shell_words import split_command

_LAUNCHER = re.compile(r"(?i)(?:^|[/\\])(?:s?ccache|distcc|icecc|buildcache|gomacc|env)(?:\.exe)?$")
# As in `env CCACHE_DIR=x ccache g++`. One that may change the search leaves the driver unknown.
_ASSIGNMENT = re.compile(r"(?!\w*(?:PATH|INCLUDE)=)\w+=")
_SYSROOT_MARKS = ("=", "$SYSROOT")
_BELOW_A_SYSROOT = ("usr/local/include", "usr/include")
_PREFIXED = {Role.PREFIXED_USER_FOLDER: Role.USER_FOLDER, Role.PREFIXED_SYSTEM_FOLDER: Role.SYSTEM_FOLDER}


class FlagReader:
    """Reads the commands of one database, which share most of their folders and response files."""

    def __init__(self, source: FileSource) -> None:
        self.problems: list[Problem] = []
        self._source = source
        self._responses: dict[str, list[str] | None] = {}
        self._folders: dict[tuple[str, str], str] = {}
        self._forced: dict[tuple[str, str], str] = {}
        self._maps: dict[tuple[str, str], HeaderMap | None] = {}
        self._search_paths: dict[SearchPath, SearchPath] = {}

    def command(self, unit: str, directory: str, words: Sequence[str]) -> CompileCommand:
        """`words` begin with the launcher or the driver, if the command has one."""
        launcher, driver, rest = _programs(words)
        # The first word may be a launcher that we do not know.
        is_msvc = "--driver-mode=cl" in rest or (bool(rest) and family_of(rest[0]) is MSVC)
        family = MSVC if is_msvc else family_of(driver)
        unknown = [f"the driver {program_name(driver)}"] if driver and not family else []
        family = family or GCC
        arguments = tuple(map(intern, self._expanded(rest, directory, family, unknown)))
        flags = family.flags(arguments)
        last = dict(flags)
        path = self._search_path(flags, directory, "-nostdinc" not in arguments, unknown)
        path = path._replace(unit_folder=folder_of(unit)) if family is MSVC else path
        return CompileCommand(
            unit=unit,
            directory=intern(directory),
            launcher=launcher,
            driver=driver,
            arguments=arguments,
            dialect=family.dialect,
            search_path=self._search_paths.setdefault(path, path),
            macros=tuple(_macros(flags)),
            standard=last.get(Role.STANDARD, ""),
            language=last.get(Role.LANGUAGE, ""),
        )

    def _search_path(
        self, flags: list[Flag], directory: str, has_usual_folders: bool, unknown: list[str]
    ) -> SearchPath:
        values = _by_role(flags)
        sysroot = (values.get(Role.HEADER_SYSROOT) or values.get(Role.SYSROOT) or [""])[-1]

        def folders(role: Role) -> dict[str, None]:
            written = filter(None, values.get(role, ()))
            return dict.fromkeys(self._folder(directory, _in_sysroot(sysroot, one)) for one in written)

        system = folders(Role.SYSTEM_FOLDER)
        if sysroot and has_usual_folders:
            usual = (self._folder(directory, f"{sysroot}/{one}") for one in _BELOW_A_SYSROOT)
            system |= dict.fromkeys(filter(self._source.is_folder, usual))
        system |= folders(Role.LAST_FOLDER)
        # A folder given both ways keeps only its place among the system folders.
        user = [folder for folder in folders(Role.USER_FOLDER) if folder not in system]
        quoted = [folder for folder in folders(Role.QUOTE_FOLDER) if folder not in system]
        maps = {one: self._map(directory, one) for one in (*quoted, *user, *system) if one.endswith(".hmap")}
        unknown += (
            f"the header map {name_of(path)}" for path, read in maps.items() if not (read and read.is_whole)
        )
        return SearchPath(
            quoted=tuple(quoted),
            angled=(*user, *system),
            forced=tuple(dict.fromkeys(self._header(directory, one) for one in values.get(Role.FORCED, ()))),
            frameworks=tuple(folders(Role.FRAMEWORK_FOLDER)),
            maps=tuple(filter(None, maps.values())),
            looks_beside=Role.SPLIT not in values,
            not_understood=tuple(dict.fromkeys([*unknown, *values.get(Role.NOT_UNDERSTOOD, ())])),
        )

    def _map(self, directory: str, path: str) -> HeaderMap | None:
        key = (directory, path)
        if key not in self._maps:
            self._maps[key] = read_header_map(self._source, path, directory)
        return self._maps[key]

    def _folder(self, directory: str, value: str) -> str:
        key = (directory, value)
        if key not in self._folders:
            self._folders[key] = self._source.real_path(os.path.join(directory, value.replace("\\", "/")))
        return self._folders[key]

    def _header(self, directory: str, value: str) -> str:
        """A forced include is first looked for where the compiler runs."""
        key = (directory, value)
        if key not in self._forced:
            spelling = value.replace("\\", "/")
            local = join(directory, spelling)
            self._forced[key] = self._source.real_path(local) if self._source.is_file(local) else spelling
        return self._forced[key]

    def _expanded(
        self, words: Sequence[str], directory: str, family: Family, unknown: list[str]
    ) -> Iterator[str]:
        pending = list(reversed(words))
        opened = set()  # a response file may name itself
        while pending:
            word = pending.pop()
            if family.response_flags and word.partition("=")[0] in family.response_flags:
                names = word.partition("=")[2] or (pending.pop() if pending else "")
                pending += [
                    f"@{name}" for name in reversed(names.split(",") if family.has_lists else [names])
                ]
            elif not word.startswith("@"):
                yield word
            elif word not in opened:
                opened.add(word)
                path = join(directory, word[1:].replace("\\", "/"))
                if (more := self._response(path, family.dialect is Dialect.MSVC)) is None:
                    unknown.append(f"the response file {name_of(path)}")
                pending += reversed(more or ())

    def _response(self, path: str, msvc: bool) -> list[str] | None:
        if path not in self._responses:
            try:
                self._responses[path] = split_command(self._source.read(path, limits.SETTINGS_BYTES), msvc)
            except (UnreadableError, ValueError) as error:
                # CMake names a .modmap for each unit, and writes it only during the build.
                self._responses[path] = [] if path.endswith(".modmap") else None
                if self._responses[path] is None:
                    self.problems.append(Problem(path, f"response file not read: {error}"))
        return self._responses[path]


def _programs(words: Sequence[str]) -> tuple[tuple[str, ...], str, Sequence[str]]:
    """The launcher, the driver, and the words that are left."""
    words = ["env", *words] if words and _ASSIGNMENT.match(words[0]) else words
    launching = takewhile(lambda word: _LAUNCHER.search(word) or _ASSIGNMENT.match(word), words)
    at = len(list(launching))
    if at == len(words) or words[at].startswith(("-", "@")):
        return tuple(words[:at]), "", words[at:]
    return tuple(words[:at]), words[at], words[at + 1 :]


def _by_role(flags: list[Flag]) -> dict[Role, list[str]]:
    """The values in order, once the flags that act on other flags have done so."""
    values: dict[Role, list[str]] = {}
    for role, value in flags:
        if role in _PREFIXED:
            role, value = _PREFIXED[role], values.get(Role.PREFIX, [""])[-1] + value
        elif role is Role.FOLDER_IN_SYSROOT:
            role, value = Role.SYSTEM_FOLDER, f"={value}"
        elif role is Role.SPLIT:
            values[Role.QUOTE_FOLDER] = values.pop(Role.USER_FOLDER, []) + values.get(Role.QUOTE_FOLDER, [])
        values.setdefault(role, []).append(value)
    return values


def _in_sysroot(sysroot: str, folder: str) -> str:
    if not folder.startswith(_SYSROOT_MARKS):
        return folder
    rest = folder.removeprefix("=").removeprefix("$SYSROOT")
    return f"{sysroot}/{rest}" if sysroot else rest


def _macros(flags: list[Flag]) -> Iterator[MacroFlag]:
    for role, text in flags:
        if role is Role.DEFINE:
            name, equals, value = text.partition("=")
            yield MacroFlag(intern(name), value if equals else "1")
        elif role is Role.UNDEFINE:
            yield MacroFlag(text, None)
