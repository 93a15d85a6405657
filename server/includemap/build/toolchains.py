"""Gives the toolchain of a command, running each compiler as seldom as it can."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from includemap.base.disk import DISK
from includemap.base.file_source import Stamp
from includemap.base.paths import folder_of, is_absolute
from includemap.base.programs import ProgramError, find_program, path_folders
from includemap.build.assumptions import assumed_toolchain, under_nvcc
from includemap.build.command import CompileCommand, Dialect, SearchPath
from includemap.build.drivers import NVCC, driver_named
from includemap.build.flag_table import Effect, Kind, Option
from includemap.build.flag_values import flag_values, located
from includemap.build.flags import options_of
from includemap.build.language import Language, driver_name, language_of
from includemap.build.probes import (
    FEATURE_ARGUMENT,
    FEATURE_OPERATORS,
    NoAnswerError,
    Prober,
    folder_variables,
    stamp_of,
)
from includemap.build.safe_flags import InertFlags, folder_flags, inert_flags
from includemap.build.toolchain import Feature, Features, Invocation, Toolchain
from includemap.build.trust import Refusal, Trust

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
            return assumed_toolchain(command, language, program)
        (flags, left_out), folders = inert_flags(command, language)
        invocation = Invocation(
            program, self._stamp(program), command.dialect, language, flags, self._environment, left_out
        )
        answer = self._answer(invocation)
        if folders and isinstance(answer, Toolchain):
            more = self._folder_flags(command, tuple(folders), answer)
            answer = self._answer(
                invocation._replace(flags=flags + more.words, left_out=left_out + more.left_out)
            )
        if isinstance(answer, Refusal):
            return assumed_toolchain(command, language, self._refusals.setdefault(program, answer))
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
            self._folders[key] = folder_flags(command, options, plain, self.policy)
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
        driver = flag_values(command).get(Kind.HOST_COMPILER, [""])[-1]
        if driver and DISK.is_folder(located(command, driver)):
            driver += "/g++"
        if driver_named(driver) is NVCC:
            driver = ""
        asked = (one for one in options_of(command) if one.effect in (Effect.ASK, Effect.ASK_FOLDER))
        words = tuple(word for option in asked for word in option.words if word != "-Xcompiler")
        host = self.of(command._replace(driver=driver, arguments=words, language=host_language.value))
        is_bare = driver_name(command) == command.driver
        nvcc = find_program(command.driver, path_folders()) if is_bare else located(command, command.driver)
        return under_nvcc(host, nvcc and DISK.real_path(nvcc), language)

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
