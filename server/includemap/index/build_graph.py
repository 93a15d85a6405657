"""What several units read, as one graph."""

from collections.abc import Iterable
from functools import cached_property

from includemap.graph.adjacency import Adjacency, reach
from includemap.index.unit_graph import UnitGraph


class BuildGraph:
    """It is filled with `add` before it is read."""

    def __init__(self) -> None:
        self.includes: dict[str, set[tuple[int, str]]] = {}  # of every file, the line and the target of each

    def add(self, graph: UnitGraph, starts: Iterable[str]) -> None:
        for file in reach(graph.targets, starts):
            self.includes.setdefault(file, set()).update(graph.includes_of(file))

    @cached_property
    def edges(self) -> Adjacency:
        targets = {
            file: tuple(dict.fromkeys(target for _, target in sorted(own)))
            for file, own in self.includes.items()
        }
        return Adjacency().updated(targets)

    def lines_to(self, includer: str, target: str) -> list[int]:
        return sorted(line for line, other in self.includes[includer] if other == target)
