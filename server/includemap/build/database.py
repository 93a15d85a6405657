"""Reads `compile_commands.json` and `compile_flags.txt`."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from includemap.build.command import CompileCommand
from includemap.build.flag_table import Kind
from includemap.build.flags import FlagReader, last_value, program_name, split_command
from includemap.vfs import limits
from includemap.vfs.containers import Caching
from includemap.vfs.file_kinds import HEADER_EXTENSIONS, extension, is_unit
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.messages import Problem
from includemap.vfs.paths import folder_of, is_absolute, join

DATABASE_NAME = "compile_commands.json"
FLAGS_NAME = "compile_flags.txt"
_GCC_FRONT_ENDS = ("cc1", "cc1plus", "cc1obj", "cc1objplus")
_DEFAULT_BUILD_TYPE = re.compile(r"(?m)^CMAKE_DEFAULT_BUILD_TYPE:\w+=(\S+)")
# As CMake and Meson name the sources that they write for a unity build, and as they list others in them.
_UNITY_NAME = re.compile(r"/Unity/unity_[^/]+$|\.p/[^/]+-unity\d*\.\w+$")
_UNITY_LINE = re.compile(r'(?m)^#include ?["<](.+)[">]')

PCH_SUFFIXES = (".gch", ".pch")

Precompiled = Mapping[str, str]  # the header of each precompiled file, both by real path


@dataclass(frozen=True)
class Database(Caching):
    path: str
    commands: tuple[CompileCommand, ...] = ()  # a file that is compiled twice has two
    for_folder: CompileCommand | None = None  # from compile_flags.txt: serves every file below its folder
    problems: tuple[Problem, ...] = ()
    configuration: str = ""  # the one that is built by default, if the database has several
    unity_sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by their unit

    @cached_property
    def default_commands(self) -> tuple[CompileCommand, ...]:
        """The commands of the default configuration."""
        if not self.configuration:
            return self.commands
        return tuple(one for one in self.commands if _configuration(one) in ("", self.configuration))

    def units(self) -> frozenset[str]:
        return frozenset(command.unit for command in self.commands)

    def sources(self) -> frozenset[str]:
        """The files that are compiled, whether or not the build has unity sources and precompiled headers."""
        units = (command.unit for command in self.commands if not is_precompiling(command))
        return frozenset(file for unit in units for file in self.unity_sources.get(unit) or (unit,))

    @property
    def all_commands(self) -> tuple[CompileCommand, ...]:
        return (self.for_folder,) if self.for_folder else self.commands

    def not_understood(self) -> list[str]:
        """The drivers, flags and files that may add to a search path in ways that are not followed."""
        return sorted({what for command in self.all_commands for what in command.search_path.not_understood})

    def unknown_flags(self) -> list[str]:
        """The other flags whose effect is not known."""
        flags = {flag for command in self.all_commands for flag in command.unknown_flags}
        return sorted(flags.difference(self.not_understood()))


def read_database(source: FileSource, path: str, root: str) -> Database:
    reader = FlagReader(source)
    try:
        if path.endswith(".txt"):
            words = _flag_lines(source.read(path, limits.SETTINGS_BYTES))
            command = reader.command("", folder_of(path), words)
            return Database(path, for_folder=command, problems=tuple(reader.problems))
        entries = _entries(source.read(path, limits.DATABASE_BYTES))
        commands, skipped = _commands(source, reader, entries, path, root)
    except json.JSONDecodeError as error:
        cause = f"invalid JSON at line {error.lineno}, column {error.colno}: {error.msg}"
        return _broken(path, cause, error.lineno)
    except RecursionError:
        return _broken(path, "nested too deeply")
    except (UnreadableError, ValueError) as error:
        return _broken(path, str(error))
    commands = _each_compile_once(commands)
    configuration = _default_configuration(source, path, commands)
    return Database(
        path,
        tuple(commands),
        problems=(*skipped, *reader.problems),
        configuration=configuration,
        unity_sources={
            one.unit: tuple(_unity_sources(source, one)) for one in commands if _UNITY_NAME.search(one.unit)
        },
    )


def _unity_sources(source: FileSource, command: CompileCommand) -> Iterator[str]:
    folders = (folder_of(command.unit), command.directory, *command.search_path.angled)
    with suppress(UnreadableError):
        for name in _UNITY_LINE.findall(source.read(command.unit, limits.SOURCE_BYTES)):
            if path := next(filter(source.is_file, (join(folder, name) for folder in folders)), None):
                yield source.real_path(path)


def _each_compile_once(commands: list[CompileCommand]) -> list[CompileCommand]:
    """Drops the entries that repeat a compile.

    A recorded build may list one again under its launcher, or as the `-cc1` call that the driver makes. Entries that
    are equal in every word are separate compiles, unless they name the same output.
    """
    driven = {command.unit for command in commands if not _is_front_end_call(command)}
    firsts: dict[object, CompileCommand] = {}
    kept = []
    for one in commands:
        if one.unit in driven and _is_front_end_call(one):
            continue
        first = firsts.setdefault((one.unit, one.directory, program_name(one.driver), one.arguments), one)
        if first is one or (first == one and not last_value(one, Kind.OUTPUT)):
            kept.append(one)
    return kept


def _is_front_end_call(command: CompileCommand) -> bool:
    return (
        command.arguments[:1] in (("-cc1",), ("-cc1as",)) or program_name(command.driver) in _GCC_FRONT_ENDS
    )


def _configuration(command: CompileCommand) -> str:
    """CMake's multi-config generators define this macro in each command."""
    return next(((value or "").strip('"') for name, value in command.macros if name == "CMAKE_INTDIR"), "")


def _default_configuration(source: FileSource, path: str, commands: list[CompileCommand]) -> str:
    names = list(dict.fromkeys(filter(None, map(_configuration, commands))))
    if len(names) < 2:
        return ""
    with suppress(UnreadableError):
        cache = source.read(f"{folder_of(source.real_path(path))}/CMakeCache.txt", limits.DATABASE_BYTES)
        if (chosen := _DEFAULT_BUILD_TYPE.search(cache)) and chosen[1] in names:
            return chosen[1]
    return names[0]


def _broken(path: str, cause: str, line: int = 1) -> Database:
    problem = Problem(path, f"{cause}. Include paths are inferred instead", line, serious=True)
    return Database(path, problems=(problem,))


def _flag_lines(text: str) -> list[str]:
    """One argument a line, though people also write `-I include` on one."""
    words = []
    for line in filter(None, map(str.strip, text.splitlines())):
        flag, _, value = line.partition(" ")
        is_pair = value and flag in ("-I", "-isystem", "-iquote", "-include")
        words += [flag, value.strip()] if is_pair else [line]
    return words


def _entries(text: str) -> list[Any]:
    text = text.rstrip()
    if not text:
        raise ValueError("the file is empty")
    if text.lstrip().startswith("{"):  # `clang -MJ` writes objects with no array around them
        text = f"[{text.removesuffix(',')}]"
    entries = json.loads(text)
    if not isinstance(entries, list):
        raise ValueError("expected a JSON array of commands")
    return entries


def _commands(
    source: FileSource, reader: FlagReader, entries: list[Any], path: str, root: str
) -> tuple[list[CompileCommand], list[Problem]]:
    """Raises ValueError if no entry is usable."""
    commands, faults = [], []
    for number, entry in enumerate(entries, 1):
        try:
            words, directory, file = _fields(entry)
        except ValueError as error:
            faults.append(f"entry {number}: {error}")
            continue
        directory = _directory(source, directory, file, (folder_of(path), root))
        commands.append(reader.command(source.real_path(os.path.join(directory, file)), directory, words))
    if faults and not commands:
        raise ValueError(faults[0])
    if commands and not any(source.is_file(command.unit) for command in commands):
        example = commands[0].unit
        raise ValueError(f"none of its files exists, such as {example}; generate it again on this machine")
    if not faults:
        return commands, []
    message = f"{len(faults)} of {len(entries)} entries skipped; the first is {faults[0]}"
    return commands, [Problem(path, message, serious=True)]


def _fields(entry: Any) -> tuple[list[str], str, str]:
    if not isinstance(entry, dict):
        raise ValueError("expected an object")
    file, directory = entry.get("file"), entry.get("directory", ".")
    if not isinstance(file, str) or not isinstance(directory, str):
        raise ValueError('"file" and "directory" must be strings')
    arguments, command = entry.get("arguments"), entry.get("command")
    if arguments is None and isinstance(command, str):
        arguments = split_command(command, windows="\\" in directory or directory[1:2] == ":")
    elif not isinstance(arguments, list) or set(map(type, arguments)) - {str}:
        raise ValueError('expected "arguments" (a list of strings) or "command" (a string)')
    return arguments, directory.replace("\\", "/"), file.replace("\\", "/")


def _directory(source: FileSource, directory: str, file: str, bases: tuple[str, ...]) -> str:
    """Tools disagree on the base of a relative directory, so we take the one that holds the file."""
    if is_absolute(directory):
        return directory
    folders = [source.real_path(os.path.join(base, directory)) for base in bases]
    return next((folder for folder in folders if source.is_file(os.path.join(folder, file))), folders[0])


def is_precompiling(command: CompileCommand) -> bool:
    """Whether it makes a precompiled header."""
    return command.makes_precompiled or extension(command.unit) in HEADER_EXTENSIONS


def precompiled_outputs(commands: Iterable[CompileCommand]) -> dict[str, tuple[str, ...]]:
    """Each precompiled file that the commands make, built or not, with the headers that go into it."""
    outputs = {}
    for command in commands:
        if is_precompiling(command):
            output = join(command.directory, last_value(command, Kind.OUTPUT) or f"{command.unit}.gch")
            forced = command.search_path.forced
            # CMake compiles an empty source, with the header forced on it.
            outputs[output] = forced if forced and is_unit(command.unit) else (*forced, command.unit)
    return outputs


def precompiled_headers(source: FileSource, commands: Iterable[CompileCommand]) -> Precompiled:
    return {source.real_path(file): headers[-1] for file, headers in precompiled_outputs(commands).items()}
