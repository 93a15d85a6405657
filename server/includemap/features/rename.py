"""The includes to rewrite when files or folders move."""

from collections.abc import Mapping
from typing import NamedTuple

from includemap.base.paths import ancestors, folder_of, is_absolute
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.queries.spelling import search_folders, spell
from includemap.resolve.inference import is_include_folder
from includemap.resolve.resolution import Via
from includemap.scan.directives import Directive


class Rewrite(NamedTuple):
    includer: str  # where it is before the move
    directive: Directive
    written: str


def rewrites(index: Index, moves: Mapping[str, str]) -> list[Rewrite]:
    def moved(path: str) -> str:
        old = next((above for above in (path, *ancestors(path)) if above in moves), None)
        return path if old is None else moves[old] + path[len(old) :]

    folders = tuple(f"{old}/" for old in moves)
    moving = {file for file in index.scans if file in moves or file.startswith(folders)}
    affected = moving.union(*(index.graph.edges.backward.get(file, ()) for file in moving))
    found = []
    for includer in sorted(filter(index.is_first_party, affected)):
        for inclusion in index.inclusions(includer):
            directive, targets = inclusion.directive, inclusion.targets
            if not directive or not directive.literal or len(targets) != 1 or is_absolute(directive.spelling):
                continue
            if targets[0] in moving or (includer in moving and inclusion.resolution.via is Via.FOLDER):
                include_root = _include_root(inclusion)
                roots = [moved(include_root)] if include_root else []
                written = _after_move(index, inclusion, directive, moved(includer), moved(targets[0]), roots)
                if written != directive.written and written.isprintable():
                    found.append(Rewrite(includer, directive, written))
    return found


def _include_root(inclusion: Inclusion) -> str:
    """The search folder that the spelling starts from, if it starts from one."""
    target, suffix = (
        inclusion.targets[0],
        f"/{inclusion.resolution.respelled or inclusion.spelling}",
    )
    beside = inclusion.resolution.via is Via.FOLDER
    return target.removesuffix(suffix) if target.endswith(suffix) and not beside else ""


def _after_move(
    index: Index, inclusion: Inclusion, directive: Directive, includer: str, target: str, roots: list[str]
) -> str:
    known = search_folders(index, inclusion.includer)
    # A folder that is only inferred to be searched moves along with its headers. A known one stays.
    old_root = _include_root(inclusion)
    roots = [old_root] if old_root in known else [old_root, *roots] if old_root else []
    for root in roots:
        if target.startswith(f"{root}/"):
            return directive.request.respelled(target[len(root) + 1 :]).written
    if directive.request.quoted and directive.spelling.startswith("../"):
        return spell(directive, includer, target, ())
    inferred = (
        folder for folder in ancestors(target) if is_include_folder(folder) and folder != folder_of(includer)
    )
    return spell(directive, includer, target, known or inferred)
