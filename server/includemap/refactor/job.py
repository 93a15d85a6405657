"""The options of a command that runs the build's compiler, and the loading of that build."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.build.database import is_precompiling, read_database
from includemap.cost.evaluation import commands_of
from includemap.index.snapshot import Index
from includemap.refactor.verifier.build_reader import BuildReader, UnitFiles
from includemap.refactor.verifier.compiler_pool import CompilerPool, Verdict, Verdicts
from includemap.refactor.verifier.halt import CannotRunError, Halt
from includemap.refactor.verifier.private_copy import private_copy, why_unsupported
from includemap.vfs import cache
from includemap.vfs.disk import DISK
from includemap.vfs.messages import Progress, count, no_progress, some
from includemap.vfs.paths import is_under

NO_DATABASE = (
    "This needs a compilation database, and none was found. With CMake, configure with"
    " -DCMAKE_EXPORT_COMPILE_COMMANDS=ON; Meson always writes one; with Make, run `bear -- make`."
    " If it lies outside the workspace, name it with compile_commands in includemap.toml"
)

_PROCESSORS = os.cpu_count() or 1
_MOST_VERDICTS = 50_000
_SAVE_SECONDS = 30  # so that a killed run loses little


@dataclass(frozen=True)
class Job:
    index: Index
    commands: Sequence[CompileCommand]  # the build whose lines are counted
    alternatives: Sequence[CompileCommand] = ()  # other builds of the project, which must not break either
    paths: Sequence[str] = ()  # the files and folders to look at; empty for all
    jobs: int = _PROCESSORS
    verdicts: Verdicts = field(default_factory=dict)
    halt: Halt = field(default_factory=Halt)
    progress: Progress = no_progress

    def covers(self, file: str) -> bool:
        return not self.paths or any(is_under(file, path) for path in self.paths)


class LoadedBuild(NamedTuple):
    reader: BuildReader
    pool: CompilerPool
    unit_files: dict[CompileCommand, UnitFiles]  # of the commands that can be run
    caveats: list[str]  # about the others


@contextmanager
def load_build(job: Job) -> Iterator[LoadedBuild]:
    """Raises CannotRunError and HaltedError."""
    if not job.commands:
        raise CannotRunError(NO_DATABASE)
    reader = BuildReader(job.index, [*job.commands, *job.alternatives])
    commands, unsupported = [], defaultdict(list)
    for command in dict.fromkeys((*job.commands, *job.alternatives)):
        job.halt.check()
        if is_precompiling(command):
            continue
        if reason := why_unsupported(command, reader):
            unsupported[reason].append(job.index.label(command.unit))
        else:
            commands.append(command)
    caveats = [
        f"{count(len(units), 'unit')} not compiled ({some(units)}): {why}"
        for why, units in unsupported.items()
    ]
    if not commands:
        raise CannotRunError("; ".join(caveats) or NO_DATABASE)
    unit_files = {}
    for done, command in enumerate(commands):
        job.halt.check()
        job.progress("Reading the build", done, len(commands))
        unit_files[command] = reader.read(command)
    try:
        with private_copy(reader) as copy:
            yield LoadedBuild(
                reader, CompilerPool(reader, copy, job.verdicts, job.jobs, job.halt), unit_files, caveats
            )
    except OSError as error:
        raise CannotRunError(f"The private copy could not be made: {error}") from error


@contextmanager
def trim_job(
    index: Index, paths: Sequence[str], jobs: int | None, halt: Halt, progress: Progress
) -> Iterator[Job]:
    name = repr(("verdicts", [root.path for root in index.roots]))
    verdicts: dict[bytes, Verdict] = cache.load(name) or {}
    saved_at = time.monotonic()

    def save() -> None:
        nonlocal saved_at
        cache.store(name, dict(list(verdicts.copy().items())[-_MOST_VERDICTS:]))
        saved_at = time.monotonic()

    def tell(what: str, done: int, total: int) -> None:
        progress(what, done, total)
        if time.monotonic() > saved_at + _SAVE_SECONDS:
            save()

    others = (read_database(DISK, path, index.roots[-1].path) for path in index.workspace.other_databases)
    alternatives = [command for database in others for command in database.commands]
    try:
        yield Job(index, commands_of(index), alternatives, paths, jobs or _PROCESSORS, verdicts, halt, tell)
    finally:
        save()


def speedup_job(index: Index, jobs: int | None, halt: Halt, progress: Progress) -> Job:
    commands = commands_of(index, every_configuration=False)
    return Job(index, commands, jobs=jobs or _PROCESSORS, halt=halt, progress=progress)
