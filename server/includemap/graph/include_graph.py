"""Which files include which."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.graph.adjacency import Adjacency, only_through_each, reach
from includemap.graph.unit_counts import UnitCounts

# The files that one include line leads to: none if unresolved, several if builds disagree.
Targets = tuple[str, ...]


class Includes(NamedTuple):
    """What one file includes."""

    lines: tuple[Targets, ...]
    sure: Targets  # those that every configuration includes
    reached: Targets = ()  # known to be reached, by a route that is not known


@dataclass(frozen=True)
class IncludeGraph:
    includes: Mapping[str, Includes] = field(default_factory=dict)  # has every file
    sure: Adjacency = field(default_factory=Adjacency)
    counts: UnitCounts = field(default_factory=lambda: UnitCounts(Adjacency(), frozenset()))

    @property
    def edges(self) -> Adjacency:
        """Those of any configuration, `reached` too."""
        return self.counts.edges

    @property
    def units(self) -> frozenset[str]:
        return self.counts.units

    def pulls_in(self, targets: Iterable[str]) -> set[str]:
        return reach(self.edges.forward, targets)

    def dependents(self, files: Iterable[str]) -> set[str]:
        """The files and all that reach them."""
        return reach(self.edges.backward, files)

    def only_through_each(self, file: str) -> dict[Targets, set[str]]:
        """For each include line, what `file` would no longer reach without it."""
        includes = self.includes[file]
        freed = only_through_each(self.edges.forward, file, (*includes.lines, includes.reached))
        return dict(zip(includes.lines, freed, strict=False))
