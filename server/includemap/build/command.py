"""One entry of a compilation database, after its flags have been read."""

import os
from enum import StrEnum
from typing import NamedTuple

from includemap.base.paths import slashed


class Dialect(StrEnum):
    """How a driver spells its flags."""

    GCC = "gcc"  # Clang and nvcc too
    MSVC = "msvc"  # cl and clang-cl


class HeaderMap(NamedTuple):
    """A file that stands in a search path as a folder does, and names the header for each spelling."""

    path: str
    entries: frozenset[tuple[str, str]]  # a spelling in lower case, and its file
    is_whole: bool  # False if it turns some spellings into others, for which the files are only likely


class SearchPath(NamedTuple):
    quoted: tuple[str, ...]  # searched for "x" only, ahead of `angled`
    angled: tuple[str, ...]
    forced: tuple[str, ...]  # spellings of -include and /FI, or paths if found in the build folder
    frameworks: tuple[str, ...] = ()  # folders in which <A/b.h> is A.framework/Headers/b.h
    maps: tuple[HeaderMap, ...] = ()  # those among `quoted` and `angled`
    # cl looks for "x" beside every file that is open. The unit is the one that always is.
    unit_folder: str = ""
    looks_beside: bool = True  # whether "x" is first sought beside its includer, as it is without -I-
    not_understood: tuple[str, ...] = ()  # a driver and flags that may search more than is known here
    system: tuple[str, ...] = ()  # those of `angled` that -isystem and its like name
    after: tuple[str, ...] = ()  # those of `angled` that come after the compiler's own folders
    guessed: tuple[str, ...] = ()  # those of `angled` below a sysroot, for when the compiler is not asked
    macros_only: tuple[str, ...] = ()  # those of `forced` whose code is dropped
    precompiled: tuple[str, ...] = ()  # the files of -include-pch

    def order(self, quoted: bool) -> tuple[str, ...]:
        if not quoted:
            return self.angled
        return (
            (self.unit_folder, *self.quoted, *self.angled) if self.unit_folder else self.quoted + self.angled
        )


class MacroFlag(NamedTuple):
    """A `-D` or a `-U`."""

    name: str  # with its parameters, if it has any
    value: str | None  # None undefines it


class CompileCommand(NamedTuple):
    unit: str  # empty for compile_flags.txt, which serves every file in a folder
    directory: str
    launcher: tuple[str, ...]  # such as ccache
    driver: str  # as written; empty for compile_flags.txt
    arguments: tuple[str, ...]  # those after the driver, with response files expanded
    dialect: Dialect
    search_path: SearchPath
    macros: tuple[MacroFlag, ...]  # in the order in which they take effect
    standard: str  # such as `c++17`; empty for the driver's default
    language: str  # from `-x`, `/TC` or `/TP`; empty if the unit's name decides
    makes_precompiled: bool = False  # a precompiled header, by its flags; a header as the unit makes one too
    precompiled_through: str = ""  # the header that /Yu names, up to which the unit is precompiled
    charset: str = ""  # of the sources, as the flag names it; empty for UTF-8
    unknown_flags: tuple[str, ...] = ()  # those whose effect on preprocessing is not known

    def __hash__(self) -> int:
        """Not of the flags, which may be thousands. A tuple would hash them anew at each lookup."""
        return hash((self.unit, self.directory))


def located(command: CompileCommand, value: str) -> str:
    """The absolute path, not yet the real one, that a flag's value names."""
    return slashed(os.path.join(command.directory, value))
