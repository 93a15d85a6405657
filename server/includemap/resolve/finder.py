"""Finds files by path and by suffix: in the file table where that knows, and else from a file source."""

from collections.abc import Mapping

from includemap.base.file_source import FileSource, Kind
from includemap.base.paths import ancestors, ends_with, is_absolute, name_of
from includemap.resolve.file_table import FileTable


def long_rest(tail: str) -> str:
    """What follows the first name, if that holds two folders or more. Else empty."""
    return tail.partition("/")[2] if tail.count("/") > 2 and not is_absolute(tail) else ""


class Finder:
    def __init__(self, table: FileTable, source: FileSource) -> None:
        self.table = table
        self._source = source

    def find(self, path: str) -> str | None:
        """The real path of the file at `path`, if there is one."""
        table = self.table
        if found := table.files.get(path):
            return found
        if table.covers(path) and not table.is_behind_link(path):
            return None
        real = self._source.real_path(path)
        return table.files.get(real) or (real if self._source.kind(real) is Kind.FILE else None)

    def names_in(self, folder: str) -> tuple[str, ...]:
        """Of files, folders and links."""
        table = self.table
        if folder in table.folders:
            return self._source.entries(folder).names()
        if table.covers(folder) and not table.is_behind_link(folder):
            return ()
        return self._source.entries(self._source.real_path(folder)).names()

    def fits(self, tail: str) -> list[tuple[str, str]]:
        """(folder, real file) for each workspace folder from which `tail` names a file."""
        table, suffix = self.table, f"/{tail}"
        fits = [
            (path.removesuffix(suffix), real)
            for path in table.named(name_of(tail))
            if path.endswith(suffix) and table.covers(path.removesuffix(suffix)) and (real := self.find(path))
        ]
        for lead in ancestors(tail) if table.linked_folders else ():
            for link in table.named(name_of(lead)):
                if link in table.linked_folders and ends_with(link, lead):
                    folder = link[: -len(lead) - 1]
                    if table.covers(folder) and (real := self.find(folder + suffix)):
                        fits.append((folder, real))
        return fits

    def from_above(self, tail: str, own_names: Mapping[str, str]) -> list[tuple[str, str]]:
        """The same for a spelling that begins with the project's own name, whatever its folder is called here."""
        first, _, rest = tail.partition("/")
        roots = (root for root, name in own_names.items() if name == first)
        return [(root, real) for root in roots if (real := self.find(f"{root}/{rest}"))]

    def from_any_name(self, tail: str) -> list[tuple[str, str]]:
        """The same where nothing else shows the first name to be the project's, and the rest is too long for chance."""
        rest = long_rest(tail)
        return [(root, real) for root in self.table.roots if rest and (real := self.find(f"{root}/{rest}"))]
