"""What `trim` and `standalone` are given, and the start that they share."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.base.file_kinds import HEADER_EXTENSIONS, extension
from includemap.base.paths import is_under
from includemap.base.progress import Progress, no_progress
from includemap.base.wording import count, some
from includemap.build.command import CompileCommand
from includemap.build.flag_values import flag_values
from includemap.build.precompiled import makes_precompiled
from includemap.build.toolchains import Toolchains
from includemap.build.trust import Trust
from includemap.index.snapshot import Index
from includemap.trim.build_reader import BuildReader, Reading
from includemap.trim.halt import CannotRunError, Halt
from includemap.trim.proof.compiler_pool import CompilerPool, Verdicts
from includemap.trim.proof.private_copy import private_copy
from includemap.trim.proof.proof_command import obstacle

NO_DATABASE = (
    "This needs a compilation database, and none was found. With CMake, configure with"
    " -DCMAKE_EXPORT_COMPILE_COMMANDS=ON; Meson always writes one; with Make, run `bear -- make`."
    " If it lies outside the workspace, name it with --database or with compile_commands in includemap.toml"
)


@dataclass(frozen=True)
class Job:
    index: Index
    commands: Sequence[CompileCommand]  # the build whose lines are counted
    alternatives: Sequence[CompileCommand] = ()  # other builds of the project, which must not break either
    paths: Sequence[str] = ()  # the files and folders to look at; empty for all
    jobs: int = field(default_factory=lambda: os.cpu_count() or 1)
    verdicts: Verdicts = field(default_factory=dict)
    halt: Halt = field(default_factory=Halt)
    progress: Progress = no_progress

    def covers(self, file: str) -> bool:
        return not self.paths or any(is_under(file, path) for path in self.paths)


class Bench(NamedTuple):
    reader: BuildReader
    pool: CompilerPool
    readings: dict[CompileCommand, Reading]  # of the commands that can be run
    caveats: list[str]  # about the others


@contextmanager
def bench_for(job: Job) -> Iterator[Bench]:
    """Raises CannotRunError and HaltedError."""
    if not job.commands:
        raise CannotRunError(NO_DATABASE)
    # The user has asked for these very compilers to be run, so each may be asked for its macros too.
    toolchains = Toolchains(Trust(trusted=("*",)))
    reader = BuildReader(job.index, [*job.commands, *job.alternatives], toolchains)
    commands, obstacles = [], defaultdict(list)
    for command in dict.fromkeys((*job.commands, *job.alternatives)):
        job.halt.check()
        if extension(command.unit) in HEADER_EXTENSIONS or makes_precompiled(command, flag_values(command)):
            continue
        if reason := obstacle(command, reader):
            obstacles[reason].append(job.index.label(command.unit))
        else:
            commands.append(command)
    caveats = [
        f"{count(len(units), 'unit')} not compiled ({some(units)}): {why}" for why, units in obstacles.items()
    ]
    if not commands:
        raise CannotRunError("; ".join(caveats) or NO_DATABASE)
    readings = {}
    for done, command in enumerate(commands):
        job.halt.check()
        job.progress("Reading the build", done, len(commands))
        readings[command] = reader.read(command)
    try:
        with private_copy(reader) as copy:
            yield Bench(
                reader, CompilerPool(reader, copy, job.verdicts, job.jobs, job.halt), readings, caveats
            )
    except OSError as error:
        raise CannotRunError(f"The private copy could not be made: {error}") from error
