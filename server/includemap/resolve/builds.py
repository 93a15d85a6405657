"""The distinct search paths of a workspace. A set of them is a bit mask, one bit per build."""

from collections.abc import Iterable

from includemap.base.paths import ancestors, folder_of, is_absolute, is_under, join
from includemap.build.command import SearchPath
from includemap.build.database import Database
from includemap.resolve.file_table import FileTable

# Where a header was found: (search folder, real file, the builds that find it there).
Route = tuple[str, str, int]


class Builds:
    def __init__(self, databases: Iterable[Database], files: FileTable) -> None:
        self._files = files
        self.bits: dict[SearchPath, int] = {}
        self.units: dict[str, int] = {}
        self._folder_builds: dict[str, int] = {}
        for database in databases:
            if database.for_folder:
                self._folder_builds[folder_of(database.path)] = self._bit(database.for_folder.search_path)
            for command in database.commands:
                self.units[command.unit] = self.units.get(command.unit, 0) | self._bit(command.search_path)
        self.all = (1 << len(self.bits)) - 1
        self.folders = {folder for path in self.bits for folder in (*path.quoted, *path.angled)}
        self._outside = [folder for folder in self.folders if not files.covers(folder)]
        self._forcing = sum(bit for path, bit in self.bits.items() if path.forced)
        self._routes: dict[tuple[str, bool], list[Route]] = {}
        self._winners: dict[tuple[frozenset[str], bool], dict[str, int]] = {}

    def _bit(self, search_path: SearchPath) -> int:
        return self.bits.setdefault(search_path, 1 << len(self.bits))

    def own(self, path: str) -> int:
        """The builds that compile this file itself."""
        if path in self.units or not self._folder_builds:
            return self.units.get(path, 0)
        return next(
            (self._folder_builds[above] for above in ancestors(path) if above in self._folder_builds), 0
        )

    def search_paths(self, builds: int) -> list[SearchPath]:
        return [path for path, bit in self.bits.items() if bit & builds]

    def forced(self, unit: str) -> list[str]:
        builds = self.own(unit) & self._forcing
        return (
            list(dict.fromkeys(name for path in self.search_paths(builds) for name in path.forced))
            if builds
            else []
        )

    def routes(self, spelling: str, quoted: bool) -> list[Route]:
        """Where each build finds a spelling. Builds that do not find it are in no route."""
        key = (spelling, quoted)
        if key not in self._routes:
            holders = self._holders(spelling)
            winners = self._first_of(frozenset(holders), quoted) if holders else {}
            self._routes[key] = [(folder, holders[folder], builds) for folder, builds in winners.items()]
        return self._routes[key]

    def routes_after(self, includer: str, spelling: str, quoted: bool) -> list[Route]:
        """The same for `#include_next`, which starts after the folder that its file came from."""
        holders = self._holders(spelling)
        routes = []
        for search_path, bit in self.bits.items():
            order = folders_after(includer, spelling, search_path.quoted + search_path.angled)
            if order is None:
                order = search_path.quoted + search_path.angled if quoted else search_path.angled
            if folder := next((folder for folder in order if folder in holders), None):
                routes.append((folder, holders[folder], bit))
        return routes

    def _holders(self, spelling: str) -> dict[str, str]:
        irregular = "./" in spelling or "//" in spelling or is_absolute(spelling)
        holders = (
            {} if irregular else {at: file for at, file in self._files.fits(spelling) if at in self.folders}
        )
        for folder in self.folders if irregular else self._outside:
            if file := self._files.find(join(folder, spelling)):
                holders[folder] = file
        return holders

    def _first_of(self, folders: frozenset[str], quoted: bool) -> dict[str, int]:
        key = (folders, quoted)
        if key not in self._winners:
            winners: dict[str, int] = {}
            for search_path, bit in self.bits.items():
                order = search_path.quoted + search_path.angled if quoted else search_path.angled
                if first := next(filter(folders.__contains__, order), None):
                    winners[first] = winners.get(first, 0) | bit
            self._winners[key] = winners
        return self._winners[key]


def folders_after(includer: str, spelling: str, order: tuple[str, ...]) -> tuple[str, ...] | None:
    """The rest of a search order after the includer's own folder, or None if that is not in it."""
    places = [at for at, folder in enumerate(order) if join(folder, spelling) == includer]
    places = places or sorted(
        (at for at, folder in enumerate(order) if is_under(includer, folder)), key=lambda at: -len(order[at])
    )
    return order[places[0] + 1 :] if places else None
