"""One compile command, whole."""

from enum import StrEnum
from typing import NamedTuple


class Dialect(StrEnum):
    """How a driver spells its flags."""

    GCC = "gcc"  # Clang and nvcc too
    MSVC = "msvc"  # cl and clang-cl


class SearchPath(NamedTuple):
    quoted: tuple[str, ...]  # searched for "x" only, ahead of `angled`
    angled: tuple[str, ...]
    forced: tuple[str, ...]  # spellings of -include and /FI, or paths if found in the build folder

    def order(self, quoted: bool) -> tuple[str, ...]:
        return self.quoted + self.angled if quoted else self.angled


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
