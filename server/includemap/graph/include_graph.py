"""Files, their sizes, and which include which."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

from includemap.graph.adjacency import Adjacency, reach

# The files that one include line leads to: none if unresolved, several if builds disagree.
Targets = tuple[str, ...]


class Includes(NamedTuple):
    """What one file includes."""

    lines: tuple[Targets, ...]
    sure: Targets  # those that every configuration includes
    reached: Targets = ()  # known to be reached, by a route that is not known


class Size(NamedTuple):
    files: int
    lines: int


@dataclass(frozen=True)
class IncludeGraph:
    includes: Mapping[str, Includes] = field(default_factory=dict)  # has every file
    sizes: Mapping[str, int] = field(default_factory=dict)  # in lines; only files whose source is here
    units: frozenset[str] = frozenset()  # translation units
    included_units: frozenset[str] = frozenset()
    edges: Adjacency = field(default_factory=Adjacency)  # in any configuration, `reached` too
    sure: Adjacency = field(default_factory=Adjacency)
    known_rebuilds: dict[str, int] = field(default_factory=dict)
    known_only_via: dict[str, dict[str, int]] = field(default_factory=dict)  # by file and target

    def size_of(self, files: set[str]) -> Size:
        return Size(len(files), sum(map(self.sizes.get, files, repeat(0))))

    def pulls_in(self, targets: Iterable[str]) -> set[str]:
        return reach(self.edges.forward, targets)

    def dependents(self, files: Iterable[str]) -> set[str]:
        """The files and all that reach them."""
        return reach(self.edges.backward, files)

    def rebuilds(self, file: str) -> int:
        """How many translation units reach the file."""
        if file not in self.known_rebuilds:
            self.known_rebuilds[file] = len(self.dependents([file]) & self.units)
        return self.known_rebuilds[file]

    def count_all_rebuilds(self) -> None:
        """Does for every file in one pass what `rebuilds` does for one."""
        if self.known_rebuilds.keys() >= self.includes.keys():
            return
        counts = {file: int(file in self.units) for file in self.includes}
        forward, numbered = self.edges.forward, 0
        bits: dict[str, int] = {}  # one for each unit that is so far known to reach the file
        for members in self.edges.from_the_top():
            reaching = 0
            for member in members:
                reaching |= bits.pop(member, 0)
                if member in self.units:
                    reaching |= 1 << numbered
                    numbered += 1
            for member in members:
                counts[member] = reaching.bit_count()
                for target in forward.get(member, ()):
                    bits[target] = bits[target] | reaching if target in bits else reaching
        self.known_rebuilds.update(counts)

    def units_only_via(self, file: str, target: str) -> int:
        """How many translation units reach `target`, which `file` includes, in no other way."""
        known = self.known_only_via.setdefault(file, {})
        if target not in known:
            otherwise = reach(self.edges.backward, [target], {file}) & self.units
            known[target] = self.rebuilds(target) - len(otherwise)
        return known[target]

    def only_through_each(self, file: str) -> list[set[str]]:
        """For each include line, what `file` would no longer reach without it. No file is visited thrice."""
        includes = self.includes[file]
        seen: set[str] = set()
        shared = {file}
        firsts = []
        for targets in (*includes.lines, includes.reached):
            # All that a shared file leads to is shared already, so the walk may stop there.
            reached = reach(self.edges.forward, targets, shared)
            shared |= reached & seen
            seen |= reached
            firsts.append(reached)
        return [reached - shared for reached in firsts[:-1]]
