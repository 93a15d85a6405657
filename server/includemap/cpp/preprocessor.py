"""Reads units as their compiler would, directives only."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, product
from sys import intern
from types import MappingProxyType
from typing import NamedTuple

from includemap.build.command import CompileCommand, Dialect, Language, located
from includemap.build.database import PCH_SUFFIXES, Precompiled
from includemap.build.toolchain import Family, Toolchain
from includemap.cpp.conditions import BUDGET, Ask, ConditionEvaluator, Outcome, has_elifdef, predefined_macros
from includemap.cpp.dependency_directives import (
    Action,
    Block,
    Branch,
    Conditional,
    DependencyDirectives,
    Effect,
    Include,
    Likeness,
    Passage,
    Pragma,
    Step,
    Unsupported,
    all_steps,
    scan_directives,
)
from includemap.cpp.header_search import FileManager, Found, HeaderSearch, Place
from includemap.cpp.macros import Definition, Macros, MacroTable, Mark, is_defined, merged
from includemap.cpp.preprocessed_unit import NOT_FOUND, EstimateReasons, PreprocessedUnit, ReasonKind
from includemap.cpp.replay import Replay, Replays, Setting, Tally
from includemap.vfs import limits
from includemap.vfs.containers import Memo
from includemap.vfs.file_source import FileSource, Kind, UnreadableError
from includemap.vfs.paths import ends_with, folder_of, is_absolute, name_of

# JOINED: Takes the branches of one file, and applies the definitions in them.
_SMALL_BUDGET = 2_000  # once one macro has proved endless, so that each further use of it costs little
_MOST_EFFECTS = 12  # of one passage


class Evaluators(NamedTuple):
    usual: ConditionEvaluator
    wary: ConditionEvaluator  # for the project's own files after a missing `config.h`, which could have defined anything


class Recorder:
    """Stands in for a unit's macros, to learn what a passage reads and writes."""

    def __init__(self, macros: MacroTable) -> None:
        self.needs: Macros = {}
        self.runs: list[Macros] = []
        self._macros = macros
        self._written: set[str] = set()

    def get(self, name: str, /) -> Definition:
        definition = self._macros.get(name)
        if name not in self._written:
            self.needs[name] = definition
        return definition

    def update(self, run: Macros, /) -> None:
        self._macros.update(run)
        self._written.update(run)
        self.runs.append(run)


class Branching:
    def __init__(self, macros: MacroTable, judges: Evaluators, estimate_reasons: EstimateReasons) -> None:
        self._macros = macros
        self._judges = judges
        self._estimate_reasons = estimate_reasons

    def follow(self, block: Block, place: Place) -> Iterator[Include | Pragma]:
        """Gives the steps that are taken and are the caller's to run. Adds the code lines to `place`."""
        place.lines += block.lines
        pending = [iter(block.steps)]  # and not recursion, since conditionals may nest without limit
        while pending:
            for step in pending[-1]:
                if type(step) is Include or type(step) is Pragma:
                    yield step
                elif type(step) is dict:
                    self._macros.update(step)
                elif type(step) is Passage:
                    self._pass(step, place)
                elif type(step) is Conditional and (taken := self._taken(step, place)):
                    place.lines += taken.lines
                    pending.append(iter(taken.steps))
                    break
                elif type(step) is Unsupported:
                    self._note(step, place)
            else:
                pending.pop()

    def _note(self, step: Unsupported, place: Place) -> None:
        if not (
            (step.except_in_system_header and place.system)
            or (step.except_in_assembly and self._judges.usual.toolchain.language is Language.ASSEMBLY)
        ):
            self._estimate_reasons.add(ReasonKind.UNKNOWN_DIRECTIVE, place.found.path, step.line, step.text)

    def decide(self, directive: Branch | Include, text: str, place: Place) -> Outcome:
        budget = _SMALL_BUDGET if self._estimate_reasons.macro_endless else BUDGET
        outcome = self._judge(place).decide(directive, self._macros, place, budget)
        if type(outcome) is ReasonKind:
            self._estimate_reasons.add(outcome, place.found.path, directive.line, text)
        return outcome

    def _judge(self, place: Place) -> ConditionEvaluator:
        return (
            self._judges.wary
            if self._estimate_reasons.config_missing and not place.system
            else self._judges.usual
        )

    def _pass(self, passage: Passage, place: Place) -> None:
        macros, judge = self._macros, self._judge(place)
        for judged_by, names, definitions, runs, lines, estimate_reasons in passage.effects:
            if judged_by is judge and [*map(macros.get, names)] == definitions:
                for run in runs:
                    macros.update(run)
                for reason in estimate_reasons:
                    self._estimate_reasons.add(*reason)
                place.lines += lines
                return
        self._record(passage, place, judge)

    def _record(self, passage: Passage, place: Place, judge: ConditionEvaluator) -> None:
        recorder, estimate_reasons = Recorder(self._macros), self._estimate_reasons
        lines, raised, uses_of_place = place.lines, len(estimate_reasons.raised), judge.uses_of_place
        # A passage has no step to give, so this runs it to its end.
        next(Branching(recorder, self._judges, estimate_reasons).follow(passage.block, place), None)
        if judge.uses_of_place == uses_of_place and not estimate_reasons.macro_endless:
            names, definitions = tuple(recorder.needs), list(recorder.needs.values())
            effect = Effect(
                judge,
                names,
                definitions,
                recorder.runs,
                place.lines - lines,
                estimate_reasons.raised[raised:],
            )
            passage.effects = (effect, *passage.effects[: _MOST_EFFECTS - 1])

    def _taken(self, conditional: Conditional, place: Place) -> Block | None:
        possible: list[Block] = []
        last = conditional.otherwise
        for branch in conditional.branches:
            outcome = self._test(branch, place)
            if outcome is True:
                last = branch.block
                break
            if outcome is not False:
                possible.append(branch.block)
        if not possible:
            return last
        blocks = (*possible, last or Block(0, ()))
        return Block(sum(block.lines for block in blocks), self._each_of(blocks))

    def _test(self, branch: Branch, place: Place) -> Outcome:
        if branch.macro:
            definition = self._macros.get(branch.macro)
            if type(definition) is str:
                return branch.if_defined
            if branch.is_guard:
                return definition is None or not is_defined(definition)
            if definition is Mark.UNDEFINED or (definition is None and self._judge(place).is_sure):
                return not branch.if_defined
        if branch.is_elifdef and not (is_known := has_elifdef(self._judges.usual.toolchain)):
            # In a branch that it skips, a compiler passes over a directive that it does not know.
            if is_known is False or self.decide(branch, branch.test, place) is False:
                return False
            self._estimate_reasons.add(ReasonKind.UNKNOWN_TEST, place.found.path, branch.line, branch.test)
            return ReasonKind.UNKNOWN_TEST
        return self.decide(branch, branch.test, place)

    def _each_of(self, blocks: tuple[Block, ...]) -> Iterator[Step]:
        """Runs each from the same macros, and leaves in doubt those that they disagree on.

        A header that one of them includes is taken as read, so that its guard still holds.
        """
        macros = self._macros
        changed = [
            {name for step in all_steps([one]) if type(step) is dict for name in step} for one in blocks
        ]
        changes = Counter(chain.from_iterable(changed))
        before = {name: macros.get(name) for name in changes}
        outcomes = {name: {before[name]} if changes[name] < len(blocks) else set() for name in changes}
        self._estimate_reasons.open_tests += 1
        for block, names in zip(blocks, changed, strict=True):
            yield from block.steps
            for name in names:
                outcomes[name].add(macros.get(name))
            yield {name: before[name] for name in names}
        self._estimate_reasons.open_tests -= 1
        yield {name: merged(seen) for name, seen in outcomes.items()}


# JOINED: Follows the includes of one unit, from file to file.
_MOST_DEPTH = 200  # as in GCC and Clang
_MOST_REPEATS = 100_000  # files that each include the next twice would otherwise take years


class Walk:
    def __init__(
        self,
        outlines: Mapping[str, DependencyDirectives],
        judges: Evaluators,
        macros: Macros,
        family: Family,
        replays: Replays,
    ) -> None:
        self.estimate_reasons = EstimateReasons()
        self._outlines = outlines
        self._macros: MacroTable = macros
        self._family = family
        self._branching = Branching(macros, judges, self.estimate_reasons)
        self._pushed: dict[str, list[Definition]] = {}
        self._tally = Tally()
        self._judges = judges
        self._replays = replays
        self._is_recording = False
        self._dirs_used = 0  # how far along the search any include has had to look, since a recording began
        self._deepest = 0  # the same for nesting
        self._oddities = 0  # pushed macros, and copies that GCC takes for their original
        self._repeats = 0
        self._has_run_away = False  # after which no file is entered twice

    def begin(
        self, unit: Found, outline: DependencyDirectives, search: HeaderSearch, looks_outwards: bool
    ) -> Place:
        index = self._add(unit.path, outline, system=False)
        beside = search.beside[unit.folder]
        return Place(index, unit, outline, False, search, beside, None, 0, looks_outwards)

    def reading(self) -> PreprocessedUnit:
        return self._tally.reading(self.estimate_reasons.kept)

    def is_spent(self, place: Place) -> bool:
        """Whether `#pragma once` keeps the file from being read again."""
        return place.index in self._tally.once

    def waive_lines(self) -> None:
        """The headers that have been read so far cost this unit nothing."""
        self._tally.lines[:] = [0] * len(self._tally.lines)

    def run(self, block: Block, place: Place) -> None:
        indexes, guards, macros = self._tally.indexes, self._tally.guards, self._macros
        for step in self._branching.follow(block, place):
            if isinstance(step, Pragma):
                self._obey(step, place)
            elif not (found := self._computed(step, place) if step.computed else place.find(step)):
                self._miss(step, place)
            elif (index := indexes.get(found.path)) is None:
                self._meet(step, found, place)
            else:
                self._tally.edges += (place.index, step.line, index)
                if found.resume > self._dirs_used:
                    self._dirs_used = found.resume
                guard = guards[index]
                if not (guard and type(macros.get(guard)) is str) and self._may_repeat(index, step, place):
                    self._enter(index, step, found, place)
        self._tally.lines[place.index] += place.lines

    def _computed(self, include: Include, place: Place) -> Found | None:
        named = self._branching.decide(include, include.name, place)
        if not isinstance(named, Include):
            return None
        found = place.find(Include(include.line, named.name, named.quoted, is_next=include.is_next))
        if not found:
            self.estimate_reasons.add(
                ReasonKind.MISSING_HEADER, place.found.path, include.line, named.spelling()
            )
        return found

    def _miss(self, include: Include, place: Place) -> None:
        self._tally.edges += (place.index, include.line, NOT_FOUND)
        if not include.computed:
            self.estimate_reasons.add(
                ReasonKind.MISSING_HEADER, place.found.path, include.line, include.spelling()
            )

    def _meet(self, include: Include, found: Found, place: Place) -> None:
        """For a file that this unit has not yet read."""
        outline = self._outlines[found.path]
        if outline.likeness in self._tally.originals:
            self._oddities += 1
            self._tally.edges += (place.index, include.line, self._tally.originals[outline.likeness])
            return
        index = self._add(found.path, outline, found.system or (place.system and not found.resume))
        self._tally.edges += (place.index, include.line, index)
        self._dirs_used = max(self._dirs_used, found.resume)
        is_ordinary = not (
            place.looks_outwards
            or include.is_import
            or self.estimate_reasons.open_tests
            or self._has_run_away
        )
        if outline.includes > 1 and is_ordinary:
            self._enter_or_replay(index, include, found, place)
        else:
            self._enter(index, include, found, place)

    def _enter_or_replay(self, index: int, include: Include, found: Found, place: Place) -> None:
        resume = found.resume or self._resume_outside_search(include, place)
        setting = Setting(
            found, resume, self._judges.usual, self.estimate_reasons.config_missing, place.search.looks_beside
        )
        replay = self._replays.find(setting, self._macros, place.search, self._tally)
        if replay and place.depth + replay.height < _MOST_DEPTH:
            for run in replay.runs:
                self._macros.update(run)
            self._tally.add_excerpt(replay.excerpt)
            self._dirs_used = max(self._dirs_used, len(replay.dirs))
            self._deepest = max(self._deepest, place.depth + replay.height)
        elif self._is_recording or not self._replays.wants(setting):
            self._enter(index, include, found, place)
        elif replay := self._recorded(index, include, found, place):
            self._replays.keep(setting, replay)

    def _recorded(self, index: int, include: Include, found: Found, place: Place) -> Replay | None:
        """Enters a header. None if what it did rests on more than a Replay holds."""
        macros, branching, since = self._macros, self._branching, self._tally.bookmark()
        unrepeatable = self._unrepeatable_events()
        recorder = self._macros = Recorder(macros)
        self._branching = Branching(recorder, self._judges, self.estimate_reasons)
        self._is_recording, self._dirs_used, self._deepest = True, found.resume, place.depth
        self._enter(index, include, found, place)
        self._is_recording, self._macros, self._branching = False, macros, branching
        if unrepeatable != self._unrepeatable_events():
            return None
        return Replay(
            names=tuple(recorder.needs),
            definitions=tuple(recorder.needs.values()),
            dirs=place.search.dirs[: self._dirs_used],
            first_angled=place.search.first_angled,
            runs=recorder.runs,
            excerpt=self._tally.excerpt(since, index),
            height=self._deepest - place.depth,
        )

    def _unrepeatable_events(self) -> int:
        return (
            self._oddities
            + len(self.estimate_reasons.raised)
            + sum(one.uses_of_place for one in self._judges)
        )

    def _add(self, path: str, outline: DependencyDirectives, system: bool) -> int:
        if outline.problem:
            self.estimate_reasons.add(ReasonKind.UNREADABLE, path, 0, outline.problem)
        return self._tally.add(path, outline, system)

    def _enter(self, index: int, include: Include, found: Found, place: Place) -> None:
        depth = place.depth + 1
        if depth >= _MOST_DEPTH:
            self._run_away(ReasonKind.TOO_DEEP, include, place)
            return
        self._deepest = max(self._deepest, depth)
        if include.is_import:
            self._tally.once.add(index)
        outline, search = self._outlines[found.path], place.search
        beside, system = search.beside[found.folder], self._tally.system[index]
        resume = found.resume or self._resume_outside_search(include, place)
        self.run(
            outline.block,
            Place(index, found, outline, system, search, beside, place, depth, place.looks_outwards, resume),
        )

    def _resume_outside_search(self, include: Include, includer: Place) -> int | None:
        """For `#include_next` in a file found beside its includer, Clang goes on from there and GCC starts over."""
        if include.line and is_absolute(include.name):
            return None
        return includer.resume if self._family is Family.CLANG else 0

    def _may_repeat(self, index: int, include: Include, place: Place) -> bool:
        if include.is_import:
            self._tally.once.add(index)
        # Under an unknown test, whatever ends a file's recursion may be unknown too.
        if (
            index in self._tally.once
            or self._has_run_away
            or (self.estimate_reasons.open_tests and place.is_within(index))
        ):
            return False
        self._repeats += 1
        if self._repeats > _MOST_REPEATS:
            self._run_away(ReasonKind.TOO_MANY, include, place)
        return True

    def _run_away(self, kind: ReasonKind, include: Include, place: Place) -> None:
        self._has_run_away = True
        self.estimate_reasons.add(kind, place.found.path, include.line, include.spelling())

    def _obey(self, pragma: Pragma, place: Place) -> None:
        self._oddities += pragma.action is not Action.ONCE
        if pragma.action is Action.ONCE:
            self._tally.once.add(place.index)
            if self._family is Family.GCC and place.outline.likeness:
                self._tally.originals[place.outline.likeness] = place.index
        elif pragma.action is Action.PUSH_MACRO:
            self._pushed.setdefault(pragma.macro, []).append(self._macros.get(pragma.macro))
        elif pushed := self._pushed.get(pragma.macro):
            self._macros.update({pragma.macro: pushed.pop()})


# JOINED: What a command makes its compiler read ahead of the unit, and which of that is already compiled.
@dataclass(frozen=True)
class Prelude:
    source: FileSource
    command: CompileCommand
    toolchain: Toolchain
    precompiled: Precompiled
    unit: Place
    walk: Walk

    def steps(self) -> Iterator[Step]:
        """Those of the whole unit. Each has been run by the time that the next is asked for."""
        command, walk = self.command, self.walk
        macros_only = [self._forced(name) for name in command.search_path.macros_only]
        compiled = [] if command.makes_precompiled else list(self._named_precompiled())
        free = [*macros_only, *compiled]
        forced = [one for one in map(self._forced, command.search_path.forced) if one not in free]
        # A header may be read as a unit, with the flags of a command that forces it.
        forced = [one for one in forced if self._path(one) != command.unit]
        yield from (Include(0, name) for name in self.toolchain.implicit)
        for include in free:
            yield include
            walk.waive_lines()
        yield from self._watched(forced, are_first=not compiled)
        if not walk.is_spent(self.unit):
            yield from self._watched(self.unit.outline.block.steps, are_first=not compiled and not forced)
            self.unit.lines += self.unit.outline.block.lines

    def _watched(self, steps: Iterable[Step], are_first: bool) -> Iterator[Step]:
        for step in steps:
            yield step
            if isinstance(step, Include):
                if self._ends_precompiled(step, are_first):
                    self.walk.waive_lines()
                are_first = False

    def _forced(self, name: str) -> Include:
        """It is first looked for where the compiler runs."""
        search = self.unit.search
        found = search.folders.lookups[self.command.directory][name] or search.quoted[name]
        if found and not found.resume:
            return Include(0, found.path)
        if not found and (header := self._only_precompiled(name)):
            return Include(0, header)
        return Include(0, name, quoted=not found or found != search.angled[name])

    def _only_precompiled(self, name: str) -> str | None:
        """GCC takes `name.gch` from a search folder that lacks the header itself. Meson relies on that."""
        search = self.unit.search
        folders = (self.command.directory, *self.command.search_path.order(quoted=True))
        files = (search.folders.real[f"{folder}/{name}{PCH_SUFFIXES[0]}"] for folder in folders)
        return next(filter(None, map(self.precompiled.get, files)), None) if self.precompiled else None

    def _path(self, include: Include) -> str | None:
        found = self.unit.find(include)
        return found.path if found else None

    def _named_precompiled(self) -> Iterator[Include]:
        for path in self.command.search_path.precompiled:
            header = self._forced(self.precompiled.get(path) or path.rpartition(".")[0])
            if self._path(header):
                yield header
            else:
                self.walk.estimate_reasons.add(
                    ReasonKind.MISSING_HEADER, self.command.unit, 0, f"the header of {name_of(path)}"
                )

    def _ends_precompiled(self, include: Include, is_first: bool) -> bool:
        name = self.command.precompiled_through
        if not (is_first or name) or self.command.makes_precompiled:
            return False
        path = self._path(include)
        if not path:
            return False
        if name:
            real = self.unit.search.folders.real[located(self.command, name)]
            return name == include.name or path == real or (not is_absolute(name) and ends_with(path, name))
        # Clang looks for a precompiled file only beside a forced include.
        if include.line and self.toolchain.family is not Family.GCC:
            return False
        if not include.line and path in map(self._only_precompiled, self.command.search_path.forced):
            return True
        files = [path + suffix for suffix in (PCH_SUFFIXES[:1] if include.line else PCH_SUFFIXES)]
        real_paths = self.unit.search.folders.real
        return any(
            file in self.precompiled or self.source.kind(real_paths[file]) is not Kind.NOTHING
            for file in files
        )


_NONE: Mapping[str, str] = MappingProxyType({})


class Preprocessor:
    """Remembers files, lookups and tests from unit to unit. For one thread.

    `buffers` are unsaved texts by real path. `ask`, which is `Toolchains.ask`, answers the likes of
    `__has_builtin`; without it, whatever a toolchain does not already know is unknown.
    """

    def __init__(
        self, source: FileSource, buffers: Mapping[str, str] = _NONE, ask: Ask | None = None
    ) -> None:
        self._source = source
        self._buffers = dict(buffers)
        self._ask = ask
        # Both by charset, since that can change where a file's lines end.
        self._replays: Memo[Replays] = Memo(lambda _: Replays())
        self._outlines: Memo[Memo[DependencyDirectives]] = Memo(
            lambda charset: Memo(partial(self._outline, charset))
        )
        self._folders = FileManager(source, self._buffers)
        self._starts: dict[Toolchain, tuple[Evaluators, Macros]] = {}

    def set_buffers(self, buffers: Mapping[str, str]) -> None:
        """Replaces all the unsaved texts. Call `forget` for those that now read differently."""
        self._buffers.clear()
        self._buffers.update(buffers)

    def forget(self, paths: Iterable[str]) -> None:
        """For files that were changed, made or deleted. A changed link needs a new Preprocessor."""
        paths = set(paths)
        self._replays.clear()
        for outlines, path in product(self._outlines.values(), paths):
            outlines.pop(path, None)
        known, existing = self._folders.files, set(filter(self._folders.is_file, paths))
        if existing != paths & known:  # a lookup may now end elsewhere
            self._folders = FileManager(self._source, self._buffers)
            self._folders.files = (known - paths) | existing

    def read(
        self,
        command: CompileCommand,
        toolchain: Toolchain,
        precompiled: Precompiled = _NONE,
        text: str | None = None,
    ) -> PreprocessedUnit:
        """`precompiled` is `precompiled_headers` of the command's database. `text` stands in for the unit's."""
        judges, predefined = self._starts.get(toolchain) or self._start(toolchain)
        charset = _codec_of(command.charset) if command.charset else ""
        outlines, replays = self._outlines[charset], self._replays[charset]
        walk = Walk(outlines, judges, predefined | _command_macros(command), toolchain.family, replays)
        path = intern(command.unit)
        if toolchain.refusal:
            walk.estimate_reasons.add(
                ReasonKind.COMPILER, path, 0, f"{toolchain.refusal.reason}. {toolchain.refusal.remedy}"
            )
        for flag in (*command.unknown_flags, *toolchain.left_out):
            walk.estimate_reasons.add(ReasonKind.UNKNOWN_FLAG, path, 0, flag)
        if command.charset and not charset:
            walk.estimate_reasons.add(ReasonKind.UNKNOWN_FLAG, path, 0, f"the charset {command.charset}")
        # A unit's own outline is not kept, since other units seldom read it.
        outline = (
            (outlines.get(path) or self._outline(charset, path))
            if text is None
            else scan_directives(text, charset)
        )
        search = self._folders.search(command, toolchain)
        unit = walk.begin(Found(path, folder_of(path)), outline, search, command.dialect is Dialect.MSVC)
        prelude = Prelude(self._source, command, toolchain, precompiled, unit, walk)
        try:
            walk.run(Block(0, prelude.steps()), unit)
        except RecursionError:  # the caller's own stack was already deep
            walk.estimate_reasons.add(ReasonKind.TOO_DEEP, path, 0, "this unit")
        return walk.reading()

    def _start(self, toolchain: Toolchain) -> tuple[Evaluators, Macros]:
        usual, wary = (
            ConditionEvaluator(toolchain, self._ask, config_missing) for config_missing in (False, True)
        )
        return self._starts.setdefault(toolchain, (Evaluators(usual, wary), predefined_macros(toolchain)))

    def _outline(self, charset: str, path: str) -> DependencyDirectives:
        if path in self._buffers:
            return scan_directives(self._buffers[path], charset)
        try:
            text, stamp = self._source.contents(path, limits.SOURCE_BYTES)
        except UnreadableError as error:
            return DependencyDirectives(Block(0, ()), problem=str(error))
        outline = scan_directives(text, charset)
        if Pragma(Action.ONCE) in outline.block.steps:
            outline.likeness = Likeness(stamp.modified // 10**9, hash(text))
        return outline


def _codec_of(charset: str) -> str:
    """Python's name for it. Empty if it is unknown, or if a directive's characters have other bytes than in ASCII."""
    name = charset.removeprefix(".")  # cl writes code page 932 as .932
    try:
        return name if b"#include <a.h>\n".decode(name) == "#include <a.h>\n" else ""
    except (LookupError, ValueError):
        return ""


def _command_macros(command: CompileCommand) -> Macros:
    macros: Macros = {}
    for head, value in command.macros:
        name, bracket, parameters = head.partition("(")
        macros[name] = Mark.UNDEFINED if value is None else f"{bracket}{parameters} {value}"
    return macros
