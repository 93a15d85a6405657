"""How an includer should spell a header."""

import posixpath
from collections.abc import Iterator

from includemap.cpp.scan import Form, Request
from includemap.index.resolution import Via
from includemap.index.resolver import Resolver
from includemap.index.roles import has_known_search
from includemap.index.snapshot import Index
from includemap.vfs.paths import folder_of, is_under
from includemap.vfs.record import NotAskedError


def resolver_of(index: Index) -> Resolver:
    """A resolver that does no I/O. It raises NotAskedError where a folder outside the workspace would have to be looked into."""
    return index.memo(_resolver)


def _resolver(index: Index) -> Resolver:
    return Resolver(index.workspace.table, index.workspace.rules, index.inputs.answers)


def search_folders(index: Index, includer: str) -> list[str]:
    """The folders that a build of the includer, or the settings, say are searched."""
    rules, builds = index.workspace.rules, index.builds_reaching(includer)
    paths = rules.builds.search_paths(builds) if has_known_search(index, includer) else []
    return list(
        dict.fromkeys([*(one for path in paths for one in path.angled), *rules.include_paths_of(includer)])
    )


def from_beside(request: Request, includer: str, target: str) -> Request:
    """The one spelling that needs no search path."""
    return request._replace(spelling=posixpath.relpath(target, folder_of(includer)), form=Form.QUOTED)


def spellings(request: Request, includer: str, target: str, folders: list[str]) -> Iterator[Request]:
    """The spellings worth trying, the most natural first."""
    if request.quoted and is_under(target, folder_of(includer)):
        yield from_beside(request, includer, target)
    yield from (request.respelled(target[len(one) + 1 :]) for one in folders if is_under(target, one))
    yield from_beside(request, includer, target)


def leads_only_to(resolver: Resolver, includer: str, request: Request, builds: int, target: str) -> bool:
    """Whether each of the builds finds that file. With no build, the includer's folder or the settings must."""
    try:
        if builds:
            return resolver.destinations(includer, request, builds) == {target: builds}
        found = resolver.resolve(includer, request, 0)
    except NotAskedError:
        return False
    return found.targets == (target,) and found.via in (Via.FOLDER, Via.SETTINGS)


def sure_operand(index: Index, request: Request, includer: str, target: str) -> str:
    """An `#include` operand that the compiler is sure to take for `target`. Empty if there is none."""
    builds, resolver = index.builds_reaching(includer), resolver_of(index)
    tried = spellings(request, includer, target, search_folders(index, includer))
    if includer in index.workspace.table.linked_files:  # a compiler looks beside the link, wherever that is
        tried = (one for one in tried if one != from_beside(request, includer, target))
    return next((one.written for one in tried if leads_only_to(resolver, includer, one, builds, target)), "")
