"""Records what reading a header did in one unit, so that other units with the same macros need not read it again."""

from collections import Counter
from collections.abc import Sequence
from operator import eq
from typing import NamedTuple

from includemap.cpp.dependency_directives import ContentKey, DependencyDirectives
from includemap.cpp.header_search import FoundHeader, HeaderSearch, SearchDir
from includemap.cpp.macros import Definition, Macros, MacroTable
from includemap.cpp.preprocessed_unit import EstimateReason, PreprocessedUnit, packed

_MAX_RECORDINGS = 8  # per header; after that, the headers that it includes are recorded instead
_MAX_SIZE = 4_000_000  # list items in all, of 8 bytes each


class _Checkpoint(NamedTuple):
    """The state of a UnitBuilder before a header is entered."""

    edges: int
    lines: list[int]
    once: set[int]


class _UnitDelta(NamedTuple):
    """What one header and its includes added to a unit. Its files are numbered from 0: first the `old`, and then the `new`."""

    old: list[str]  # those that had been read before
    old_states: list[tuple[bool, bool]]  # whether each was under `#pragma once`, and a system header
    old_lines: list[int]  # from reading them again
    new: list[str]
    lines: list[int]
    system: list[bool]
    guards: list[str | None]
    edges: list[int]
    once: list[int]
    originals: dict[ContentKey | None, int]


class UnitBuilder:
    """The files that a unit has read so far. Each list but `edges` has one item per file."""

    def __init__(self) -> None:
        self.indexes: dict[str, int] = {}
        self.files: list[str] = []
        self.lines: list[int] = []
        self.system: list[bool] = []
        self.guards: list[str | None] = []
        self.edges: list[int] = []  # three numbers for each: includer, line and target
        self.once: set[int] = set()  # by `#pragma once` or `#import`
        self.originals: dict[ContentKey | None, int] = {}  # GCC skips a copy of one of these

    def add(self, path: str, directives: DependencyDirectives, system: bool) -> int:
        index = self.indexes[path] = len(self.files)
        self.files.append(path)
        self.lines.append(0)
        self.system.append(system)
        self.guards.append(directives.guard)
        return index

    def build(self, estimate_reasons: list[EstimateReason]) -> PreprocessedUnit:
        return packed(self.files, self.lines, self.system, self.edges, estimate_reasons)

    def checkpoint(self) -> _Checkpoint:
        return _Checkpoint(len(self.edges), self.lines.copy(), self.once.copy())

    def delta(self, since: _Checkpoint, header: int) -> _UnitDelta:
        """`header` was added before the checkpoint and read after it. Every include in it must have been found."""
        first_new, edges = len(since.lines), self.edges[since.edges :]
        old = [header, *{index for index in edges[2::3] if index < first_new and index != header}]
        numbers = {index: number for number, index in enumerate((*old, *range(first_new, len(self.files))))}
        return _UnitDelta(
            old=[self.files[index] for index in old],
            old_states=[(index in since.once, self.system[index]) for index in old],
            old_lines=[self.lines[index] - since.lines[index] for index in old],
            new=self.files[first_new:],
            lines=self.lines[first_new:],
            system=self.system[first_new:],
            guards=self.guards[first_new:],
            edges=_renumbered(edges, numbers),
            once=[numbers[index] for index in self.once - since.once],
            originals={
                key: numbers[index]
                for key, index in self.originals.items()
                if index in numbers and index not in since.once
            },
        )

    def can_apply(self, delta: _UnitDelta) -> bool:
        """Whether its files are in the same state here as in the unit that recorded it."""
        if not self.indexes.keys().isdisjoint(delta.new) or not self.originals.keys().isdisjoint(
            delta.originals
        ):
            return False
        old = map(self.indexes.get, delta.old)
        return [
            (index in self.once, self.system[index]) for index in old if index is not None
        ] == delta.old_states

    def apply(self, delta: _UnitDelta) -> None:
        new = range(len(self.files), len(self.files) + len(delta.new))
        indexes = [*map(self.indexes.__getitem__, delta.old), *new]
        for index, lines in zip(indexes, delta.old_lines, strict=False):
            self.lines[index] += lines
        self.indexes.update(zip(delta.new, new, strict=True))
        self.files += delta.new
        self.lines += delta.lines
        self.system += delta.system
        self.guards += delta.guards
        self.edges += _renumbered(delta.edges.copy(), indexes)
        self.once.update(map(indexes.__getitem__, delta.once))
        self.originals.update({key: indexes[number] for key, number in delta.originals.items()})


def _renumbered(edges: list[int], numbers: dict[int, int] | list[int]) -> list[int]:
    edges[::3] = map(numbers.__getitem__, edges[::3])
    edges[2::3] = map(numbers.__getitem__, edges[2::3])
    return edges


class ReplayKey(NamedTuple):
    """What reading a header depends on, besides the macros and the files read so far."""

    header: FoundHeader
    resume: int | None
    evaluator: object
    config_missing: bool
    looks_beside: bool


class Replay(NamedTuple):
    names: tuple[str, ...]  # the macros that it read before it wrote them
    definitions: tuple[Definition, ...]
    dirs: Sequence[SearchDir]  # the start of the search order, as far as any of its includes had to look
    first_angled: int
    runs: list[Macros]
    delta: _UnitDelta
    height: int  # how deep its includes nest

    def size(self) -> int:
        files = len(self.delta.new) + len(self.delta.old)
        return 2 * len(self.names) + len(self.runs) + len(self.delta.edges) + 5 * files


class ReplayCache:
    def __init__(self) -> None:
        self._kept: dict[ReplayKey, list[Replay]] = {}
        self._misses: Counter[ReplayKey] = Counter()
        self._size = 0

    def find(
        self, key: ReplayKey, macros: MacroTable, search: HeaderSearch, builder: UnitBuilder
    ) -> Replay | None:
        for replay in self._kept.get(key, ()):
            if (
                builder.can_apply(replay.delta)
                and all(map(eq, map(macros.get, replay.names), replay.definitions))
                and search.begins_with(replay.dirs, replay.first_angled)
            ):
                return replay
        return None

    def should_record(self, key: ReplayKey) -> bool:
        """Whether to record this header now. Many are read only once, so the first time is never recorded."""
        self._misses[key] += 1
        return 1 < self._misses[key] <= 1 + _MAX_RECORDINGS and self._size < _MAX_SIZE

    def add(self, key: ReplayKey, replay: Replay) -> None:
        self._kept.setdefault(key, []).append(replay)
        self._size += replay.size()
