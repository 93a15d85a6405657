"""The records that every reader gives, whatever form it reads.

A *key* is Doxygen's base name for a file, such as `_types_8hpp`. A *link* is a key's page,
relative to the doc set. Either is empty where Doxygen did not link the file.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from includemap.vfs.messages import Problem


@dataclass(frozen=True, slots=True)
class ForeignKey:
    """A file of another doc set, which a tag file made known."""

    key: str


Key = str | ForeignKey
Link = str | ForeignKey


class Form(StrEnum):
    MAP = "map"
    PAGE = "html"
    SVG = "svg"
    DOT = "dot"
    XML = "xml"
    TAGS = "tag file"


class Direction(StrEnum):
    INCLUDES = "includes"
    INCLUDED_BY = "included by"


class FormError(Exception):
    """The file looks like Doxygen's and cannot be used. The message names the cause."""


Edges = tuple[tuple[int, int], ...]


class DocGraph(NamedTuple):
    """One include graph. Node 0 is its root, and an edge names the node nearer the root first."""

    name: str  # the graph's file name, without folder or extension
    root_path: str  # empty if the form does not say
    direction: Direction | None  # None if only its name or its page can say
    links: tuple[Link, ...]
    labels: tuple[str, ...]  # empty for forms without labels
    briefs: dict[int, str]
    edges: Edges  # stated or proven
    # Proven provided that no unlinked node has children. None if this graph shows that one has.
    leaf_edges: Edges | None = ()
    has_gaps: bool = False  # some node ids have no area: up to Doxygen 1.8.14, those of unlinked nodes


class ListedInclude(NamedTuple):
    link: Link
    spelling: str


class FileRecord(NamedTuple):
    """What a page, an XML compound or a tag file says about one source file."""

    key: str
    path: str
    brief: str = ""
    includes: tuple[ListedInclude, ...] = ()
    complete: bool = False  # this form lists every include that Doxygen saw, if it lists any
    # The graphs that a page shows, by name. None for other forms.
    shown: dict[str, Direction | None] | None = None


class ParsedFile(NamedTuple):
    """What one file of Doxygen's output says."""

    files: tuple[FileRecord, ...] = ()
    graphs: tuple[DocGraph, ...] = ()
    doxygen: str = ""  # its version, or the range that writes this form
    release: str = ""  # PROJECT_NUMBER
    problem: str = ""


class DocInclude(NamedTuple):
    target: Key
    spelling: str  # empty if only a graph shows the edge


@dataclass(slots=True)
class DocFile:
    path: str = ""  # the fullest that the docs give
    exact: bool = False  # `path` is Doxygen's whole display path, and not just its end
    brief: str = ""
    page: str = ""  # on this disk
    includes: list[DocInclude] = field(default_factory=list)
    complete: bool = False  # `includes` is all that Doxygen saw
    reaches: list[str] = field(default_factory=list)  # keys reached by a route that is not known


@dataclass
class DocSet:
    """What one Doxygen run knew about includes, under its own names for the files."""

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
