"""A private copy of a project, which is patched, configured, built and timed. Each build system has a subclass."""

import os
import re
import shutil
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from includemap.build.command import CompileCommand, located
from includemap.build.database import (
    DATABASE_NAME,
    Precompiled,
    is_precompiling,
    precompiled_headers,
    read_database,
)
from includemap.build.flag_table import Kind
from includemap.build.flags import last_value
from includemap.build.target_reader import is_build_folder, read_targets
from includemap.build.targets import Target
from includemap.build.times import unit_times
from includemap.cpp.lexer import find_includes
from includemap.cpp.source_text import exact_text
from includemap.refactor.job import Job
from includemap.refactor.speedup.plan import Plan, Unit
from includemap.refactor.verifier.comparer import Compilation
from includemap.refactor.verifier.compiler_pool import check_resources, messages_in
from includemap.refactor.verifier.halt import CannotRunError
from includemap.vfs.disk import DISK, real_path
from includemap.vfs.paths import folder_of, is_absolute, is_under, join, name_of, slashed
from includemap.vfs.programs import ProgramError, run_in_folder
from includemap.vfs.text import decode, encode

# A cache of compiles would make a build look free.
_ENVIRONMENT = {
    "LC_ALL": "C",
    "LANGUAGE": "C",
    "CCACHE_DISABLE": "1",
    "SCCACHE_RECACHE": "1",
    "MAKEFLAGS": "",
}
# The shell's `times` prints its own CPU time, and then that of its children.
_TIMER = """/bin/sh "$@" || exit
case "$*" in *" -o "*) { times; printf '%s\\n' "$*"; } >> "$INCLUDEMAP_TIMES/$$" ;; esac
"""
_NINJA_TIMER = r' && { times; echo -o $out; } >> "$$INCLUDEMAP_TIMES/$$$$"'
_NINJA_COMPILE = re.compile(r"(?m)^ +command = .* -c \$in$")
_TIMED = re.compile(r"(?m)^\d+m\S+ \S+\n(\d+)m([\d.]+)s (\d+)m([\d.]+)s\n(?:.*? )?-o (.*)")
_FAULT = re.compile(
    r"(?im)^.*(?:\berror\b|undefined reference|multiple definition|\*\*\*).*(?:\n  +\S.*){0,3}"
)


class BuildError(Exception):
    def __init__(self, output: str) -> None:
        super().__init__(output)
        self.output = output


class Seconds(NamedTuple):
    cpu: float
    wall: float


class Measured(NamedTuple):
    total: Seconds
    units: Mapping[Unit, float]  # CPU seconds of those that were compiled
    targets: Mapping[str, float]  # of all their compiles, precompiled headers included
    output: str


class Project(ABC):
    skips_sources = True  # whether a source can do without its target's precompiled header
    has_unity = False
    sharing_remedy = "and link that object into each"
    is_copied = True  # False if the sources are read where they are, and only compiled

    def __init__(self, job: Job, folder: str, root: str, home: str, users_build: str) -> None:
        """`home` is the user's folder of the top build file, within `root`. `users_build` is empty if there is none."""
        self.job = job
        self.folder = folder
        self.root = root
        self.users_build = users_build
        self.copy = f"{folder}/source/{name_of(root)}"
        self.home = self.copy + home[len(root) :]
        self.build_folder = f"{folder}/build"
        self.commands: Sequence[CompileCommand] = ()
        self.units: list[Unit] = []
        self.targets: Mapping[str, Target] = {}
        self.advice: list[str] = []
        self.originals: dict[str, bytes | None] = {}  # of the files that a patch has read; None if absent
        self._header_makers: list[Unit] = []
        self._written: set[str] = set()
        self._doing = ""  # the name of the clean build that is running
        self._timer = f"{folder}/timer.sh"
        Path(self._timer).write_text(_TIMER)

    @abstractmethod
    def patch(self, plan: Plan) -> dict[str, str]:
        """The new text of each file."""

    @abstractmethod
    def _configure(self, plan: Plan, is_unity: bool) -> None: ...

    @abstractmethod
    def _build(self, targets: Sequence[str]) -> str:
        """Gives what was printed."""

    @abstractmethod
    def _clean(self) -> None: ...

    def why_not_precompiled(self, target: str) -> str:
        return ""

    def can_share(self, target: str) -> bool:
        """Whether it can reuse the precompiled header of a target like it."""
        return False

    def unbuilt_sources(self, target: str) -> list[str]:
        """Those that other options may add to it, and that would then read its precompiled header."""
        return []

    def instructions(self, plan: Plan) -> list[str]:
        """What the patch leaves for the user to do."""
        return []

    def is_own(self, path: str) -> bool:
        return is_under(path, self.copy) or is_under(path, self.build_folder)

    def can_name(self, source: str) -> bool:
        """Whether the patch can speak of it."""
        return self.is_own(source)

    def as_users(self, text: str) -> str:
        """With the copy's paths turned back."""
        return text.replace(self.copy, self.root).replace(self.build_folder, self.users_build or "build")

    def make_copy(self) -> None:
        self.job.progress("Copying the project", 0, 0)
        copy_tree(self.root, self.copy, self.job.halt.check)

    def original(self, path: str) -> str | None:
        if path not in self.originals:
            self.originals[path] = Path(path).read_bytes() if os.path.isfile(path) else None
        return None if (data := self.originals[path]) is None else decode(data)

    def configure(self, plan: Plan, is_unity: bool = False) -> list[Unit]:
        """Raises BuildError."""
        self.job.progress("Configuring", 0, 0)
        self._configure(plan, is_unity)
        return self.units

    def build(self, what: str, targets: Sequence[str], edited: str = "") -> Measured:
        """A clean build, or the one after an edit of a source. Raises BuildError."""
        if edited:
            os.utime(edited)
        else:
            self._clean()
        times = Path(self.folder, "times")
        shutil.rmtree(times, ignore_errors=True)
        times.mkdir()
        began, used = time.monotonic(), children_seconds()
        self._doing = "" if edited else what
        self.job.progress(what, 0, 0)
        try:
            output = self._build(targets)
        finally:
            self._doing = ""
        wall, cpu = time.monotonic() - began, children_seconds() - used
        seconds = self._seconds(times)
        by_target: dict[str, float] = defaultdict(float)
        for unit, took in seconds.items():
            by_target[unit.target] += took
        units = {unit: seconds[unit] for unit in self.units if unit in seconds}
        # Windows does not tell the CPU time of child processes.
        total = cpu if os.name != "nt" else wall if edited else sum(seconds.values())
        return Measured(Seconds(total, wall), units, dict(by_target), output)

    def first_error(self, output: str) -> str:
        if errors := messages_in(output, self.build_folder, "error"):
            return self.as_users(f"{errors[0].file}:{errors[0].line}: {errors[0].message}")
        fault = _FAULT.search(re.sub(r"(?m)^(?:FAILED: .*\n.*|\[\d+.*)\n", "", output))
        return self.as_users(" ".join((fault[0] if fault else output.strip()[-300:]).split())[:500])

    def _run(self, words: Sequence[str], folder: str = "", **more: str) -> str:
        """Raises BuildError."""
        times = f"{self.folder}/times"
        environment = {**os.environ, **_ENVIRONMENT, "INCLUDEMAP_TIMES": times, **more}
        environment |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), self.folder)  # a killed compiler leaves files

        def must_stop() -> bool:
            if self._doing:
                self.job.progress(self._doing, min(len(os.listdir(times)), len(self.units)), len(self.units))
            return self.job.halt.is_due()

        self.job.halt.check()
        try:
            status, out, errors = run_in_folder(words, folder or self.folder, environment, must_stop)
        except ProgramError as error:
            self.job.halt.check()
            raise CannotRunError(f"{words[0]} {error}") from error
        if status:
            check_resources(words[0], out + errors)
            raise BuildError(out + errors)
        return out + errors

    def _write(self, texts: Mapping[str, str]) -> None:
        """Undoes the last call's changes."""
        for path in {*self._written, *texts}:
            self.original(path)
            old = self.originals[path]
            data = encode(texts[path], old or b"") if path in texts else old
            if not is_under(real_path(folder_of(path)), self.folder):
                raise CannotRunError(
                    f"{self.as_users(path)} lies behind a link that leads out of the workspace"
                )
            Path(path).unlink(missing_ok=True)  # it may be a link to a file of the user's
            if data is not None:
                Path(path).parent.mkdir(exist_ok=True)
                Path(path).write_bytes(data)
        self._written = set(texts)

    def _time_ninja(self, rules: str) -> None:
        if os.name != "nt":
            text = Path(rules).read_bytes().decode("latin-1")
            Path(rules).write_bytes(_NINJA_COMPILE.sub(rf"\g<0>{_NINJA_TIMER}", text).encode("latin-1"))

    def _read_build(self) -> None:
        build = read_targets(DISK, self.build_folder)
        database = read_database(DISK, f"{self.build_folder}/{DATABASE_NAME}", self.copy)
        commands = database.commands
        if not build or not build.targets or not commands:
            problems = [one.message for one in build.problems] if build else []
            raise CannotRunError(
                f"The private build compiles nothing: {(problems or ['it has no target'])[0]}"
            )
        self.targets = build.targets
        pairs = [(one.name, command) for command in commands for one in build.of_command(command)[:1]]
        self._set_units(pairs, database.unity_sources)

    def _set_units(
        self, pairs: Sequence[tuple[str, CompileCommand]], unity_sources: Mapping[str, tuple[str, ...]]
    ) -> None:
        self.commands = [command for _, command in pairs]
        precompiled = precompiled_headers(DISK, self.commands)
        self.units, self._header_makers = [], []
        for target, command in pairs:
            header = _precompiled_header(command, precompiled)
            sources = unity_sources.get(command.unit)
            version = "".join(map(exact_text, (header, *_included(header)))) if header else ""
            unit = Unit(target, Compilation(command, sources or (command.unit,), header, version))
            (self._header_makers if is_precompiling(command) else self.units).append(unit)

    def _seconds(self, times: Path) -> dict[Unit, float]:
        units = [*self.units, *self._header_makers]
        if os.name == "nt":
            logged = zip(units, unit_times(DISK, [one.command for one in units]), strict=True)
            return {unit: timing.seconds for unit, timing in logged if timing}
        by_output: dict[str, float] = {}
        for file in times.iterdir():
            for timed in _TIMED.finditer(os.fsdecode(file.read_bytes())):
                took = 60 * (int(timed[1]) + int(timed[3])) + float(timed[2]) + float(timed[4])
                by_output[timed[5].partition(" -c ")[0].strip("\"'")] = took
        outputs = {unit: last_value(unit.command, Kind.OUTPUT) for unit in units}
        return {unit: by_output[output] for unit, output in outputs.items() if output in by_output}


def children_seconds() -> float:
    return sum(os.times()[2:4])


def _included(path: str) -> tuple[str, ...]:
    """What a generated file includes by absolute paths."""
    includes = find_includes(exact_text(path))
    return tuple(DISK.real_path(one.spelling) for one in includes if is_absolute(one.spelling))


def _precompiled_header(command: CompileCommand, precompiled: Precompiled) -> str:
    search = command.search_path
    # Meson puts only the precompiled file on the search path.
    forced = (join(folder, one) for one in search.forced for folder in (command.directory, *search.angled))
    files = (*(located(command, one) for one in search.precompiled), *(f"{one}.gch" for one in forced))
    return next((precompiled[file] for file in map(DISK.real_path, files) if file in precompiled), "")


def copy_tree(top: str, copy: str, check: Callable[[], None]) -> None:
    """Without build folders and git's objects. No link in the copy leads back into the original."""

    def left_out(folder: str, names: Collection[str]) -> Iterator[str]:
        check()
        folder = slashed(folder)
        for name in names:
            path = f"{folder}/{name}"
            is_git_store = "/.git/" in path and name in ("objects", "lfs", "worktrees") and "HEAD" in names
            is_in_source_build = name in ("CMakeCache.txt", "CMakeFiles")
            is_build = is_build_folder(DISK, path) and not os.path.exists(f"{path}/CMakeLists.txt")
            # That of a worktree leads to the user's repository, which a build script could change.
            is_git_link = name == ".git" and os.path.isfile(path) and "gitdir: ." not in exact_text(path)
            if is_git_store and name == "objects":
                alternates = Path(copy + path[len(top) :], "info/alternates")
                alternates.parent.mkdir(parents=True)
                alternates.write_bytes(os.fsencode(path))
            if os.path.islink(path):
                links.append(path)
                yield name
            elif (
                is_git_store
                or is_in_source_build
                or is_build
                or is_git_link
                or is_under(copy, path)
                or not (os.path.isdir(path) or os.path.isfile(path))
                or not os.access(path, os.R_OK)
            ):
                yield name

    links: list[str] = []
    shutil.copytree(top, copy, ignore=lambda *listing: list(left_out(*listing)), dirs_exist_ok=True)
    for link in links:
        target = real_path(link)
        inside = copy + target[len(top) :] if is_under(target, top) else target
        os.symlink(inside, copy + link[len(top) :], os.path.isdir(target))
