"""The translation units that a change rebuilds. It errs toward rebuilding, and says what it cannot tell.

Beside the edges of the include graph, it counts every other way in which a file may be read: macros, other search
paths, copies, embedded data and module imports.
"""

import re
from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Set
from typing import NamedTuple

from includemap.cpp.lexer import code_of
from includemap.cpp.scan import EdgeKind, Form, Request
from includemap.cpp.standard_headers import STANDARD, is_of_the_system
from includemap.index.file_table import long_rest
from includemap.index.graph import reach
from includemap.index.inference import is_include_folder
from includemap.index.resolution import Outcome, Resolution, Via
from includemap.index.resolver import is_template, made_from
from includemap.index.roles import has_known_search, is_maintained
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import (
    RESOURCE_EXTENSION,
    extension,
    is_build_file,
    is_source,
    is_test_folder,
    is_unit,
)
from includemap.vfs.paths import ancestors, ends_with, folder_of, is_under, name_of, shared_depth, tail_of

_PICTURES = ("png", "jpg", "jpeg", "gif", "svg", "pdf")
# Prose, pictures, and the settings of tools. They rebuild nothing, unless something embeds them.
_NOT_COMPILED = re.compile(
    rf"(?i).*\.(?:md|markdown|rst|adoc|dox|{'|'.join(_PICTURES)})"
    r"|(?:readme|licen[sc]e|copying|notice|authors|contributors|changelog|changes|news|todo|codeowners)(?:\.txt)?"
    r"|\.(?:gitignore|mailmap|editorconfig|clang-format|clang-tidy|clangd)|doxyfile|includemap\.toml"
)

_TextOf = Callable[[str], str]
_HEADER_IN_A_MACRO = re.compile(r"#[ \t]*define[ \t]+\w+[^\n]*?([\w.+-]+\.(?:h\w*|in[cl]|def|[ti]pp|c\w*))\b")
# The group is set if the file's name is written out, and not made by a macro.
_EMBED = re.compile(r'(?:#\s*+embed\b|__has_embed\s*+\()\s*+(["<])?')
# The rest of a line that may name a file. `??=` is the trigraph for `#`.
_OTHER_READ = re.compile(r"(?:\.include|\?\?=|ragma|#using)[^\n]*+\n?")
_MAX_FILES_READ = 3000  # in the search for macros that name a header


class IndirectReads(NamedTuple):
    """Reads that only files outside the index show. `workspace.indirect_reads` finds them."""

    readers: dict[str, set[str]]  # for each project file, the indexed files through which it is read
    computing: set[str]  # the indexed files that lead to a library's `#include MACRO`


class Impact(NamedTuple):
    units: set[str]
    unknown: set[str]  # the changed paths whose effect cannot be told
    sources: set[str]  # each of the units reads one of these by edges of the graph
    reached: set[str]  # every file that may read a changed one, headers too


class Change(NamedTuple):
    paths: Set[str]  # deleted files too
    added: Set[str] = frozenset()  # those known to be new
    has_old_names: bool = False  # whether `paths` has the old name of each renamed file


def impact_of(
    index: Index, change: Change, text_of: _TextOf, indirect: IndirectReads | None = None
) -> Impact:
    effects = _Effects(
        index, change, _possible_includers(index, text_of, indirect or IndirectReads({}, set()))
    )
    starts, unknown = set[str](), set[str]()
    for path in change.paths:
        files, is_known = effects.effect_of(path)
        starts |= files
        if not is_known:
            unknown.add(path)
    data = [path for path in change.paths if _NOT_COMPILED.fullmatch(name_of(path))]
    starts.update(_reading_as_data(index, text_of, change.paths, effects.includers))
    unknown.update(_named_by_the_build(index, text_of, [one for one in data if extension(one) in _PICTURES]))
    reached = reach(effects.includers, starts)
    if not reached.issuperset(_with_unknown_flags(index)):
        unknown.update(path for path in change.paths if _may_be_included(index, path))
    sources = starts.union(*(effects.possible.get(file, ()) for file in reached))
    return Impact({file for file in reached if is_built(index, file)}, unknown, sources, reached)


def is_built(index: Index, file: str) -> bool:
    return file in index.graph.units or extension(file) == RESOURCE_EXTENSION


def _with_unknown_flags(index: Index) -> set[str]:
    """The units that may read any header: a flag of unknown effect, such as `-ivfsoverlay`, could bring it."""
    builds, units = index.workspace.rules.builds, set[str]()
    for database in index.workspace.databases:
        units.update(command.unit for command in database.commands if command.unknown_flags)
        if database.for_folder and database.for_folder.unknown_flags:
            units.update(unit for unit in index.graph.units if is_under(unit, folder_of(database.path)))
    units.update(unit for unit, own in builds.units.items() if own & builds.partly_known)
    return {unit for unit in units if unit in index.scans}


def _may_be_included(index: Index, path: str) -> bool:
    return not (is_built(index, path) or is_unit(path) or _NOT_COMPILED.fullmatch(name_of(path)))


def _named_by_the_build(index: Index, text_of: _TextOf, paths: list[str]) -> set[str]:
    """The paths that a build file or a list of resources names, so that the build may turn them into code."""
    table = index.workspace.table
    files = (file for file in table.files if is_build_file(file) and not table.is_ignored(file))
    return {
        path for text in (map(text_of, files) if paths else ()) for path in paths if name_of(path) in text
    }


class _Effects:
    def __init__(self, index: Index, change: Change, possible: dict[str, set[str]]) -> None:
        self._index = index
        self._change = change
        self.possible = possible
        backward = index.graph.edges.backward
        self.includers = ChainMap(
            {file: (*backward.get(file, ()), *own) for file, own in self.possible.items()}, backward
        )

    def effect_of(self, path: str) -> tuple[set[str], bool]:
        """The files whose readers a change to the path rebuilds, and whether that list is complete."""
        index, name = self._index, name_of(path)
        table = index.workspace.table
        if path in table.folders:  # as git names a submodule
            return {file for file in index.graph.includes if is_under(file, path)}, False
        is_there = path in table.files or path in index.graph.includes
        files = self._naming(path, is_there) | ({path} if is_there else set())
        if made := self._made_from(name):
            return files | made, is_template(name)
        if not is_there:
            files.update(_importing_unknown_modules(index) if is_unit(name) else ())
            is_deleted = (
                is_source(name) and table.covers(path) and (self._change.has_old_names or is_unit(name))
            )
            return files, bool(files or is_deleted or _NOT_COMPILED.fullmatch(name))
        if path not in index.graph.includes and path not in self.possible and len(files) == 1:
            is_unread = is_source(name) and bool(index.workspace.databases)
            return set(), is_unread or _NOT_COMPILED.fullmatch(name) is not None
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
        return (self._change.has_old_names and not is_searched) or not index.memo(_has_missing_includes)

    def _naming(self, path: str, is_there: bool) -> set[str]:
        """The files that test for the path and, if it was deleted, those whose includes could have meant it."""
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


def _has_missing_includes(index: Index) -> bool:
    """Whether any include is not found. It may be the old name of a header that nothing includes."""
    resolutions = (one for own in index.derived.resolutions.values() for one in own.items())
    return any(
        not (found.targets or found.outside or is_of_the_system(one.spelling)) for one, found in resolutions
    )


def _possible_includers(index: Index, text_of: _TextOf, indirect: IndirectReads) -> dict[str, set[str]]:
    """For each file, those that may read it or a copy of it, though the graph has no such edge."""
    possible = defaultdict(set, {file: set(readers) for file, readers in indirect.readers.items()})
    # The files where a macro names a header, and whether they always take it.
    computing = dict.fromkeys(indirect.computing, False)
    for file, resolutions in index.derived.resolutions.items():
        for request, found in resolutions.items():
            if request.form is Form.COMPUTED:
                if not (found.targets and has_known_search(index, file)):
                    computing[file] = computing.get(file) or not request.conditional
            elif found.via is not Via.FOLDER:
                for other in _may_also_mean(index, file, request, found):
                    possible[other].add(file)
    if computing:
        unread = [file for file in _unread_headers(index) if file not in possible]
        for file, readers in _may_be_named(index, computing, unread, text_of):
            possible[file] |= readers
    for reader, file in (*_copies(index), *_named_without_an_edge(index), *_imports(index)):
        possible[file].add(reader)
    return possible


def _may_be_named(
    index: Index, computing: dict[str, bool], unread: list[str], text_of: _TextOf
) -> Iterator[tuple[str, set[str]]]:
    """Each header that a macro may name, with the files in which it may."""
    all_files, always = set(computing), set(filter(computing.get, computing))
    yield from ((file, all_files) for file in (*unread, *_named_in_macros(index, all_files, text_of)))
    yield from ((file, always) for file in _alternatives_to(index, unread))


def _unread_headers(index: Index) -> Iterator[str]:
    for file in index.graph.includes:
        if not (file in index.graph.edges.backward or is_unit(file) or extension(file) == RESOURCE_EXTENSION):
            yield file


def _alternatives_to(index: Index, headers: list[str]) -> Iterator[str]:
    """All the headers of each folder that is at least half made of these, as a folder of boards is."""
    for folder, number in Counter(map(folder_of, headers)).items():
        names = list(filter(is_source, index.workspace.table.folders.get(folder, ())))
        if 2 * number >= len(names) and not any(map(is_unit, names)):
            yield from (f"{folder}/{name}" for name in names)


def _may_also_mean(index: Index, file: str, request: Request, found: Resolution) -> Iterable[str]:
    others = [one for one in index.memo(_matching, request.spelling) if one not in found.targets]
    if not others or found.outcome is Outcome.AMBIGUOUS or found.outside:  # what is outside may be a copy
        return others
    if request.kind is EdgeKind.INCLUDE_NEXT:  # where it goes on depends on how each unit found the file
        return [one for one in others if one != file]
    if found.via in (Via.DATABASE, Via.SETTINGS) or (not found.targets and not request.quoted):
        if has_known_search(index, file):
            return _beside_an_includer(index, file, request, others)
        if found.via is Via.SETTINGS:
            return ()
    if not found.targets:
        is_standard = request.spelling in STANDARD
        return [
            one for one in others if not is_standard or is_include_folder(one[: -len(request.spelling) - 1])
        ]
    # A nearer file of the name wins, but not against a mock, which tests put first on their search path.
    near = "".join(f"{name}/" for name in file.split("/")[: shared_depth(file, found.targets[0])])
    of_tests = index.memo(_matching_in_tests, request.spelling)
    return [one for one in others if one.startswith(near) or one in of_tests]


def _beside_an_includer(index: Index, file: str, request: Request, others: list[str]) -> list[str]:
    """cl also looks beside every file on the include stack."""
    paths = index.workspace.rules.builds.search_paths(index.builds_reaching(file)) if request.quoted else ()
    if not any(path.unit_folder for path in paths):
        return []
    folders = set(map(folder_of, index.graph.dependents([file])))
    return [one for one in others if one[: -len(tail_of(request.spelling)) - 1] in folders]


def _matching(index: Index, spelling: str) -> list[str]:
    table, tail = index.workspace.table, tail_of(spelling)
    return [table.links.get(path, path) for path in table.named(name_of(tail)) if ends_with(path, tail)]


def _matching_in_tests(index: Index, spelling: str) -> set[str]:
    return {one for one in index.memo(_matching, spelling) if is_test_folder(folder_of(index.relative(one)))}


def _named_in_macros(index: Index, computing: set[str], text_of: _TextOf) -> Iterator[str]:
    graph, table = index.graph, index.workspace.table
    commands = (command for one in index.workspace.databases for command in one.commands)
    texts = [f"#define _ {value}" for value in {value for command in commands for _, value in command.macros}]
    if len(files := graph.pulls_in(graph.dependents(computing))) <= _MAX_FILES_READ:
        texts += map(text_of, files)
    for name in {name for text in texts for name in _HEADER_IN_A_MACRO.findall(text)}:
        yield from table.named(name)


def _copies(index: Index) -> Iterator[tuple[str, str]]:
    """Each file that a build has put in its folder, with each of the project's that has its name."""
    table = index.workspace.table
    # A database lies in a build folder, unless most of the sources lie there too.
    folders = ((folder_of(one.path), one.commands) for one in index.workspace.databases)
    build_folders = [
        path for path, own in folders if 2 * sum(is_under(one.unit, path) for one in own) < len(own)
    ]
    for file in index.scans:
        root = index.root_of(file)
        if not root or table.is_ignored(file) or any(is_under(file, folder) for folder in build_folders):
            yield from (
                (file, one) for one in table.named(name_of(file)) if one != file and not table.is_ignored(one)
            )


def _named_without_an_edge(index: Index) -> Iterator[tuple[str, str]]:
    """Each file with those that it names in an `#embed`, a pragma or a `__has_include`."""
    for file, scan in index.scans.items():
        for probe in scan.probes:
            yield from ((file, one) for one in index.memo(_matching, probe.spelling))


def _reading_as_data(
    index: Index, text_of: _TextOf, paths: Set[str], includers: Container[str]
) -> Iterator[str]:
    """The sources that may read one of the paths by `#embed MACRO`, a pragma, the assembler, or as a resource."""
    names = {name_of(path).lower() for path in paths if not is_built(index, path)}
    # Reading every source is slow, so it is done only for a file that has no other reader.
    unread = [path for path in paths if path not in includers and not is_built(index, path)]
    has_data = not all(map(is_source, unread))
    for file in index.scans:
        is_resource = extension(file) == RESOURCE_EXTENSION
        if not (unread or is_resource or extension(file) in ("s", "sx")):
            continue
        text = text_of(file)
        by_macro = has_data and _EMBED.search(text) and not all(_EMBED.findall(code_of(text)))
        is_any_line = is_resource or "incbin" in text or "INCBIN" in text  # a macro may hold the name
        lines = text if is_any_line else "".join(_OTHER_READ.findall(text))
        if by_macro or (lines and any(map(lines.lower().__contains__, names))):
            yield file


def _imports(index: Index) -> Iterator[tuple[str, str]]:
    """Each file that imports a C++20 module which several files provide, with those that it may mean."""
    for file in (file for file, scan in index.scans.items() if scan.uses_modules):
        for request, found in index.derived.resolutions[file].items():
            if request.form is Form.NAMED and found.via is Via.GUESS:
                yield from ((file, one) for one in index.derived.modules[request.spelling])
            elif request.form is Form.NAMED:
                yield from ((file, one) for one in found.candidates)


def _importing_unknown_modules(index: Index) -> Iterator[str]:
    """A deleted source may have provided any module that no file provides now, but for the standard library's."""
    for file in (file for file, scan in index.scans.items() if scan.uses_modules):
        names = {one.spelling for one in index.derived.resolutions[file] if one.form is Form.NAMED}
        if names - index.derived.modules.keys() - {"std", "std.compat"}:
            yield file
