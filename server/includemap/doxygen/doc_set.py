"""What one Doxygen run knew about includes, in its own names."""

from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.base.problems import Problem
from includemap.doxygen.records import Key


class DocInclude(NamedTuple):
    target: Key
    spelling: str  # empty if only a graph shows the edge


@dataclass(slots=True)
class DocFile:
    path: str = ""  # the fullest that the docs give
    exact: bool = False  # the path is Doxygen's display path, and not just some end of it
    brief: str = ""
    page: str = ""  # on this disk
    includes: list[DocInclude] = field(default_factory=list)
    complete: bool = False  # `includes` is all that Doxygen saw
    reaches: list[str] = field(default_factory=list)  # keys reached by a route that is not known


@dataclass
class DocSet:
    folder: str
    files: dict[str, DocFile]  # by key
    doxygen: str
    release: str
    forms: dict[str, int]  # how many files of each form were used
    leftovers: int  # graphs of earlier runs
    largest_graph: int
    problems: list[Problem]

    def path_of(self, include: DocInclude) -> str:
        """Empty unless it leads to a file of this set."""
        target = include.target
        return self.files[target].path if isinstance(target, str) and target in self.files else ""
