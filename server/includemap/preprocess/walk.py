"""Follows the includes of one unit, from file to file."""

from collections.abc import Mapping

from includemap.base.paths import is_absolute
from includemap.build.toolchain import Family
from includemap.preprocess.branching import Branching, Judges, Recorder
from includemap.preprocess.doubts import DoubtKind, Doubts
from includemap.preprocess.header_search import Found, Search
from includemap.preprocess.macros import Definition, Macros, MacroTable
from includemap.preprocess.place import Place
from includemap.preprocess.reading import NOT_FOUND, UnitReading
from includemap.preprocess.replays import Replay, Replays, Setting
from includemap.preprocess.steps import Action, Block, Include, Outline, Pragma
from includemap.preprocess.tally import Tally

_MOST_DEPTH = 200  # as in GCC and Clang
_MOST_REPEATS = 100_000  # files that each include the next twice would otherwise take years


class Walk:
    def __init__(
        self,
        outlines: Mapping[str, Outline],
        judges: Judges,
        macros: Macros,
        family: Family,
        replays: Replays,
    ) -> None:
        self.doubts = Doubts()
        self._outlines = outlines
        self._macros: MacroTable = macros
        self._family = family
        self._branching = Branching(macros, judges, self.doubts)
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

    def begin(self, unit: Found, outline: Outline, search: Search, looks_outwards: bool) -> Place:
        index = self._add(unit.path, outline, system=False)
        beside = search.beside[unit.folder]
        return Place(index, unit, outline, False, search, beside, None, 0, looks_outwards)

    def reading(self) -> UnitReading:
        return self._tally.reading(self.doubts.kept)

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
            self.doubts.add(DoubtKind.MISSING_HEADER, place.found.path, include.line, named.spelling())
        return found

    def _miss(self, include: Include, place: Place) -> None:
        self._tally.edges += (place.index, include.line, NOT_FOUND)
        if not include.computed:
            self.doubts.add(DoubtKind.MISSING_HEADER, place.found.path, include.line, include.spelling())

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
            place.looks_outwards or include.is_import or self.doubts.open_tests or self._has_run_away
        )
        if outline.includes > 1 and is_ordinary:
            self._enter_or_replay(index, include, found, place)
        else:
            self._enter(index, include, found, place)

    def _enter_or_replay(self, index: int, include: Include, found: Found, place: Place) -> None:
        resume = found.resume or self._resume_outside_search(include, place)
        setting = Setting(
            found, resume, self._judges.usual, self.doubts.config_missing, place.search.looks_beside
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
        self._branching = Branching(recorder, self._judges, self.doubts)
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
        return self._oddities + len(self.doubts.raised) + sum(one.uses_of_place for one in self._judges)

    def _add(self, path: str, outline: Outline, system: bool) -> int:
        if outline.problem:
            self.doubts.add(DoubtKind.UNREADABLE, path, 0, outline.problem)
        return self._tally.add(path, outline, system)

    def _enter(self, index: int, include: Include, found: Found, place: Place) -> None:
        depth = place.depth + 1
        if depth >= _MOST_DEPTH:
            self._run_away(DoubtKind.TOO_DEEP, include, place)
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
            or (self.doubts.open_tests and place.is_within(index))
        ):
            return False
        self._repeats += 1
        if self._repeats > _MOST_REPEATS:
            self._run_away(DoubtKind.TOO_MANY, include, place)
        return True

    def _run_away(self, kind: DoubtKind, include: Include, place: Place) -> None:
        self._has_run_away = True
        self.doubts.add(kind, place.found.path, include.line, include.spelling())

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
