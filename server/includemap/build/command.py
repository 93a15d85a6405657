"""One entry of a compilation database, after its flags have been read."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple, TypeVar, TypeVarTuple

from includemap.vfs.paths import name_of, slashed

_CXX_DRIVER = re.compile(r"\+\+|^icpx")

_Result = TypeVar("_Result")
_Others = TypeVarTuple("_Others")


class Dialect(StrEnum):
    """How a driver spells its flags."""

    GCC = "gcc"  # Clang and nvcc too
    MSVC = "msvc"  # cl and clang-cl


class HeaderMap(NamedTuple):
    """An Xcode `.hmap` file: an entry of a search path that maps each spelling to a header."""

    path: str
    entries: frozenset[tuple[str, str]]  # a spelling in lower case, and its file
    is_whole: bool  # False if it maps some spellings to other spellings, whose files are then guessed


class SearchPath(NamedTuple):
    quoted: tuple[str, ...]  # searched for "x" only, ahead of `angled`
    angled: tuple[str, ...]
    forced: tuple[str, ...]  # spellings of -include and /FI, or paths if found in the build folder
    frameworks: tuple[str, ...] = ()  # folders in which <A/b.h> is A.framework/Headers/b.h
    maps: tuple[HeaderMap, ...] = ()  # those among `quoted` and `angled`
    # cl looks for "x" beside every file on the include stack, and so always beside the unit.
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
        """Leaves out the flags. There may be thousands, and a tuple hashes them again at each lookup."""
        return hash((self.unit, self.directory))


def located(command: CompileCommand, value: str) -> str:
    """The absolute path, not yet the real one, that a flag's value names."""
    return slashed(os.path.join(command.directory, value))


class Language(StrEnum):
    """Values are those of `-x`."""

    C = "c"
    CXX = "c++"
    OBJECTIVE_C = "objective-c"
    OBJECTIVE_CXX = "objective-c++"
    CUDA = "cuda"
    ASSEMBLY = "assembler-with-cpp"

    @property
    def is_cxx(self) -> bool:
        return self in (Language.CXX, Language.OBJECTIVE_CXX, Language.CUDA)


_BY_FLAG = {language.value: language for language in Language} | {
    "cu": Language.CUDA,
    "c++-module": Language.CXX,
    "assembler": Language.ASSEMBLY,
}
_BY_EXTENSION = {
    "m": Language.OBJECTIVE_C,
    **dict.fromkeys(("mm", "M"), Language.OBJECTIVE_CXX),
    **dict.fromkeys(("cu", "cuh"), Language.CUDA),
    **dict.fromkeys(("S", "s", "sx"), Language.ASSEMBLY),
}


def is_known_language(name: str) -> bool:
    """`name` is a value of `-x`."""
    return name in ("", "none") or name.removesuffix("-header") in _BY_FLAG


def driver_name(command: CompileCommand) -> str:
    return name_of(command.driver.replace("\\", "/"))


def language_of(command: CompileCommand) -> Language:
    extension = name_of(command.unit).rpartition(".")[2]
    if stated := _BY_FLAG.get(command.language.removesuffix("-header")) or _BY_EXTENSION.get(extension):
        return stated
    if extension == "h" and command.standard:
        return Language.CXX if "++" in command.standard else Language.C
    if extension == "h" and (command.dialect is Dialect.MSVC or not command.driver):
        return Language.CXX
    is_c = extension in ("c", "h") and not _CXX_DRIVER.search(driver_name(command))
    return Language.C if is_c else Language.CXX


@dataclass(frozen=True)
class _Flags:
    identity: tuple[object, ...]
    command: CompileCommand = field(compare=False)  # keeps the ids in `identity` from being reused


def once_for_shared_flags(
    work: Callable[[CompileCommand, *_Others], _Result],
) -> Callable[[CompileCommand, *_Others], _Result]:
    """Caches `work` for commands with the same flags, which `compile_flags.txt` gives to thousands of units.

    `work` may depend on the arguments, the search path, the directory and the dialect. The first two are compared
    by identity, since comparing their values is slow.
    """

    @lru_cache(maxsize=16)
    def cached(flags: _Flags, *others: *_Others) -> _Result:
        return work(flags.command, *others)

    def shared(command: CompileCommand, *others: *_Others) -> _Result:
        identity = (id(command.arguments), id(command.search_path), command.directory, command.dialect)
        return cached(_Flags(identity, command), *others)

    return shared
