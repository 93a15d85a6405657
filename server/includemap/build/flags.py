"""Compiler flags, read into the order in which the compiler searches for a header."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from includemap.base import limits
from includemap.base.disk import UnreadableError, read_text
from includemap.base.paths import join, real_path
from includemap.base.problems import Problem


class SearchPath(NamedTuple):
    quoted: tuple[str, ...]  # searched for "x" only, ahead of `angled`
    angled: tuple[str, ...]
    forced: tuple[str, ...]  # spellings of -include and /FI, or paths if found in the build folder


_QUOTE, _USER, _SYSTEM, _AFTER, _FORCED, _OTHER = range(6)
# Longer flags come before those that they begin with.
_GCC_FLAGS = {
    "-include-pch": _OTHER,
    "-isystem-after": _AFTER,
    "--include-directory-after": _AFTER,
    "--include-directory": _USER,
    "--system-include": _SYSTEM,
    "--pre-include": _FORCED,
    "--include": _FORCED,
    "-cxx-isystem": _SYSTEM,
    "-idirafter": _AFTER,
    "-imacros": _FORCED,
    "-include": _FORCED,
    "-isystem": _SYSTEM,
    "-iquote": _QUOTE,
    "-I": _USER,
}
_MSVC_FLAGS = {
    f"{lead}{flag}": group
    for lead in "/-"
    for flag, group in (("external:I", _SYSTEM), ("imsvc", _SYSTEM), ("FI", _FORCED), ("I", _USER))
}
_GCC_FLAG = re.compile("|".join(map(re.escape, _GCC_FLAGS)))
_MSVC_FLAG = re.compile("|".join(map(re.escape, _MSVC_FLAGS)))
_MSVC_DRIVER = re.compile(r"(?i)(?:^|[/\\])(?:cl|clang-cl(?:-\d+)?|icl|icx-cl)(?:\.exe)?$")
_WINDOWS_COMMAND = re.compile(r'(?i)[a-z]:\\|^\S*\.exe\b|^"[^"]*\.exe"|^(?:clang-)?cl\s')
_WINDOWS_ARGUMENT = re.compile(r'(?:[^\s"\\]+|\\+"?|"(?:[^"\\]+|\\[\\"]?)*"?)+')
_WINDOWS_QUOTE = re.compile(r'(\\*)("?)')
_PASS_THROUGH = ("-Xclang", "-Xpreprocessor")


def split_command(command: str, windows: bool = False) -> list[str]:
    """Raises ValueError for an unclosed quote."""
    if windows or os.name == "nt" or _WINDOWS_COMMAND.search(command):
        return [_WINDOWS_QUOTE.sub(_unquote, word) for word in _WINDOWS_ARGUMENT.findall(command)]
    # shlex is slow, and most commands quote only their -D values.
    words = [word for word in command.split() if not _is_whole_define(word)]
    return shlex.split(command) if any(mark in "".join(words) for mark in "\"'\\") else words


def _is_whole_define(word: str) -> bool:
    if not word.startswith("-D") or word.endswith("\\"):
        return False
    bare = word.replace('\\"', "")
    return bare.count('"') % 2 == 0 and bare.count("'") % 2 == 0


def _unquote(match: re.Match[str]) -> str:
    slashes = len(match[1])
    return "\\" * (slashes // 2) + '"' * (slashes % 2) if match[2] else match[1]


class FlagReader:
    """Reads the commands of one database, which share most of their folders and response files."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self.response_files: dict[str, list[str]] = {}
        self._folders: dict[tuple[str, str], str] = {}

    def search_path(self, arguments: list[str], directory: str) -> SearchPath:
        # A launcher such as ccache may stand before the driver.
        msvc = "--driver-mode=cl" in arguments or any(_MSVC_DRIVER.search(word) for word in arguments[:2])
        pattern, flags = (_MSVC_FLAG, _MSVC_FLAGS) if msvc else (_GCC_FLAG, _GCC_FLAGS)
        groups: list[list[str]] = [[] for _ in range(_OTHER + 1)]
        words = self._expanded(arguments, directory, msvc)
        for word in words:
            if word == "-I-":
                groups[_QUOTE] += groups[_USER]
                groups[_USER] = []
            elif flag := pattern.match(word):
                value = (word[flag.end() :].removeprefix("=") or next(words, "")).replace("\\", "/")
                group = flags[flag[0]]
                if group == _FORCED:
                    local = join(directory, value)
                    groups[group].append(real_path(local) if os.path.isfile(local) else value)
                elif value:
                    groups[group].append(self._folder(directory, value))
        system = dict.fromkeys(groups[_SYSTEM] + groups[_AFTER])
        # A folder given both ways keeps only its place among the system folders.
        user = dict.fromkeys(folder for folder in groups[_USER] if folder not in system)
        quoted = dict.fromkeys(folder for folder in groups[_QUOTE] if folder not in system)
        return SearchPath(tuple(quoted), (*user, *system), tuple(dict.fromkeys(groups[_FORCED])))

    def _folder(self, directory: str, value: str) -> str:
        key = (directory, value)
        if key not in self._folders:
            self._folders[key] = real_path(os.path.join(directory, value))
        return self._folders[key]

    def _expanded(self, arguments: list[str], directory: str, msvc: bool) -> Iterator[str]:
        pending = arguments[::-1]
        opened = set()  # a response file may name itself
        while pending:
            word = pending.pop()
            if word == "--options-file" and pending:  # nvcc's spelling of @file
                word = f"@{pending.pop()}"
            if word.startswith("@") and word not in opened:
                opened.add(word)
                pending += self._response(join(directory, word[1:].replace("\\", "/")), msvc)[::-1]
            elif word.startswith("-Wp,"):
                pending += word.split(",")[:0:-1]
            elif word not in _PASS_THROUGH:
                yield word

    def _response(self, path: str, msvc: bool) -> list[str]:
        if path not in self.response_files:
            self.response_files[path] = []
            try:
                self.response_files[path] = split_command(read_text(path, limits.SETTINGS_BYTES), msvc)
            except (UnreadableError, ValueError) as error:
                # CMake names a .modmap for each unit, and writes it only during the build.
                if not path.endswith(".modmap"):
                    self.problems.append(Problem(path, f"response file not read: {error}"))
        return self.response_files[path]
