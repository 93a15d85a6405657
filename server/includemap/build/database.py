"""Reads `compile_commands.json` and `compile_flags.txt`."""

import json
import os
from dataclasses import dataclass, field
from typing import Any

from includemap.base import limits
from includemap.base.disk import UnreadableError, read_text
from includemap.base.paths import folder_of, is_absolute, real_path
from includemap.base.problems import Problem
from includemap.build.flags import FlagReader, SearchPath, split_command

DATABASE_NAME = "compile_commands.json"
FLAGS_NAME = "compile_flags.txt"


@dataclass
class Database:
    path: str
    units: dict[str, list[SearchPath]] = field(default_factory=dict)
    # From compile_flags.txt: the search path of every file below its folder.
    for_folder: SearchPath | None = None
    response_files: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def is_foreign(self) -> bool:
        """Whether it was made for files that are not on this disk."""
        return bool(self.units) and not any(map(os.path.isfile, self.units))


def read_database(path: str, root: str) -> Database:
    database, reader = Database(path), FlagReader()
    try:
        if path.endswith(".txt"):
            lines = read_text(path, limits.SETTINGS_BYTES).splitlines()
            database.for_folder = reader.search_path(_flags(lines), folder_of(path))
        else:
            _read_entries(database, _entries(read_text(path, limits.DATABASE_BYTES)), reader, root)
    except json.JSONDecodeError as error:
        return _broken(
            path, f"invalid JSON at line {error.lineno}, column {error.colno}: {error.msg}", error.lineno
        )
    except RecursionError:
        return _broken(path, "nested too deeply")
    except (UnreadableError, ValueError) as error:
        return _broken(path, str(error))
    database.response_files = list(reader.response_files)
    database.problems += reader.problems
    return database


def _broken(path: str, cause: str, line: int = 1) -> Database:
    return Database(
        path, problems=[Problem(path, f"{cause}. Include paths are inferred instead", line, True)]
    )


def _flags(lines: list[str]) -> list[str]:
    """One argument a line, though people also write `-I include` on one."""
    flags = []
    for line in map(str.strip, lines):
        flag, _, value = line.partition(" ")
        flags += (
            [flag, value.strip()] if value and flag in ("-I", "-isystem", "-iquote", "-include") else [line]
        )
    return flags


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


def _read_entries(database: Database, entries: list[Any], reader: FlagReader, root: str) -> None:
    faults = []
    known: dict[SearchPath, SearchPath] = {}
    for number, entry in enumerate(entries, 1):
        try:
            arguments, directory, file = _fields(entry)
            directory = _directory(directory, file, database.path, root)
            unit = real_path(os.path.join(directory, file))
            search_path = reader.search_path(arguments, directory)
        except ValueError as error:
            faults.append(f"entry {number}: {error}")
            continue
        database.units.setdefault(unit, []).append(known.setdefault(search_path, search_path))
    if faults and not database.units:
        raise ValueError(faults[0])
    if database.is_foreign():
        example = next(iter(database.units))
        raise ValueError(f"none of its files exists, such as {example}; generate it again on this machine")
    if faults:
        message = f"{len(faults)} of {len(entries)} entries skipped; the first is {faults[0]}"
        database.problems.append(Problem(database.path, message, serious=True))


def _fields(entry: Any) -> tuple[list[str], str, str]:
    if not isinstance(entry, dict):
        raise ValueError("expected an object")
    file, directory = entry.get("file"), entry.get("directory", ".")
    if not isinstance(file, str) or not isinstance(directory, str):
        raise ValueError('"file" and "directory" must be strings')
    arguments, command = entry.get("arguments"), entry.get("command")
    if arguments is None and isinstance(command, str):
        arguments = split_command(command, windows="\\" in directory)
    elif not isinstance(arguments, list) or set(map(type, arguments)) - {str}:
        raise ValueError('expected "arguments" (a list of strings) or "command" (a string)')
    return arguments, directory.replace("\\", "/"), file.replace("\\", "/")


def _directory(directory: str, file: str, database: str, root: str) -> str:
    """Tools disagree on the base of a relative directory, so we take the one that holds the file."""
    if is_absolute(directory):
        return directory
    bases = [real_path(os.path.join(base, directory)) for base in (folder_of(database), root)]
    return next((base for base in bases if os.path.isfile(os.path.join(base, file))), bases[0])
