"""All that an index was made from."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from enum import StrEnum

from includemap.base.problems import Problem
from includemap.base.record import Record
from includemap.build.database import Database
from includemap.config.root import Root
from includemap.index.build_view import BuildView
from includemap.index.documentation import Documentation
from includemap.index.origins import is_documented
from includemap.index.ownership import Ownership
from includemap.resolve.file_table import FileTable
from includemap.resolve.search_rules import SearchRules
from includemap.scan.file_scan import Scan

Named = Mapping[str, Mapping[str, tuple[str, ...]]]  # by includer and operand, the files that a macro names


class Scope(StrEnum):
    """Which evidence is read."""

    ALL = "all"
    DOCS = "docs"
    SOURCES = "sources"


@dataclass(frozen=True)
class Survey:
    """What is known of a workspace before any directive is resolved."""

    roots: tuple[Root, ...] = ()  # innermost first
    scope: Scope = Scope.ALL
    whole: bool = False  # False while only the open files and what they include are indexed
    table: FileTable = field(default_factory=FileTable)
    kept: frozenset[str] = frozenset()  # indexed whether or not anything includes them
    rules: SearchRules = field(default_factory=SearchRules)
    databases: tuple[Database, ...] = ()
    other_databases: tuple[str, ...] = ()  # alternatives to those, which the user may choose
    unmade_folders: frozenset[str] = frozenset()  # search folders that do not exist yet
    ownership: Ownership = field(default_factory=Ownership)
    docs: Documentation = field(default_factory=Documentation)
    problems: tuple[Problem, ...] = ()

    def all_databases(self) -> list[str]:
        """The paths of those in use, and of their alternatives."""
        return [*(one.path for one in self.databases), *self.other_databases]

    def sources(self) -> Set[str]:
        """The kept files whose text is read."""
        if self.scope is Scope.DOCS:
            return frozenset()
        return self.kept - {file for file in self.docs.files if is_documented(file)}


@dataclass(frozen=True)
class Inputs:
    survey: Survey
    buffers: Mapping[str, Scan] = field(default_factory=dict)  # the open files
    scans: Mapping[str, Scan] = field(default_factory=dict)  # of every indexed source, open or not
    answers: Record = field(default_factory=lambda: Record(None))  # what the disk said of names
    named: Named = field(default_factory=dict)  # as the build's units have shown
    build: BuildView = field(default_factory=BuildView)

    def keeps(self, file: str) -> bool:
        return file in self.survey.kept or file in self.buffers
