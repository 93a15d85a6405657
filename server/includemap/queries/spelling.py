"""How an includer should spell a header."""

import posixpath
from collections.abc import Iterable

from includemap.base.paths import ancestors, folder_of, is_under
from includemap.base.record import NotAskedError
from includemap.index.snapshot import Index
from includemap.resolve.inference import is_include_folder
from includemap.resolve.resolver import Resolver
from includemap.scan.directives import Directive


def search_folders(index: Index, includer: str) -> list[str]:
    """The folders that are known to be on the includer's search path."""
    rules = index.survey.rules
    paths = rules.builds.search_paths(index.builds_reaching(includer))
    return [*(folder for path in paths for folder in path.angled), *rules.include_paths_of(includer)]


def spell(directive: Directive, includer: str, target: str, folders: Iterable[str]) -> str:
    """The operand for `target`: from the includer's folder, from one of `folders`, or with `..`."""
    home = folder_of(includer)
    if directive.request.quoted and is_under(target, home):
        return f'"{target[len(home) + 1 :]}"'
    if folder := next((folder for folder in folders if is_under(target, folder)), None):
        return directive.request.respelled(target[len(folder) + 1 :]).written
    return f'"{posixpath.relpath(target, home)}"'


def _resolver(index: Index) -> Resolver:
    return Resolver(index.survey.table, index.survey.rules, index.inputs.answers)


def spell_unmistakably(index: Index, directive: Directive, includer: str, target: str) -> str:
    """An operand that this index resolves to `target` and nothing else."""

    def leads_there(folder: str) -> bool:
        request = directive.request.respelled(target[len(folder) + 1 :])
        try:
            resolution = index.memo(_resolver).resolve(includer, request, index.builds_reaching(includer))
        except NotAskedError:  # a folder outside the workspace may have such a file too
            return False
        return resolution.targets == (target,)

    folders = search_folders(index, includer) or list(filter(is_include_folder, ancestors(target)))
    return spell(
        directive, includer, target, (one for one in folders if is_under(target, one) and leads_there(one))
    )
