"""Follows the includes of one unit, from file to file."""

from collections.abc import Mapping

from includemap.build.toolchain import Family
from includemap.preprocess.branching import Branching, Judges
from includemap.preprocess.doubts import DoubtKind, Doubts
from includemap.preprocess.header_search import Found, Search
from includemap.preprocess.macros import Definition, Macros
from includemap.preprocess.place import Place
from includemap.preprocess.reading import NOT_FOUND, UnitReading, packed
from includemap.preprocess.steps import Action, Block, Include, Likeness, Outline, Pragma

_MOST_DEPTH = 200  # as in GCC and Clang
_MOST_REPEATS = 100_000  # files that each include the next twice would otherwise take years


class Walk:
    def __init__(
        self, outlines: Mapping[str, Outline], judges: Judges, macros: Macros, family: Family
    ) -> None:
        self.doubts = Doubts()
        self._outlines = outlines
        self._macros = macros
        self._family = family
        self._branching = Branching(macros, judges, self.doubts)
        self._pushed: dict[str, list[Definition]] = {}
        self._indexes: dict[str, int] = {}
        self._files: list[str] = []
        self._lines: list[int] = []
        self._system: list[bool] = []
        self._guards: list[str | None] = []
        self._edges: list[int] = []  # three numbers for each
        self._once: set[int] = set()
        self._originals: dict[Likeness | None, int] = {}
        self._repeats = 0
        self._has_run_away = False  # after which no file is entered twice

    def begin(self, unit: Found, outline: Outline, search: Search, looks_outwards: bool) -> Place:
        index = self._add(unit.path, outline, system=False)
        beside = search.folders.lookups[unit.folder]
        return Place(index, unit, outline, False, search, beside, None, 0, looks_outwards)

    def reading(self) -> UnitReading:
        return packed(self._files, self._lines, self._system, self._edges, self.doubts.kept)

    def is_spent(self, place: Place) -> bool:
        """Whether `#pragma once` keeps the file from being read again."""
        return place.index in self._once

    def waive_lines(self) -> None:
        """The headers that have been read so far cost this unit nothing."""
        self._lines[:] = [0] * len(self._lines)

    def run(self, block: Block, place: Place) -> None:
        indexes, guards, macros = self._indexes, self._guards, self._macros
        for step in self._branching.follow(block, place):
            if isinstance(step, Pragma):
                self._obey(step, place)
            elif not (found := self._computed(step, place) if step.computed else place.find(step)):
                self._miss(step, place)
            elif (index := indexes.get(found.path)) is None:
                self._meet(step, found, place)
            else:
                self._edges += (place.index, step.line, index)
                guard = guards[index]
                if not (guard and type(macros.get(guard)) is str) and self._may_repeat(index, step, place):
                    self._enter(index, step, found, place)
        self._lines[place.index] += place.lines

    def _computed(self, include: Include, place: Place) -> Found | None:
        named = self._branching.decide(include, include.name, place)
        if not isinstance(named, Include):
            return None
        found = place.find(Include(include.line, named.name, named.quoted, is_next=include.is_next))
        if not found:
            self.doubts.add(DoubtKind.MISSING_HEADER, place.found.path, include.line, named.spelling())
        return found

    def _miss(self, include: Include, place: Place) -> None:
        self._edges += (place.index, include.line, NOT_FOUND)
        if not include.computed:
            self.doubts.add(DoubtKind.MISSING_HEADER, place.found.path, include.line, include.spelling())

    def _meet(self, include: Include, found: Found, place: Place) -> None:
        """For a file that this unit has not yet read."""
        outline = self._outlines[found.path]
        if outline.likeness in self._originals:
            self._edges += (place.index, include.line, self._originals[outline.likeness])
            return
        index = self._add(found.path, outline, found.system or (place.system and not found.resume))
        self._edges += (place.index, include.line, index)
        self._enter(index, include, found, place)

    def _add(self, path: str, outline: Outline, system: bool) -> int:
        index = self._indexes[path] = len(self._files)
        self._files.append(path)
        self._lines.append(0)
        self._system.append(system)
        self._guards.append(outline.guard)
        if outline.problem:
            self.doubts.add(DoubtKind.UNREADABLE, path, 0, outline.problem)
        return index

    def _enter(self, index: int, include: Include, found: Found, place: Place) -> None:
        depth = place.depth + 1
        if depth >= _MOST_DEPTH:
            self._run_away(DoubtKind.TOO_DEEP, include, place)
            return
        if include.is_import:
            self._once.add(index)
        outline, search = self._outlines[found.path], place.search
        beside, system = search.folders.lookups[found.folder], self._system[index]
        self.run(
            outline.block,
            Place(index, found, outline, system, search, beside, place, depth, place.looks_outwards),
        )

    def _may_repeat(self, index: int, include: Include, place: Place) -> bool:
        if include.is_import:
            self._once.add(index)
        # Under an unknown test, whatever ends a file's recursion may be unknown too.
        if index in self._once or self._has_run_away or (self.doubts.open_tests and place.is_within(index)):
            return False
        self._repeats += 1
        if self._repeats > _MOST_REPEATS:
            self._run_away(DoubtKind.TOO_MANY, include, place)
        return True

    def _run_away(self, kind: DoubtKind, include: Include, place: Place) -> None:
        self._has_run_away = True
        self.doubts.add(kind, place.found.path, include.line, include.spelling())

    def _obey(self, pragma: Pragma, place: Place) -> None:
        if pragma.action is Action.ONCE:
            self._once.add(place.index)
            if self._family is Family.GCC and place.outline.likeness:
                self._originals[place.outline.likeness] = place.index
        elif pragma.action is Action.PUSH_MACRO:
            self._pushed.setdefault(pragma.macro, []).append(self._macros.get(pragma.macro))
        elif pushed := self._pushed.get(pragma.macro):
            self._macros[pragma.macro] = pushed.pop()
