"""From the doc sets on disk to the documentation in use: read, placed, chosen among, and joined."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from includemap.base.file_kinds import is_source
from includemap.base.file_source import FileSource
from includemap.base.paths import is_under
from includemap.base.problems import Problem
from includemap.config.root import Root
from includemap.doxygen.doc_set import DocSet
from includemap.doxygen.outputs import Output
from includemap.doxygen.placement import GitFacts, Named, Spelled, place
from includemap.index.documentation import Documentation, join_sets
from includemap.index.inputs import Scope, Survey
from includemap.index.releases import PlacedSet, choose_releases
from includemap.resolve.file_table import FileTable
from includemap.workspace.crawl import Tree
from includemap.workspace.doc_outputs import discovered_outputs, named_outputs
from includemap.workspace.options import Options
from includemap.workspace.ownership_files import was_tracked


def load_documentation(
    source: FileSource,
    roots: Sequence[tuple[Root, Tree]],
    survey: Survey,
    options: Options,
    read: Callable[[Output], DocSet],
    spelled: Spelled,
) -> tuple[Documentation, list[Problem]]:
    problems: list[Problem] = []
    if options.scope is Scope.SOURCES:
        return Documentation(), problems
    table, ownership = survey.table, survey.ownership
    sets: dict[str, PlacedSet] = {}
    named = [source.real_path(path) for path in options.docs]
    for root, tree in roots:
        outputs = (
            named_outputs(source, named, problems)
            if named
            else discovered_outputs(source, root, tree, problems)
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
            placement = place(docs, root.path, _namesakes(table, root.path), spelled, git)
            if not placement.matched and len(roots) > 1:
                placement = place(docs, root.path, _namesakes(table, ""), spelled, git)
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


def _namesakes(table: FileTable, folder: str) -> Named:
    def named(name: str) -> list[str]:
        found = [path for path in table.named(name) if path in table.files and path.startswith(folder)]
        return [path for path in found if not table.is_ignored(path)] or found

    return named
