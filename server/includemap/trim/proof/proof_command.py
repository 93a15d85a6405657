"""A build's command, turned to read the private copy and to write nothing but its result."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from includemap.base.disk import DISK
from includemap.build.command import CompileCommand, Dialect
from includemap.build.flag_values import located
from includemap.build.language import Language, language_of
from includemap.build.toolchain import Family, Toolchain
from includemap.trim.proof.private_copy import PrivateCopy

_DROPPED_WITH_VALUE = re.compile(
    r"-o|--output|-M[FTQJ]|-include-pch|-dependency-file|--?serialize-diagnostics?(?:-file)?"
    r"|-dump(?:base|dir|base-ext)|-aux-info|-index-store-path"
)
# Outputs, debug data, and instruments that put every declaration or the output's path into the code.
_DROPPED = re.compile(
    r"-c|-S|-o(?!bj|pen).+|--output=.*|-M(?:M?D|P|[FTQJ].+)|-Wp,-MM?D,.*|-Wa,.*|-g(?!cc).*|--?save-(?:temps|stats).*"
    r"|--coverage|-Winvalid-pch|-fno-pch-timestamp|-f(?:lto|fat-lto|whole-program-vtables|virtual-function-elim"
    r"|sanitize|profile|test-coverage|coverage|dump-|time-|stack-usage|callgraph-info|opt-info|crash-diag"
    r"|save-optimization|record-|diagnostics-|color-diag|message-length|verbose-asm|pch-|deps-|module-output"
    r"|(?:file|macro|debug)-prefix-map).*"
)
_FOLDER_FLAG = re.compile(
    r"(-I(?!-$)|-iquote|-isystem(?:-after)?|-cxx-isystem|-idirafter|-iframework|-F|--include-directory(?:-after)?=?)(.*)"
)
_FILE_FLAG = re.compile(r"(-include|-imacros|--include=?)(.*)")
_HANDS_ON = ("-Xclang", "-Xpreprocessor")
_OPTIMISING = re.compile(r"-O(?!0$).*")
_MODULE = re.compile(r"(?m)^[ \t]*(?:export[ \t]+)?module[ \t]+\w[\w.: ]*;")
_PROVABLE = (Language.C, Language.CXX, Language.OBJECTIVE_C, Language.OBJECTIVE_CXX, Language.ASSEMBLY)


class Check(NamedTuple):
    """One run of a compiler."""

    command: CompileCommand
    header: str = ""  # if set, this is compiled alone in place of the unit
    optimised: bool = False  # as the build has it, for code that does not compile at -O0

    @property
    def file(self) -> str:
        return self.header or self.command.unit


def obstacle(command: CompileCommand, toolchain: Toolchain, code: str) -> str:
    """Why a command cannot serve in a proof. Empty if it can. `code` is its unit's."""
    if _MODULE.search(code):  # compiling it would overwrite the build's own compiled interface
        return "C++20 modules are not supported"
    if command.dialect is Dialect.MSVC:
        return "cl and clang-cl are not supported"
    if language_of(command) not in _PROVABLE:
        return "CUDA is not supported"
    if toolchain.refusal:
        return toolchain.refusal.reason
    return "only GCC and Clang are supported" if toolchain.family is Family.OTHER else ""


def optimises(command: CompileCommand) -> bool:
    return any(map(_OPTIMISING.fullmatch, command.arguments))


def as_proven(command: CompileCommand) -> CompileCommand:
    """Without the flags that set macros in the build, and that a proof turns off."""
    kept = (
        one for one in command.arguments if not (_OPTIMISING.fullmatch(one) or one.startswith("-fsanitize"))
    )
    return command._replace(arguments=tuple(kept))


def proof_words(check: Check, toolchain: Toolchain, copy: PrivateCopy) -> list[str]:
    """All but the input and the outputs. They are run in the command's own folder."""
    command, language = check.command, language_of(check.command)
    words = [*command.launcher, command.driver or toolchain.path or "", *_flags(command, copy)]
    words.append("-fdiagnostics-color=never")
    if check.header:
        # With no unit to use them, its static functions and constants would draw warnings.
        words = [word for word in words if not word.startswith("-Werror")]
        strict = [] if language.is_cxx else ["-Werror=implicit-function-declaration"]
        return [*words, *strict, "-fsyntax-only"]
    if language is Language.ASSEMBLY:
        return [*words, "-E", "-P"]
    return [*words, *([] if check.optimised else ["-O0"]), "-g0", "-fno-verbose-asm", "-S"]


def _flags(command: CompileCommand, copy: PrivateCopy) -> Iterator[str]:
    words = iter(command.arguments)
    for word in words:
        lead = []
        if word in _HANDS_ON:
            lead, word = [word], next(words, "")
        flag = _FOLDER_FLAG.fullmatch(word) or _FILE_FLAG.fullmatch(word)
        if _DROPPED_WITH_VALUE.fullmatch(word):
            _value(words)
        elif flag:
            value = flag[2] or _value(words)
            path = located(command, value)
            is_path = flag.re is _FOLDER_FLAG or DISK.is_file(path)  # or else the search path finds it
            yield from (*lead, flag[1].rstrip("="), *lead, copy.path_of(path) if is_path else value)
        elif not _DROPPED.fullmatch(word) and word != "--" and not _is_unit(command, word):
            yield from (*lead, word)


def _value(words: Iterator[str]) -> str:
    return next((word for word in words if word not in _HANDS_ON), "")


def _is_unit(command: CompileCommand, word: str) -> bool:
    return not word.startswith("-") and DISK.real_path(located(command, word)) == command.unit
