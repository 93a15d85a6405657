"""One edge of the include graph, with what is known about it."""

from enum import StrEnum
from typing import NamedTuple

from includemap.cpp.scan import Condition, Directive, EdgeKind
from includemap.index.resolution import Resolution, Via

# A file is named by its real path, or by this prefix and its path if only the docs know it.
_DOCUMENTED = "doc:"


class Evidence(StrEnum):
    """Where an edge comes from."""

    SOURCES = "sources"
    DOCS = "docs"
    COMPILE_COMMANDS = "compile_commands"


class Inclusion(NamedTuple):
    """One include of one file. Unresolved is a normal state."""

    includer: str
    spelling: str  # empty if only a Doxygen graph shows the edge
    kind: EdgeKind
    evidence: Evidence
    directive: Directive | None  # there is one if the evidence is the sources
    resolution: Resolution

    @property
    def targets(self) -> tuple[str, ...]:
        return self.resolution.targets

    @property
    def line(self) -> int | None:
        return self.directive.line if self.directive else None

    @property
    def condition(self) -> Condition | None:
        return self.directive.condition if self.directive else None

    @property
    def is_sure(self) -> bool:
        """Whether every configuration that reads the includer reads this one target."""
        return not self.condition and len(self.targets) == 1 and self.resolution.via is not Via.MACRO

    @property
    def is_guess(self) -> bool:
        """Whether other files fit the spelling too, or the one that fits lies in an unlikely place."""
        return self.resolution.via is Via.GUESS


class Origin(StrEnum):
    """Where a file of the index comes from."""

    WORKSPACE = "workspace"
    OUTSIDE = "outside"  # on this disk, and under no root
    DOCUMENTED = "documented"


def documented_file(path: str) -> str:
    return _DOCUMENTED + path


def is_documented(file: str) -> bool:
    return file.startswith(_DOCUMENTED)


def path_of(file: str) -> str:
    """Its real path, or the one that the docs give."""
    return file.removeprefix(_DOCUMENTED)
