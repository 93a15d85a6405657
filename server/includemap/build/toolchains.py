"""Gives the toolchain of a command, running each compiler as seldom as it can."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from includemap.base.disk import DISK
from includemap.base.file_source import Stamp
from includemap.base.paths import folder_of, is_absolute
from includemap.base.programs import ProgramError, find_program, path_folders
from includemap.build.assumptions import assumed_toolchain, under_nvcc
from includemap.build.command import CompileCommand, Dialect, SearchPath
from includemap.build.flag_values import Use, flag_values, located
from includemap.build.language import Language, driver_name, language_of
from includemap.build.probes import (
    FEATURE_ARGUMENT,
    FEATURE_OPERATORS,
    NoAnswerError,
    Prober,
    folder_variables,
)
from includemap.build.safe_flags import safe_flags
from includemap.build.toolchain import Feature, Features, Invocation, Toolchain
from includemap.build.trust import Refusal, Trust

_SECONDS = 10.0
_C_DRIVERS = ("cc", "gcc", "clang")
_CXX_DRIVERS = ("c++", "g++", "clang++")
_NVCC = re.compile(r"(?i)nvcc(?:\.exe)?")
_HOW_TO_MEND = "Check that it runs with the build's flags on this machine"

Learnt = Mapping[Invocation, Toolchain | Refusal]


class Toolchains:
    """For one thread. Another thread or process makes its own, from the same policy and `learnt()`."""

    def __init__(self, policy: Trust, learnt: Learnt | None = None, seconds: float = _SECONDS) -> None:
        self.policy = policy
        self._prober = Prober(policy.search_path(), seconds)
        self._environment = folder_variables()
        self._learnt: dict[Invocation, Toolchain | Refusal] = {}
        self._programs: dict[tuple[str, str], str | Refusal] = {}
        self._stamps: dict[str, Stamp | None] = {}
        self._stopped: dict[str, Refusal] = {}  # compilers that hung or would not start are not tried again
        self._refusals: dict[str, Refusal] = {}
        self.learn(learnt or {})

    def of(self, command: CompileCommand) -> Toolchain:
        language = language_of(command)
        if _NVCC.fullmatch(driver_name(command)):
            return self._of_nvcc(command, language)
        if not command.driver:
            command = command._replace(driver=self._default_driver(language))
        program = self._program(command.driver, command.directory)
        if isinstance(program, Refusal):
            self._refusals.setdefault(program.reason, program)
            return assumed_toolchain(command, language, program)
        flags = safe_flags(command, language)
        invocation = Invocation(
            program, self._stamp(program), command.dialect, language, flags, self._environment
        )
        if invocation not in self._learnt:
            self._learnt[invocation] = self._stopped.get(program) or self._probe(invocation)
        answer = self._learnt[invocation]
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
        return all(DISK.stamp(DISK.real_path(path)) == stamp for path, stamp in self._stamps.items())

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
            self._stamps[program] = DISK.stamp(DISK.real_path(program))
        return self._stamps[program]

    def _default_driver(self, language: Language) -> str:
        names = _CXX_DRIVERS if language.is_cxx else _C_DRIVERS
        return next((name for name in names if isinstance(self._program(name, ""), str)), names[0])

    def _of_nvcc(self, command: CompileCommand, language: Language) -> Toolchain:
        host_language = Language.CXX if language is Language.CUDA else language
        driver = flag_values(command).get(Use.HOST_COMPILER, [""])[-1]
        if driver and DISK.is_folder(located(command, driver)):
            driver += "/g++"
        # Its other flags, such as -arch, are not the host compiler's.
        standard = (f"-std={command.standard}",) if command.standard else ()
        host = self.of(command._replace(driver=driver, arguments=standard, language=host_language.value))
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


def _can_answer(toolchain: Toolchain, feature: Feature) -> bool:
    is_its_own = feature.operator in toolchain.operators and feature.operator in FEATURE_OPERATORS
    return is_its_own and FEATURE_ARGUMENT.fullmatch(feature.argument) is not None
