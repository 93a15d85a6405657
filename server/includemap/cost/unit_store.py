"""Caches preprocessed units. Each is valid while the files and the toolchain behind it are unchanged."""

import uuid
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import NamedTuple

from includemap.build.command import CompileCommand
from includemap.build.database import Precompiled, precompiled_headers
from includemap.build.toolchain import CompilerAnswers, Toolchain, Toolchains
from includemap.build.trust import Trust
from includemap.cpp.dependency_directives import DependencyDirectives, code_lines, scan_directives
from includemap.cpp.preprocessed_unit import PreprocessedUnit
from includemap.cpp.preprocessor import Preprocessor
from includemap.index.build_costs import UnitGraph, UnitSavings
from includemap.vfs import cache, limits
from includemap.vfs.changes import Changes, Recheck
from includemap.vfs.file_kinds import is_artefact
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.record import Answers, Question, Record
from includemap.vfs.workers import Workers

_TOOLCHAINS = "toolchains"  # the name in the cache, where all workspaces share them
_MOST_EXTRA_UNITS = 50


@dataclass(frozen=True)
class _Job:
    """What the units of one run share. A worker process keeps its caches while `name` is the same."""

    name: str
    disk: FileSource = field(compare=False)
    trust: Trust = field(compare=False)
    compiler_answers: CompilerAnswers = field(compare=False)
    precompiled: Precompiled = field(compare=False)
    with_savings: bool = field(compare=False)


class _Result(NamedTuple):
    unit: PreprocessedUnit
    savings: UnitSavings | None
    answers: Answers  # of the file system; only those that no earlier unit needed
    compiler_answers: CompilerAnswers  # empty unless a compiler has told more


class _Worker:
    def __init__(self, job: _Job) -> None:
        self._job = job
        self._new_answers = Record(job.disk)
        self._toolchains = Toolchains(job.trust, job.compiler_answers)
        self._preprocessor = Preprocessor(Record(self._new_answers), ask=self._toolchains.ask)

    def read(self, command: CompileCommand) -> _Result:
        toolchain = self._toolchains.of(command)
        unit = self._preprocessor.read(command, toolchain, self._job.precompiled)
        answers = self._new_answers.answers
        self._new_answers.answers = {question: {} for question in Question}
        savings = UnitSavings.of(UnitGraph.of(unit)) if self._job.with_savings else None
        now = self._toolchains.latest(toolchain)
        asked = {now.invocation: now} if now.invocation and now is not toolchain else {}
        return _Result(unit, savings, answers, asked)


_worker = lru_cache(maxsize=1)(_Worker)


def _preprocess_in_worker(job: _Job, command: CompileCommand) -> _Result:
    return _worker(job).read(command)


@dataclass
class _Entry:
    toolchain: Toolchain
    unit: PreprocessedUnit
    savings: UnitSavings | None = None


class _Saved(NamedTuple):
    answers: Answers
    precompiled: Precompiled
    entries: dict[CompileCommand, _Entry]
    extra_units: dict[tuple[CompileCommand, str | None], _Entry]
    sizes: dict[str, int]


class UnitStore:
    """Preprocesses units on demand, and keeps them in memory and in the cache. Not thread-safe."""

    def __init__(self, disk: FileSource, trust: Trust, cache_name: str) -> None:
        self._disk = disk
        self._cache_name = cache_name
        saved: _Saved = cache.load(cache_name) or _Saved({}, {}, {}, {}, {})
        answers, self._precompiled, self._entries, self._extra_units, self._sizes = saved
        self._record = Record(disk, answers)
        self._recheck = Recheck(disk, self._record)
        self._texts: Mapping[str, str] = {}
        self._buffer_directives: dict[str, DependencyDirectives] = {}  # of the open files
        self._is_unsaved = False
        self._start(Toolchains(trust, cache.load(_TOOLCHAINS)))
        self.renew(Changes(anywhere=True))

    def _start(self, toolchains: Toolchains) -> None:
        self.toolchains = toolchains
        self._toolchain_of: dict[CompileCommand, Toolchain] = {}
        self._preprocessor = Preprocessor(self._record, self._texts, toolchains.ask)

    def forget_toolchains(self) -> None:
        """For a new build, which may have other compilers. Their answers are kept, so none is run again."""
        self._start(Toolchains(self.toolchains.policy, self.toolchains.answers()))

    def set_commands(self, commands: Sequence[CompileCommand]) -> None:
        """Sets the build's commands, and drops the units of all others."""
        precompiled = precompiled_headers(self._record, commands)
        kept = self._entries if precompiled == self._precompiled else {}
        self._entries = {command: kept[command] for command in commands if command in kept}
        self._precompiled = precompiled

    def renew(self, changes: Changes) -> bool:
        """Drops what the changes make stale. Returns whether any input of a unit has changed."""
        trust, has_new_compiler = self.toolchains.policy, changes.outside and not self.toolchains.is_current()
        difference = self._recheck.renew(changes, trust.roots, lambda path: not is_artefact(path))
        files_came_or_went = bool(difference and not all(map(is_artefact, difference.paths)))
        if has_new_compiler or files_came_or_went:
            # Any search for a header may now end elsewhere.
            self._entries, self._extra_units = {}, {}
            self._start(Toolchains(trust, self.toolchains.answers(failures=not has_new_compiler)))
        rewritten = difference.rewritten - self._texts.keys() if difference else set()
        self._forget(rewritten)
        return bool(has_new_compiler or rewritten or files_came_or_went)

    def set_texts(self, texts: Mapping[str, str]) -> bool:
        """Sets the open files' texts. Returns whether their directives or line counts changed."""
        changed = set()
        for path in {path for path, _ in self._texts.items() ^ texts.items()}:
            # `renew` ignores open files, so it would miss a change on disk whose event comes after the opening.
            if path not in self._texts and self._record.stamp(path) != self._disk.stamp(path):
                changed.add(path)
            before = self._buffer_directives.pop(path, None) or self._directives_on_disk(path)
            if path in texts:
                self._buffer_directives[path] = scan_directives(texts[path])
            if before != (self._buffer_directives.get(path) or self._directives_on_disk(path)):
                changed.add(path)
        self._texts = texts
        self._preprocessor.set_buffers(texts)
        self._forget(changed)
        return bool(changed)

    def _directives_on_disk(self, path: str) -> DependencyDirectives | None:
        try:
            return scan_directives(self._record.contents(path, limits.SOURCE_BYTES).text)
        except UnreadableError:
            return None

    def _forget(self, files: Set[str]) -> None:
        if not files:
            return
        self._preprocessor.forget(files)
        self._entries = {key: one for key, one in self._entries.items() if files.isdisjoint(one.unit.files)}
        self._extra_units = {
            key: one for key, one in self._extra_units.items() if files.isdisjoint(one.unit.files)
        }
        for file in files:
            self._sizes.pop(file, None)

    def toolchain(self, command: CompileCommand) -> Toolchain:
        if command not in self._toolchain_of:
            self._toolchain_of[command] = self.toolchains.of(command)
        return self._toolchain_of[command]

    def toolchains_used(self) -> list[Toolchain]:
        return list(self._toolchain_of.values())

    def cached(self, command: CompileCommand) -> PreprocessedUnit | None:
        entry = self._entries.get(command)
        return entry.unit if entry and self._is_valid(entry, command) else None

    def _is_valid(self, entry: _Entry, command: CompileCommand) -> bool:
        toolchain = self.toolchain(command)
        if entry.toolchain is not toolchain and entry.toolchain == toolchain:
            entry.toolchain = toolchain  # the next comparison is then quick
        return entry.toolchain is toolchain

    def preprocessed(self, command: CompileCommand) -> PreprocessedUnit:
        if not self.cached(command):
            self._entries[command] = self._read(command, None)
        return self._entries[command].unit

    def savings(self, command: CompileCommand) -> UnitSavings:
        unit, entry = self.preprocessed(command), self._entries[command]
        if not entry.savings:
            entry.savings, self._is_unsaved = UnitSavings.of(UnitGraph.of(unit)), True
        return entry.savings

    def extra_unit(self, command: CompileCommand, text: str | None = None) -> PreprocessedUnit:
        """Preprocesses a command that is not in the build. `text` replaces the contents of its source file."""
        entry = self._extra_units.pop((command, text), None)
        self._extra_units[command, text] = entry = (
            entry if entry and self._is_valid(entry, command) else self._read(command, text)
        )
        if len(self._extra_units) > _MOST_EXTRA_UNITS:
            del self._extra_units[next(iter(self._extra_units))]
        return entry.unit

    def _read(self, command: CompileCommand, text: str | None) -> _Entry:
        toolchain, self._is_unsaved = self.toolchain(command), True
        return _Entry(toolchain, self._preprocessor.read(command, toolchain, self._precompiled, text))

    def preprocess_in_workers(
        self, commands: Sequence[CompileCommand], with_savings: bool
    ) -> Iterator[tuple[int, int]]:
        """Fills the store from the disk on all cores. Yields (done, total)."""
        unknown = [command for command in dict.fromkeys(commands) if not self.cached(command)]
        toolchains = list(map(self.toolchain, unknown))
        compiler_answers = self.toolchains.answers()
        job = _Job(
            uuid.uuid4().hex,
            self._disk,
            self.toolchains.policy,
            compiler_answers,
            self._precompiled,
            with_savings,
        )
        with Workers() as workers:
            for done, result in enumerate(workers.map_slow(partial(_preprocess_in_worker, job), unknown)):
                self._entries[unknown[done]] = _Entry(toolchains[done], result.unit, result.savings)
                self._record.add(result.answers)
                self.toolchains.add_answers(result.compiler_answers)
                self._is_unsaved = True
                yield done, len(unknown)

    def code_lines(self, file: str) -> int:
        """The file's code lines, in all branches together."""
        if file not in self._sizes:
            self._sizes[file], self._is_unsaved = 0, True
            with suppress(UnreadableError):
                text = self._texts.get(file)
                self._sizes[file] = code_lines(
                    self._record.contents(file, limits.SOURCE_BYTES).text if text is None else text
                )
        return self._sizes[file]

    def modified(self, file: str) -> int:
        stamp = self._record.stamp(file)
        return stamp.modified if stamp else 0

    def save(self) -> None:
        """Writes the cache, unless an open file differs from the disk."""
        if self._is_unsaved and all(
            one == self._directives_on_disk(path) for path, one in self._buffer_directives.items()
        ):
            self._is_unsaved = False
            saved = _Saved(
                self._record.answers, self._precompiled, self._entries, self._extra_units, self._sizes
            )
            cache.store(self._cache_name, saved)
            if compiler_answers := self.toolchains.answers(failures=False):
                cache.store(_TOOLCHAINS, compiler_answers)
