"""Finds and reads a workspace's Doxygen output, and matches its files with the sources."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from includemap.config.settings import Root
from includemap.doxygen.outputs import Output, find_outputs, is_doxyfile, output_folders, output_of_file
from includemap.doxygen.placement import FilesByName, GitFacts, IncludedNames, place
from includemap.doxygen.records import DocSet
from includemap.index.documentation import Documentation, PlacedSet, choose_releases, join_sets
from includemap.index.file_table import FileTable
from includemap.index.inputs import Options, Scope, WorkspaceInputs
from includemap.vfs import limits
from includemap.vfs.file_kinds import is_source
from includemap.vfs.file_source import FileSource, Kind, UnreadableError
from includemap.vfs.messages import Problem
from includemap.vfs.paths import folder_of, is_under
from includemap.workspace.crawl import Tree, crawl
from includemap.workspace.ownership import was_tracked


def _named_outputs(source: FileSource, paths: Sequence[str], problems: list[Problem]) -> list[Output]:
    """The doc sets at real paths that the user gave. Single files from one folder make one set."""
    folders: dict[str, tuple[str, ...]] = {}
    singles: dict[str, Output] = {}
    for path in paths:
        if source.kind(path) is Kind.FOLDER:
            tree = crawl(source, path, {})
            folders |= tree.marker_files()
            problems += tree.problems
        elif source.stamp(path):
            output = output_of_file(path)
            if (first := singles.setdefault(folder_of(path), output)) is not output:
                first.add(next(iter(output.files)), path)
        else:
            problems.append(Problem(path, "no such docs folder or file", serious=True))
    return [*find_outputs(folders), *singles.values()]


def _discovered_outputs(source: FileSource, root: Root, tree: Tree, problems: list[Problem]) -> list[Output]:
    named = [root.absolute(source, path) for path in root.settings.docs]
    named += filter(source.is_folder, _doxyfile_folders(source, tree, problems))
    uncrawled = [
        path for path in dict.fromkeys(named) if not (is_under(path, root.path) and source.is_folder(path))
    ]
    outputs = [*find_outputs(tree.marker_files()), *_named_outputs(source, uncrawled, problems)]
    return [one for one in outputs if not root.settings.exclude.matches(f"{root.relative(one.folder)}/")]


def _doxyfile_folders(source: FileSource, tree: Tree, problems: list[Problem]) -> Iterator[str]:
    for folder, names in tree.marker_files().items():
        for name in filter(is_doxyfile, names):
            try:
                outputs = output_folders(source.read(f"{folder}/{name}", limits.SETTINGS_BYTES))
            except UnreadableError as error:
                problems.append(Problem(f"{folder}/{name}", f"skipped: {error}"))
                continue
            # Doxygen is run from the Doxyfile's folder as often as from the root.
            for base in (folder, tree.root):
                yield from (source.real_path(os.path.join(base, path)) for path in outputs)


def load_documentation(
    source: FileSource,
    roots: Sequence[tuple[Root, Tree]],
    workspace: WorkspaceInputs,
    options: Options,
    read: Callable[[Output], DocSet],
    spelled: IncludedNames,
) -> tuple[Documentation, list[Problem]]:
    problems: list[Problem] = []
    if options.scope is Scope.SOURCES:
        return Documentation(), problems
    table, ownership = workspace.table, workspace.ownership
    sets: dict[str, PlacedSet] = {}
    named = [source.real_path(path) for path in options.docs]
    for root, tree in roots:
        outputs = (
            _named_outputs(source, named, problems)
            if named
            else _discovered_outputs(source, root, tree, problems)
        )
        git = GitFacts(
            ownership.is_not_checked_out,
            cache(partial(was_tracked, source, root.path)),
            bool(ownership.sparse_files),
        )
        for output in outputs:
            if output.folder in sets:
                continue
            docs = read(output)
            problems += docs.problems
            placement = place(docs, root.path, _files_by_name(table, root.path), spelled, git)
            if not placement.matched and len(roots) > 1:
                placement = place(docs, root.path, _files_by_name(table, ""), spelled, git)
            # A tag file that fits nothing here is some library's, kept for links to its docs.
            foreign = not named and set(docs.forms) == {"tag file"} and not placement.matched
            if docs.files and not (foreign and any(map(is_source, table.files))):
                sets[output.folder] = PlacedSet(docs, placement, root.path)
    chosen = [source.real_path(folder) for folder in options.doc_sets] or [
        root.absolute(source, root.settings.doc_set) for root, _ in roots if root.settings.doc_set
    ]
    problems += [
        Problem(folder, "the chosen doc set is not there, so the best one is used", serious=True)
        for folder in chosen
        if not any(is_under(found, folder) for found in sets)
    ]
    choose_releases(source, list(sets.values()), chosen, spelled)
    return join_sets(sets.values(), beside_sources=options.scope is Scope.ALL), problems


def _files_by_name(table: FileTable, folder: str) -> FilesByName:
    def named(name: str) -> list[str]:
        found = [path for path in table.named(name) if path in table.files and path.startswith(folder)]
        return [path for path in found if not table.is_ignored(path)] or found

    return named
