"""The names of a workspace's files, arranged for finding headers."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property

from includemap.base.disk import real_path
from includemap.base.paths import ancestors, ends_with, folder_of, is_under, name_of


class FileTable:
    """Answers from memory inside the crawled roots, and asks the disk outside them."""

    def __init__(
        self,
        roots: Iterable[str],
        files: Iterable[str],
        links: Mapping[str, str],
        ignored: frozenset[str] = frozenset(),
    ) -> None:
        self.roots = tuple(roots)
        self.files = {file: file for file in files}  # to the one string object that all users share
        self.links = links  # symbolic link → real path
        self.ignored = ignored  # files and folders
        self._prefixes = tuple(f"{root}/" for root in self.roots)
        self._by_name: dict[str, list[str]] = {}
        for path in (*self.files, *links):
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)
        self._linked_folders = {link for link, real in links.items() if real not in self.files}
        self._linked_prefixes = tuple(f"{link}/" for link in self._linked_folders)
        self.probes: dict[str, str | None] = {}  # what the disk has answered

    def covers(self, path: str) -> bool:
        return f"{path}/".startswith(self._prefixes)

    def find(self, path: str) -> str | None:
        """The real path of the file at `path`, if there is one."""
        if found := self.files.get(path):
            return found
        if (
            path.startswith(self._prefixes)
            and path not in self.links
            and not path.startswith(self._linked_prefixes)
        ):
            return None
        if path not in self.probes:
            self.probes[path] = real_path(path) if os.path.isfile(path) else None
        return self.probes[path]

    def has_folder(self, path: str) -> bool:
        return self.holds_files(path) or os.path.isdir(path)

    def holds_files(self, folder: str) -> bool:
        return folder in self._folders

    def named(self, name: str) -> list[str]:
        """The files and links with this base name."""
        return self._by_name.get(name, [])

    def fits(self, tail: str) -> list[tuple[str, str]]:
        """(folder, real file) for each workspace folder from which `tail` names a file."""
        cut = -len(tail) - 1
        suffix = f"/{tail}"
        fits = [
            (path[:cut], real)
            for path in self.named(name_of(tail))
            if path.endswith(suffix) and (real := self.find(path))
        ]
        if self._linked_folders and "/" in tail:
            for lead in ancestors(tail):
                for link in self.named(name_of(lead)):
                    if link in self._linked_folders and ends_with(link, lead):
                        folder = link[: -len(lead) - 1]
                        if real := self.find(folder + suffix):
                            fits.append((folder, real))
        return fits

    def respellings(self, spelling: str) -> list[str]:
        """The paths that end with the spelling's base name if letter case is ignored."""
        names = self._folded_names.get(name_of(spelling).lower(), ())
        return [path for name in names for path in self._by_name[name]]

    def is_ignored(self, path: str) -> bool:
        return bool(self.ignored) and (path in self.ignored or not self.ignored.isdisjoint(ancestors(path)))

    def root_of(self, path: str) -> str | None:
        return max((root for root in self.roots if is_under(path, root)), key=len, default=None)

    @cached_property
    def _folded_names(self) -> dict[str, list[str]]:
        folded: dict[str, list[str]] = {}
        for name in self._by_name:
            folded.setdefault(name.lower(), []).append(name)
        return folded

    @cached_property
    def _folders(self) -> set[str]:
        return {folder_of(file) for file in self.files}
