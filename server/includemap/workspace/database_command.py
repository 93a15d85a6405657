"""The command that writes a compilation database for a project that has none. It is only offered, never run here."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from includemap.build.database import DATABASE_NAME
from includemap.cost.evaluation import commands_of
from includemap.cpp.source_text import exact_text
from includemap.index.snapshot import Index
from includemap.vfs.disk import DISK
from includemap.vfs.file_source import Kind
from includemap.vfs.paths import is_under, join
from includemap.vfs.programs import find_program, path_folders

_SOURCE_FOLDERS = (".", "src", "source", "cpp")  # where projects keep their top build file
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_PROJECT_CALL = re.compile(r"(?im)^\ufeff?\s*project\s*\(")
_CACHE_ENTRY = re.compile(r"(?m)^(CMAKE_GENERATOR|CMAKE_HOME_DIRECTORY):INTERNAL=([^\r\n]*)")
# A folder's name goes into a terminal, so it must mean nothing to any shell.
_PLAIN_PATH = re.compile(r"[\w.][\w./+-]*", re.ASCII)


class DatabaseCommand(NamedTuple):
    root: str  # where it runs
    tool: str  # its program's name in prose
    words: tuple[str, ...]
    database: str  # the file that it writes

    @property
    def is_installed(self) -> bool:
        return find_program(self.words[0], path_folders()) is not None


def database_commands(index: Index) -> list[DatabaseCommand]:
    """One for each root that has sources, no compile command, and a build system that we know."""
    compiled = {command.unit for command in commands_of(index)}
    commands = []
    for root in index.roots:
        units = (unit for unit in index.graph.units if index.root_of(unit) is root)
        if any(units) and not any(is_under(unit, root.path) for unit in compiled):
            candidates = sorted(_candidates(index, root.path), key=lambda one: not one.is_installed)
            # A makefile beside CMake's or Meson's files mostly just calls them.
            commands += candidates[:1] or _with_bear(root.path)
    return commands


def _candidates(index: Index, root: str) -> Iterator[DatabaseCommand]:
    for source in _SOURCE_FOLDERS:
        if _PROJECT_CALL.search(exact_text(f"{root}/{source}/CMakeLists.txt")):
            yield _with_cmake(index, root, source)
        if _PROJECT_CALL.search(exact_text(f"{root}/{source}/meson.build")):
            build = _new_build_folder(root)
            words = ("meson", "setup", build, *([] if source == "." else [source]))
            yield DatabaseCommand(root, "Meson", words, join(root, f"{build}/{DATABASE_NAME}"))


def _with_cmake(index: Index, root: str, source: str) -> DatabaseCommand:
    """An existing build folder is preferred, since it has the user's options and the generated headers."""
    existing = next(_cmake_build_folders(index, root, source), None)
    build = existing or _new_build_folder(root)
    # The default on Windows is Visual Studio's generator, which writes no database.
    generator = ("-G", "Ninja") if os.name == "nt" and not existing else ()
    words = ("cmake", "-S", source, "-B", build, *generator, "-D", "CMAKE_EXPORT_COMPILE_COMMANDS=ON")
    return DatabaseCommand(root, "CMake", words, join(root, f"{build}/{DATABASE_NAME}"))


def _cmake_build_folders(index: Index, root: str, source: str) -> Iterator[str]:
    """Those of this project whose generator can write a database, as paths from the root."""
    for folder, names in sorted(index.workspace.table.folders.items()):
        if "CMakeCache.txt" in names and is_under(folder, root):
            cache = dict(_CACHE_ENTRY.findall(exact_text(f"{folder}/CMakeCache.txt")))
            home, relative = cache.get("CMAKE_HOME_DIRECTORY"), folder[len(root) + 1 :] or "."
            is_of_project = home and DISK.real_path(home) == join(root, source)
            can_export = re.search("Ninja|Makefiles", cache.get("CMAKE_GENERATOR", ""))
            if is_of_project and can_export and _PLAIN_PATH.fullmatch(relative):
                yield relative


def _new_build_folder(root: str) -> str:
    """Some projects keep scripts or sources in `build`."""
    build = f"{root}/build"
    is_empty = DISK.is_folder(build) and not DISK.entries(build).names()
    return "build" if is_empty or DISK.kind(build) is Kind.NOTHING else "build-includemap"


def _with_bear(root: str) -> list[DatabaseCommand]:
    # Bear records only what is compiled, so files that are up to date are compiled again.
    words = ("bear", "--", "make", "--always-make")
    has_makefile = any(DISK.is_file(f"{root}/{name}") for name in _MAKEFILES)
    return [DatabaseCommand(root, "Bear", words, f"{root}/{DATABASE_NAME}")] if has_makefile else []
