"""Which of a command's options a compiler may be asked with. A database comes with the workspace, so few are."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.build.flag_table import Effect, Kind, Option
from includemap.build.flag_values import located
from includemap.build.flags import effective, options_of
from includemap.build.language import Language
from includemap.build.shared_flags import once_for_shared_flags
from includemap.build.toolchain import Family, Toolchain
from includemap.build.trust import Trust

# No path: Clang makes the name of a configuration file from its target, and avr-gcc that of a specs file from -mmcu.
_PLAIN_VALUE = re.compile(r"(?:\w[\w.+,-]*)?", re.ASCII)
# For a GPU, Clang finds out what `native` is by running a program, which it also seeks below the sysroot.
_GPU_TARGET = re.compile(r"nvptx|amdgcn|r600|spir")
_CPU_MACROS = (
    *("__x86_64__", "__i386__", "__aarch64__", "__arm__", "__riscv", "__powerpc__", "__mips__", "__s390__"),
    *(
        "__sparc__",
        "__loongarch__",
        "__m68k__",
        "__hexagon__",
        "__xtensa__",
        "__AVR__",
        "__MSP430__",
        "__wasm__",
    ),
)


class InertFlags(NamedTuple):
    words: tuple[str, ...]
    left_out: tuple[str, ...]  # options that may change the answers, and are not passed


@once_for_shared_flags
def inert_flags(command: CompileCommand, language: Language) -> tuple[InertFlags, Sequence[Option]]:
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
    return InertFlags(tuple(words), tuple(left_out)), folders


def _is_inert(option: Option, is_gpu: bool) -> bool:
    if not _PLAIN_VALUE.fullmatch(option.value) or (is_gpu and option.value == "native"):
        return False
    # The tool behind the driver has other flags, and may read the same words differently.
    return not option.via or option.kind is Kind.STANDARD or option.name.startswith(("-f", "-m", "-O"))


def folder_flags(
    command: CompileCommand, options: Sequence[Option], plain: Toolchain, trust: Trust
) -> InertFlags:
    """`plain` is what the compiler answered without them, which tells what it would do with a folder."""
    words, left_out = [], []
    # GCC takes the last sysroot, so the one for headers goes last.
    for option in sorted(options, key=lambda option: option.kind is Kind.HEADER_SYSROOT):
        if option.kind is Kind.GPU_INSTALLATION and plain.language is not Language.CUDA:
            continue
        folder = option.value and located(command, option.value)
        flag = _folder_flag(option, plain)
        holds_programs = option.kind is Kind.GCC_INSTALLATION and not trust.allows_folder(folder)
        if flag and folder and not holds_programs:
            words.append(flag + folder)
        elif folder:
            left_out.append(option.text)
    return InertFlags(tuple(words), tuple(left_out))


def _folder_flag(option: Option, plain: Toolchain) -> str:
    """The flag that makes this compiler read only headers from the option's folder. Empty if there is none."""
    if option.via or option.kind is Kind.GPU_INSTALLATION:
        return ""
    if plain.family is Family.GCC:
        # With --sysroot, the driver would also seek specs files there.
        return "-isysroot" if option.kind in (Kind.SYSROOT, Kind.HEADER_SYSROOT) else ""
    # To preprocess for a CPU, Clang starts no program but itself.
    is_cpu = plain.language is not Language.CUDA and any(name in plain.macros for name in _CPU_MACROS)
    if plain.family is not Family.CLANG or not is_cpu:
        return ""
    return (
        option.name
        if option.kind in (Kind.HEADER_SYSROOT, Kind.WINDOWS_SDK)
        else f"--{option.name.lstrip('-')}="
    )
