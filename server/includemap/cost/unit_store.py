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


# JOINED: Reads units for another process, and tells it what the disk was asked.
@dataclass(frozen=True)
class UnitJob:
    """What the units of one run share. A worker keeps what it has learnt for as long as the errand is the same."""

    name: str
    disk: FileSource = field(compare=False)
    trust: Trust = field(compare=False)
    learnt: CompilerAnswers = field(compare=False)
    precompiled: Precompiled = field(compare=False)
    weigh: bool = field(compare=False)


class Result(NamedTuple):
    reading: PreprocessedUnit
    savings: UnitSavings | None
    answers: Answers  # those that this unit was the first to need
    learnt: CompilerAnswers  # empty unless a compiler has told more


class _Reader:
    def __init__(self, job: UnitJob) -> None:
        self._job = job
        self._news = Record(job.disk)
        self._toolchains = Toolchains(job.trust, job.learnt)
        self._preprocessor = Preprocessor(Record(self._news), ask=self._toolchains.ask)

    def read(self, command: CompileCommand) -> Result:
        toolchain = self._toolchains.of(command)
        reading = self._preprocessor.read(command, toolchain, self._job.precompiled)
        answers, self._news.answers = self._news.answers, {question: {} for question in Question}
        savings = UnitSavings.of(UnitGraph.of(reading)) if self._job.weigh else None
        now = self._toolchains.latest(toolchain)
        return Result(
            reading,
            savings,
            answers,
            {now.invocation: now} if now.invocation and now is not toolchain else {},
        )


_reader = lru_cache(maxsize=1)(_Reader)


def read_unit(job: UnitJob, command: CompileCommand) -> Result:
    return _reader(job).read(command)


# JOINED: The readings of units. Each is valid while the answers that the disk gave, and its toolchain, stand.
_TOOLCHAINS = "toolchains"  # the name in the cache, where all workspaces share them
_MOST_MADE_UP = 50


@dataclass
class _Entry:
    toolchain: Toolchain
    reading: PreprocessedUnit
    savings: UnitSavings | None = None


class _Saved(NamedTuple):
    answers: Answers
    precompiled: Precompiled
    entries: dict[CompileCommand, _Entry]
    made_up: dict[tuple[CompileCommand, str | None], _Entry]
    sizes: dict[str, int]


class UnitStore:
    """For one thread."""

    def __init__(self, disk: FileSource, trust: Trust, cache_name: str) -> None:
        self._disk = disk
        self._cache_name = cache_name
        saved: _Saved = cache.load(cache_name) or _Saved({}, {}, {}, {}, {})
        answers, self._precompiled, self._entries, self._made_up, self._sizes = saved
        self._record = Record(disk, answers)
        self._recheck = Recheck(disk, self._record)
        self._texts: Mapping[str, str] = {}
        self._outlines: dict[str, DependencyDirectives] = {}  # of the open files
        self._has_news = False
        self._start(Toolchains(trust, cache.load(_TOOLCHAINS)))
        self.renew(Changes(anywhere=True))

    def _start(self, toolchains: Toolchains) -> None:
        self.toolchains = toolchains
        self._toolchain_of: dict[CompileCommand, Toolchain] = {}
        self._preprocessor = Preprocessor(self._record, self._texts, toolchains.ask)

    def set_commands(self, commands: Sequence[CompileCommand]) -> None:
        """Those of the build. The readings of others are let go."""
        precompiled = precompiled_headers(self._record, commands)
        kept = self._entries if precompiled == self._precompiled else {}
        self._entries = {command: kept[command] for command in commands if command in kept}
        self._precompiled = precompiled

    def renew(self, changes: Changes) -> bool:
        """Whether anything that was read has changed."""
        trust, has_new_compiler = self.toolchains.policy, changes.outside and not self.toolchains.is_current()
        difference = self._recheck.renew(changes, trust.roots, lambda path: not is_artefact(path))
        has_new_names = bool(difference and not all(map(is_artefact, difference.paths)))
        if has_new_compiler or has_new_names:
            # Any search for a header may now end elsewhere.
            self._entries, self._made_up = {}, {}
            self._start(Toolchains(trust, self.toolchains.answers(failures=not has_new_compiler)))
        rewritten = difference.rewritten - self._texts.keys() if difference else set()
        self._forget(rewritten)
        return bool(has_new_compiler or rewritten or has_new_names)

    def set_texts(self, texts: Mapping[str, str]) -> bool:
        """Those of the open files. Gives whether any now reads differently; most typing changes nothing."""
        changed = set()
        for path in {path for path, _ in self._texts.items() ^ texts.items()}:
            before = self._outlines.pop(path, None) or self._outline_on_disk(path)
            if path in texts:
                self._outlines[path] = scan_directives(texts[path])
            if before != (self._outlines.get(path) or self._outline_on_disk(path)):
                changed.add(path)
        self._texts = texts
        self._preprocessor.set_buffers(texts)
        self._forget(changed)
        return bool(changed)

    def _outline_on_disk(self, path: str) -> DependencyDirectives | None:
        try:
            return scan_directives(self._record.contents(path, limits.SOURCE_BYTES).text)
        except UnreadableError:
            return None

    def _forget(self, files: Set[str]) -> None:
        if not files:
            return
        self._preprocessor.forget(files)
        self._entries = {
            key: one for key, one in self._entries.items() if files.isdisjoint(one.reading.files)
        }
        self._made_up = {
            key: one for key, one in self._made_up.items() if files.isdisjoint(one.reading.files)
        }
        for file in files:
            self._sizes.pop(file, None)

    def toolchain(self, command: CompileCommand) -> Toolchain:
        if command not in self._toolchain_of:
            self._toolchain_of[command] = self.toolchains.of(command)
        return self._toolchain_of[command]

    def toolchains_used(self) -> list[Toolchain]:
        return list(self._toolchain_of.values())

    def known(self, command: CompileCommand) -> PreprocessedUnit | None:
        entry = self._entries.get(command)
        return entry.reading if entry and self._is_valid(entry, command) else None

    def _is_valid(self, entry: _Entry, command: CompileCommand) -> bool:
        toolchain = self.toolchain(command)
        if entry.toolchain is not toolchain and entry.toolchain == toolchain:
            entry.toolchain = toolchain  # the next comparison is then quick
        return entry.toolchain is toolchain

    def reading(self, command: CompileCommand) -> PreprocessedUnit:
        if not self.known(command):
            self._entries[command] = self._read(command, None)
        return self._entries[command].reading

    def savings(self, command: CompileCommand) -> UnitSavings:
        reading, entry = self.reading(command), self._entries[command]
        if not entry.savings:
            entry.savings, self._has_news = UnitSavings.of(UnitGraph.of(reading)), True
        return entry.savings

    def made_up(self, command: CompileCommand, text: str | None = None) -> PreprocessedUnit:
        """For a command that the build does not have. `text` stands in for its unit's."""
        entry = self._made_up.pop((command, text), None)
        self._made_up[command, text] = entry = (
            entry if entry and self._is_valid(entry, command) else self._read(command, text)
        )
        if len(self._made_up) > _MOST_MADE_UP:
            del self._made_up[next(iter(self._made_up))]
        return entry.reading

    def _read(self, command: CompileCommand, text: str | None) -> _Entry:
        toolchain, self._has_news = self.toolchain(command), True
        return _Entry(toolchain, self._preprocessor.read(command, toolchain, self._precompiled, text))

    def read_ahead(self, commands: Sequence[CompileCommand], weigh: bool) -> Iterator[tuple[int, int]]:
        """Has worker processes read what is not known, from the disk. Yields how many are done, and of how many."""
        unknown = [command for command in dict.fromkeys(commands) if not self.known(command)]
        toolchains = list(map(self.toolchain, unknown))
        learnt = self.toolchains.answers()
        job = UnitJob(uuid.uuid4().hex, self._disk, self.toolchains.policy, learnt, self._precompiled, weigh)
        with Workers() as workers:
            for done, result in enumerate(workers.map_slow(partial(read_unit, job), unknown)):
                self._entries[unknown[done]] = _Entry(toolchains[done], result.reading, result.savings)
                self._record.add(result.answers)
                self.toolchains.add_answers(result.learnt)
                self._has_news = True
                yield done, len(unknown)

    def size(self, file: str) -> int:
        """Its code lines, in all branches together."""
        if file not in self._sizes:
            self._sizes[file], self._has_news = 0, True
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
        """To the cache, unless an unsaved text has a part in what is known."""
        if self._has_news and all(one == self._outline_on_disk(path) for path, one in self._outlines.items()):
            self._has_news = False
            saved = _Saved(self._record.answers, self._precompiled, self._entries, self._made_up, self._sizes)
            cache.store(self._cache_name, saved)
            if learnt := self.toolchains.answers(failures=False):
                cache.store(_TOOLCHAINS, learnt)
