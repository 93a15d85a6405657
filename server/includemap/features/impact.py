"""The translation units that a change rebuilds. It errs toward rebuilding, and says what it cannot judge."""

import re
from collections import ChainMap
from collections.abc import Set
from typing import NamedTuple

from includemap.cpp.scan import Request
from includemap.cpp.standard_headers import is_of_the_system
from includemap.index.file_table import long_rest
from includemap.index.graph import reach
from includemap.index.loose_edges import IndirectReads, TextOf, embedders, loose_includers
from includemap.index.resolution import Resolution, Via
from includemap.index.resolver import is_template, made_from
from includemap.index.roles import is_maintained
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import RESOURCE_EXTENSION, extension, is_build_file, is_source, is_unit
from includemap.vfs.paths import ancestors, ends_with, is_under, name_of, tail_of

_PICTURES = ("png", "jpg", "jpeg", "gif", "svg", "pdf")
# Prose, pictures, and the settings of tools. They rebuild nothing, unless something embeds them.
_INERT = re.compile(
    rf"(?i).*\.(?:md|markdown|rst|adoc|dox|{'|'.join(_PICTURES)})"
    r"|(?:readme|licen[sc]e|copying|notice|authors|contributors|changelog|changes|news|todo|codeowners)(?:\.txt)?"
    r"|\.(?:gitignore|mailmap|editorconfig|clang-format|clang-tidy|clangd)|doxyfile|includemap\.toml"
)


class Impact(NamedTuple):
    units: set[str]
    unknown: set[str]  # the changed paths whose effect cannot be told
    sources: set[str]  # each of the units reads one of these by edges of the graph


class Change(NamedTuple):
    paths: Set[str]  # also of what is gone
    added: Set[str] = frozenset()  # those known to be new
    has_old_names: bool = False  # a list of names from git lacks the old name of a renamed file


def impact_of(index: Index, change: Change, text_of: TextOf, indirect: IndirectReads | None = None) -> Impact:
    effects = _Effects(index, change, loose_includers(index, text_of, indirect or IndirectReads({}, set())))
    starts, unknown = set[str](), set[str]()
    for path in change.paths:
        files, is_known = effects.effect_of(path)
        starts |= files
        if not is_known:
            unknown.add(path)
    data = [path for path in change.paths if _INERT.fullmatch(name_of(path))]
    starts.update(*embedders(index, text_of, data).values())
    unknown.update(_named_by_the_build(index, text_of, [one for one in data if extension(one) in _PICTURES]))
    reached = reach(effects.includers, starts)
    if not reached.issuperset(_not_understood(index)):
        unknown.update(path for path in change.paths if _may_be_included(index, path))
    sources = starts.union(*(effects.loose.get(file, ()) for file in reached))
    return Impact({file for file in reached if is_built(index, file)}, unknown, sources)


def is_built(index: Index, file: str) -> bool:
    return file in index.graph.units or extension(file) == RESOURCE_EXTENSION


def _not_understood(index: Index) -> list[str]:
    """The units whose commands may bring any header, as a file system overlay or a lost response file can."""
    builds = index.workspace.rules.builds
    return [unit for unit, own in builds.units.items() if own & builds.partly_known and unit in index.scans]


def _may_be_included(index: Index, path: str) -> bool:
    return not (is_built(index, path) or is_unit(path) or _INERT.fullmatch(name_of(path)))


def _named_by_the_build(index: Index, text_of: TextOf, paths: list[str]) -> set[str]:
    """Those that a build file or a list of resources names, so that the build may turn them into code."""
    table = index.workspace.table
    files = (file for file in table.files if is_build_file(file) and not table.is_ignored(file))
    return {
        path for text in (map(text_of, files) if paths else ()) for path in paths if name_of(path) in text
    }


class _Effects:
    def __init__(self, index: Index, change: Change, loose: dict[str, set[str]]) -> None:
        self._index = index
        self._change = change
        self.loose = loose
        backward = index.graph.edges.backward
        self.includers = ChainMap(
            {file: (*backward.get(file, ()), *own) for file, own in self.loose.items()}, backward
        )

    def effect_of(self, path: str) -> tuple[set[str], bool]:
        """The files through which it counts, and whether that is all."""
        index, name = self._index, name_of(path)
        table = index.workspace.table
        if path in table.folders:  # as git names a submodule
            return {file for file in index.graph.includes if is_under(file, path)}, False
        is_there = path in table.files or path in index.graph.includes
        files = self._naming(path, is_there) | ({path} if is_there else set())
        if made := self._made_from(name):
            return files | made, is_template(name)
        if not is_there:
            is_deleted = (
                is_source(name) and table.covers(path) and (self._change.has_old_names or is_unit(name))
            )
            return files, bool(files or is_deleted or _INERT.fullmatch(name))
        if path not in index.graph.includes and path not in self.loose and len(files) == 1:
            is_unread = is_source(name) and bool(index.workspace.databases)
            return set(), is_unread or _INERT.fullmatch(name) is not None
        return files, self._are_all_readers_known(path) and not made_from(name)

    def _are_all_readers_known(self, file: str) -> bool:
        index = self._index
        if file in index.scans and not index.is_first_party(file) and not index.workspace.databases:
            return not index.memo(_has_unread_units)
        if file in self.includers or is_built(index, file):
            return True
        is_old = file not in self._change.added
        # With no database, a flag such as -include may bring a header that nothing includes.
        if is_old and not index.workspace.databases:
            return False
        # A library that was not found may include any header that its users' search folders hold.
        is_searched = is_old and not index.workspace.rules.builds.folders.isdisjoint(ancestors(file))
        return (self._change.has_old_names and not is_searched) or not index.memo(_has_lost_includes)

    def _naming(self, path: str, is_there: bool) -> set[str]:
        """The files that test for it, and, once it is gone, those whose includes could have meant it."""
        return {
            file
            for file, request, found in self._index.memo(_by_name).get(name_of(path).lower(), ())
            if self._may_spell(request, path) and (found is None or not (is_there or found.via is Via.FOLDER))
        }

    def _may_spell(self, request: Request, path: str) -> bool:
        tail, table = tail_of(request.spelling).lower(), self._index.workspace.table
        # Its first name may be the project's own, or a link's.
        first = tail.partition("/")[0]
        is_alias = first in self._index.workspace.rules.own_names.values() or table.has_link_named(first)
        return is_alias or ends_with(path.lower(), long_rest(tail) or tail)

    def _made_from(self, name: str) -> set[str]:
        """What a build makes of a template, and the files that include that."""
        index, files = self._index, set[str]()
        for made in made_from(name):
            files.update(one for one in index.workspace.table.named(made) if not is_maintained(index, one))
            files.update(
                file
                for file, _, found in index.memo(_by_name).get(made.lower(), ())
                if not (found and found.via is Via.FOLDER and not is_template(name))
            )
        return files


def _by_name(index: Index) -> dict[str, list[tuple[str, Request, Resolution | None]]]:
    """Each include by the name that it ends in. A test for a header has no resolution."""
    by_name: dict[str, list[tuple[str, Request, Resolution | None]]] = {}
    for file, scan in index.scans.items():
        probes = ((one.request, None) for one in scan.probes)
        for request, found in (*index.derived.resolutions[file].items(), *probes):
            name = request.spelling.replace("\\", "/").rpartition("/")[2].lower()
            by_name.setdefault(name, []).append((file, request, found))
    return by_name


def _has_unread_units(index: Index) -> bool:
    table = index.workspace.table
    return any(
        is_unit(file) and file not in index.scans and not table.is_ignored(file) for file in table.files
    )


def _has_lost_includes(index: Index) -> bool:
    """One of them may be the old name of a header that nothing includes."""
    resolutions = (one for own in index.derived.resolutions.values() for one in own.items())
    return any(
        not (found.targets or found.outside or is_of_the_system(one.spelling)) for one, found in resolutions
    )
