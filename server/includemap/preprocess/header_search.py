"""Finds the file that an include means, in the order in which a compiler looks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from sys import intern
from typing import NamedTuple, TypeVar

from includemap.base.file_source import FileSource, Kind
from includemap.base.paths import is_absolute, is_under
from includemap.build.command import CompileCommand, HeaderMap
from includemap.build.shared_flags import once_for_shared_flags
from includemap.build.toolchain import Toolchain

_Answer = TypeVar("_Answer")
_MANY_STOPS = 50


class Memo(dict[str, _Answer]):
    """Works out each missing key once. A hit costs no call."""

    def __init__(self, work_out: Callable[[str], _Answer]) -> None:
        self._work_out = work_out

    def __missing__(self, key: str) -> _Answer:
        answer = self[key] = self._work_out(key)
        return answer


class Found(NamedTuple):
    path: str  # real
    folder: str  # where its quoted includes look first: for a link, beside the link
    resume: int = 0  # where its #include_next goes on in the search; 0 if no search found it
    system: bool = False


Lookup = Memo[Found | None]  # by the name that an include spells


class Stop(NamedTuple):
    """One folder of a search."""

    folder: str
    system: bool = False
    holds_frameworks: bool = False
    quoted_only: bool = False
    header_map: HeaderMap | None = None  # if it is no folder, but one of these


class Search:
    """Shared by all the commands that have the same folders."""

    def __init__(
        self, folders: "Folders", quoted: list[Stop], angled: list[Stop], looks_beside: bool
    ) -> None:
        self.looks_beside = looks_beside
        self.beside: Memo[Lookup] = folders.lookups if looks_beside else Memo(lambda _: Memo(lambda _: None))
        self.folders = folders
        self.stops = (*quoted, *angled)
        self._stops = [(stop, folders.lookup_in(stop)) for stop in self.stops]
        self.quoted: Lookup = Memo(lambda name: self.starting_at(0, name))
        self.angled: Lookup = Memo(lambda name: self.starting_at(len(quoted), name))

    def begins_with(self, stops: Sequence[Stop]) -> bool:
        return self.stops[: len(stops)] == stops

    def starting_at(self, start: int, name: str) -> Found | None:
        if is_absolute(name):
            found = self.folders.lookups[""][name]
            system = any(stop.system and is_under(name, stop.folder) for stop, _ in self._stops)
            return found and found._replace(system=system)
        for at in self._places_for(name):
            stop, lookup = self._stops[at]
            spelling = name.replace("/", ".framework/Headers/", 1) if stop.holds_frameworks else name
            if at >= start and (found := lookup[spelling]):
                return self.folders.shared(Found(found.path, found.folder, at + 1, stop.system))
        return None

    def _places_for(self, name: str) -> Sequence[int]:
        """The stops that may have it. Of very many, it is quicker to list each once than to try each for every name."""
        first = name.replace("\\", "/").partition("/")[0].lower()
        if len(self.stops) < _MANY_STOPS or first in (".", ".."):
            return range(len(self.stops))
        return self._places_by_name.get(first.removesuffix(".framework"), ())

    @cached_property
    def _places_by_name(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, stop in enumerate(self.stops):
            for name in {name.lower().removesuffix(".framework") for name in self.folders.names_in(stop)}:
                places.setdefault(name, []).append(at)
        return places


class Folders:
    """What has been learnt of the names in a source. An unsaved buffer counts as a file."""

    def __init__(self, source: FileSource, buffers: Mapping[str, str]) -> None:
        self._source = source
        self._buffers = buffers
        self.real: Memo[str] = Memo(source.real_path)
        self.lookups: Memo[Lookup] = Memo(lambda folder: Memo(lambda name: self._find(folder, name)))
        self.files: set[str] = set()  # the real paths that were found to be files
        self._exists: Memo[bool] = Memo(self._is_folder)
        self._searches: dict[object, Search] = {}
        self._found: dict[Found, Found] = {}
        self.search = once_for_shared_flags(self._search)

    def is_file(self, path: str) -> bool:
        return path in self._buffers or self._source.kind(path) is Kind.FILE

    def names_in(self, stop: Stop) -> Iterable[str]:
        if stop.header_map:
            return (spelling.partition("/")[0] for spelling, _ in stop.header_map.entries)
        return self._source.entries(self.real[stop.folder]).names()

    def lookup_in(self, stop: Stop) -> Lookup:
        if not stop.header_map:
            return self.lookups[stop.folder]
        paths = dict(stop.header_map.entries)
        return Memo(lambda name: self.lookups[""][path] if (path := paths.get(name.lower())) else None)

    def shared(self, found: Found) -> Found:
        """A large build has hundreds of searches, which mostly find the same."""
        return self._found.setdefault(found, found)

    def _search(self, command: CompileCommand, toolchain: Toolchain) -> Search:
        path = command.search_path
        guessed = path.guessed if toolchain.refusal or toolchain.left_out else ()
        key = (path._replace(forced=()), toolchain.folders, toolchain.frameworks, guessed)
        if key not in self._searches:
            # A folder that is given both ways keeps only its place among the system folders.
            own = (self.real[one] for one in toolchain.folders)
            known = dict.fromkeys((*path.system, *guessed, *own, *path.after))
            user = [folder for folder in path.angled if folder not in known and folder not in path.guessed]
            maps = {one.path: one for one in path.maps}
            angled = [
                *(Stop(folder, header_map=maps.get(folder)) for folder in user),
                *(Stop(folder, holds_frameworks=True) for folder in path.frameworks),
                *(Stop(folder, system=True) for folder in known),
                *(Stop(folder, system=True, holds_frameworks=True) for folder in toolchain.frameworks),
            ]
            quoted = (
                Stop(folder, quoted_only=True, header_map=maps.get(folder))
                for folder in path.quoted
                if folder not in known
            )
            self._searches[key] = Search(
                self, self._existing(quoted), self._existing(angled), path.looks_beside
            )
        return self._searches[key]

    def _existing(self, stops: Iterable[Stop]) -> list[Stop]:
        return [stop for stop in stops if stop.header_map or self._exists[self.real[stop.folder]]]

    def _is_folder(self, folder: str) -> bool:
        return self._source.kind(folder) is Kind.FOLDER or any(is_under(one, folder) for one in self._buffers)

    def _find(self, folder: str, name: str) -> Found | None:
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
        return Found(path, parent)
