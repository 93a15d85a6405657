"""Lists a tree of folders, and asks git which of its files are ignored."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.build.database import DATABASE_NAME, FLAGS_NAME
from includemap.doxygen.outputs import is_doxyfile, may_be_docs
from includemap.vfs import limits
from includemap.vfs.file_kinds import ARTEFACT_SUFFIXES, is_source
from includemap.vfs.file_source import Entries, FileSource, GitFailure, Kind
from includemap.vfs.messages import Problem
from includemap.vfs.paths import ancestors, is_under

_SKIPPED_FOLDERS = frozenset({".git", ".hg", ".svn", ".jj", ".cache", "__pycache__", "node_modules"})
ATTRIBUTES_NAME, MODULES_NAME = ".gitattributes", ".gitmodules"
_MARKER_FILES = frozenset(
    {DATABASE_NAME, FLAGS_NAME, "CMakeCache.txt", "CMakeLists.txt", "pyvenv.cfg"}
    | {".git", ATTRIBUTES_NAME, MODULES_NAME}
)
# With any other ending, as in `LICENSE.firmware`, it is the licence of one thing and not of its folder.
_LICENCE = re.compile(
    r"(?i)(?:(?:un)?licen[sc]e|copying|copyright)(?:[-_.](?:mit|apache|bsd|[al]?gpl|lib|lesser|1_0)\w*)?"
    r"(?:\.(?:txt|md))?"
)
_LARGE = 2000  # files


def is_licence(name: str) -> bool:
    return _LICENCE.fullmatch(name) is not None


def is_marker_file(name: str) -> bool:
    """Whether a file may be docs or a database, or marks its folder as a build, a repository or another project."""
    return name in _MARKER_FILES or may_be_docs(name) or is_doxyfile(name) or is_licence(name)


class Folder(NamedTuple):
    entries: Entries
    files: tuple[str, ...]  # names, without artefacts
    sources: tuple[str, ...]
    marker_files: tuple[str, ...]

    @staticmethod
    def of(entries: Entries) -> "Folder":
        files = tuple([name for name in entries.files if not name.endswith(ARTEFACT_SUFFIXES)])
        sources: list[str] = []
        others: list[str] = []
        for name in files:
            (sources if is_source(name) else others).append(name)
        return Folder(entries, files, tuple(sources), tuple(filter(is_marker_file, others)))

    @property
    def is_made_by_a_tool(self) -> bool:
        """A Python environment, or a CMake build folder that is not also the source folder."""
        names = self.marker_files
        return "pyvenv.cfg" in names or ("CMakeCache.txt" in names and "CMakeLists.txt" not in names)


@dataclass
class Tree:
    root: str
    crawled: bool = True
    folders: dict[str, Folder] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)  # to their real paths
    problems: list[Problem] = field(default_factory=list)

    def marker_files(self) -> dict[str, tuple[str, ...]]:
        return {path: folder.marker_files for path, folder in self.folders.items() if folder.marker_files}


def crawl(
    source: FileSource,
    root: str,
    known: Mapping[str, Folder],
    other_roots: Collection[str] = (),
    on_large: Callable[[], None] = lambda: None,
) -> Tree:
    """`known` are the folders of an earlier crawl. Links are noted and never followed, so no loop can form."""
    if is_home_or_above(source, root):
        return _refused(root, "a home folder, or one above it, is not crawled")
    tree, pending, total = Tree(root), [root], 0
    while pending:
        path = pending.pop()
        entries, earlier = source.entries(path), known.get(path)
        folder = tree.folders[path] = (
            earlier if earlier and earlier.entries == entries else Folder.of(entries)
        )
        if entries.problem:
            tree.problems.append(Problem(path, f"folder not read: {entries.problem}"))
        for name in entries.links:
            tree.links[f"{path}/{name}"] = source.real_path(f"{path}/{name}")
        below = [f"{path}/{name}" for name in entries.folders if name not in _SKIPPED_FOLDERS]
        pending += [one for one in below if one not in other_roots]
        before, total = total, total + len(folder.files)
        if total > limits.FILES_PER_ROOT:
            return _refused(root, f"it holds more than the limit of {limits.FILES_PER_ROOT:,} files")
        if before <= _LARGE < total:
            on_large()
    return tree


def is_home_or_above(source: FileSource, folder: str) -> bool:
    is_top = not folder.strip("/") or folder.endswith(":/")
    return is_top or is_under(source.real_path(os.path.expanduser("~")), folder)


def _refused(root: str, cause: str) -> Tree:
    return Tree(
        root, crawled=False, problems=[Problem(root, f"{cause}; open a project's folder", serious=True)]
    )


def ignored_in(source: FileSource, tree: Tree, problems: list[Problem]) -> set[str]:
    """The files and folders that are indexed only while something includes them."""
    ignored = {
        path for path, folder in tree.folders.items() if folder.is_made_by_a_tool and path != tree.root
    }
    for repository in repositories_in(source, tree):
        paths = source.ignored(repository)
        if isinstance(paths, GitFailure):
            message = f"git could not list its ignored files, so none is left out. It says: {paths.reason}"
            problems.append(Problem(repository, message))
        else:
            ignored.update(
                path for path in paths if path in tree.folders or not path.endswith(ARTEFACT_SUFFIXES)
            )
    return ignored


def repositories_in(source: FileSource, tree: Tree) -> list[str]:
    """The tops of work trees, and the root if it lies inside one."""
    inside_one = tree.crawled and any(
        source.kind(f"{above}/.git") is not Kind.NOTHING for above in ancestors(tree.root)
    )
    return [
        path
        for path, (entries, _, _, marker_files) in tree.folders.items()
        if ".git" in marker_files
        or ".git" in entries.folders + entries.links
        or (inside_one and path == tree.root)
    ]
