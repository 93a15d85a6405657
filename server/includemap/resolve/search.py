"""Where each of some search paths finds a spelling, at a cost that follows the answer and not their number."""

import posixpath
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from includemap.base.paths import is_absolute, is_under, join
from includemap.build.command import SearchPath
from includemap.resolve.finder import Finder


class Route(NamedTuple):
    folder: str  # the search folder
    file: str
    builds: int  # one bit for each search path that finds the file there


class Search:
    def __init__(self, paths: Sequence[SearchPath], finder: Finder) -> None:
        self._paths = paths
        self._finder = finder
        # By whether the form is quoted, then by folder: the folder's place in each search path that has it.
        self._places: dict[bool, dict[str, dict[int, int]]] = {True: {}, False: {}}
        for build, path in enumerate(paths):
            for quoted, places in self._places.items():
                for place, folder in enumerate(path.order(quoted)):
                    places.setdefault(folder, {}).setdefault(build, place)
        self._maps = {one.path: dict(one.entries) for one in {one for path in paths for one in path.maps}}
        self._folders = [folder for folder in self._places[True] if folder not in self._maps]
        self._frameworks = None
        if any(path.frameworks for path in paths):
            self._frameworks = Search([SearchPath((), path.frameworks, ()) for path in paths], finder)
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._routes: dict[tuple[str, bool], list[Route]] = {}
        self._winners: dict[tuple[tuple[str, ...], bool], dict[str, int]] = {}

    def routes(self, spelling: str, quoted: bool) -> list[Route]:
        """A search path that does not find the spelling is in no route."""
        key = (spelling, quoted)
        if key not in self._routes:
            holders = self._holders(spelling)
            winners = self._first_of(tuple(holders), quoted)
            self._routes[key] = [Route(folder, holders[folder], builds) for folder, builds in winners.items()]
            if self._frameworks and "/" in spelling:
                self._add_frameworks(self._routes[key], self._frameworks, spelling)
        return self._routes[key]

    @staticmethod
    def _add_frameworks(routes: list[Route], frameworks: "Search", spelling: str) -> None:
        for headers in ("Headers", "PrivateHeaders"):
            served = reduce(or_, (route.builds for route in routes), 0)
            found = frameworks.routes(spelling.replace("/", f".framework/{headers}/", 1), quoted=False)
            routes += [one._replace(builds=one.builds & ~served) for one in found if one.builds & ~served]

    def routes_after(self, includer: str, spelling: str, quoted: bool) -> list[Route]:
        """The same for `#include_next`, which starts after the folder that its file came from."""
        holders = self._holders(spelling)
        routes = []
        for build, path in enumerate(self._paths if holders else ()):
            order = _folders_after(includer, spelling, path.order(quoted=True))
            if folder := next(
                filter(holders.__contains__, path.order(quoted) if order is None else order), None
            ):
                routes.append(Route(folder, holders[folder], 1 << build))
        return routes

    def _holders(self, spelling: str) -> dict[str, str]:
        """The search folders from which the spelling names a file, each with that file."""
        folders = self._folders if is_absolute(spelling) else self._having(posixpath.normpath(spelling))
        paths = {folder: join(folder, spelling) for folder in folders}
        paths |= {one: path for one, entries in self._maps.items() if (path := entries.get(spelling.lower()))}
        return {folder: file for folder, path in paths.items() if (file := self._finder.find(path))}

    def _having(self, relative: str) -> list[str]:
        """The search folders that have something at a relative path, in any letter case."""
        folders, parent = self._folders, ""
        for name in relative.split("/"):
            if folders and name != "..":
                folders = self._listing(parent, folders).get(name.lower(), [])
            parent += f"{name}/"
        return folders

    def _listing(self, parent: str, folders: list[str]) -> dict[str, list[str]]:
        """For each name that `parent` holds under any of the folders, those folders."""
        if parent not in self._listings:
            listing: dict[str, list[str]] = {}
            for folder in folders:
                for name in {name.lower() for name in self._finder.names_in(join(folder, parent))}:
                    listing.setdefault(name, []).append(folder)
            self._listings[parent] = listing
        return self._listings[parent]

    def _first_of(self, folders: tuple[str, ...], quoted: bool) -> dict[str, int]:
        """For each of the folders, the search paths in which it comes before the others."""
        key = (folders, quoted)
        if key not in self._winners:
            first: dict[int, tuple[int, str]] = {}
            for folder in folders:
                for build, place in self._places[quoted].get(folder, {}).items():
                    if build not in first or place < first[build][0]:
                        first[build] = (place, folder)
            winners: dict[str, int] = {}
            for build, (_, folder) in sorted(first.items()):
                winners[folder] = winners.get(folder, 0) | 1 << build
            self._winners[key] = winners
        return self._winners[key]


def _folders_after(includer: str, spelling: str, order: tuple[str, ...]) -> tuple[str, ...] | None:
    """The rest of a search order after the includer's own folder, or None if that is not in it."""
    places = [at for at, folder in enumerate(order) if join(folder, spelling) == includer]
    places = places or sorted(
        (at for at, folder in enumerate(order) if is_under(includer, folder)), key=lambda at: -len(order[at])
    )
    return order[places[0] + 1 :] if places else None
