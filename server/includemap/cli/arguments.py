"""From arguments to an index, and from a FILE argument to a file in it."""

import os
from argparse import Namespace
from collections.abc import Sequence

from includemap.base.disk import real_path
from includemap.base.paths import ends_with, tail_of
from includemap.base.wording import printable, some
from includemap.cli.main import UsageError
from includemap.cli.terminal import note, progress_bar
from includemap.index.documentation import DOCUMENTED
from includemap.index.snapshot import Evidence, Index
from includemap.workspace.indexer import Workspace
from includemap.workspace.options import Options


def path_argument(arguments: Namespace, name: str) -> str:
    """A path is relative to the root, or else to the current folder."""
    in_root = os.path.join(arguments.root, name)
    return real_path(name if os.path.exists(name) and not os.path.exists(in_root) else in_root)


def load(
    arguments: Namespace,
    docs: Sequence[str] | None = None,
    evidence: Evidence | None = None,
    quiet: bool = False,
) -> Index:
    if not os.path.isdir(arguments.root):
        raise UsageError(f"--root {printable(arguments.root)}: no such folder")
    paths = [path_argument(arguments, name) for name in (arguments.docs if docs is None else docs)]
    for path in paths:
        if not os.path.exists(path):
            raise UsageError(f"{printable(path)}: no such docs folder or file")
    workspace = Workspace([arguments.root], Options(evidence or Evidence(arguments.evidence), tuple(paths)))
    with progress_bar() as progress:
        index = workspace.load(progress=progress)
    workspace.save_cache(index)
    root = index.roots[0]
    if problem := root.settings_problem:
        raise UsageError(f"{index.label(problem.path)}:{problem.line}: {printable(problem.message)}")
    if not index.resolver.files.roots and not paths:
        refusal = next(one for one in index.problems() if one.path == root.path)
        raise UsageError(f"{printable(root.path)}: {refusal.message}, or pass --root")
    if not quiet:
        for problem in index.problems():
            note(f"{index.label(problem.path)}: {problem.message}")
        for one in index.docs.sets:
            if one.used and one.why:
                note(f"of several releases of the docs, using {index.label(one.docs.folder)} ({one.why})")
    if paths and not index.docs.sets and index.evidence is not Evidence.SOURCES:
        note(f"no Doxygen output about includes in {', '.join(paths)}")
    return index


def exact_file(index: Index, arguments: Namespace, name: str) -> str | None:
    path = path_argument(arguments, name)
    if path in index.graph.includes or os.path.isfile(path):
        return path
    documented = DOCUMENTED + tail_of(name)
    return documented if documented in index.graph.includes else None


def find_file(index: Index, arguments: Namespace, name: str) -> str | None:
    """The file at a path, or the only one whose path ends that way."""
    if exact := exact_file(index, arguments, name):
        return exact
    tail = tail_of(name)
    paths = {file: file.removeprefix(DOCUMENTED) for file in index.graph.includes}
    fitting = [file for file, path in paths.items() if ends_with(path, tail)]
    # The docs may give less of a path than the user does.
    fitting = fitting or [file for file, path in paths.items() if file != path and ends_with(tail, path)]
    if len(fitting) > 1:
        raise UsageError(
            f"{printable(name)} could be {some(sorted(map(index.label, fitting)), 8)}; give more of its path"
        )
    return fitting[0] if fitting else None


def required_file(index: Index, arguments: Namespace, name: str) -> str:
    if file := find_file(index, arguments, name):
        return file
    raise UsageError(f"{printable(name)}: no such file in the workspace or its docs")
