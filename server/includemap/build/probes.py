"""The input that we give a compiler, and the reading of what it prints."""

import os
import re
from collections.abc import Mapping, Sequence

from includemap.base.disk import DISK
from includemap.base.file_source import Stamp
from includemap.base.limits import MEGABYTE
from includemap.base.paths import is_absolute, name_of, slashed
from includemap.base.programs import Output, run_program
from includemap.base.wording import printable
from includemap.build.command import Dialect
from includemap.build.language import Language
from includemap.build.toolchain import Family, Feature, Features, Invocation, Toolchain

FEATURE_OPERATORS = frozenset(
    {f"__has_{what}" for what in ("builtin", "constexpr_builtin", "feature", "extension", "warning")}
    | {f"__has_{what}attribute" for what in ("", "cpp_", "c_", "declspec_")}
    | {f"__is_target_{what}" for what in ("arch", "vendor", "os", "environment", "variant_os")}
    | {"__is_target_variant_environment", "__is_identifier", "__building_module"}
)
_OPERATORS = sorted(FEATURE_OPERATORS | {"__has_include", "__has_include_next", "__has_embed"})
# An argument comes from the workspace, so it must be too plain to be anything but a name.
FEATURE_ARGUMENT = re.compile(r'[A-Za-z_]\w{0,99}(?:::\w{1,99})?|"-W[\w+=-]{1,99}"', re.ASCII)

# A compiler inherits only these. Others, such as LD_PRELOAD, GCC_EXEC_PREFIX, CCC_OVERRIDE_OPTIONS
# and DEPENDENCIES_OUTPUT, load code or write files.
_FOLDER_VARIABLES = (
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "OBJC_INCLUDE_PATH", "INCLUDE", "EXTERNAL_INCLUDE"),
    *("SDKROOT", "MACOSX_DEPLOYMENT_TARGET"),
)
_SYSTEM_VARIABLES = ("SYSTEMROOT", "SYSTEMDRIVE", "PROGRAMDATA")  # Windows starts little without them
_SETTINGS = {"LC_ALL": "C", "CCACHE_DISABLE": "1"}  # English headings, and nothing written to a cache

_MOST_BYTES = 8 * MEGABYTE
_INPUT = "probe"
_LINE = re.compile(r'(?m)^#(?:(?:line)? \d+ "(.*)"|(define|undef) (\w+)(.*))')
_FOLDERS = re.compile(r"(?s)search starts here:\n(.*?)End of search list\.")
_FILES = re.compile(r'(?m)^(?: "?(.+?)"? -(?:cc1|E) |(?:Configuration file:|Reading specs from) (.+))')
_ABSENT_FOLDER = re.compile(r'(?m)^ignoring nonexistent directory "(.+)"')
_FRAMEWORK = " (framework directory)"
_ANSWER = re.compile(r'(?m)^\s*"(\d{1,9})"\s+(\d{1,18})L?\s*$')


class NoAnswerError(Exception):
    """The program ended, but told us nothing. The message goes after its name."""


def stamp_of(path: str) -> Stamp | None:
    return DISK.stamp(DISK.real_path(path))


def folder_variables() -> tuple[tuple[str, str], ...]:
    return tuple((name, os.environ[name]) for name in _FOLDER_VARIABLES if name in os.environ)


class Prober:
    """Each method runs the compiler once, and may raise ProgramError."""

    def __init__(self, search_path: str, seconds: float) -> None:
        inherited = {name: os.environ[name] for name in _SYSTEM_VARIABLES if name in os.environ}
        self._environment = {**inherited, **_SETTINGS, "PATH": search_path}
        self._seconds = seconds

    def toolchain(self, invocation: Invocation) -> Toolchain:
        """Raises NoAnswerError."""
        text = "".join(f'#ifdef {name}\n"{at}" 1\n#endif\n' for at, name in enumerate(_OPERATORS))
        keep_defines = "/clang:-dD" if invocation.dialect is Dialect.MSVC else "-dD"
        output = self._run(invocation, text, keep_defines, "-v")
        if output.status:
            cause = next((line for line in output.errors.splitlines() if "error" in line), "")
            raise NoAnswerError(f"failed: {printable(cause[:200]) or f'exit status {output.status}'}")
        macros, implicit = _predefined(output.out)
        listing = _FOLDERS.search(output.errors)
        if not macros or not listing:
            raise NoAnswerError("did not print its macros and folders")
        folders = [line for line in map(_path, listing[1].splitlines()) if is_absolute(line)]
        present = _answers(output)
        files = filter(
            is_absolute, (_path(program or file) for program, file in _FILES.findall(output.errors))
        )
        family, version = _identity(macros)
        return Toolchain(
            name=printable(f"{name_of(invocation.path)} {version}".strip()),
            language=invocation.language,
            invocation=invocation,
            family=family,
            macros=macros,
            operators=frozenset(name for at, name in enumerate(_OPERATORS) if at in present),
            folders=tuple(folder for folder in folders if not folder.endswith(_FRAMEWORK)),
            frameworks=tuple(one.removesuffix(_FRAMEWORK) for one in folders if one.endswith(_FRAMEWORK)),
            implicit=implicit,
            files=tuple((path, stamp_of(path)) for path in files),
            absent_folders=tuple(filter(is_absolute, map(_path, _ABSENT_FOLDER.findall(output.errors)))),
        )

    def features(self, invocation: Invocation, features: Sequence[Feature]) -> Features:
        text = "".join(f'"{at}" {one.operator}({one.argument})\n' for at, one in enumerate(features))
        # A question that it rejects makes it fail, but it still answers the others.
        answers = _answers(self._run(invocation, text))
        return {feature: answers.get(at) for at, feature in enumerate(features)}

    def _run(self, invocation: Invocation, text: str, *options: str) -> Output:
        if invocation.dialect is Dialect.MSVC:
            mode = ["/E", "/TP" if invocation.language.is_cxx else "/TC"]
        else:
            host_side = ["--cuda-host-only", "-nocudalib"] if invocation.language is Language.CUDA else []
            mode = ["-E", *host_side, "-x", invocation.language.value]
        words = [invocation.path, *invocation.flags, *options, *mode, _INPUT]
        environment = self._environment | dict(invocation.environment)
        status, out, errors = run_program(words, {_INPUT: text}, environment, self._seconds, _MOST_BYTES)
        return Output(status, out.replace("\r\n", "\n"), errors.replace("\r\n", "\n"))


def _path(printed: str) -> str:
    return slashed(printed.strip().replace("\\\\", "\\"))


def _answers(output: Output) -> dict[int, int]:
    return {int(at): int(value) for at, value in _ANSWER.findall(output.out)}


def _predefined(out: str) -> tuple[dict[str, str], tuple[str, ...]]:
    """The compiler's own macros, and the headers that it read unasked. Theirs are read with each unit."""
    macros: dict[str, str] = {}
    implicit = []
    in_header = False
    for file, keyword, name, definition in _LINE.findall(out):
        if not keyword:
            was_in_header, in_header = in_header, is_absolute(_path(file))
            if in_header and not was_in_header:
                implicit.append(_path(file))
        elif not in_header and keyword == "define":
            macros[name] = definition
        elif not in_header:
            macros.pop(name, None)
    return macros, tuple(implicit)


def _identity(macros: Mapping[str, str]) -> tuple[Family, str]:
    for family, parts in (
        (Family.CLANG, ("__clang_major__", "__clang_minor__", "__clang_patchlevel__")),
        (Family.GCC, ("__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__")),
    ):
        if parts[0] in macros:
            return family, ".".join(macros.get(part, "0").strip()[:9] for part in parts)
    return Family.OTHER, ""
