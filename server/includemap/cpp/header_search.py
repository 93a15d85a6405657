"""Finds the file that an include means, in the order in which a compiler looks.

`HeaderSearch` serves one compile command. `MultiSearch` serves all the search paths of a workspace at once.
Both take the order from `_search_order`.
"""

import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from sys import intern
from typing import TYPE_CHECKING, NamedTuple

from includemap.build.command import CompileCommand, HeaderMap, SearchPath, once_for_shared_flags
from includemap.cpp.dependency_directives import DependencyDirectives, Include
from includemap.vfs.containers import Memo
from includemap.vfs.file_source import FileSource, Kind
from includemap.vfs.paths import is_absolute, is_under, join

if TYPE_CHECKING:  # indexing needs no toolchain, and starts sooner without its imports
    from includemap.build.toolchain import Toolchain

_MANY_DIRS = 50  # from here on, it is quicker to list each folder once than to try each for every name


class SearchDir(NamedTuple):
    """One entry of a search order: a folder, a folder of frameworks, or a header map."""

    path: str
    system: bool = False
    holds_frameworks: bool = False
    header_map: HeaderMap | None = None

    def is_plain(self) -> bool:
        return not (self.holds_frameworks or self.header_map)

    def paths_for(self, name: str) -> list[str]:
        """The paths to try for an include, in order. Each path is absolute, or starts at `path`."""
        if self.header_map:
            file = _entries(self.header_map).get(name.lower())
            return [file] if file else []
        if not self.holds_frameworks:
            return [name]
        framework, _, rest = name.partition("/")
        return [f"{framework}.framework/{one}/{rest}" for one in ("Headers", "PrivateHeaders") if rest]


@lru_cache(maxsize=4096)
def _entries(header_map: HeaderMap) -> dict[str, str]:
    return dict(header_map.entries)


class _SearchOrder(NamedTuple):
    quoted: tuple[SearchDir, ...]  # searched for "x" only, ahead of the others
    angled: tuple[SearchDir, ...]


def _search_order(path: SearchPath, built_in: Iterable[str], frameworks: Iterable[str] = ()) -> _SearchOrder:
    """`built_in` and `frameworks` are the compiler's own folders, as real paths."""
    # A folder that is given both ways keeps only its place among the system folders.
    system = dict.fromkeys((*path.system, *built_in, *path.after))
    maps = {one.path: one for one in path.maps}
    user = (folder for folder in path.angled if folder not in system and folder not in path.guessed)
    return _SearchOrder(
        tuple(_dir(folder, False, maps.get(folder)) for folder in path.quoted if folder not in system),
        (
            *(_dir(folder, False, maps.get(folder)) for folder in user),
            *(SearchDir(folder, holds_frameworks=True) for folder in path.frameworks),
            *(_dir(folder, True, maps.get(folder)) for folder in system),
            *(SearchDir(folder, system=True, holds_frameworks=True) for folder in frameworks),
        ),
    )


@lru_cache(maxsize=1 << 14)  # thousands of search paths share most of their folders
def _dir(path: str, system: bool, header_map: HeaderMap | None) -> SearchDir:
    return SearchDir(path, system, header_map=header_map)


class _Listings:
    """Narrows many search folders to those that may hold a name, by listing each folder once."""

    def __init__(self, dirs: Iterable[SearchDir], names_in: Callable[[str], Iterable[str]]) -> None:
        self._plain: list[SearchDir] = []
        self._others: list[SearchDir] = []
        for one in dirs:
            (self._plain if one.is_plain() else self._others).append(one)
        self._names_in = names_in
        self._by_parent: dict[str, dict[str, list[SearchDir]]] = {}

    def may_hold(self, name: str) -> list[SearchDir]:
        """The folders that may hold the name, in any letter case."""
        dirs, parent = self._plain, ""
        for part in () if is_absolute(name) else posixpath.normpath(name).split("/"):
            if dirs and part != "..":
                dirs = self._listing(parent, dirs).get(part.lower(), [])
            parent += f"{part}/"
        return dirs + self._others

    def _listing(self, parent: str, dirs: list[SearchDir]) -> dict[str, list[SearchDir]]:
        """For each name that `parent` holds under any of the folders, those folders."""
        if parent not in self._by_parent:
            listing: dict[str, list[SearchDir]] = {}
            for one in dirs:
                for name in {name.lower() for name in self._names_in(join(one.path, parent))}:
                    listing.setdefault(name, []).append(one)
            self._by_parent[parent] = listing
        return self._by_parent[parent]


class FoundHeader(NamedTuple):
    path: str  # real
    folder: str  # where its quoted includes look first: for a link, beside the link
    resume: int = 0  # the index at which its #include_next starts; 0 if it was not found on the search path
    system: bool = False


_Lookup = Memo[FoundHeader | None]  # by the name that an include spells


class HeaderSearch:
    """The header search of one command. All commands that have the same folders share it."""

    def __init__(self, folders: "FileManager", order: _SearchOrder, looks_beside: bool) -> None:
        self.looks_beside = looks_beside
        self.beside: Memo[_Lookup] = folders.lookups if looks_beside else Memo(lambda _: Memo(lambda _: None))
        self.folders = folders
        self.dirs = (*order.quoted, *order.angled)
        self.first_angled = len(order.quoted)
        self._lookups = list(map(folders.lookup_in, self.dirs))
        self.quoted: _Lookup = Memo(lambda name: self.starting_at(0, name))
        self.angled: _Lookup = Memo(lambda name: self.starting_at(self.first_angled, name))

    def begins_with(self, dirs: Sequence[SearchDir], first_angled: int) -> bool:
        return self.dirs[: len(dirs)] == dirs and min(self.first_angled, len(dirs)) == min(
            first_angled, len(dirs)
        )

    def starting_at(self, start: int, name: str) -> FoundHeader | None:
        if is_absolute(name):
            found = self.folders.lookups[""][name]
            system = any(one.system and is_under(name, one.path) for one in self.dirs)
            return found and found._replace(system=system)
        for at in self._positions_for(name):
            if at >= start and (found := self._lookups[at][name]):
                return self.folders.shared(
                    FoundHeader(found.path, found.folder, at + 1, self.dirs[at].system)
                )
        return None

    def _positions_for(self, name: str) -> Sequence[int]:
        # Where `..` leads depends on the links before it.
        if len(self.dirs) < _MANY_DIRS or ".." in name:
            return range(len(self.dirs))
        dirs = self._listings.may_hold(name.replace("\\", "/"))
        return sorted(at for one in dirs for at in self._positions[one])

    @cached_property
    def _positions(self) -> dict[SearchDir, list[int]]:
        positions: dict[SearchDir, list[int]] = {}
        for at, one in enumerate(self.dirs):
            positions.setdefault(one, []).append(at)
        return positions

    @cached_property
    def _listings(self) -> _Listings:
        return _Listings(self._positions, self.folders.names_in)


class FileManager:
    """Caches what the file system says to header searches. An unsaved buffer counts as a file."""

    def __init__(self, source: FileSource, buffers: Mapping[str, str]) -> None:
        self._source = source
        self._buffers = buffers
        self.real: Memo[str] = Memo(source.real_path)
        self.lookups: Memo[_Lookup] = Memo(lambda folder: Memo(lambda name: self._find(folder, name)))
        self.files: set[str] = set()  # the real paths that were found to be files
        self._exists: Memo[bool] = Memo(self._is_folder)
        self._searches: dict[object, HeaderSearch] = {}
        self._found: dict[FoundHeader, FoundHeader] = {}
        self.search = once_for_shared_flags(self._search)

    def is_file(self, path: str) -> bool:
        return path in self._buffers or self._source.kind(path) is Kind.FILE

    def names_in(self, folder: str) -> Iterable[str]:
        return self._source.entries(self.real[folder]).names()

    def lookup_in(self, where: SearchDir) -> _Lookup:
        if where.is_plain():
            return self.lookups[where.path]
        lookup = self.lookups[where.path]
        return Memo(lambda name: next(filter(None, map(lookup.__getitem__, where.paths_for(name))), None))

    def shared(self, found: FoundHeader) -> FoundHeader:
        """Interns a result. A large build has hundreds of searches that mostly find the same files."""
        return self._found.setdefault(found, found)

    def _search(self, command: CompileCommand, toolchain: "Toolchain") -> HeaderSearch:
        path = command.search_path
        guessed = path.guessed if toolchain.refusal or toolchain.left_out else ()
        key = (path._replace(forced=()), toolchain.folders, toolchain.frameworks, guessed)
        if key not in self._searches:
            built_in = (*guessed, *(self.real[one] for one in toolchain.folders))
            order = _SearchOrder(*map(self._existing, _search_order(path, built_in, toolchain.frameworks)))
            self._searches[key] = HeaderSearch(self, order, path.looks_beside)
        return self._searches[key]

    def _existing(self, dirs: Iterable[SearchDir]) -> tuple[SearchDir, ...]:
        return tuple(one for one in dirs if one.header_map or self._exists[self.real[one.path]])

    def _is_folder(self, folder: str) -> bool:
        return self._source.kind(folder) is Kind.FOLDER or any(is_under(one, folder) for one in self._buffers)

    def _find(self, folder: str, name: str) -> FoundHeader | None:
        name = name.replace("\\", "/")
        parent, _, last = (name if is_absolute(name) else f"{folder}/{name}").rpartition("/")
        parent = self.real[parent or "/"]
        if last in ("", ".", "..") or not self._exists[parent]:
            return None
        # The folder is already real, so real_path would only repeat its questions, unless this is a link.
        path = f"{parent.rstrip('/')}/{last}"
        if self._source.alias(path):
            path = self.real[path]
        if not self.is_file(path):
            return None
        self.files.add(path := intern(path))
        return FoundHeader(path, parent)


class SearchHit(NamedTuple):
    """Where some search paths find an include."""

    folder: str  # the search folder
    file: str
    builds: int  # one bit for each search path that finds the file there


class MultiSearch:
    """Looks a name up in many search paths at once, in time that depends on the hits and not on the paths.

    It asks no compiler, so it lacks the compilers' built-in folders. `find` gives the real path of a file that exists.
    """

    def __init__(
        self,
        paths: Sequence[SearchPath],
        find: Callable[[str], str | None],
        names_in: Callable[[str], Iterable[str]],
    ) -> None:
        self._find = find
        self._orders = list(map(_order_for_any_includer, paths))
        # For each folder, its position in each search path that has it. Quoted-only ones count down from -1.
        self._quoted: dict[SearchDir, dict[int, int]] = {}
        self._angled: dict[SearchDir, dict[int, int]] = {}
        for build, (quoted, angled) in enumerate(self._orders):
            for at, one in enumerate(quoted, -len(quoted)):
                self._quoted.setdefault(one, {}).setdefault(build, at)
            for at, one in enumerate(angled):
                self._angled.setdefault(one, {}).setdefault(build, at)
        self._listings = _Listings(self._quoted | self._angled, names_in)
        self._hits: dict[tuple[str, bool], list[SearchHit]] = {}
        self._winners: dict[tuple[tuple[SearchDir, ...], bool], dict[SearchDir, int]] = {}

    def hits(self, name: str, quoted: bool) -> list[SearchHit]:
        """A search path that does not find the name is in no hit."""
        key = (name, quoted)
        if key not in self._hits:
            files = self._files(name)
            winners = self._first_of(tuple(files), quoted)
            self._hits[key] = [SearchHit(one.path, files[one], builds) for one, builds in winners.items()]
        return self._hits[key]

    def hits_after(self, includer: str, name: str, quoted: bool) -> list[SearchHit]:
        """The same for `#include_next`, which starts after the folder in which its file was found."""
        files, hits = self._files(name), []
        for build, order in enumerate(self._orders if files else ()):
            dirs = (*order.quoted, *order.angled)
            start = _resume_of(includer, name, dirs) or (0 if quoted else len(order.quoted))
            if first := next(filter(files.__contains__, dirs[start:]), None):
                hits.append(SearchHit(first.path, files[first], 1 << build))
        return hits

    def _files(self, name: str) -> dict[SearchDir, str]:
        """The file that the name means in each search folder that has one."""
        files: dict[SearchDir, str] = {}
        for one in self._listings.may_hold(name):
            for path in one.paths_for(name):
                if file := self._find(join(one.path, path)):
                    files.setdefault(one, file)
        return files

    def _first_of(self, dirs: tuple[SearchDir, ...], quoted: bool) -> dict[SearchDir, int]:
        """For each of the folders, the search paths in which it comes before the others."""
        key = (dirs, quoted)
        if key not in self._winners:
            first: dict[int, tuple[int, SearchDir]] = {}
            for positions in (self._quoted, self._angled) if quoted else (self._angled,):
                for one in dirs:
                    for build, at in positions.get(one, {}).items():
                        if build not in first or at < first[build][0]:
                            first[build] = (at, one)
            winners: dict[SearchDir, int] = {}
            for build, (_, one) in sorted(first.items()):
                winners[one] = winners.get(one, 0) | 1 << build
            self._winners[key] = winners
        return self._winners[key]


def _order_for_any_includer(path: SearchPath) -> _SearchOrder:
    """cl also looks beside each file on the include stack. Only the unit is known to be on it."""
    quoted, angled = _search_order(path, path.guessed)
    return _SearchOrder((SearchDir(path.unit_folder), *quoted) if path.unit_folder else quoted, angled)


def _resume_of(file: str, name: str, dirs: Sequence[SearchDir]) -> int:
    """Guesses `FoundHeader.resume`: the file was included by this same name, or else by its shortest one."""
    holding = [at for at, one in enumerate(dirs) if is_under(file, one.path)]
    likeliest = min(
        holding, key=lambda at: (join(dirs[at].path, name) != file, -len(dirs[at].path)), default=-1
    )
    return likeliest + 1


@dataclass(slots=True)
class IncludeFrame:
    """One entry of the include stack: a file that is being read."""

    index: int  # among the unit's files
    found: FoundHeader
    directives: DependencyDirectives
    system: bool
    search: HeaderSearch
    beside: _Lookup
    includer: "IncludeFrame | None"
    depth: int
    # cl and clang-cl also look for a quoted name beside each file on the include stack.
    is_msvc: bool
    resume: int | None = None  # the index at which its #include_next starts; None to act as #include
    lines: int = 0  # of code, so far in this entry

    def find(self, include: Include) -> FoundHeader | None:
        name = include.name
        if include.is_next and self.resume is not None:
            return self.search.starting_at(self.resume, name)
        if not include.quoted:
            return self.search.angled[name]
        return (
            self.beside[name] or (self.is_msvc and self._beside_includers(name)) or self.search.quoted[name]
        )

    def is_within(self, index: int) -> bool:
        """Whether that file is on the include stack."""
        frame: IncludeFrame | None = self
        while frame and frame.index != index:
            frame = frame.includer
        return frame is not None

    def _beside_includers(self, name: str) -> FoundHeader | None:
        frame = self.includer
        while frame and not frame.beside[name]:
            frame = frame.includer
        return frame.beside[name] if frame else None
