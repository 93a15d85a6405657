"""Where a root's Doxygen output lies."""

import os
from collections.abc import Iterator, Sequence

from includemap.base import limits
from includemap.base.file_source import FileSource, Kind, UnreadableError
from includemap.base.paths import folder_of, is_under
from includemap.base.problems import Problem
from includemap.config.root import Root
from includemap.doxygen.doxyfile import is_doxyfile, output_folders
from includemap.doxygen.outputs import Output, find_outputs, output_of_file
from includemap.workspace.crawl import Tree, crawl


def named_outputs(source: FileSource, paths: Sequence[str], problems: list[Problem]) -> list[Output]:
    """The doc sets at real paths that the user gave. Single files from one folder make one set."""
    folders: dict[str, tuple[str, ...]] = {}
    singles: dict[str, Output] = {}
    for path in paths:
        if source.kind(path) is Kind.FOLDER:
            tree = crawl(source, path, {})
            folders |= tree.landmarks()
            problems += tree.problems
        elif source.stamp(path):
            output = output_of_file(path)
            if (first := singles.setdefault(folder_of(path), output)) is not output:
                first.add(next(iter(output.files)), path)
        else:
            problems.append(Problem(path, "no such docs folder or file", serious=True))
    return [*find_outputs(folders), *singles.values()]


def discovered_outputs(source: FileSource, root: Root, tree: Tree, problems: list[Problem]) -> list[Output]:
    named = [root.absolute(source, path) for path in root.settings.docs]
    named += filter(source.is_folder, _doxyfile_folders(source, tree, problems))
    uncrawled = [
        path for path in dict.fromkeys(named) if not (is_under(path, root.path) and source.is_folder(path))
    ]
    outputs = [*find_outputs(tree.landmarks()), *named_outputs(source, uncrawled, problems)]
    return [one for one in outputs if not root.settings.exclude.matches(f"{root.relative(one.folder)}/")]


def _doxyfile_folders(source: FileSource, tree: Tree, problems: list[Problem]) -> Iterator[str]:
    for folder, names in tree.landmarks().items():
        for name in filter(is_doxyfile, names):
            try:
                outputs = output_folders(source.read(f"{folder}/{name}", limits.SETTINGS_BYTES))
            except UnreadableError as error:
                problems.append(Problem(f"{folder}/{name}", f"skipped: {error}"))
                continue
            # Doxygen is run from the Doxyfile's folder as often as from the root.
            for base in (folder, tree.root):
                yield from (source.real_path(os.path.join(base, path)) for path in outputs)
