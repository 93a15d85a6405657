"""The flags of a command that bear on preprocessing or on its outputs, beyond those in CompileCommand."""

import os
import re
from collections.abc import Mapping, Sequence
from enum import Enum, auto

from includemap.base.paths import slashed
from includemap.build.command import CompileCommand, Dialect
from includemap.build.shared_flags import once_for_shared_flags


class Use(Enum):
    """What a flag's value is."""

    OUTPUT = auto()
    SYSTEM_FOLDER = auto()
    LAST_FOLDER = auto()  # searched after the compiler's own
    FRAMEWORK_FOLDER = auto()
    MACROS_ONLY = auto()  # a forced include whose code is dropped
    PRECOMPILED_FILE = auto()
    USED_PRECOMPILED = auto()  # the header that ends the precompiled part of a unit
    MADE_PRECOMPILED = auto()
    TRACE = auto()
    HOST_COMPILER = auto()


# Longer flags come before those that they begin with.
_GCC_USES = {
    "-isystem-after": Use.LAST_FOLDER,
    "--include-directory-after": Use.LAST_FOLDER,
    "-idirafter": Use.LAST_FOLDER,
    "--system-include": Use.SYSTEM_FOLDER,
    "-cxx-isystem": Use.SYSTEM_FOLDER,
    "-isystem": Use.SYSTEM_FOLDER,
    "-iframework": Use.FRAMEWORK_FOLDER,
    "-F": Use.FRAMEWORK_FOLDER,
    "-imacros": Use.MACROS_ONLY,
    "-include-pch": Use.PRECOMPILED_FILE,
    "-ftime-trace=": Use.TRACE,
    "--compiler-bindir": Use.HOST_COMPILER,
    "-ccbin": Use.HOST_COMPILER,
    "--output-file": Use.OUTPUT,
    "--output": Use.OUTPUT,
    "-o": Use.OUTPUT,
}
_MSVC_USES = {
    "external:I": Use.SYSTEM_FOLDER,
    "imsvc": Use.SYSTEM_FOLDER,
    "Yu": Use.USED_PRECOMPILED,
    "Yc": Use.MADE_PRECOMPILED,
    "clang:-ftime-trace=": Use.TRACE,
    "Fo:": Use.OUTPUT,
    "Fo": Use.OUTPUT,
}
_USES = {
    Dialect.GCC: _GCC_USES,
    Dialect.MSVC: {lead + flag: use for lead in "/-" for flag, use in _MSVC_USES.items()},
}
_PATTERNS = {dialect: re.compile("|".join(map(re.escape, uses))) for dialect, uses in _USES.items()}
_ALWAYS_JOINED = (Use.USED_PRECOMPILED, Use.MADE_PRECOMPILED, Use.TRACE)
_PASS_THROUGH = ("-Xclang", "-Xpreprocessor")

FlagValues = Mapping[Use, Sequence[str]]


@once_for_shared_flags
def flag_values(command: CompileCommand) -> FlagValues:
    """As written, but with `/` separators. A use that no flag has is left out."""
    values: dict[Use, list[str]] = {}
    uses, match = _USES[command.dialect], _PATTERNS[command.dialect].match
    words = (word for word in command.arguments if word not in _PASS_THROUGH)
    for flag in filter(None, map(match, words)):
        use, value = uses[flag[0]], flag.string[flag.end() :].removeprefix("=")
        if not value and use not in _ALWAYS_JOINED:
            value = next(words, "")
        values.setdefault(use, []).append(value.replace("\\", "/"))
    return values


def located(command: CompileCommand, value: str) -> str:
    """The absolute path, not yet the real one, that a flag's value names."""
    return slashed(os.path.join(command.directory, value))
