"""How an includer should spell a header."""

import posixpath
from collections.abc import Iterable

from includemap.base.paths import ancestors, folder_of, is_under
from includemap.index.snapshot import Index
from includemap.resolve.inference import is_include_folder
from includemap.scan.directives import QUOTED, Directive


def search_folders(index: Index, includer: str) -> list[str]:
    """The folders that are known to be on the includer's search path."""
    paths = index.resolver.builds.search_paths(index.builds.get(includer, 0))
    return [*(folder for path in paths for folder in path.angled), *index.resolver.include_paths(includer)]


def spell(directive: Directive, includer: str, target: str, folders: Iterable[str]) -> str:
    """The operand for `target`: from the includer's folder, from one of `folders`, or with `..`."""
    home = folder_of(includer)
    if directive.form == QUOTED and is_under(target, home):
        return f'"{target[len(home) + 1 :]}"'
    if folder := next((folder for folder in folders if is_under(target, folder)), None):
        return directive._replace(spelling=target[len(folder) + 1 :]).written
    return f'"{posixpath.relpath(target, home)}"'


def spell_unmistakably(index: Index, directive: Directive, includer: str, target: str) -> str:
    """An operand that this index resolves to `target` and nothing else."""

    def leads_there(folder: str) -> bool:
        respelled = directive._replace(spelling=target[len(folder) + 1 :])
        return index.resolver.resolve(includer, respelled, index.builds.get(includer, 0)).targets == (target,)

    folders = search_folders(index, includer) or list(filter(is_include_folder, ancestors(target)))
    return spell(
        directive, includer, target, (one for one in folders if is_under(target, one) and leads_there(one))
    )
