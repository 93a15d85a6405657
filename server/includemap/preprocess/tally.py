"""The files that a unit has read so far, and excerpts of that which another unit can take over."""

from typing import NamedTuple

from includemap.preprocess.doubts import Doubt
from includemap.preprocess.reading import UnitReading, packed
from includemap.preprocess.steps import Likeness, Outline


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

    def add(self, path: str, outline: Outline, system: bool) -> int:
        index = self.indexes[path] = len(self.files)
        self.files.append(path)
        self.lines.append(0)
        self.system.append(system)
        self.guards.append(outline.guard)
        return index

    def reading(self, doubts: list[Doubt]) -> UnitReading:
        return packed(self.files, self.lines, self.system, self.edges, doubts)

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
