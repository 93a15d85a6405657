"""Gives the toolchain of a command: it runs each compiler as seldom as it can, or else guesses from the flags."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

from includemap.base.disk import DISK
from includemap.base.file_source import Stamp
from includemap.base.paths import folder_of, is_absolute, slashed
from includemap.base.programs import ProgramError, find_program, path_folders
from includemap.build.command import CompileCommand, Dialect, SearchPath, located
from includemap.build.drivers import NVCC, driver_named, program_name
from includemap.build.flag_table import Effect, Kind, Option
from includemap.build.flags import last_value, options_of
from includemap.build.language import Language, driver_name, language_of
from includemap.build.probes import (
    FEATURE_ARGUMENT,
    FEATURE_OPERATORS,
    NoAnswerError,
    Prober,
    folder_variables,
    stamp_of,
)
from includemap.build.toolchain import Feature, Features, Invocation, Toolchain
from includemap.build.trust import InertFlags, Refusal, Trust, folder_flags, inert_flags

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


def _guessed_toolchain(command: CompileCommand, language: Language, refusal: Refusal) -> Toolchain:
    """From the flags alone, for a compiler that gave no answers."""
    name, msvc = driver_name(command), command.dialect is Dialect.MSVC
    macros: dict[str, str | None] = {one: " 1" for one, uses in _LANGUAGE_MACROS.items() if language in uses}
    macros |= _versions(command, language)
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


def _versions(command: CompileCommand, language: Language) -> dict[str, str | None]:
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


_SECONDS = 10.0
_C_DRIVERS = ("cc", "gcc", "clang")
_CXX_DRIVERS = ("c++", "g++", "clang++")
_HOW_TO_MEND = "Check that it runs with the build's flags on this machine"

Learnt = Mapping[Invocation, Toolchain | Refusal]


class Toolchains:
    """For one thread. Another thread or process makes its own, from the same policy and `learnt()`."""

    def __init__(self, policy: Trust, learnt: Learnt | None = None, seconds: float = _SECONDS) -> None:
        self.policy = policy
        self._prober = Prober(policy.search_path(), seconds)
        self._environment = folder_variables()
        self._learnt: dict[Invocation, Toolchain | Refusal] = {}
        self._checked: set[Invocation] = set()  # those in `_learnt` that were made or validated here
        self._folders: dict[object, InertFlags] = {}
        self._programs: dict[tuple[str, str], str | Refusal] = {}
        self._stamps: dict[str, Stamp | None] = {}
        self._stopped: dict[str, Refusal] = {}  # compilers that hung or would not start are not tried again
        self._refusals: dict[str, Refusal] = {}
        self.learn(learnt or {})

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
        known = self._learnt.get(invocation) if invocation else None
        if not invocation or not isinstance(known, Toolchain):
            return None
        if wanted not in known.features and _can_answer(known, wanted):
            # What was asked under other flags is likely too.
            others = (one for other in self._answered().values() for one in other.features)
            batch = {one for one in (wanted, *likely, *others) if _can_answer(known, one)}
            answers = self._features(invocation, sorted(batch - known.features.keys()))
            self._learnt[invocation] = known = replace(known, features={**known.features, **answers})
        return known.features.get(wanted)

    def latest(self, toolchain: Toolchain) -> Toolchain:
        """The same object, unless `ask` has learnt more of it."""
        known = self._learnt.get(toolchain.invocation) if toolchain.invocation else None
        return (
            known if isinstance(known, Toolchain) and known.features is not toolchain.features else toolchain
        )

    def is_current(self) -> bool:
        """Whether each compiler that was used is still the program that it was."""
        is_same = all(stamp_of(path) == stamp for path, stamp in self._stamps.items())
        return is_same and not any(_is_stale(self._learnt[one]) for one in self._checked)

    def refusals(self) -> list[Refusal]:
        """One message for each compiler that gave no answers."""
        return list(self._refusals.values())

    def learnt(self, *, failures: bool = True) -> Learnt:
        """Workers need the failures, so as not to repeat them. A cache does not, since they may pass."""
        return dict(self._learnt) if failures else self._answered()

    def learn(self, learnt: Learnt) -> None:
        """Adds what another has learnt. An entry is used only while the policy allows its compiler."""
        for invocation, answer in learnt.items():
            known = self._learnt.get(invocation)
            if isinstance(known, Toolchain) and isinstance(answer, Toolchain):
                self._learnt[invocation] = replace(known, features={**known.features, **answer.features})
            elif not isinstance(known, Toolchain):
                self._learnt[invocation] = answer

    def _answer(self, invocation: Invocation) -> Toolchain | Refusal:
        if invocation not in self._checked:
            self._checked.add(invocation)
            if invocation not in self._learnt or _is_stale(self._learnt[invocation]):
                self._learnt[invocation] = self._stopped.get(invocation.path) or self._probe(invocation)
        return self._learnt[invocation]

    def _folder_flags(
        self, command: CompileCommand, options: tuple[Option, ...], plain: Toolchain
    ) -> InertFlags:
        key = (command.directory, options, plain.invocation)
        if key not in self._folders:
            self._folders[key] = folder_flags(command, options, plain.language, plain.macros, self.policy)
        return self._folders[key]

    def _answered(self) -> dict[Invocation, Toolchain]:
        return {key: answer for key, answer in self._learnt.items() if isinstance(answer, Toolchain)}

    def _program(self, driver: str, directory: str) -> str | Refusal:
        is_relative = not is_absolute(driver) and ("/" in driver or "\\" in driver)
        key = (driver, directory if is_relative else "")
        if key not in self._programs:
            self._programs[key] = self.policy.program(*key)
        return self._programs[key]

    def _stamp(self, program: str) -> Stamp | None:
        if program not in self._stamps:
            self._stamps[program] = stamp_of(program)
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
        except NoAnswerError as error:
            return Refusal(f"{invocation.path} {error}", _HOW_TO_MEND)
        except ProgramError as error:
            return self._stop(invocation.path, error)

    def _features(self, invocation: Invocation, batch: list[Feature]) -> Features:
        path = invocation.path
        # The invocation may have come from a cache that was filled under another policy.
        if path in self._stopped or self._program(path, "") != path or self._stamp(path) != invocation.stamp:
            return {}
        try:
            return self._prober.features(invocation, batch)
        except ProgramError as error:
            self._refusals.setdefault(path, self._stop(path, error))
            return {}

    def _stop(self, program: str, error: ProgramError) -> Refusal:
        return self._stopped.setdefault(program, Refusal(f"{program} {error}", _HOW_TO_MEND))


def _is_stale(answer: Toolchain | Refusal) -> bool:
    return isinstance(answer, Toolchain) and (
        any(stamp_of(path) != stamp for path, stamp in answer.files)
        or any(map(DISK.is_folder, answer.absent_folders))
    )


def _can_answer(toolchain: Toolchain, feature: Feature) -> bool:
    is_its_own = feature.operator in toolchain.operators and feature.operator in FEATURE_OPERATORS
    return is_its_own and FEATURE_ARGUMENT.fullmatch(feature.argument) is not None
