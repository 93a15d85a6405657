"""A build's command, changed to read the private copy and to write nothing but its result."""

from collections.abc import Iterator
from typing import NamedTuple

from includemap.base.disk import DISK
from includemap.build.command import CompileCommand, Dialect
from includemap.build.flag_table import FORCED_FILES, PRECOMPILED, SEARCH_FOLDERS, Kind, Option
from includemap.build.flag_values import located
from includemap.build.flags import options_of
from includemap.build.language import Language, language_of
from includemap.build.toolchain import Family, Toolchain
from includemap.trim.build_reader import BuildReader
from includemap.trim.proof.private_copy import PrivateCopy
from includemap.trim.source_text import imports_in, module_of

# Outputs, debug data, and instruments that put every declaration or the output's path into the code.
_DROPPED = frozenset(
    {
        Kind.INPUT,
        Kind.ACTION,
        Kind.OUTPUT,
        Kind.SIDE_FILE,
        Kind.TRACE,
        Kind.PROFILE,
        Kind.DIAGNOSTIC_FORMAT,
        Kind.DEBUG_INFO,
        Kind.LINK,
        Kind.ASSEMBLER,
        Kind.LTO,
        Kind.SANITIZER,
        *PRECOMPILED,
    }
)
# These name headers by their own paths, so a copy elsewhere would not be the same header to Clang.
_NAMING_HEADERS = (
    "-fmodule-map-file",
    "-fmodules",
    "-fimplicit-module-maps",
    "-fmodule-maps",
    "-ivfsoverlay",
)
_PROVABLE = (Language.C, Language.CXX, Language.OBJECTIVE_C, Language.OBJECTIVE_CXX, Language.ASSEMBLY)


class Check(NamedTuple):
    """One run of a compiler."""

    command: CompileCommand
    header: str = ""  # if set, this is compiled alone in place of the unit
    flipped: str = ""  # the flags by which `command` differs from the build's own

    @property
    def file(self) -> str:
        return self.header or self.command.unit


def obstacle(command: CompileCommand, reader: BuildReader) -> str:
    """Why a command cannot serve in a proof. Empty if it can."""
    toolchain, code = reader.toolchains.of(command), reader.code[command.unit]
    # A compiled module would hide the edits, and making one would overwrite the build's own.
    is_importer = toolchain.language.is_cxx and imports_in(reader.texts[command.unit], code)
    if module_of(code) or is_importer or any(one.name == "-fmodule-file" for one in options_of(command)):
        return "C++20 modules are not supported"
    if command.dialect is Dialect.MSVC:
        return "cl and clang-cl are not supported"
    if language_of(command) not in _PROVABLE:
        return "CUDA is not supported"
    if toolchain.refusal:
        return toolchain.refusal.reason
    return "only GCC and Clang are supported" if toolchain.family is Family.OTHER else ""


def as_proven(command: CompileCommand) -> CompileCommand:
    """Without the sanitizers, which set macros in the build and are off in a proof."""
    kept = (word for one in options_of(command) if one.kind is not Kind.SANITIZER for word in one.words)
    has_any = any(one.kind is Kind.SANITIZER for one in options_of(command))
    return command._replace(arguments=tuple(kept)) if has_any else command


def reads_in_place(command: CompileCommand, toolchain: Toolchain) -> bool:
    """Whether it must read the original files, with Clang told to take the edited ones' texts from the copy."""
    names_headers = any(word.startswith(_NAMING_HEADERS) for word in command.arguments)
    return toolchain.family is Family.CLANG and (names_headers or bool(command.search_path.maps))


def proof_words(check: Check, reader: BuildReader, copy: PrivateCopy) -> list[str]:
    """All but the input and the outputs. They are run in the command's own folder."""
    command, language = check.command, language_of(check.command)
    toolchain = reader.toolchains.of(command)
    words = [command.driver or toolchain.path or ""]
    if reads_in_place(command, toolchain):  # with no launcher, whose cache would not see the edits
        words += (*_flags(command, reader, None), *copy.remapping_flags())
    else:
        words = [*command.launcher, *words, *_flags(command, reader, copy)]
    # A call of an undeclared function still compiles in C, and may mean something else.
    strict = [] if language.is_cxx or language is Language.ASSEMBLY else ["-Wimplicit-function-declaration"]
    words += [*strict, "-fdiagnostics-color=never"]
    if check.header:
        return [*words, *(flag.replace("-W", "-Werror=") for flag in strict), "-fsyntax-only"]
    if language is Language.ASSEMBLY:
        return [*words, "-E", "-P"]
    return [*words, "-g0", "-fno-verbose-asm", "-S"]


def dependency_words(command: CompileCommand, reader: BuildReader) -> list[str]:
    """They make the compiler list the files that the unit reads."""
    driver = command.driver or reader.toolchains.of(command).path or ""
    return [driver, *_flags(command, reader, None), "-M", "-MG", command.unit]


def _flags(command: CompileCommand, reader: BuildReader, copy: PrivateCopy | None) -> Iterator[str]:
    """Warnings are compared, so none is hidden, and none stops the compiler."""
    forced = set(command.search_path.forced)
    for option in options_of(command):
        if option.kind is Kind.PRECOMPILED_FILE:
            header = reader.source_of_precompiled(located(command, option.value))
            if header and header not in forced:
                yield from ("-include", copy.path_of(header) if copy else header)
        elif option.kind in SEARCH_FOLDERS or option.kind in FORCED_FILES:
            path = _path(command, option, reader)
            yield from option.with_value(copy.path_of(path) if copy else path) if path else option.words
        elif option.kind not in _DROPPED and not option.words[-1].startswith(("-Werror", "-Wfatal-errors")):
            yield from () if option.words == ("-w",) else option.words


def _path(command: CompileCommand, option: Option, reader: BuildReader) -> str | None:
    """None for a value that the sysroot or the search path resolves."""
    path = located(command, option.value)
    if option.kind in SEARCH_FOLDERS:
        return None if option.value.startswith(("=", "$SYSROOT")) else path
    if DISK.is_file(path):
        return path
    # Meson puts only the precompiled file on the search path.
    places = (f"{folder}/{option.value}.gch" for folder in command.search_path.order(quoted=True))
    return next(filter(None, map(reader.precompiled.get, places)), None)
