"""Preprocesses translation units as their compiler would, but follows only the directives.

`Preprocessor` holds the caches. For each unit, `_MainFile` gives the steps to run, `_UnitPreprocessor` follows the
includes, and `_BranchSelector` takes the `#if` branches.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from sys import intern
from types import MappingProxyType
from typing import NamedTuple

from includemap.build.command import CompileCommand, Dialect, Language, located
from includemap.build.database import PCH_SUFFIXES, Precompiled
from includemap.build.toolchain import Family, Toolchain
from includemap.cpp.conditions import (
    TOKEN_BUDGET,
    ConditionEvaluator,
    FeatureQuery,
    Outcome,
    has_elifdef,
    predefined_macros,
)
from includemap.cpp.dependency_directives import (
    Block,
    Branch,
    Conditional,
    ContentKey,
    DependencyDirectives,
    Import,
    Include,
    MacroBlock,
    MacroBlockResult,
    Pragma,
    PragmaKind,
    Step,
    Unsupported,
    all_steps,
    scan_directives,
)
from includemap.cpp.header_search import FileManager, FoundHeader, HeaderSearch, IncludeFrame
from includemap.cpp.macros import Definition, Macros, MacroState, MacroTable, is_defined, merge_definitions
from includemap.cpp.preprocessed_unit import NOT_FOUND, EstimateReasons, PreprocessedUnit, ReasonKind
from includemap.cpp.replay import Replay, ReplayCache, ReplayKey, UnitBuilder
from includemap.vfs import limits
from includemap.vfs.containers import Memo
from includemap.vfs.file_source import FileSource, Kind, UnreadableError
from includemap.vfs.paths import ends_with, folder_of, is_absolute, name_of

_SMALL_BUDGET = (
    2_000  # tokens per directive once a macro has exceeded TOKEN_BUDGET, so that its other uses are cheap
)
_MAX_CACHED_RESULTS = 12  # per MacroBlock

# Each level rescans all that is inside it. Deeper undecided branches simply run one after the other.
_MAX_UNDECIDED_DEPTH = 32
_MAX_DEPTH = 200  # as in GCC and Clang
_MAX_REPEATS = 100_000  # files that each include the next twice would otherwise take years

_NONE: Mapping[str, str] = MappingProxyType({})


class _Evaluators(NamedTuple):
    normal: ConditionEvaluator
    # For the project's own files after a missing `config.h`, which could have defined anything.
    without_config: ConditionEvaluator


class _MacroRecorder:
    """Wraps a macro table, and records what is read from it and written to it."""

    def __init__(self, macros: MacroTable) -> None:
        self.reads: Macros = {}
        self.runs: list[Macros] = []
        self._macros = macros
        self._written: set[str] = set()

    def get(self, name: str, /) -> Definition:
        definition = self._macros.get(name)
        if name not in self._written:
            self.reads[name] = definition
        return definition

    def update(self, run: Macros, /) -> None:
        self._macros.update(run)
        self._written.update(run)
        self.runs.append(run)


class _BranchSelector:
    """Takes the branches of a file, and applies the definitions in them."""

    def __init__(
        self, macros: MacroTable, evaluators: _Evaluators, estimate_reasons: EstimateReasons
    ) -> None:
        self._macros = macros
        self._evaluators = evaluators
        self._estimate_reasons = estimate_reasons

    def follow(self, block: Block, frame: IncludeFrame) -> Iterator[Include | Pragma | Import]:
        """Yields the includes, imports and pragmas of the branches that are taken. Adds their code lines to `frame`."""
        frame.lines += block.lines
        pending = [iter(block.steps)]  # and not recursion, since conditionals may nest without limit
        while pending:
            for step in pending[-1]:
                if type(step) is Include or type(step) is Pragma or type(step) is Import:
                    yield step
                elif type(step) is dict:
                    self._macros.update(step)
                elif type(step) is MacroBlock:
                    self._run_macro_block(step, frame)
                elif type(step) is Conditional and (taken := self._taken(step, frame)):
                    frame.lines += taken.lines
                    pending.append(iter(taken.steps))
                    break
                elif type(step) is Unsupported:
                    self._note_unsupported(step, frame)
            else:
                pending.pop()

    def _note_unsupported(self, step: Unsupported, frame: IncludeFrame) -> None:
        if not (
            (step.except_in_system_header and frame.system)
            or (step.except_in_assembly and self._evaluators.normal.toolchain.language is Language.ASSEMBLY)
        ):
            self._estimate_reasons.add(ReasonKind.UNKNOWN_DIRECTIVE, frame.found.path, step.line, step.text)

    def decide(self, directive: Branch | Include, text: str, frame: IncludeFrame) -> Outcome:
        budget = _SMALL_BUDGET if self._estimate_reasons.macro_endless else TOKEN_BUDGET
        outcome = self._evaluator(frame).decide(directive, self._macros, frame, budget)
        if type(outcome) is ReasonKind:
            self._estimate_reasons.add(outcome, frame.found.path, directive.line, text)
        return outcome

    def _evaluator(self, frame: IncludeFrame) -> ConditionEvaluator:
        return (
            self._evaluators.without_config
            if self._estimate_reasons.config_missing and not frame.system
            else self._evaluators.normal
        )

    def _run_macro_block(self, macro_block: MacroBlock, frame: IncludeFrame) -> None:
        macros, evaluator = self._macros, self._evaluator(frame)
        for cached_for, names, definitions, runs, lines, estimate_reasons in macro_block.results:
            if cached_for is evaluator and [*map(macros.get, names)] == definitions:
                for run in runs:
                    macros.update(run)
                for reason in estimate_reasons:
                    self._estimate_reasons.add(*reason)
                frame.lines += lines
                return
        self._record(macro_block, frame, evaluator)

    def _record(self, macro_block: MacroBlock, frame: IncludeFrame, evaluator: ConditionEvaluator) -> None:
        recorder, estimate_reasons = _MacroRecorder(self._macros), self._estimate_reasons
        lines, raised, frame_uses = frame.lines, len(estimate_reasons.raised), evaluator.frame_uses
        # A MacroBlock yields nothing, so this runs it to its end.
        selector = _BranchSelector(recorder, self._evaluators, estimate_reasons)
        next(selector.follow(macro_block.block, frame), None)
        if evaluator.frame_uses == frame_uses and not estimate_reasons.macro_endless:
            names, definitions = tuple(recorder.reads), list(recorder.reads.values())
            reasons = estimate_reasons.raised[raised:]
            result = MacroBlockResult(
                evaluator, names, definitions, recorder.runs, frame.lines - lines, reasons
            )
            macro_block.results = (result, *macro_block.results[: _MAX_CACHED_RESULTS - 1])

    def _taken(self, conditional: Conditional, frame: IncludeFrame) -> Block | None:
        possible: list[Block] = []
        last = conditional.otherwise
        for branch in conditional.branches:
            outcome = self._is_taken(branch, frame)
            if outcome is True:
                last = branch.block
                break
            if outcome is not False:
                possible.append(branch.block)
        if not possible:
            return last
        blocks = (*possible, last or Block(0, ()))
        is_too_deep = self._estimate_reasons.undecided_depth >= _MAX_UNDECIDED_DEPTH
        steps = chain.from_iterable(one.steps for one in blocks) if is_too_deep else self._each_of(blocks)
        return Block(sum(block.lines for block in blocks), steps)

    def _is_taken(self, branch: Branch, frame: IncludeFrame) -> Outcome:
        if branch.macro:
            definition = self._macros.get(branch.macro)
            if type(definition) is str:
                return branch.if_defined
            if branch.is_guard:
                return definition is None or not is_defined(definition)
            if definition is MacroState.UNDEFINED or (
                definition is None and self._evaluator(frame).knows_all_macros
            ):
                return not branch.if_defined
        if branch.is_elifdef and not (is_known := has_elifdef(self._evaluators.normal.toolchain)):
            # In a branch that it skips, a compiler passes over a directive that it does not know.
            if is_known is False or self.decide(branch, branch.condition, frame) is False:
                return False
            self._estimate_reasons.add(
                ReasonKind.UNKNOWN_CONDITION, frame.found.path, branch.line, branch.condition
            )
            return ReasonKind.UNKNOWN_CONDITION
        return self.decide(branch, branch.condition, frame)

    def _each_of(self, blocks: tuple[Block, ...]) -> Iterator[Step]:
        """Runs each possible branch from the same macros. A macro that they disagree on becomes unknown.

        A header that one of them includes is taken as read, so that its guard still holds.
        """
        macros = self._macros
        changed = [
            {name for step in all_steps([one]) if type(step) is dict for name in step} for one in blocks
        ]
        changes = Counter(chain.from_iterable(changed))
        before = {name: macros.get(name) for name in changes}
        outcomes = {name: {before[name]} if changes[name] < len(blocks) else set() for name in changes}
        self._estimate_reasons.undecided_depth += 1
        for block, names in zip(blocks, changed, strict=True):
            yield from block.steps
            for name in names:
                outcomes[name].add(macros.get(name))
            yield {name: before[name] for name in names}
        self._estimate_reasons.undecided_depth -= 1
        yield {name: merge_definitions(seen) for name, seen in outcomes.items()}


class _UnitPreprocessor:
    """Follows the includes of one unit, from file to file."""

    def __init__(
        self,
        scanned: Mapping[str, DependencyDirectives],
        evaluators: _Evaluators,
        macros: Macros,
        family: Family,
        replays: ReplayCache,
    ) -> None:
        self.estimate_reasons = EstimateReasons()
        self._scanned = scanned
        self._macros: MacroTable = macros
        self._family = family
        self._selector = _BranchSelector(macros, evaluators, self.estimate_reasons)
        self._pushed: dict[str, list[Definition]] = {}
        self._builder = UnitBuilder()
        self._evaluators = evaluators
        self._replays = replays
        self._is_recording = False
        self._dirs_used = 0  # how far along the search any include has had to look, since a recording began
        self._deepest = 0  # the same for nesting
        self._unreplayable_steps = 0  # push_macro, pop_macro, imports, and copies that GCC skips
        self._repeats = 0
        self._precompiled = 0
        self._imports: dict[tuple[str, int], None] = {}
        self._is_over_limit = False  # once set, no file is entered twice

    def begin(
        self, unit: FoundHeader, directives: DependencyDirectives, search: HeaderSearch, is_msvc: bool
    ) -> IncludeFrame:
        index = self._add(unit.path, directives, system=False)
        beside = search.beside[unit.folder]
        return IncludeFrame(index, unit, directives, False, search, beside, None, 0, is_msvc)

    def result(self) -> PreprocessedUnit:
        unit = self._builder.build(self.estimate_reasons.kept)
        return replace(unit, precompiled=self._precompiled, imports=tuple(self._imports))

    def is_once_only(self, frame: IncludeFrame) -> bool:
        """Whether `#pragma once` keeps the file from being read again."""
        return frame.index in self._builder.once

    def discount_lines(self) -> None:
        """Stops counting the lines read so far: they are precompiled, or came by `-imacros`."""
        self._builder.lines[:] = [0] * len(self._builder.lines)

    def end_precompiled(self) -> None:
        self.discount_lines()
        self._precompiled = len(self._builder.files) - 1

    def run(self, block: Block, frame: IncludeFrame) -> None:
        indexes, guards, macros = self._builder.indexes, self._builder.guards, self._macros
        for step in self._selector.follow(block, frame):
            if not isinstance(step, Include):
                self._run_other(step, frame)
            elif not (found := self._computed(step, frame) if step.computed else frame.find(step)):
                self._note_missing(step, frame)
            elif (index := indexes.get(found.path)) is None:
                self._include_new(step, found, frame)
            else:
                self._builder.edges += (frame.index, step.line, index)
                if found.resume > self._dirs_used:
                    self._dirs_used = found.resume
                guard = guards[index]
                if not (guard and type(macros.get(guard)) is str) and self._may_repeat(index, step, frame):
                    self._enter(index, step, found, frame)
        self._builder.lines[frame.index] += frame.lines

    def _computed(self, include: Include, frame: IncludeFrame) -> FoundHeader | None:
        named = self._selector.decide(include, include.name, frame)
        if not isinstance(named, Include):
            return None
        found = frame.find(Include(include.line, named.name, named.quoted, is_next=include.is_next))
        if not found:
            self.estimate_reasons.add(
                ReasonKind.MISSING_HEADER, frame.found.path, include.line, named.spelling()
            )
        return found

    def _note_missing(self, include: Include, frame: IncludeFrame) -> None:
        self._builder.edges += (frame.index, include.line, NOT_FOUND)
        if not include.computed:
            self.estimate_reasons.add(
                ReasonKind.MISSING_HEADER, frame.found.path, include.line, include.spelling()
            )

    def _include_new(self, include: Include, found: FoundHeader, frame: IncludeFrame) -> None:
        """Includes a file that this unit has not yet read."""
        directives = self._scanned[found.path]
        if (original := self._builder.originals.get(directives.content_key)) is not None:
            self._unreplayable_steps += 1
            self._builder.edges += (frame.index, include.line, original)
            return
        index = self._add(found.path, directives, found.system or (frame.system and not found.resume))
        self._builder.edges += (frame.index, include.line, index)
        self._dirs_used = max(self._dirs_used, found.resume)
        can_replay = not (
            frame.is_msvc or include.is_import or self.estimate_reasons.undecided_depth or self._is_over_limit
        )
        if directives.includes > 1 and can_replay:
            self._enter_or_replay(index, include, found, frame)
        else:
            self._enter(index, include, found, frame)

    def _enter_or_replay(self, index: int, include: Include, found: FoundHeader, frame: IncludeFrame) -> None:
        resume = found.resume or self._resume_outside_search(include, frame)
        key = ReplayKey(
            found,
            resume,
            self._evaluators.normal,
            self.estimate_reasons.config_missing,
            frame.search.looks_beside,
        )
        replay = self._replays.find(key, self._macros, frame.search, self._builder)
        if replay and frame.depth + replay.height < _MAX_DEPTH:
            for run in replay.runs:
                self._macros.update(run)
            self._builder.apply(replay.delta)
            self._dirs_used = max(self._dirs_used, len(replay.dirs))
            self._deepest = max(self._deepest, frame.depth + replay.height)
        elif self._is_recording or not self._replays.should_record(key):
            self._enter(index, include, found, frame)
        elif replay := self._enter_and_record(index, include, found, frame):
            self._replays.add(key, replay)

    def _enter_and_record(
        self, index: int, include: Include, found: FoundHeader, frame: IncludeFrame
    ) -> Replay | None:
        """Enters a header and records it. None if the result depends on more than a Replay holds."""
        macros, selector, since = self._macros, self._selector, self._builder.checkpoint()
        unreplayable = self._unreplayable_events()
        recorder = self._macros = _MacroRecorder(macros)
        self._selector = _BranchSelector(recorder, self._evaluators, self.estimate_reasons)
        self._is_recording, self._dirs_used, self._deepest = True, found.resume, frame.depth
        self._enter(index, include, found, frame)
        self._is_recording, self._macros, self._selector = False, macros, selector
        if unreplayable != self._unreplayable_events():
            return None
        return Replay(
            names=tuple(recorder.reads),
            definitions=tuple(recorder.reads.values()),
            dirs=frame.search.dirs[: self._dirs_used],
            first_angled=frame.search.first_angled,
            runs=recorder.runs,
            delta=self._builder.delta(since, index),
            height=self._deepest - frame.depth,
        )

    def _unreplayable_events(self) -> int:
        return (
            self._unreplayable_steps
            + len(self.estimate_reasons.raised)
            + sum(one.frame_uses for one in self._evaluators)
        )

    def _add(self, path: str, directives: DependencyDirectives, system: bool) -> int:
        if directives.problem:
            self.estimate_reasons.add(ReasonKind.UNREADABLE, path, 0, directives.problem)
        return self._builder.add(path, directives, system)

    def _enter(self, index: int, include: Include, found: FoundHeader, frame: IncludeFrame) -> None:
        depth = frame.depth + 1
        if depth >= _MAX_DEPTH:
            self._exceed_limit(ReasonKind.TOO_DEEP, include, frame)
            return
        self._deepest = max(self._deepest, depth)
        if include.is_import:
            self._builder.once.add(index)
        directives, search = self._scanned[found.path], frame.search
        beside, system = search.beside[found.folder], self._builder.system[index]
        resume = found.resume or self._resume_outside_search(include, frame)
        inner = IncludeFrame(
            index, found, directives, system, search, beside, frame, depth, frame.is_msvc, resume
        )
        self.run(directives.block, inner)

    def _resume_outside_search(self, include: Include, includer: IncludeFrame) -> int | None:
        """For `#include_next` in a file found beside its includer, Clang goes on from there and GCC starts over."""
        if include.line and is_absolute(include.name):
            return None
        return includer.resume if self._family is Family.CLANG else 0

    def _may_repeat(self, index: int, include: Include, frame: IncludeFrame) -> bool:
        if include.is_import:
            self._builder.once.add(index)
        # Under an undecided condition, the test that ends a file's recursion may be undecided too.
        if (
            index in self._builder.once
            or self._is_over_limit
            or (self.estimate_reasons.undecided_depth and frame.is_within(index))
        ):
            return False
        self._repeats += 1
        if self._repeats > _MAX_REPEATS:
            self._exceed_limit(ReasonKind.TOO_MANY, include, frame)
        return True

    def _exceed_limit(self, kind: ReasonKind, include: Include, frame: IncludeFrame) -> None:
        self._is_over_limit = True
        self.estimate_reasons.add(kind, frame.found.path, include.line, include.spelling())

    def _run_other(self, step: Pragma | Import, frame: IncludeFrame) -> None:
        if isinstance(step, Pragma):
            self._run_pragma(step, frame)
        elif self._evaluators.normal.toolchain.language.is_cxx:
            self._unreplayable_steps += 1
            self._imports[frame.found.path, step.line] = None
            if (
                type(self._macros.get(step.name)) is str
            ):  # the index takes the macro's own name for the module's
                self.estimate_reasons.add(ReasonKind.UNKNOWN_INCLUDE, frame.found.path, step.line, step.name)

    def _run_pragma(self, pragma: Pragma, frame: IncludeFrame) -> None:
        self._unreplayable_steps += pragma.kind is not PragmaKind.ONCE
        if pragma.kind is PragmaKind.ONCE:
            self._builder.once.add(frame.index)
            if self._family is Family.GCC and frame.directives.content_key:
                self._builder.originals[frame.directives.content_key] = frame.index
        elif pragma.kind is PragmaKind.PUSH_MACRO:
            self._pushed.setdefault(pragma.macro, []).append(self._macros.get(pragma.macro))
        elif pushed := self._pushed.get(pragma.macro):
            self._macros.update({pragma.macro: pushed.pop()})


@dataclass(frozen=True)
class _MainFile:
    """The steps of a whole unit: implicit, precompiled and forced headers, then its own text."""

    source: FileSource
    command: CompileCommand
    toolchain: Toolchain
    precompiled: Precompiled
    unit: IncludeFrame
    state: _UnitPreprocessor

    def steps(self) -> Iterator[Step]:
        """The caller must run each step before it takes the next."""
        command, state = self.command, self.state
        macros_only = [self._forced(name) for name in command.search_path.macros_only]
        compiled = [] if command.makes_precompiled else list(self._named_precompiled())
        free = [*macros_only, *compiled]
        forced = [one for one in map(self._forced, command.search_path.forced) if one not in free]
        # A header may be read as a unit, with the flags of a command that forces it.
        forced = [one for one in forced if self._path(one) != command.unit]
        yield from (Include(0, name) for name in self.toolchain.implicit)
        for include in free:
            yield include
            state.discount_lines()
        if compiled:
            state.end_precompiled()
        yield from self._discounting(forced, are_first=not compiled)
        if not state.is_once_only(self.unit):
            yield from self._discounting(
                self.unit.directives.block.steps, are_first=not compiled and not forced
            )
            self.unit.lines += self.unit.directives.block.lines

    def _discounting(self, steps: Iterable[Step], are_first: bool) -> Iterator[Step]:
        """Yields the steps, and discounts all that was read up to the end of a precompiled header."""
        for step in steps:
            yield step
            if isinstance(step, Include):
                if self._ends_precompiled(step, are_first):
                    self.state.end_precompiled()
                are_first = False

    def _forced(self, name: str) -> Include:
        """A forced header is first looked for in the compiler's working directory."""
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
                self.state.estimate_reasons.add(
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


class Preprocessor:
    """Caches files, lookups and conditions from unit to unit. Not thread-safe.

    `buffers` are unsaved texts by real path. `ask`, which is `Toolchains.ask`, answers the likes of
    `__has_builtin`; without it, whatever a toolchain does not already know is unknown.
    """

    def __init__(
        self, source: FileSource, buffers: Mapping[str, str] = _NONE, ask: FeatureQuery | None = None
    ) -> None:
        self._source = source
        self._buffers = dict(buffers)
        self._ask = ask
        # Both by charset, since that can change where a file's lines end.
        self._replays: Memo[ReplayCache] = Memo(lambda _: ReplayCache())
        self._scanned: Memo[Memo[DependencyDirectives]] = Memo(
            lambda charset: Memo(partial(self._scan, charset))
        )
        self._folders = FileManager(source, self._buffers)
        self._by_toolchain: dict[Toolchain, tuple[_Evaluators, Macros]] = {}

    def set_buffers(self, buffers: Mapping[str, str]) -> None:
        """Replaces all the unsaved texts. Call `forget` for those that now read differently."""
        self._buffers.clear()
        self._buffers.update(buffers)

    def forget(self, paths: Iterable[str]) -> None:
        """For files that were changed, made or deleted. A changed link needs a new Preprocessor."""
        paths = set(paths)
        self._replays.clear()
        for scanned, path in product(self._scanned.values(), paths):
            scanned.pop(path, None)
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
        evaluators, predefined = self._by_toolchain.get(toolchain) or self._add_toolchain(toolchain)
        charset = _codec_of(command.charset) if command.charset else ""
        scanned, replays = self._scanned[charset], self._replays[charset]
        state = _UnitPreprocessor(
            scanned, evaluators, predefined | _command_macros(command), toolchain.family, replays
        )
        path = intern(command.unit)
        if toolchain.refusal:
            state.estimate_reasons.add(
                ReasonKind.COMPILER, path, 0, f"{toolchain.refusal.reason}. {toolchain.refusal.remedy}"
            )
        for flag in (*command.unknown_flags, *toolchain.left_out):
            state.estimate_reasons.add(ReasonKind.UNKNOWN_FLAG, path, 0, flag)
        if command.charset and not charset:
            state.estimate_reasons.add(ReasonKind.UNKNOWN_FLAG, path, 0, f"the charset {command.charset}")
        # A unit's own directives are not cached, since other units seldom include it.
        directives = (
            (scanned.get(path) or self._scan(charset, path))
            if text is None
            else scan_directives(text, charset)
        )
        search = self._folders.search(command, toolchain)
        unit = state.begin(
            FoundHeader(path, folder_of(path)), directives, search, command.dialect is Dialect.MSVC
        )
        main_file = _MainFile(self._source, command, toolchain, precompiled, unit, state)
        try:
            state.run(Block(0, main_file.steps()), unit)
        except RecursionError:  # the caller's own stack was already deep
            state.estimate_reasons.add(ReasonKind.TOO_DEEP, path, 0, "this unit")
        return state.result()

    def _add_toolchain(self, toolchain: Toolchain) -> tuple[_Evaluators, Macros]:
        normal, without_config = (
            ConditionEvaluator(toolchain, self._ask, config_missing) for config_missing in (False, True)
        )
        return self._by_toolchain.setdefault(
            toolchain, (_Evaluators(normal, without_config), predefined_macros(toolchain))
        )

    def _scan(self, charset: str, path: str) -> DependencyDirectives:
        if path in self._buffers:
            return scan_directives(self._buffers[path], charset)
        try:
            text, stamp = self._source.contents(path, limits.SOURCE_BYTES)
        except UnreadableError as error:
            return DependencyDirectives(Block(0, ()), problem=str(error))
        directives = scan_directives(text, charset)
        if Pragma(PragmaKind.ONCE) in directives.block.steps:
            directives.content_key = ContentKey(stamp.modified // 10**9, hash(text))
        return directives


def _codec_of(charset: str) -> str:
    """Python's codec for a charset. Empty if it is unknown, or if a directive's characters have other bytes than in ASCII."""
    name = charset.removeprefix(".")  # cl writes code page 932 as .932
    try:
        return name if b"#include <a.h>\n".decode(name) == "#include <a.h>\n" else ""
    except (LookupError, ValueError):
        return ""


def _command_macros(command: CompileCommand) -> Macros:
    macros: Macros = {}
    for head, value in command.macros:
        name, bracket, parameters = head.partition("(")
        macros[name] = MacroState.UNDEFINED if value is None else f"{bracket}{parameters} {value}"
    return macros
