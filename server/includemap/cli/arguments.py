"""What the commands share: loading the index, finding the file that an argument names, and the writer's lock."""

import os
import posixpath
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from includemap.build.trust import Trust
from includemap.cli.terminal import UsageError, note, progress_bar
from includemap.config.settings import SETTINGS_NAME
from includemap.cost.evaluation import with_computed_includes
from includemap.features.why import documented_at, ending_in
from includemap.index.inputs import Options, Scope
from includemap.index.snapshot import Index
from includemap.refactor import writer
from includemap.vfs.disk import DISK, real_path
from includemap.vfs.file_source import FileSource
from includemap.vfs.git import top_of_repository
from includemap.vfs.messages import printable, some
from includemap.vfs.paths import is_under
from includemap.workspace.batch_costs import BatchCosts
from includemap.workspace.crawl import is_home_or_above
from includemap.workspace.indexer import Indexer
from includemap.workspace.input_reader import enclosing_project


def path_argument(arguments: Namespace, name: str) -> str:
    """A path is relative to the root, or else to the current folder."""
    in_root = os.path.join(arguments.root, name)
    return real_path(name if os.path.exists(name) and not os.path.exists(in_root) else in_root)


def load(
    arguments: Namespace,
    docs: Sequence[str] | None = None,
    scope: Scope | None = None,
    quiet: bool = False,
) -> Index:
    """The index of the `all` view."""
    indexer = indexer_for(arguments, docs, scope)
    index = load_with(indexer, quiet)
    if not (index.workspace.databases and with_computed_includes(index)):
        return index
    with costs_for(arguments, indexer, index) as batch_costs:
        return batch_costs.index()


def open_costs(arguments: Namespace, quiet: bool = False) -> AbstractContextManager[BatchCosts]:
    """Loads the index, and gives the object that computes the `build` view. Its cache is saved on exit."""
    indexer = indexer_for(arguments)
    return costs_for(arguments, indexer, load_with(indexer, quiet))


@contextmanager
def costs_for(arguments: Namespace, indexer: Indexer, index: Index) -> Iterator[BatchCosts]:
    with progress_bar() as progress:
        batch_costs = BatchCosts(indexer, index, trust_of(arguments, index), progress)
        yield batch_costs
    batch_costs.save()


def trust_of(arguments: Namespace, index: Index) -> Trust:
    roots = tuple(root.path for root in index.roots)
    globs = (os.path.abspath(one) if one.startswith(".") else one for one in arguments.trust_compiler)
    return Trust(roots, tuple(globs), arguments.no_compiler)


def indexer_for(
    arguments: Namespace,
    docs: Sequence[str] | None = None,
    scope: Scope | None = None,
    disk: FileSource = DISK,
) -> Indexer:
    if not os.path.isdir(arguments.root):
        raise UsageError(f"--root {printable(arguments.root)}: no such folder")
    here, root = real_path(arguments.root), project_root(arguments)
    options = Options(
        scope or Scope(arguments.evidence),
        _existing(arguments, arguments.docs if docs is None else docs, "docs folder or file"),
        databases=_existing(arguments, arguments.database, "compilation database"),
        viewpoint="" if here == root else here,
    )
    return Indexer([root], options, disk)


def project_root(arguments: Namespace) -> str:
    """The folder to index. Paths are given and shown from `arguments.root`, which may lie below it."""
    here = real_path(arguments.root)
    return here if arguments.root_is_named else enclosing_project(DISK, here)


def note_if_only_a_part(arguments: Namespace) -> None:
    """Below the top of a repository that has no settings, the includers in its other folders are not seen."""
    root = project_root(arguments)
    top = (
        None
        if arguments.root_is_named or DISK.is_file(f"{root}/{SETTINGS_NAME}")
        else top_of_repository(root)
    )
    if top and top != root and not is_home_or_above(DISK, top):
        note(f"only this folder is read; pass --root {posixpath.relpath(top, root)} for the whole repository")


def _existing(arguments: Namespace, names: Sequence[str], what: str) -> tuple[str, ...]:
    paths = tuple(path_argument(arguments, name) for name in names)
    for path in paths:
        if not os.path.exists(path):
            raise UsageError(f"{printable(path)}: no such {what}")
    return paths


def load_with(indexer: Indexer, quiet: bool = False) -> Index:
    return validated(load_and_cache(indexer), indexer.options, quiet)


def load_and_cache(indexer: Indexer) -> Index:
    with progress_bar() as progress:
        index = indexer.load(progress)
    if save := indexer.checkpoint(index):
        save()
    return index


def validated(index: Index, options: Options, quiet: bool = False) -> Index:
    """Raises UsageError for bad settings or a root that cannot be indexed, and prints lesser problems."""
    _refuse_if_unusable(index, has_docs=bool(options.docs))
    if not quiet:
        _report_problems(index)
    if options.docs and not index.docs.sets and options.scope is not Scope.SOURCES:
        note(f"no Doxygen output about includes in {', '.join(options.docs)}")
    return index


def _refuse_if_unusable(index: Index, has_docs: bool) -> None:
    root = index.roots[0]
    if problem := root.settings_problem:
        raise UsageError(f"{index.label(problem.path)}:{problem.line}: {printable(problem.message)}")
    if not index.workspace.table.roots and not has_docs:
        refusal = next(one for one in index.problems() if one.path == root.path)
        raise UsageError(f"{printable(root.path)}: {refusal.message}, or pass --root")


def _report_problems(index: Index) -> None:
    for problem in index.problems():
        place = index.label(problem.path)
        note(problem.message if place == "." else f"{place}: {problem.message}")
    for one in index.docs.sets:
        if one.used and one.why:
            note(f"of several releases of the docs, using {index.label(one.docs.folder)} ({one.why})")


def exact_file(index: Index, arguments: Namespace, name: str) -> str | None:
    path = path_argument(arguments, name)
    return path if path in index.graph.includes or os.path.isfile(path) else documented_at(index, name)


def find_file(index: Index, arguments: Namespace, name: str) -> str | None:
    """The file at a path, or the only one whose path ends that way."""
    if exact := exact_file(index, arguments, name):
        return exact
    fitting = ending_in(index, name)
    if len(fitting) > 1:
        choices = some(sorted(map(index.label, fitting)), 8)
        raise UsageError(f"{printable(name)} could be {choices}; give more of its path")
    return fitting[0] if fitting else None


def required_file(index: Index, arguments: Namespace, name: str) -> str:
    if file := find_file(index, arguments, name):
        return file
    raise UsageError(f"{printable(name)}: no such file in the workspace or its docs")


@contextmanager
def sole_writer(arguments: Namespace, refusal: str) -> Iterator[str]:
    """Gives the root. Hold it from before the files are read until they are written.

    An edit that was cut short is finished first. `refusal` begins the message of a write that fails.
    """
    here, root = real_path(arguments.root), project_root(arguments)
    try:
        with writer.locked(root):
            if writer.was_cut_short(root):
                writer.resume(root)
                note("finished the edits of an earlier run, which was cut short")
            yield root
    except writer.WriteError as error:
        reason = error.describe(lambda file: posixpath.relpath(file, here) if is_under(file, root) else file)
        raise UsageError(f"{refusal}. {reason}") from error
