"""A copy of all that the build reads but system headers, and the build's commands changed to read it.

The copy is made from what the preprocessor asked of the disk, so it has the same files, folders and
links, each at its own absolute path beneath one temporary folder.
"""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from includemap.build.command import CompileCommand, Dialect, Language, language_of, located
from includemap.build.database import PCH_SUFFIXES
from includemap.build.flag_table import FORCED_FILES, PRECOMPILED, SEARCH_FOLDERS, Kind, Option
from includemap.build.flags import options_of
from includemap.build.toolchain import Family, Toolchain
from includemap.cpp.lexer import find_includes
from includemap.cpp.modules import module_lines
from includemap.cpp.source_text import as_bytes
from includemap.refactor.verifier.build_reader import BuildReader, Draft
from includemap.vfs.disk import DISK, real_path
from includemap.vfs.file_kinds import stem
from includemap.vfs.file_source import Kind as FileKind
from includemap.vfs.paths import is_absolute, slashed
from includemap.vfs.record import Question
from includemap.vfs.text import encode

# Outputs, debug data, and instruments that put every declaration or the output's path into the code.
DROPPED = frozenset(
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


@contextmanager
def private_copy(reader: BuildReader) -> Iterator["PrivateCopy"]:
    with tempfile.TemporaryDirectory(prefix="includemap-", ignore_cleanup_errors=True) as folder:
        yield PrivateCopy(real_path(folder), reader)


class PrivateCopy:
    def __init__(self, folder: str, reader: BuildReader) -> None:
        self.files: set[str] = set()  # the originals of those that it has
        self.folder = folder
        self._top = f"{folder}/copy"
        self._reader = reader
        self._seen: set[str] = set()
        self._draft: Draft = {}

    def path_of(self, original: str) -> str:
        """A system header has no copy."""
        real = self._reader.source.real_path(original)
        return real if self._reader.is_system(real) else self._place(real)

    def as_original(self, text: str) -> str:
        """With the copy's paths turned back."""
        text = text.replace(self._top, "")
        return re.sub(r"(?<![\w/])/([A-Z])/", r"\1:/", text) if os.name == "nt" else text

    def show(self, draft: Draft) -> None:
        """No compiler may be running."""
        old, self._draft = self._draft, draft
        for path in {*old, *draft}:
            if old.get(path) != draft.get(path):
                self._write(path)

    def remapping_flags(self) -> list[str]:
        """They make Clang read each edited text in place of its original."""
        pairs = (f"{path};{self._place(path)}" for path in sorted(self._draft))
        return [word for pair in pairs for word in ("-Xclang", "-remap-file", "-Xclang", pair)]

    def catch_up(self) -> None:
        """Adds what the preprocessor has met since the last call."""
        source = self._reader.source
        met = {*source.answers[Question.ALIAS], *source.answers[Question.KIND]} - self._seen
        self._seen |= met
        for path in sorted(met):
            # A compiler would read a precompiled header in place of the edited text.
            if self._reader.is_system(path) or _is_precompiled(path):
                continue
            place = Path(self._place(path))
            if target := source.alias(path):
                if not os.path.lexists(place) and target.casefold() != path.casefold():
                    place.parent.mkdir(parents=True, exist_ok=True)
                    place.symlink_to(self.path_of(path), source.is_folder(path))
            elif source.kind(path) is FileKind.FOLDER:
                place.mkdir(parents=True, exist_ok=True)
            elif source.kind(path) is FileKind.FILE and path not in self.files:
                self._write(path)

    @contextmanager
    def scratch(self, files: Mapping[str, str]) -> Iterator[str]:
        """A folder for one compiler's outputs, which starts with these files."""
        with tempfile.TemporaryDirectory(dir=self.folder, ignore_cleanup_errors=True) as folder:
            for name, text in files.items():
                Path(folder, name).write_bytes(as_bytes(text))
            yield slashed(folder)

    def _place(self, path: str) -> str:
        return self._top + (path if path.startswith("/") else f"/{path.replace(':', '', 1)}")

    def _write(self, path: str) -> None:
        text = self._draft[path] if path in self._draft else self._reader.texts[path]
        # Unity builds and precompiled headers name their files by absolute paths.
        for include in reversed(find_includes(text)):
            if is_absolute(include.spelling):
                text = text[: include.start] + self.path_of(include.spelling) + text[include.end :]
        place = Path(self._place(path))
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(encode(text, self._reader.originals[path]))
        self.files.add(path)
        # GCC takes two files under `#pragma once` for one if their texts and times agree.
        if stamp := self._reader.source.stamp(path):
            os.utime(place, ns=(stamp.modified, stamp.modified))


def _is_precompiled(path: str) -> bool:
    """Such as `a.h.gch`, but not Xcode's `Prefix.pch`, which is a text."""
    return path.endswith(PCH_SUFFIXES) and "." in stem(path)


class Check(NamedTuple):
    """One run of a compiler."""

    command: CompileCommand
    header: str = ""  # if set, this is compiled alone in place of the unit
    flipped: str = ""  # the flags by which `command` differs from the build's own

    @property
    def file(self) -> str:
        return self.header or self.command.unit


def why_unsupported(command: CompileCommand, reader: BuildReader) -> str:
    """Why a command cannot serve in a proof. Empty if it can."""
    toolchain = reader.toolchains.of(command)
    # A compiled module would hide the edits, and making one would overwrite the build's own.
    has_modules = toolchain.language.is_cxx and module_lines(reader.texts[command.unit])
    if has_modules or any(one.name == "-fmodule-file" for one in options_of(command)):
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


def compile_arguments(check: Check, reader: BuildReader, copy: PrivateCopy) -> list[str]:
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


def dependency_arguments(command: CompileCommand, reader: BuildReader) -> list[str]:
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
        elif option.kind not in DROPPED and not option.words[-1].startswith(("-Werror", "-Wfatal-errors")):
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
