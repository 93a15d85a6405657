"""What one Doxygen run knew about includes, in its own names."""

from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.base.problems import Problem


class DocInclude(NamedTuple):
    target: str  # a key; FOREIGN and a key; or empty if Doxygen did not link it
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
