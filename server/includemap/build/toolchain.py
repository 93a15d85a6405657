"""A compiler's predefined macros and built-in search folders.

The compiler is run once for each set of flags that matter. If it may not be run, they are guessed from the flags.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from includemap.build.command import (
    CompileCommand,
    Dialect,
    Language,
    SearchPath,
    driver_name,
    language_of,
    located,
)
from includemap.build.flag_table import Effect, Kind, Option
from includemap.build.flags import NVCC, driver_named, last_value, options_of, program_name
from includemap.build.trust import InertFlags, Refusal, Trust, folder_flags, inert_flags
from includemap.vfs.disk import DISK
from includemap.vfs.file_source import Stamp
from includemap.vfs.limits import MEGABYTE
from includemap.vfs.messages import printable
from includemap.vfs.paths import folder_of, is_absolute, name_of, slashed
from includemap.vfs.programs import Output, ProgramError, find_program, path_folders, run_program

FEATURE_OPERATORS = frozenset(
    {f"__has_{what}" for what in ("builtin", "constexpr_builtin", "feature", "extension", "warning")}
    | {f"__has_{what}attribute" for what in ("", "cpp_", "c_", "declspec_")}
    | {f"__is_target_{what}" for what in ("arch", "vendor", "os", "environment", "variant_os")}
    | {"__is_target_variant_environment", "__is_identifier", "__building_module"}
)
_OPERATORS = sorted(FEATURE_OPERATORS | {"__has_include", "__has_include_next", "__has_embed"})
# An argument comes from the workspace, so only a plain name is put to the compiler.
FEATURE_ARGUMENT = re.compile(r'[A-Za-z_]\w{0,99}(?:::\w{1,99})?|"-W[\w+=-]{1,99}"', re.ASCII)

# A compiler inherits only these. Others, such as LD_PRELOAD, GCC_EXEC_PREFIX, CCC_OVERRIDE_OPTIONS
# and DEPENDENCIES_OUTPUT, load code or write files.
_FOLDER_VARIABLES = (
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "OBJC_INCLUDE_PATH", "INCLUDE", "EXTERNAL_INCLUDE"),
    *("SDKROOT", "MACOSX_DEPLOYMENT_TARGET"),
)
_SYSTEM_VARIABLES = ("SYSTEMROOT", "SYSTEMDRIVE", "PROGRAMDATA")  # Windows starts little without them
_SETTINGS = {"LC_ALL": "C", "CCACHE_DISABLE": "1"}  # English headings, and nothing written to a cache

_MAX_BYTES = 8 * MEGABYTE
_INPUT = "probe"
_LINE = re.compile(r'(?m)^#(?:(?:line)? \d+ "(.*)"|(define|undef) (\w+)(.*))')
_FOLDERS = re.compile(r"(?s)search starts here:\n(.*?)End of search list\.")
_FILES = re.compile(r'(?m)^(?: "?(.+?)"? -(?:cc1|E) |(?:Configuration file:|Reading specs from) (.+))')
_ABSENT_FOLDER = re.compile(r'(?m)^ignoring nonexistent directory "(.+)"')
_FRAMEWORK = " (framework directory)"
_ANSWER = re.compile(r'(?m)^\s*"(\d{1,9})"\s+(\d{1,18})L?\s*$')

_CXX_VERSIONS = {
    **dict.fromkeys(("98", "03"), 199711),
    **dict.fromkeys(("11", "0x"), 201103),
    **dict.fromkeys(("14", "1y"), 201402),
    **dict.fromkeys(("17", "1z"), 201703),
    "20": 202002,
}
_C_VERSIONS = {"99": 199901, "11": 201112, "17": 201710, "18": 201710}
_LANGUAGE_MACROS = {
    "__OBJC__": (Language.OBJECTIVE_C, Language.OBJECTIVE_CXX),
    "__CUDACC__": (Language.CUDA,),
    "__ASSEMBLER__": (Language.ASSEMBLY,),
}
_NOT_IN_CL = ("__GNUC__", "__clang__", "__linux__", "__unix__", "__APPLE__")

_TIMEOUT_SECONDS = 10.0
_C_DRIVERS = ("cc", "gcc", "clang")
_CXX_DRIVERS = ("c++", "g++", "clang++")
_HOW_TO_FIX = "Check that it runs with the build's flags on this machine"


class Family(Enum):
    GCC = auto()
    CLANG = auto()
    OTHER = auto()


class Invocation(NamedTuple):
    """All that a compiler's answers depend on, and so the key that they are cached by."""

    path: str
    stamp: Stamp | None
    dialect: Dialect
    language: Language
    flags: tuple[str, ...]
    environment: tuple[tuple[str, str], ...]  # the variables that change its search folders
    left_out: tuple[str, ...] = ()  # options of the command that are not safe to pass


class Feature(NamedTuple):
    """A question such as `__has_builtin(__is_same)`."""

    operator: str
    argument: str


_Features = Mapping[Feature, int | None]  # None where the compiler was asked and did not say


@dataclass(frozen=True)
class Toolchain:
    """What is known of one compiler under one set of flags."""

    name: str  # to show, such as "g++ 12.2.0"
    language: Language
    invocation: Invocation | None = None  # None if no program was run
    refusal: Refusal | None = None  # None if the compiler answered
    family: Family = Family.OTHER
    # Each macro's text after its name, such as " 1" or "(x) x". None if its value is not known.
    macros: Mapping[str, str | None] = field(default_factory=dict, hash=False, repr=False)
    undefined: frozenset[str] = frozenset()  # names known to be no macro, though the compiler was not asked
    operators: frozenset[str] = frozenset()  # which of __has_include, __has_builtin and the like it has
    folders: tuple[str, ...] = ()  # its system folders, in order
    frameworks: tuple[str, ...] = ()
    implicit: tuple[str, ...] = ()  # headers that it reads ahead of every unit
    # The answers also depend on these: the program behind the driver, its configuration and specs files,
    # and the folders that it would search if they were there.
    files: tuple[tuple[str, Stamp | None], ...] = field(default=(), compare=False, repr=False)
    absent_folders: tuple[str, ...] = field(default=(), compare=False, repr=False)
    # The answers so far. More answers do not make it another toolchain.
    features: _Features = field(default_factory=dict, compare=False, repr=False)

    @property
    def path(self) -> str | None:
        return self.invocation.path if self.invocation else None

    @property
    def left_out(self) -> tuple[str, ...]:
        """The options that the compiler was not asked with, though they may change its answers."""
        return self.invocation.left_out if self.invocation else ()


class _NoAnswerError(Exception):
    """The program ended, but told us nothing. The message goes after its name."""


def _stamp_of(path: str) -> Stamp | None:
    return DISK.stamp(DISK.real_path(path))


def _folder_variables() -> tuple[tuple[str, str], ...]:
    return tuple((name, os.environ[name]) for name in _FOLDER_VARIABLES if name in os.environ)


class _Prober:
    """Each method runs the compiler once, and may raise ProgramError."""

    def __init__(self, search_path: str, seconds: float) -> None:
        inherited = {name: os.environ[name] for name in _SYSTEM_VARIABLES if name in os.environ}
        self._environment = {**inherited, **_SETTINGS, "PATH": search_path}
        self._seconds = seconds

    def toolchain(self, invocation: Invocation) -> Toolchain:
        """Raises _NoAnswerError."""
        text = "".join(f'#ifdef {name}\n"{at}" 1\n#endif\n' for at, name in enumerate(_OPERATORS))
        keep_defines = "/clang:-dD" if invocation.dialect is Dialect.MSVC else "-dD"
        output = self._run(invocation, text, keep_defines, "-v")
        if output.status:
            cause = next((line for line in output.errors.splitlines() if "error" in line), "")
            raise _NoAnswerError(f"failed: {printable(cause[:200]) or f'exit status {output.status}'}")
        macros, implicit = _parse_macros(output.out)
        listing = _FOLDERS.search(output.errors)
        if not macros or not listing:
            raise _NoAnswerError("did not print its macros and folders")
        folders = [line for line in map(_path, listing[1].splitlines()) if is_absolute(line)]
        present = _parse_answers(output)
        files = filter(
            is_absolute, (_path(program or file) for program, file in _FILES.findall(output.errors))
        )
        family, version = _family_and_version(macros)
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
            files=tuple((path, _stamp_of(path)) for path in files),
            absent_folders=tuple(filter(is_absolute, map(_path, _ABSENT_FOLDER.findall(output.errors)))),
        )

    def features(self, invocation: Invocation, features: Sequence[Feature]) -> _Features:
        text = "".join(f'"{at}" {one.operator}({one.argument})\n' for at, one in enumerate(features))
        # A question that it rejects makes it fail, but it still answers the others.
        answers = _parse_answers(self._run(invocation, text))
        return {feature: answers.get(at) for at, feature in enumerate(features)}

    def _run(self, invocation: Invocation, text: str, *options: str) -> Output:
        if invocation.dialect is Dialect.MSVC:
            mode = ["/E", "/TP" if invocation.language.is_cxx else "/TC"]
        else:
            host_side = ["--cuda-host-only", "-nocudalib"] if invocation.language is Language.CUDA else []
            mode = ["-E", *host_side, "-x", invocation.language.value]
        words = [invocation.path, *invocation.flags, *options, *mode, _INPUT]
        environment = self._environment | dict(invocation.environment)
        status, out, errors = run_program(words, {_INPUT: text}, environment, self._seconds, _MAX_BYTES)
        return Output(status, out.replace("\r\n", "\n"), errors.replace("\r\n", "\n"))


def _path(printed: str) -> str:
    return slashed(printed.strip().replace("\\\\", "\\"))


def _parse_answers(output: Output) -> dict[int, int]:
    return {int(at): int(value) for at, value in _ANSWER.findall(output.out)}


def _parse_macros(out: str) -> tuple[dict[str, str], tuple[str, ...]]:
    """The predefined macros, and the implicit headers such as `stdc-predef.h`, whose macros are left out."""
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


def _family_and_version(macros: Mapping[str, str]) -> tuple[Family, str]:
    for family, parts in (
        (Family.CLANG, ("__clang_major__", "__clang_minor__", "__clang_patchlevel__")),
        (Family.GCC, ("__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__")),
    ):
        if parts[0] in macros:
            return family, ".".join(macros.get(part, "0").strip()[:9] for part in parts)
    return Family.OTHER, ""


def _guessed_toolchain(command: CompileCommand, language: Language, refusal: Refusal) -> Toolchain:
    """Guesses a toolchain from the flags, for a compiler that gave no answers."""
    name, msvc = driver_name(command), command.dialect is Dialect.MSVC
    macros: dict[str, str | None] = {one: " 1" for one, uses in _LANGUAGE_MACROS.items() if language in uses}
    macros |= _standard_macros(command, language)
    undefined = {
        "__cplusplus",
        "__CUDA_ARCH__",
        *_LANGUAGE_MACROS,
        *(_NOT_IN_CL if program_name(name) == "cl" else ()),
    }
    folders: tuple[str, ...] = ()
    if msvc:
        macros |= {"_WIN32": " 1", "_MSC_VER": None}
        if not {"/X", "-X"} & set(command.arguments):
            folders = tuple(filter(is_absolute, map(slashed, os.environ.get("INCLUDE", "").split(";"))))
    return Toolchain(
        name=name or "no compiler",
        language=language,
        refusal=refusal,
        macros=macros,
        undefined=frozenset(undefined - macros.keys()),
        operators=frozenset({"__has_include", *(() if msvc else ("__has_include_next",))}),
        folders=folders,
    )


def _under_nvcc(host: Toolchain, nvcc: str | None, language: Language) -> Toolchain:
    """nvcc runs other programs, so its host compiler is asked in its place. This adds what nvcc would."""
    versions = dict.fromkeys(f"__CUDACC_VER_{part}__" for part in ("MAJOR", "MINOR", "BUILD"))
    is_cuda = language is Language.CUDA
    return replace(
        host,
        name=f"nvcc with {host.name}",
        macros={**host.macros, **versions, "__NVCC__": " 1", **({"__CUDACC__": " 1"} if is_cuda else {})},
        undefined=host.undefined - {"__CUDACC__"} if is_cuda else host.undefined,
        folders=(f"{folder_of(folder_of(nvcc))}/include", *host.folders) if nvcc else host.folders,
        implicit=(*host.implicit, "cuda_runtime.h") if is_cuda else host.implicit,
    )


def _standard_macros(command: CompileCommand, language: Language) -> dict[str, str | None]:
    year = command.standard[-2:]
    if not language.is_cxx:
        return {"__STDC_VERSION__": f" {_C_VERSIONS[year]}L"} if year in _C_VERSIONS else {}
    version = f" {_CXX_VERSIONS[year]}L" if year in _CXX_VERSIONS else None
    if command.dialect is Dialect.GCC:
        return {"__cplusplus": version}
    # cl keeps __cplusplus at its value of 1998 unless it is told otherwise.
    is_stuck = program_name(command.driver) == "cl" and not any(
        word[1:] == "Zc:__cplusplus" for word in command.arguments
    )
    return {"_MSVC_LANG": version, "__cplusplus": " 199711L" if is_stuck else version}


CompilerAnswers = Mapping[Invocation, Toolchain | Refusal]


class Toolchains:
    """Gives the toolchain of each command. Not thread-safe: make another from `policy` and `answers()`."""

    def __init__(
        self, policy: Trust, answers: CompilerAnswers | None = None, seconds: float = _TIMEOUT_SECONDS
    ) -> None:
        self.policy = policy
        self._prober = _Prober(policy.search_path(), seconds)
        self._environment = _folder_variables()
        self._known: dict[Invocation, Toolchain | Refusal] = {}
        self._checked: set[Invocation] = set()  # those in `_known` that were made or validated here
        self._folders: dict[object, InertFlags] = {}
        self._programs: dict[tuple[str, str], str | Refusal] = {}
        self._stamps: dict[str, Stamp | None] = {}
        self._failed_programs: dict[str, Refusal] = {}  # they hung or would not start, so get no second try
        self._refusals: dict[str, Refusal] = {}
        self.add_answers(answers or {})

    def of(self, command: CompileCommand) -> Toolchain:
        language = language_of(command)
        if driver_named(command.driver) is NVCC:
            return self._of_nvcc(command, language)
        if not command.driver:
            command = command._replace(driver=self._default_driver(language))
        program = self._program(command.driver, command.directory)
        if isinstance(program, Refusal):
            self._refusals.setdefault(program.reason, program)
            return _guessed_toolchain(command, language, program)
        (flags, left_out), folders = inert_flags(command, language)
        invocation = Invocation(
            program, self._stamp(program), command.dialect, language, flags, self._environment, left_out
        )
        answer = self._answer(invocation)
        if folders and isinstance(answer, Toolchain):
            more = self._folder_flags(command, folders, answer)
            answer = self._answer(
                invocation._replace(flags=flags + more.words, left_out=left_out + more.left_out)
            )
        if isinstance(answer, Refusal):
            return _guessed_toolchain(command, language, self._refusals.setdefault(program, answer))
        return answer

    def default_command(self, unit: str, language: Language = Language.CXX) -> CompileCommand:
        """For a workspace with no database: the machine's compiler, with no flags."""
        return CompileCommand(
            unit=unit,
            directory=folder_of(unit),
            launcher=(),
            driver=self._default_driver(language),
            arguments=(),
            dialect=Dialect.GCC,
            search_path=SearchPath((), (), ()),
            macros=(),
            standard="",
            language=language.value,
        )

    def default(self, language: Language = Language.CXX) -> Toolchain:
        return self.of(self.default_command("", language))

    def ask(self, toolchain: Toolchain, wanted: Feature, likely: Iterable[Feature]) -> int | None:
        """If the compiler must be run for `wanted`, that run also answers what is `likely` to come next."""
        invocation = toolchain.invocation
        known = self._known.get(invocation) if invocation else None
        if not invocation or not isinstance(known, Toolchain):
            return None
        if wanted not in known.features and _can_answer(known, wanted):
            # What was asked under other flags is likely too.
            others = (one for other in self._successes().values() for one in other.features)
            batch = {one for one in (wanted, *likely, *others) if _can_answer(known, one)}
            answers = self._features(invocation, sorted(batch - known.features.keys()))
            self._known[invocation] = known = replace(known, features={**known.features, **answers})
        return known.features.get(wanted)

    def latest(self, toolchain: Toolchain) -> Toolchain:
        """The toolchain with the features that `ask` has added. The same object if there are none."""
        known = self._known.get(toolchain.invocation) if toolchain.invocation else None
        return (
            known if isinstance(known, Toolchain) and known.features is not toolchain.features else toolchain
        )

    def is_current(self) -> bool:
        """Whether no compiler that was used has changed on disk."""
        is_same = all(_stamp_of(path) == stamp for path, stamp in self._stamps.items())
        return is_same and not any(_is_stale(self._known[one]) for one in self._checked)

    def refusals(self) -> list[Refusal]:
        """One message for each compiler that gave no answers."""
        return list(self._refusals.values())

    def answers(self, *, failures: bool = True) -> CompilerAnswers:
        """Workers need the failures, so as not to repeat them. The disk cache omits them, as they may be temporary."""
        return dict(self._known) if failures else self._successes()

    def add_answers(self, answers: CompilerAnswers) -> None:
        """Adds another instance's answers. An entry is used only while the policy allows its compiler."""
        for invocation, answer in answers.items():
            known = self._known.get(invocation)
            if isinstance(known, Toolchain) and isinstance(answer, Toolchain):
                self._known[invocation] = replace(known, features={**known.features, **answer.features})
            elif not isinstance(known, Toolchain):
                self._known[invocation] = answer

    def _answer(self, invocation: Invocation) -> Toolchain | Refusal:
        if invocation not in self._checked:
            self._checked.add(invocation)
            if invocation not in self._known or _is_stale(self._known[invocation]):
                self._known[invocation] = self._failed_programs.get(invocation.path) or self._probe(
                    invocation
                )
        return self._known[invocation]

    def _folder_flags(
        self, command: CompileCommand, options: tuple[Option, ...], plain: Toolchain
    ) -> InertFlags:
        key = (command.directory, options, plain.invocation)
        if key not in self._folders:
            self._folders[key] = folder_flags(command, options, plain.language, plain.macros, self.policy)
        return self._folders[key]

    def _successes(self) -> dict[Invocation, Toolchain]:
        return {key: answer for key, answer in self._known.items() if isinstance(answer, Toolchain)}

    def _program(self, driver: str, directory: str) -> str | Refusal:
        is_relative = not is_absolute(driver) and ("/" in driver or "\\" in driver)
        key = (driver, directory if is_relative else "")
        if key not in self._programs:
            self._programs[key] = self.policy.program(*key)
        return self._programs[key]

    def _stamp(self, program: str) -> Stamp | None:
        if program not in self._stamps:
            self._stamps[program] = _stamp_of(program)
        return self._stamps[program]

    def _default_driver(self, language: Language) -> str:
        names = _CXX_DRIVERS if language.is_cxx else _C_DRIVERS
        return next((name for name in names if isinstance(self._program(name, ""), str)), names[0])

    def _of_nvcc(self, command: CompileCommand, language: Language) -> Toolchain:
        host_language = Language.CXX if language is Language.CUDA else language
        driver = last_value(command, Kind.HOST_COMPILER)
        if driver and DISK.is_folder(located(command, driver)):
            driver += "/g++"
        if driver_named(driver) is NVCC:
            driver = ""
        asked = (one for one in options_of(command) if one.effect in (Effect.ASK, Effect.ASK_FOLDER))
        words = tuple(word for option in asked for word in option.words if word != "-Xcompiler")
        host = self.of(command._replace(driver=driver, arguments=words, language=host_language.value))
        is_bare = driver_name(command) == command.driver
        nvcc = find_program(command.driver, path_folders()) if is_bare else located(command, command.driver)
        return _under_nvcc(host, nvcc and DISK.real_path(nvcc), language)

    def _probe(self, invocation: Invocation) -> Toolchain | Refusal:
        try:
            return self._prober.toolchain(invocation)
        except _NoAnswerError as error:
            return Refusal(f"{invocation.path} {error}", _HOW_TO_FIX)
        except ProgramError as error:
            return self._give_up(invocation.path, error)

    def _features(self, invocation: Invocation, batch: list[Feature]) -> _Features:
        path = invocation.path
        # The invocation may have come from a cache that was filled under another policy.
        if (
            path in self._failed_programs
            or self._program(path, "") != path
            or self._stamp(path) != invocation.stamp
        ):
            return {}
        try:
            return self._prober.features(invocation, batch)
        except ProgramError as error:
            self._refusals.setdefault(path, self._give_up(path, error))
            return {}

    def _give_up(self, program: str, error: ProgramError) -> Refusal:
        return self._failed_programs.setdefault(program, Refusal(f"{program} {error}", _HOW_TO_FIX))


def _is_stale(answer: Toolchain | Refusal) -> bool:
    return isinstance(answer, Toolchain) and (
        any(_stamp_of(path) != stamp for path, stamp in answer.files)
        or any(map(DISK.is_folder, answer.absent_folders))
    )


def _can_answer(toolchain: Toolchain, feature: Feature) -> bool:
    is_its_own = feature.operator in toolchain.operators and feature.operator in FEATURE_OPERATORS
    return is_its_own and FEATURE_ARGUMENT.fullmatch(feature.argument) is not None
