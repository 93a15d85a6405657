"""Which programs may be run as compilers, and with which flags.

A compilation database comes with the workspace. Nothing in it may make us run a program of the workspace, directly or
through the compiler's driver.
"""

import os
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import NamedTuple

from includemap.build.command import CompileCommand, Language, located, once_for_shared_flags
from includemap.build.flag_table import Effect, Kind, Option
from includemap.build.flags import effective, options_of, program_name
from includemap.vfs.disk import DISK
from includemap.vfs.paths import folder_of, is_under, join, name_of
from includemap.vfs.programs import find_program, path_folders
from includemap.vfs.record import Question, Record

# With an optional target before it and version after it, as in arm-none-eabi-gcc-12.2.
_COMPILER_NAME = re.compile(
    r"(?i)(?:[\w.]+-)*(?:gcc|g\+\+|cc|c\+\+|clang|clang\+\+|clang-cl|icx|icpx)"
    r"(?:-?(?:mp-)?\d[\d.]*)?(?:-posix|-win32)?(?:\.exe)?"
)
_COMPILER_CACHE = re.compile(r"(?i)(?:s?ccache|distcc|icecc|buildcache)(?:\.exe)?")
_HOW_TO_GET = "Install it, or configure the build on this machine"
_HOW_TO_TRUST = (
    "If you trust it, name it in the editor's setting includemap.trustedCompilers,"
    " or on the command line with --trust-compiler"
)

# A value must not be a path: Clang makes the name of a configuration file from its target, and avr-gcc that of a specs file from -mmcu.
_PLAIN_VALUE = re.compile(r"(?:\w[\w.+,-]*)?", re.ASCII)
# For a GPU, Clang finds out what `native` is by running a program, which it also seeks below the sysroot.
_GPU_TARGET = re.compile(r"nvptx|amdgcn|r600|spir")
_CPU_MACROS = """
    __x86_64__ __i386__ __aarch64__ __arm__ __riscv __powerpc__ __mips__ __s390__ __sparc__ __loongarch__ __m68k__
    __hexagon__ __xtensa__ __AVR__ __MSP430__ __wasm__
"""


class Refusal(NamedTuple):
    """Why a compiler gave no answers, and what the user can do about it. Each is a sentence without its full stop."""

    reason: str
    remedy: str


@dataclass(frozen=True)
class Trust:
    roots: tuple[str, ...] = ()  # real paths; nothing in them is run unless it is trusted
    trusted: tuple[str, ...] = ()  # globs of absolute paths, from the user and never from a workspace
    no_compiler: bool = False

    def program(self, driver: str, directory: str) -> str | Refusal:
        """The path to run for a command's driver. Links are not resolved, since a compiler acts on its name."""
        driver = driver.replace("\\", "/")
        name = name_of(driver)
        if self.no_compiler:
            remedy = "In the editor, trust the workspace; on the command line, leave out --no-compiler"
            return Refusal("No compiler may be run", remedy)
        if program_name(name) == "cl":
            remedy = "Start from a developer prompt, so that INCLUDE is set, or configure with clang-cl"
            return Refusal(f"{name} cannot be asked for its macros", remedy)
        folders = [folder_of(join(directory, driver))] if "/" in driver else path_folders()
        path = find_program(name, folders)
        if not path:
            return Refusal(f"{driver} was not found", _HOW_TO_GET)
        real = DISK.real_path(path)
        if _COMPILER_CACHE.fullmatch(name_of(real)) and not _COMPILER_CACHE.fullmatch(name):
            return self._behind_cache(path)
        if self._is_trusted(path):
            return path
        if self._is_trusted(real):
            # A script looks for its helpers beside the path by which it was started.
            return real if self._is_in_workspace(folder_of(path)) else path
        return self._compiler_on_path(path)

    def allows_folder(self, folder: str) -> bool:
        """Whether a compiler may be told of a folder that holds programs."""
        return self._is_trusted(f"{DISK.real_path(folder)}/") or not self._is_in_workspace(folder)

    def search_path(self) -> str:
        """PATH for a compiler, which may itself look for programs."""
        return os.pathsep.join(self._folders())

    def _is_trusted(self, path: str) -> bool:
        return any(fnmatch(path, glob) for glob in self.trusted)

    def _behind_cache(self, link: str) -> str | Refusal:
        """A link to ccache runs the next program of its name on PATH, and that is the one that answers."""
        path = self._on_path(name_of(link), path_folders())
        return self.program(path, "") if path else Refusal(f"No compiler is behind {link}", _HOW_TO_GET)

    def _on_path(self, name: str, folders: list[str]) -> str | None:
        found = filter(None, (find_program(name, [folder]) for folder in folders))
        return next(
            (path for path in found if not _COMPILER_CACHE.fullmatch(name_of(DISK.real_path(path)))), None
        )

    def _compiler_on_path(self, path: str) -> str | Refusal:
        if self._is_in_workspace(path):
            return Refusal(f"{path} was not run, as it is inside the workspace", _HOW_TO_TRUST)
        if not _COMPILER_NAME.fullmatch(name_of(path)):
            return Refusal(f"{path} was not run, as its name is not a compiler's", _HOW_TO_TRUST)
        usual = self._on_path(name_of(path), self._folders())
        if not usual or DISK.real_path(usual) != DISK.real_path(path) or self._is_in_workspace(usual):
            return Refusal(f"{path} was not run, as it is not the one on PATH", _HOW_TO_TRUST)
        return usual

    def _folders(self) -> list[str]:
        return [folder for folder in path_folders() if not self._is_in_workspace(folder)]

    def _is_in_workspace(self, path: str) -> bool:
        """True also if the path passes through a link in the workspace, which then chooses the program."""
        record = Record(DISK)
        record.real_path(path)
        return any(is_under(step, root) for step in record.answers[Question.ALIAS] for root in self.roots)


class InertFlags(NamedTuple):
    words: tuple[str, ...]
    left_out: tuple[str, ...]  # options that may change the answers, and are not passed


@once_for_shared_flags
def inert_flags(command: CompileCommand, language: Language) -> tuple[InertFlags, tuple[Option, ...]]:
    """The flags that name no folder, and the options that do. `folder_flags` decides on those."""
    asked = (Effect.ASK, Effect.ASK_FOLDER)
    options = effective([one for one in options_of(command) if one.effect in asked])
    is_gpu = any(one.kind is Kind.TARGET and _GPU_TARGET.match(one.value) for one in options)
    words: list[str] = []
    left_out, folders = [], []
    for option in options:
        if option.effect is Effect.ASK_FOLDER:
            folders.append(option)
        elif not _is_inert(option, is_gpu) or option.text in command.unknown_flags:
            left_out.append(option.text)
        # Clang refuses the standard of another language, which a borrowed command may have.
        elif option.kind is not Kind.STANDARD or ("++" in option.value) == language.is_cxx:
            words += option.words
    return InertFlags(tuple(words), tuple(left_out)), tuple(folders)


def _is_inert(option: Option, is_gpu: bool) -> bool:
    if not _PLAIN_VALUE.fullmatch(option.value) or (is_gpu and option.value == "native"):
        return False
    # The tool behind the driver has other flags, and may read the same words differently.
    is_for_driver = option.via in ("", "/clang:", "-clang:")
    return is_for_driver or option.kind is Kind.STANDARD or option.name.startswith(("-f", "-m", "-O"))


def folder_flags(
    command: CompileCommand,
    options: Sequence[Option],
    language: Language,
    macros: Container[str],
    trust: Trust,
) -> InertFlags:
    """Decides on the options that name a folder. `macros`, asked without them, tell the compiler and its target."""
    words, left_out = [], []
    # GCC takes the last sysroot, so the one for headers goes last.
    for option in sorted(options, key=lambda option: option.kind is Kind.HEADER_SYSROOT):
        if not option.value or (option.kind is Kind.GPU_INSTALLATION and language is not Language.CUDA):
            continue
        folder = located(command, option.value)
        flag = "" if option.via or language is Language.CUDA else _folder_flag(option, macros)
        if flag and (option.kind is not Kind.GCC_INSTALLATION or trust.allows_folder(folder)):
            words.append(flag + folder)
        else:
            left_out.append(option.text)
    return InertFlags(tuple(words), tuple(left_out))


def _folder_flag(option: Option, macros: Container[str]) -> str:
    """The flag with which this compiler reads nothing but headers from the option's folder. Empty if it has none."""
    if "__clang_major__" not in macros:
        # With --sysroot, GCC would also seek specs files there.
        is_sysroot = option.kind in (Kind.SYSROOT, Kind.HEADER_SYSROOT)
        return "-isysroot" if is_sysroot and "__GNUC__" in macros else ""
    # To preprocess for a CPU, Clang starts no program but itself.
    if not any(name in macros for name in _CPU_MACROS.split()):
        return ""
    return (
        option.name
        if option.kind in (Kind.HEADER_SYSROOT, Kind.WINDOWS_SDK)
        else f"--{option.name.lstrip('-')}="
    )
