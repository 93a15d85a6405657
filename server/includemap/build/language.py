"""Which language a command compiles."""

import re
from enum import StrEnum

from includemap.base.paths import name_of
from includemap.build.command import CompileCommand, Dialect


class Language(StrEnum):
    """Each is spelt as `-x` takes it."""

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
_CXX_DRIVER = re.compile(r"\+\+|^icpx")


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
