"""Reads a compiler's arguments into a CompileCommand."""

import os
import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from sys import intern

from includemap.base import limits
from includemap.base.file_source import FileSource, UnreadableError
from includemap.base.paths import join
from includemap.base.problems import Problem
from includemap.build.command import CompileCommand, Dialect, MacroFlag, SearchPath
from includemap.build.shell_words import split_command


class _Role(Enum):
    """What a flag's value is."""

    QUOTE_FOLDER = auto()
    USER_FOLDER = auto()
    SYSTEM_FOLDER = auto()
    LAST_FOLDER = auto()
    FORCED = auto()
    DEFINE = auto()
    UNDEFINE = auto()
    STANDARD = auto()
    LANGUAGE = auto()
    UNUSED = auto()


# Longer flags come before those that they begin with.
_GCC_FLAGS = {
    "-include-pch": _Role.UNUSED,
    "-isystem-after": _Role.LAST_FOLDER,
    "--include-directory-after": _Role.LAST_FOLDER,
    "--include-directory": _Role.USER_FOLDER,
    "--system-include": _Role.SYSTEM_FOLDER,
    "--pre-include": _Role.FORCED,
    "--include": _Role.FORCED,
    "-cxx-isystem": _Role.SYSTEM_FOLDER,
    "-idirafter": _Role.LAST_FOLDER,
    "-imacros": _Role.FORCED,
    "-include": _Role.FORCED,
    "-isystem": _Role.SYSTEM_FOLDER,
    "-iquote": _Role.QUOTE_FOLDER,
    "-I": _Role.USER_FOLDER,
    "--define-macro": _Role.DEFINE,
    "-D": _Role.DEFINE,
    "--undefine-macro": _Role.UNDEFINE,
    "-U": _Role.UNDEFINE,
    "--std=": _Role.STANDARD,
    "-std=": _Role.STANDARD,
    "--language": _Role.LANGUAGE,
    "-x": _Role.LANGUAGE,
}
_MSVC_ROLES = {
    "external:I": _Role.SYSTEM_FOLDER,
    "imsvc": _Role.SYSTEM_FOLDER,
    "FI": _Role.FORCED,
    "I": _Role.USER_FOLDER,
    "D": _Role.DEFINE,
    "U": _Role.UNDEFINE,
    "std:": _Role.STANDARD,
}
_FLAGS = {
    Dialect.GCC: _GCC_FLAGS,
    Dialect.MSVC: {lead + flag: role for lead in "/-" for flag, role in _MSVC_ROLES.items()},
}
_PATTERNS = {dialect: re.compile("|".join(map(re.escape, flags))) for dialect, flags in _FLAGS.items()}
_MSVC_LANGUAGES = {"/TC": "c", "-TC": "c", "/TP": "c++", "-TP": "c++"}
_MSVC_DRIVER = re.compile(r"(?i)(?:^|[/\\])(?:cl|clang-cl(?:-\d+)?|icl|icx-cl)(?:\.exe)?$")
_LAUNCHER = re.compile(r"(?i)(?:^|[/\\])(?:s?ccache|distcc|icecc|buildcache|gomacc)(?:\.exe)?$")
_PASS_THROUGH = ("-Xclang", "-Xpreprocessor")
_SPLIT_SEARCH = "-I-"  # the -I folders before it serve only the quoted form

_Flag = tuple[_Role, str]


class FlagReader:
    """Reads the commands of one database, which share most of their folders and response files."""

    def __init__(self, source: FileSource) -> None:
        self.problems: list[Problem] = []
        self._source = source
        self._responses: dict[str, list[str]] = {}
        self._folders: dict[tuple[str, str], str] = {}
        self._forced: dict[tuple[str, str], str] = {}
        self._search_paths: dict[SearchPath, SearchPath] = {}

    def command(self, unit: str, directory: str, words: Sequence[str]) -> CompileCommand:
        """`words` begin with the launcher or the driver, if the command has one."""
        launcher, driver, rest = _programs(words)
        msvc = "--driver-mode=cl" in rest or any(map(_MSVC_DRIVER.search, (driver, *words[:2])))
        dialect = Dialect.MSVC if msvc else Dialect.GCC
        arguments = tuple(map(intern, self._expanded(rest, directory, msvc)))
        flags = _flags(arguments, dialect)
        last = dict(flags)
        return CompileCommand(
            unit=unit,
            directory=intern(directory),
            launcher=launcher,
            driver=driver,
            arguments=arguments,
            dialect=dialect,
            search_path=self._search_path(flags, directory),
            macros=tuple(_macros(flags)),
            standard=last.get(_Role.STANDARD, ""),
            language=last.get(_Role.LANGUAGE, ""),
        )

    def _search_path(self, flags: list[_Flag], directory: str) -> SearchPath:
        def folders(*roles: _Role) -> dict[str, None]:
            values = (value for wanted in roles for role, value in flags if role is wanted and value)
            return dict.fromkeys(self._folder(directory, value) for value in values)

        system = folders(_Role.SYSTEM_FOLDER, _Role.LAST_FOLDER)
        # A folder given both ways keeps only its place among the system folders.
        user = [folder for folder in folders(_Role.USER_FOLDER) if folder not in system]
        quoted = [folder for folder in folders(_Role.QUOTE_FOLDER) if folder not in system]
        forced = dict.fromkeys(
            self._header(directory, value) for role, value in flags if role is _Role.FORCED
        )
        path = SearchPath(tuple(quoted), (*user, *system), tuple(forced))
        return self._search_paths.setdefault(path, path)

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

    def _expanded(self, words: Sequence[str], directory: str, msvc: bool) -> Iterator[str]:
        pending = list(reversed(words))
        opened = set()  # a response file may name itself
        while pending:
            word = pending.pop()
            if word == "--options-file" and pending:  # nvcc's spelling of @file
                word = f"@{pending.pop()}"
            if not word.startswith("@"):
                yield word
            elif word not in opened:
                opened.add(word)
                pending += reversed(self._response(join(directory, word[1:].replace("\\", "/")), msvc))

    def _response(self, path: str, msvc: bool) -> list[str]:
        if path not in self._responses:
            self._responses[path] = []
            try:
                self._responses[path] = split_command(self._source.read(path, limits.SETTINGS_BYTES), msvc)
            except (UnreadableError, ValueError) as error:
                # CMake names a .modmap for each unit, and writes it only during the build.
                if not path.endswith(".modmap"):
                    self.problems.append(Problem(path, f"response file not read: {error}"))
        return self._responses[path]


def _programs(words: Sequence[str]) -> tuple[tuple[str, ...], str, Sequence[str]]:
    """The launcher, the driver, and the words that are left."""
    at = next((at for at, word in enumerate(words) if not _LAUNCHER.search(word)), len(words))
    if at == len(words) or words[at].startswith(("-", "@")):
        return tuple(words[:at]), "", words[at:]
    return tuple(words[:at]), words[at], words[at + 1 :]


def _unwrapped(arguments: Sequence[str]) -> Iterator[str]:
    """Flags that the driver hands on count as its own."""
    for word in arguments:
        if word.startswith("-Wp,"):
            yield from word.split(",")[1:]
        elif word not in _PASS_THROUGH:
            yield word


def _flags(arguments: Sequence[str], dialect: Dialect) -> list[_Flag]:
    flags: list[_Flag] = []
    roles, match, words = _FLAGS[dialect], _PATTERNS[dialect].match, _unwrapped(arguments)
    for word in words:
        if word == _SPLIT_SEARCH:
            before = [(_Role.QUOTE_FOLDER, value) for role, value in flags if role is _Role.USER_FOLDER]
            flags = [flag for flag in flags if flag[0] is not _Role.USER_FOLDER] + before
        elif flag := match(word):
            flags.append((roles[flag[0]], word[flag.end() :].removeprefix("=") or next(words, "")))
        elif dialect is Dialect.MSVC and word in _MSVC_LANGUAGES:
            flags.append((_Role.LANGUAGE, _MSVC_LANGUAGES[word]))
    return flags


def _macros(flags: list[_Flag]) -> Iterator[MacroFlag]:
    for role, text in flags:
        if role is _Role.DEFINE:
            name, equals, value = text.partition("=")
            yield MacroFlag(intern(name), value if equals else "1")
        elif role is _Role.UNDEFINE:
            yield MacroFlag(text, None)
