"""Follows the directives of one unit, from file to file."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from includemap.preprocess.header_search import Found, Search
from includemap.preprocess.judge import BUDGET, Judge, Outcome
from includemap.preprocess.macros import Definition, Macros, Mark, is_defined, merged
from includemap.preprocess.place import Place
from includemap.preprocess.reading import NOT_FOUND, Doubt, DoubtKind, UnitReading, packed
from includemap.preprocess.steps import (
    Action,
    Block,
    Branch,
    Conditional,
    Include,
    Outline,
    Pragma,
    Step,
    all_steps,
)

_MOST_DEPTH = 200  # as in GCC and Clang
_MOST_ENTRIES = 100_000  # files that each include the next twice would otherwise take years
_MOST_DOUBTS = {DoubtKind.MISSING_HEADER: 20, DoubtKind.UNKNOWN_TEST: 10, DoubtKind.UNKNOWN_INCLUDE: 10}
_LONGEST_TEXT = 200
_SMALL_BUDGET = 2_000  # once one macro has proved endless, so that each further use of it costs little


class Judges(NamedTuple):
    usual: Judge
    wary: Judge  # for the project's own files after a missing header, which could have defined anything


class Walk:
    def __init__(self, outlines: Mapping[str, Outline], judges: Judges, macros: Macros) -> None:
        self._outlines = outlines
        self._judges = judges
        self._own_judge = judges.usual
        self._macros = macros
        self._pushed: dict[str, list[Definition]] = {}
        self._indexes: dict[str, int] = {}
        self._lines: list[int] = []
        self._system: list[bool] = []
        self._guards: list[str | None] = []
        self._once: set[int] = set()
        self._edges: list[tuple[int, int, int]] = []
        self._doubts: dict[Doubt, None] = {}
        self._doubt_counts: Counter[DoubtKind] = Counter()
        self._budget = BUDGET
        self._entries = 0
        self._open_doubts = 0  # how many unknown tests we are under
        self._has_run_away = False  # after which no file is entered twice

    def begin(self, unit: Found, outline: Outline, search: Search, looks_outwards: bool) -> Place:
        index = self._add(unit.path, outline, system=False)
        beside = search.folders.lookups[unit.folder]
        return Place(index, unit, outline, False, search, beside, None, 0, looks_outwards)

    def reading(self) -> UnitReading:
        return packed(list(self._indexes), self._lines, self._system, self._edges, list(self._doubts))

    def is_spent(self, place: Place) -> bool:
        """Whether `#pragma once` keeps the file from being read again."""
        return place.index in self._once

    def add_lines(self, place: Place, lines: int) -> None:
        self._lines[place.index] += lines

    def waive_lines(self) -> None:
        """What has been read so far costs this unit nothing."""
        self._lines[:] = [0] * len(self._lines)

    def doubt(self, kind: DoubtKind, file: str, line: int, text: str) -> None:
        if (
            kind is DoubtKind.MISSING_HEADER
            or kind is DoubtKind.UNKNOWN_INCLUDE
            or kind is DoubtKind.UNREADABLE
        ):
            self._own_judge = self._judges.wary
        if self._doubt_counts[kind] < _MOST_DOUBTS.get(kind, 1):
            doubt = Doubt(kind, file, line, text if kind is DoubtKind.COMPILER else text[:_LONGEST_TEXT])
            self._doubt_counts[kind] += doubt not in self._doubts
            self._doubts[doubt] = None

    def run(self, block: Block, place: Place) -> None:
        # A stack and not recursion, so that Python's own stack has room for the deepest includes.
        lines, pending = block.lines, [iter(block.steps)]
        while pending:
            for step in pending[-1]:
                if type(step) is Conditional:
                    if taken := self._taken(step, place):
                        lines += taken.lines
                        if taken.steps:
                            pending.append(iter(taken.steps))
                            break
                elif type(step) is Include:
                    self._include(step, place)
                elif type(step) is dict:
                    self._macros.update(step)
                elif type(step) is Pragma:
                    self._obey(step, place)
            else:
                pending.pop()
        self._lines[place.index] += lines

    def _include(self, include: Include, place: Place) -> None:
        found = self._computed(include, place) if include.computed else self._found(include, place)
        if not found:
            self._edges.append((place.index, include.line, NOT_FOUND))
            return
        index = self._indexes.get(found.path)
        is_new = index is None
        if index is None:
            system = found.system or (place.system and not found.resume)
            index = self._add(found.path, self._outlines[found.path], system)
        self._edges.append((place.index, include.line, index))
        if include.is_import:
            self._once.add(index)
        if not is_new:
            guard = self._guards[index]
            if (guard and type(self._macros.get(guard)) is str) or not self._may_repeat(
                index, include, place
            ):
                return
        if place.depth + 1 >= _MOST_DEPTH:
            self._run_away(DoubtKind.TOO_DEEP, include, place)
            return
        outline, search = self._outlines[found.path], place.search
        beside, system = search.folders.lookups[found.folder], self._system[index]
        inner = Place(
            index, found, outline, system, search, beside, place, place.depth + 1, place.looks_outwards
        )
        self.run(outline.block, inner)

    def _found(self, include: Include, place: Place) -> Found | None:
        found = place.find(include)
        if not found:
            self.doubt(DoubtKind.MISSING_HEADER, place.found.path, include.line, include.spelling())
        return found

    def _computed(self, include: Include, place: Place) -> Found | None:
        named = self._decide(include, include.name, place)
        if not isinstance(named, Include):
            return None
        return self._found(Include(include.line, named.name, named.quoted, is_next=include.is_next), place)

    def _add(self, path: str, outline: Outline, system: bool) -> int:
        index = self._indexes[path] = len(self._lines)
        self._lines.append(0)
        self._system.append(system)
        self._guards.append(outline.guard)
        if outline.problem:
            self.doubt(DoubtKind.UNREADABLE, path, 0, outline.problem)
        return index

    def _may_repeat(self, index: int, include: Include, place: Place) -> bool:
        # Under an unknown test, whatever ends a file's recursion may be unknown too.
        if index in self._once or self._has_run_away or (self._open_doubts and place.is_within(index)):
            return False
        self._entries += 1
        if self._entries > _MOST_ENTRIES:
            self._run_away(DoubtKind.TOO_MANY, include, place)
        return True

    def _run_away(self, kind: DoubtKind, include: Include, place: Place) -> None:
        self._has_run_away = True
        self.doubt(kind, place.found.path, include.line, include.spelling())

    def _obey(self, pragma: Pragma, place: Place) -> None:
        if pragma.action is Action.ONCE:
            self._once.add(place.index)
        elif pragma.action is Action.PUSH_MACRO:
            self._pushed.setdefault(pragma.macro, []).append(self._macros.get(pragma.macro))
        elif pushed := self._pushed.get(pragma.macro):
            self._macros[pragma.macro] = pushed.pop()

    def _taken(self, conditional: Conditional, place: Place) -> Block | None:
        possible: tuple[Block, ...] = ()
        last = conditional.otherwise
        for branch in conditional.branches:
            outcome = self._test(branch, place)
            if outcome is True:
                last = branch.block
                break
            if outcome is not False:
                possible += (branch.block,)
        if not possible:
            return last
        blocks = (*possible, last or Block(0, ()))
        return Block(sum(block.lines for block in blocks), self._each_of(blocks))

    def _test(self, branch: Branch, place: Place) -> Outcome:
        if branch.macro:
            definition = self._macros.get(branch.macro)
            if type(definition) is str:
                return branch.if_defined
            if definition is Mark.UNDEFINED or (definition is None and self._own_judge.is_sure):
                return not branch.if_defined
            if branch.is_guard:
                return not is_defined(definition)
        return self._decide(branch, branch.test, place)

    def _decide(self, directive: Branch | Include, text: str, place: Place) -> Outcome:
        judge = self._judges.usual if place.system else self._own_judge
        outcome = judge.decide(directive, self._macros, place, self._budget)
        if type(outcome) is DoubtKind:
            self.doubt(outcome, place.found.path, directive.line, text)
            if outcome is DoubtKind.ENDLESS_MACRO:
                self._budget = _SMALL_BUDGET
        return outcome

    def _each_of(self, blocks: tuple[Block, ...]) -> Iterator[Step]:
        """Runs each from the same macros, and leaves in doubt those that they disagree on.

        A header that one of them includes is taken as read, so that its guard still holds.
        """
        macros = self._macros
        before = {name: macros.get(name) for step in all_steps(blocks) if type(step) is dict for name in step}
        outcomes: dict[str, set[Definition]] = {name: set() for name in before}
        self._open_doubts += 1
        for block in blocks:
            yield before
            yield from block.steps
            for name, seen in outcomes.items():
                seen.add(macros.get(name))
        self._open_doubts -= 1
        yield {name: merged(seen) for name, seen in outcomes.items()}
