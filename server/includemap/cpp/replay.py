"""Records what reading a header did in one unit, so that other units with the same macros need not read it again."""

from collections import Counter
from collections.abc import Sequence
from operator import eq
from typing import NamedTuple

from includemap.cpp.dependency_directives import DependencyDirectives, Likeness
from includemap.cpp.header_search import Found, HeaderSearch, SearchDir
from includemap.cpp.macros import Definition, Macros, MacroTable
from includemap.cpp.preprocessed_unit import EstimateReason, PreprocessedUnit, packed


# JOINED: The files that a unit has read so far, and excerpts of that which another unit can take over.
class Bookmark(NamedTuple):
    edges: int
    lines: list[int]
    once: set[int]


class Excerpt(NamedTuple):
    """What one header added. Its files are numbered from 0: first the `old`, and then the `new`."""

    old: list[str]  # those that had been read before
    old_states: list[tuple[bool, bool]]
    old_lines: list[int]  # from reading them again
    new: list[str]
    lines: list[int]
    system: list[bool]
    guards: list[str | None]
    edges: list[int]
    once: list[int]
    originals: dict[Likeness | None, int]


class Tally:
    def __init__(self) -> None:
        self.indexes: dict[str, int] = {}
        self.files: list[str] = []
        self.lines: list[int] = []
        self.system: list[bool] = []
        self.guards: list[str | None] = []
        self.edges: list[int] = []  # three numbers for each: includer, line and target
        self.once: set[int] = set()
        self.originals: dict[Likeness | None, int] = {}  # the files that GCC would take a copy for

    def add(self, path: str, outline: DependencyDirectives, system: bool) -> int:
        index = self.indexes[path] = len(self.files)
        self.files.append(path)
        self.lines.append(0)
        self.system.append(system)
        self.guards.append(outline.guard)
        return index

    def reading(self, estimate_reasons: list[EstimateReason]) -> PreprocessedUnit:
        return packed(self.files, self.lines, self.system, self.edges, estimate_reasons)

    def bookmark(self) -> Bookmark:
        return Bookmark(len(self.edges), self.lines.copy(), self.once.copy())

    def excerpt(self, since: Bookmark, header: int) -> Excerpt:
        """`header` was added before the bookmark and read after it. Every include in it must have been found."""
        first_new, edges = len(since.lines), self.edges[since.edges :]
        old = [header, *{index for index in edges[2::3] if index < first_new and index != header}]
        numbers = {index: number for number, index in enumerate((*old, *range(first_new, len(self.files))))}
        return Excerpt(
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

    def could_add(self, excerpt: Excerpt) -> bool:
        """Whether its files stand here as they stood where it was made."""
        if not self.indexes.keys().isdisjoint(excerpt.new) or not self.originals.keys().isdisjoint(
            excerpt.originals
        ):
            return False
        old = map(self.indexes.get, excerpt.old)
        return [
            (index in self.once, self.system[index]) for index in old if index is not None
        ] == excerpt.old_states

    def add_excerpt(self, excerpt: Excerpt) -> None:
        new = range(len(self.files), len(self.files) + len(excerpt.new))
        indexes = [*map(self.indexes.__getitem__, excerpt.old), *new]
        for index, lines in zip(indexes, excerpt.old_lines, strict=False):
            self.lines[index] += lines
        self.indexes.update(zip(excerpt.new, new, strict=True))
        self.files += excerpt.new
        self.lines += excerpt.lines
        self.system += excerpt.system
        self.guards += excerpt.guards
        self.edges += _renumbered(excerpt.edges.copy(), indexes)
        self.once.update(map(indexes.__getitem__, excerpt.once))
        self.originals.update({key: indexes[number] for key, number in excerpt.originals.items()})


def _renumbered(edges: list[int], numbers: dict[int, int] | list[int]) -> list[int]:
    edges[::3] = map(numbers.__getitem__, edges[::3])
    edges[2::3] = map(numbers.__getitem__, edges[2::3])
    return edges


# JOINED: What reading a header and all beneath it did in one unit, kept for others that meet it in the same state.
_MOST_TRIES = 8  # for one header; after that, those beneath it get their turn
_MOST_SIZE = 4_000_000  # list items in all, of 8 bytes each


class Setting(NamedTuple):
    """Where a header is read, macros and other files apart."""

    header: Found
    resume: int | None
    judge: object
    config_missing: bool
    looks_beside: bool


class Replay(NamedTuple):
    names: tuple[str, ...]  # the macros that it read before it wrote them
    definitions: tuple[Definition, ...]
    dirs: Sequence[SearchDir]  # the start of the search order, as far as any of its includes had to look
    first_angled: int
    runs: list[Macros]
    excerpt: Excerpt
    height: int  # how deep its includes nest

    def size(self) -> int:
        files = len(self.excerpt.new) + len(self.excerpt.old)
        return 2 * len(self.names) + len(self.runs) + len(self.excerpt.edges) + 5 * files


class Replays:
    def __init__(self) -> None:
        self._kept: dict[Setting, list[Replay]] = {}
        self._misses: Counter[Setting] = Counter()
        self._size = 0

    def find(self, setting: Setting, macros: MacroTable, search: HeaderSearch, tally: Tally) -> Replay | None:
        for replay in self._kept.get(setting, ()):
            if (
                tally.could_add(replay.excerpt)
                and all(map(eq, map(macros.get, replay.names), replay.definitions))
                and search.begins_with(replay.dirs, replay.first_angled)
            ):
                return replay
        return None

    def wants(self, setting: Setting) -> bool:
        """Whether to record the reading that follows. Many headers are met only once, so the first is not."""
        self._misses[setting] += 1
        return 1 < self._misses[setting] <= 1 + _MOST_TRIES and self._size < _MOST_SIZE

    def keep(self, setting: Setting, replay: Replay) -> None:
        self._kept.setdefault(setting, []).append(replay)
        self._size += replay.size()
