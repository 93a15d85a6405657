"""What a project's build files declare and its generated files lack: interface libraries, and links under options."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from includemap.build.cmake_language import Command, commands_in
from includemap.vfs import limits
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.paths import folder_of, is_under, join, name_of

_KEYWORDS = frozenset(
    {"INTERFACE", "SYSTEM", "BEFORE", "AFTER", "FILE_SET", "HEADERS", "TYPE", "BASE_DIRS", "FILES"}
)
_BUILD_INTERFACE = re.compile(r"\$<BUILD_INTERFACE:(.*)>")
_HERE = re.compile(r"\$\{CMAKE_CURRENT_(?:SOURCE|LIST)_DIR\}")
_TOP = re.compile(r"\$\{(?:CMAKE|PROJECT)_SOURCE_DIR\}")
_BORROWED = re.compile(
    r"\$<(?:COMPILE_ONLY:([^>]+)|TARGET_PROPERTY:([^,>]+),(?:INTERFACE_)?INCLUDE_DIRECTORIES)>"
    r"|(?i:get_target_property)\s*\(\s*\S+\s+(\S+)\s+(?:INTERFACE_)?INCLUDE_DIRECTORIES"
)
_MESON_DEPENDENCY = re.compile(r"\bdeclare_dependency\s*\(((?:[^()]++|\([^()]*+\))*+)")


class Interfaces(NamedTuple):
    search_folders: frozenset[str] = frozenset()  # those that an interface library adds
    trees: frozenset[str] = frozenset()  # it adds one somewhere in each of these, by a variable
    borrowed: frozenset[str] = frozenset()  # the targets whose search folders another takes without linking
    drops_dependencies: bool = False  # whether CMake leaves out those of static libraries
    written_links: Mapping[str, tuple[str, ...]] = {}  # each `target_link_libraries`, in any branch

    def adds(self, search_folder: str) -> bool:
        return search_folder in self.search_folders or any(is_under(search_folder, one) for one in self.trees)

    def covers(self, header: str) -> bool:
        return any(is_under(header, one) for one in (*self.search_folders, *self.trees))


def read_interfaces(source: FileSource, build_files: tuple[str, ...], top: str) -> Interfaces:
    texts = {}
    for file in build_files:
        with suppress(UnreadableError):
            if name_of(file) in ("CMakeLists.txt", "meson.build") or file.endswith(".cmake"):
                texts[file] = source.read(file, limits.SETTINGS_BYTES)
    found: dict[bool, set[str]] = defaultdict(set)
    links: dict[str, tuple[str, ...]] = {}
    for file, text in texts.items():
        commands = [] if file.endswith(".build") else list(commands_in(text))
        for name, words in commands:
            if name == "target_link_libraries" and words:
                links[words[0]] = (*links.get(words[0], ()), *words[1:])
        for folder, is_exact in (
            _of_meson(file, text) if file.endswith(".build") else _of_cmake(file, commands, top)
        ):
            found[is_exact].add(source.real_path(folder))
    names = (name for text in texts.values() for groups in _BORROWED.findall(text) for name in groups if name)
    return Interfaces(
        frozenset(found[True]),
        frozenset(found[False]),
        frozenset(one for name in names for one in (name, name.rpartition("::")[2], name.replace("::", "_"))),
        any("OPTIMIZE_DEPENDENCIES" in text for text in texts.values()),
        links,
    )


def _of_meson(file: str, text: str) -> Iterator[tuple[str, bool]]:
    links_nothing = any(
        "include_directories" in one and "link_" not in one for one in _MESON_DEPENDENCY.findall(text)
    )
    if links_nothing or "partial_dependency" in text:
        yield folder_of(file), False


def _of_cmake(file: str, commands: list[Command], top: str) -> Iterator[tuple[str, bool]]:
    """Each folder, and whether it is the search folder itself."""
    # A function in a module defines its libraries wherever it is called.
    here = folder_of(file) if name_of(file) == "CMakeLists.txt" else ""
    libraries = {
        words[0]: words[2:]
        for name, words in commands
        if name == "add_library" and words[1:2] == ["INTERFACE"] and "IMPORTED" not in words
    }
    if any(libraries.values()):
        yield here or top, False
    for name, words in commands:
        if (
            name not in ("target_include_directories", "target_sources")
            or not words
            or words[0] not in libraries
        ):
            continue
        for word in words[1:]:
            if word in _KEYWORDS or word.startswith("$<INSTALL_INTERFACE:") or "BINARY_DIR}" in word:
                continue
            path = _HERE.sub(".", _BUILD_INTERFACE.sub(r"\1", word))
            if not here or name == "target_sources" or "$" in _TOP.sub("", path):
                yield here or top, False
            else:  # PROJECT_SOURCE_DIR is that of the nearest project()
                for base in (here, top) if _TOP.match(path) else (here,):
                    yield join(base, _TOP.sub(".", path)), True
