"""The inputs of an index: options, settings, file names, databases, docs and scans."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from includemap.build.database import Database
from includemap.build.targets import BuildTargets
from includemap.config.globs import Globs
from includemap.config.settings import Root
from includemap.cpp.scan import Scan
from includemap.index.build_view import BuildView
from includemap.index.documentation import Documentation
from includemap.index.file_table import FileTable
from includemap.index.inclusion import is_documented
from includemap.index.resolution import SearchRules
from includemap.vfs.messages import Problem
from includemap.vfs.paths import is_under
from includemap.vfs.record import Record

# The files that each `#include MACRO` expands to in the build, by includer and operand.
ComputedTargets = Mapping[str, Mapping[str, tuple[str, ...]]]


class Attribute(NamedTuple):
    """The patterns to which one `.gitattributes` gives an attribute, or with `!` denies it."""

    folder: str  # ends in `/`
    patterns: Globs


@dataclass(frozen=True)
class Ownership:
    """What the repository says of its files: which are vendored or generated, and which are not checked out."""

    third_party: tuple[str, ...] = ()  # submodules, and folders under another's licence; each ends in `/`
    vendored: tuple[Attribute, ...] = ()  # innermost first
    generated: tuple[Attribute, ...] = ()
    sparse_files: frozenset[str] = frozenset()  # git tracks them, and a sparse checkout leaves them out
    empty_submodules: tuple[str, ...] = ()  # not initialised

    def is_not_checked_out(self, path: str) -> bool:
        return path in self.sparse_files or any(is_under(path, one) for one in self.empty_submodules)


def verdict_of(attributes: tuple[Attribute, ...], file: str) -> bool | None:
    for folder, patterns in attributes:
        if file.startswith(folder) and (verdict := patterns.verdict(file[len(folder) :])) is not None:
            return verdict
    return None


class Scope(StrEnum):
    """Which evidence is read."""

    ALL = "all"
    DOCS = "docs"
    SOURCES = "sources"


@dataclass(frozen=True)
class Options:
    """From the command line or the editor. They override the settings file."""

    scope: Scope = Scope.ALL
    docs: tuple[str, ...] = ()  # absolute paths; replaces discovery
    doc_sets: tuple[str, ...] = ()  # the releases that the user chose
    databases: tuple[str, ...] = ()  # absolute paths; replaces discovery
    chosen_database: str = ""  # or its folder; comes before those that are found
    viewpoint: str = ""  # a folder below the root, from which paths are shown


@dataclass(frozen=True)
class WorkspaceInputs:
    """What is known of a workspace before any directive is resolved."""

    roots: tuple[Root, ...] = ()  # innermost first
    scope: Scope = Scope.ALL
    whole: bool = False  # False while only the open files and what they include are indexed
    table: FileTable = field(default_factory=FileTable)
    kept: frozenset[str] = frozenset()  # indexed whether or not anything includes them
    rules: SearchRules = field(default_factory=SearchRules)
    databases: tuple[Database, ...] = ()
    other_databases: tuple[str, ...] = ()  # alternatives that the user may choose
    targets: tuple[BuildTargets, ...] = ()  # of each configured build; none until the index is whole
    unmade_folders: frozenset[str] = frozenset()  # search folders that do not exist yet
    ownership: Ownership = field(default_factory=Ownership)
    docs: Documentation = field(default_factory=Documentation)
    problems: tuple[Problem, ...] = ()

    def all_databases(self) -> list[str]:
        """The paths of those in use, and of their alternatives."""
        return [*(one.path for one in self.databases), *self.other_databases]

    def sources(self) -> Set[str]:
        """The files to scan."""
        if self.scope is Scope.DOCS:
            return frozenset()
        return self.kept - {file for file in self.docs.files if is_documented(file)}


@dataclass(frozen=True)
class Inputs:
    workspace: WorkspaceInputs
    buffers: Mapping[str, Scan] = field(default_factory=dict)  # the open files
    scans: Mapping[str, Scan] = field(default_factory=dict)  # of every indexed source, open or not
    # With these a snapshot resolves includes with no I/O.
    answers: Record = field(default_factory=lambda: Record(None))
    computed_targets: ComputedTargets = field(default_factory=dict)
    build: BuildView = field(default_factory=BuildView)

    def keeps(self, file: str) -> bool:
        return file in self.workspace.kept or file in self.buffers
