"""A build of which only the compilation database is known. Its compiles are run, with outputs in a private folder."""

import os
import shlex
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from includemap.build.command import CompileCommand, Language, language_of
from includemap.build.database import is_precompiling
from includemap.build.flag_table import PRECOMPILED, Kind
from includemap.build.flags import FlagReader, options_of
from includemap.refactor.speedup.plan import Plan, Unit, guarded_includes
from includemap.refactor.speedup.project import Project
from includemap.vfs.disk import DISK
from includemap.vfs.paths import common_folder, is_under

# Each of these writes a file, which may lie in the user's build folder.
_WRITING = {Kind.INPUT, Kind.ACTION, Kind.OUTPUT, Kind.SIDE_FILE, Kind.TRACE, Kind.LINK}


class DatabaseProject(Project):
    """The units that have equal flags stand for a target. The sources are read where they are."""

    is_copied = False

    @cached_property
    def _groups(self) -> dict[str, list[CompileCommand]]:
        alike: dict[object, list[CompileCommand]] = {}
        for command in dict.fromkeys(self.job.commands):
            if not is_precompiling(command):
                words = tuple(_flags(command))
                alike.setdefault((command.directory, language_of(command), words), []).append(command)
        groups: dict[str, list[CompileCommand]] = {}
        for commands in alike.values():
            folder = common_folder([one.unit for one in commands]).rstrip("/")
            name = (folder[len(self.root) + 1 :] if is_under(folder, self.root) else "") or "sources"
            while name in groups:
                name += f"-{len(groups) + 1}"
            groups[name] = commands
        return groups

    def is_own(self, path: str) -> bool:
        return is_under(path, self.root)

    def as_users(self, text: str) -> str:
        return text.replace(self.copy, self.root)

    def why_not_precompiled(self, target: str) -> str:
        has_one = any(one.kind in PRECOMPILED for one in options_of(self._groups[target][0]))
        return "it has a precompiled header already" if has_one else ""

    def _header_of(self, target: str, language: Language) -> str:
        stem = "".join(letter if letter.isalnum() else "_" for letter in target)
        return f"{self.copy}/pch/{stem}_pch.{'hpp' if language.is_cxx else 'h'}"

    def patch(self, plan: Plan) -> dict[str, str]:
        texts = {}
        for step in plan.precompiled:
            path = self._header_of(step.targets[0], step.language)
            users = Path(self.as_users(path))
            self.originals.setdefault(path, users.read_bytes() if users.is_file() else None)
            texts[path] = guarded_includes([one.spelling for one in step.headers])
        return texts

    def instructions(self, plan: Plan) -> list[str]:
        sentences = []
        for step in plan.precompiled:
            command = self._groups[step.targets[0]][0]
            header = self.as_users(self._header_of(step.targets[0], step.language))
            making = shlex.join(_making(command, header))
            others = ", but for those that are excluded" if step.excluded else ""
            sentences.append(
                f"Add a rule that runs `{making}` in {command.directory}, and compile the units of"
                f" {step.targets[0]} after it with `-include {shlex.quote(header)} -Winvalid-pch`{others}"
            )
        return sentences

    def _configure(self, plan: Plan, is_unity: bool) -> None:
        Path(self.copy).mkdir(parents=True, exist_ok=True)
        Path(self.build_folder).mkdir(exist_ok=True)
        self._write(self.patch(plan))
        reader, steps = FlagReader(DISK), {one.targets[0]: one for one in plan.precompiled}
        commands: list[tuple[str, CompileCommand]] = []
        for name, group in self._groups.items():
            header = self._header_of(name, steps[name].language) if name in steps else ""
            if header:
                commands.append((name, reader.command(header, group[0].directory, _making(group[0], header))))
            for at, one in enumerate(group):
                forced = ["-include", header] if header and one.unit in steps[name].sources else []
                output = f"{self.build_folder}/{list(self._groups).index(name)}-{at}.o"
                words = [*_flags(one), *forced, "-o", output, "-c", one.unit]
                commands.append((name, reader.command(one.unit, one.directory, words)))
        self._set_units(commands, {})

    def _clean(self) -> None:
        self._timed: dict[Unit, float] = {}

    def _build(self, targets: Sequence[str]) -> str:
        def compile_one(unit: Unit) -> str:
            words, began = [unit.command.driver, *unit.command.arguments], time.monotonic()
            timed = words if os.name == "nt" else ["/bin/sh", self._timer, "-c", shlex.join(words)]
            output = self._run(timed, unit.command.directory)
            self._timed[unit] = time.monotonic() - began
            return output

        with ThreadPoolExecutor(self.job.jobs) as threads:
            return "".join(
                "".join(
                    threads.map(compile_one, [one for one in units if not targets or one.target in targets])
                )
                for units in (self._header_makers, self.units)
            )

    def _seconds(self, times: Path) -> dict[Unit, float]:
        return self._timed if os.name == "nt" else super()._seconds(times)


def _flags(command: CompileCommand) -> list[str]:
    kept = (word for one in options_of(command) if one.kind not in _WRITING for word in one.words)
    return [command.driver or ("c++" if language_of(command).is_cxx else "cc"), *kept]


def _making(command: CompileCommand, header: str) -> list[str]:
    return [*_flags(command), "-x", f"{language_of(command)}-header", "-o", f"{header}.gch", "-c", header]
