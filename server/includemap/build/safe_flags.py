"""The fixed list of flags that a compiler may be asked with. None of them loads code or writes a file.

A database comes with the workspace, so whatever is not listed here is dropped.
"""

import re

from includemap.build.command import CompileCommand, Dialect
from includemap.build.flag_values import located
from includemap.build.language import Language
from includemap.build.shared_flags import once_for_shared_flags

# No `/`: Clang makes the name of a configuration file from its target.
_VALUE = r"\w[\w.+,-]*"

_MACHINE_SETTINGS = r"""
    arch cpu tune fpu fpmath float-abi abi cmodel code-model mcu fp16-format branch-protection sve-vector-bits
    (?:macosx?|ios|iphoneos|ios-simulator|tvos|watchos)-version-min
"""
_MACHINE_SWITCHES = r"""
    16 32 64 x32 mmx 3dnowa? 80387 s?sse[\d.a]* avx[\w.-]* amx-\w+ fma4? f16c xop aes vaes pclmul vpclmulqdq
    sha gfni bmi2? lzcnt popcnt abm adx tbm cx16 crc32 movbe rdrnd rdseed rtm xsave\w* fxsr fsgsbase prfchw
    clflushopt clwb waitpkg shstk general-regs-only soft-float hard-float long-double-\d+ thumb arm
    thumb-interwork big-endian little-endian unaligned-access strict-align cmse altivec vsx power\d+-vector
    msa lsx lasx simd128 relaxed-simd atomics bulk-memory unicode threads ms-bitfields
"""
_FEATURE_SWITCHES = r"""
    exceptions cxx-exceptions rtti pic PIC pie PIE openmp openmp-simd openacc fast-math finite-math-only
    math-errno unsafe-math-optimizations associative-math reciprocal-math signed-zeros trapping-math
    rounding-math signaling-nans signed-char unsigned-char short-wchar short-enums char8_t freestanding hosted
    builtin inline gnu89-inline gnu-keywords operator-names stack-protector(?:-all|-strong|-explicit)?
    coroutines(?:-ts)? concepts contracts sized-deallocation aligned-new aligned-allocation threadsafe-statics
    blocks objc-arc objc-exceptions ms-extensions ms-compatibility declspec asynchronous-unwind-tables
    cf-protection experimental-library
"""
_FEATURE_SETTINGS = r"""
    sanitize no-sanitize cf-protection openmp-version abi-version ms-compatibility-version msc-version
    gnuc-version objc-runtime
"""
_MSVC_FLAGS = rf"""
    std:{_VALUE} arch:{_VALUE} Zc:[\w:]+-? fp:\w+ EH[acrs-]+ M[DT]d? LDd? GR-? O[12bdgistxy0-3-]+ J X Zl
    permissive-? openmp volatile:\w+
"""


def _any_of(patterns: str) -> str:
    return f"(?:{'|'.join(patterns.split())})"


_SHARED = (
    rf"--target={_VALUE}|--driver-mode=(?:gcc|g\+\+|cl)"
    rf"|-m(?:no-)?{_any_of(_MACHINE_SWITCHES)}|-m{_any_of(_MACHINE_SETTINGS)}={_VALUE}"
    rf"|-f(?:no-)?{_any_of(_FEATURE_SWITCHES)}|-f{_any_of(_FEATURE_SETTINGS)}={_VALUE}"
)
_ALLOWED = {
    Dialect.GCC: re.compile(
        rf"{_SHARED}|--?std={_VALUE}|-stdlib={_VALUE}|-O(?:\d|[sgz]|fast)?|-ansi|-pthread|-undef"
        r"|-nostdinc(?:\+\+)?|-nostdlibinc|-nobuiltininc|-nocudainc|-nogpuinc",
        re.ASCII,
    ),
    Dialect.MSVC: re.compile(rf"{_SHARED}|[/-]{_any_of(_MSVC_FLAGS)}", re.ASCII),
}
_NAME = re.compile(_VALUE, re.ASCII)
_TAKES_A_NAME = ("-target", "-arch")
# Each gives a folder that only headers are read from, and is passed joined to its absolute path.
_TAKES_A_FOLDER = {
    Dialect.GCC: re.compile(r"(?s)(--sysroot|--cuda-path|--gcc-toolchain|-isysroot)=?(.*)"),
    Dialect.MSVC: re.compile(r"(?s)([/-](?:winsysroot|vctoolsdir|winsdkdir)):?(.*)"),
}
# The word after one of these is meant for another tool, though it may look like a flag of ours.
_HANDS_ON = re.compile(r"-X(?!$)\S*|-mllvm")
_STANDARD = re.compile(r"--?std=|[/-]std:")


@once_for_shared_flags
def safe_flags(command: CompileCommand, language: Language) -> tuple[str, ...]:
    flags: list[str] = []
    words = iter(command.arguments)
    for word in words:
        if _ALLOWED[command.dialect].fullmatch(word):
            flags += [word] if _suits(word, language) else []
        elif word in _TAKES_A_NAME:
            name = next(words, "")
            flags += [word, name] if _NAME.fullmatch(name) else []
        elif flag := _TAKES_A_FOLDER[command.dialect].fullmatch(word):
            folder = located(command, flag[2] or next(words, ""))
            flags.append(f"{flag[1]}={folder}" if word.startswith("--") else flag[1] + folder)
        elif _HANDS_ON.fullmatch(word):
            next(words, "")
    return tuple(flags)


def _suits(flag: str, language: Language) -> bool:
    """Clang refuses the standard of another language, which a borrowed command may have."""
    return not _STANDARD.match(flag) or ("++" in flag) == language.is_cxx
