"""The names of a workspace's files, and finding a header among them by path or by suffix."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from includemap.vfs.containers import Caching
from includemap.vfs.file_source import FileSource, Kind
from includemap.vfs.paths import ancestors, ends_with, is_absolute, name_of


@dataclass(frozen=True)
class FileTable(Caching):
    """The files, folders and links that the crawl found."""

    roots: tuple[str, ...] = ()  # those that were crawled
    folders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the names of their files
    links: Mapping[str, str] = field(default_factory=dict)  # symbolic link → real path
    ignored: frozenset[str] = frozenset()  # files and folders
    # `with_folders` derives these two from `folders`.
    files: Mapping[str, str] = field(default_factory=dict)  # each path maps to itself, to intern it
    _by_name: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by lower-case base name

    def with_folders(self, folders: Mapping[str, tuple[str, ...]]) -> "FileTable":
        came, went = _only_in(folders, self.folders), _only_in(self.folders, folders)
        files, by_name = dict(self.files), dict(self._by_name)
        same_name: dict[str, list[str]] = {}
        for path in went:
            del files[path]
            same_name[name_of(path).lower()] = []
        for path in came:
            files[path] = path
            same_name.setdefault(name_of(path).lower(), []).append(path)
        for name, paths in same_name.items():
            if name in by_name:
                paths += filter(files.__contains__, by_name.pop(name))
            if paths:
                by_name[name] = tuple(sorted(paths))
        return replace(self, folders=folders, files=files, _by_name=by_name)

    def differences(self, other: "FileTable") -> set[str]:
        """The paths that are a file, a link or ignored in only one of two tables."""
        paths = {*_only_in(self.folders, other.folders), *_only_in(other.folders, self.folders)}
        paths.update(link for link, _ in self.links.items() ^ other.links.items())
        if flipped := self.ignored ^ other.ignored:
            paths |= flipped
            below = tuple(f"{path}/" for path in flipped)
            inside = {
                folder: names for folder, names in self.folders.items() if f"{folder}/".startswith(below)
            }
            paths.update(_only_in(inside, {}))
        return paths

    def covers(self, path: str) -> bool:
        return f"{path}/".startswith(self._prefixes)

    def holds_files(self, folder: str) -> bool:
        return bool(self.folders.get(folder))

    def named(self, name: str) -> list[str]:
        """The files and links with this base name."""
        return [path for path in self.named_in_any_case(name) if path.endswith(name)]

    def named_in_any_case(self, name: str) -> tuple[str, ...]:
        name = name.lower()
        return self._by_name.get(name, ()) + self._links_by_name.get(name, ())

    def has_link_named(self, name: str) -> bool:
        """In any letter case."""
        return name.lower() in self._links_by_name

    def is_ignored(self, path: str) -> bool:
        return bool(self.ignored) and (path in self.ignored or not self.ignored.isdisjoint(ancestors(path)))

    def root_of(self, path: str) -> str | None:
        innermost = max(filter(f"{path}/".startswith, self._prefixes), default=None)
        return innermost and innermost[:-1]

    def is_behind_link(self, path: str) -> bool:
        return path in self.links or path.startswith(self._linked_prefixes)

    @cached_property
    def linked_folders(self) -> Collection[str]:
        """The links that do not lead to a file of the table."""
        return {link for link, real in self.links.items() if real not in self.files}

    @cached_property
    def linked_files(self) -> Collection[str]:
        """The targets of links."""
        return set(self.links.values())

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        return tuple(f"{root}/" for root in self.roots)

    @cached_property
    def _linked_prefixes(self) -> tuple[str, ...]:
        return tuple(f"{link}/" for link in self.linked_folders)

    @cached_property
    def _links_by_name(self) -> dict[str, tuple[str, ...]]:
        links: dict[str, list[str]] = {}
        for link in sorted(self.links):
            links.setdefault(name_of(link).lower(), []).append(link)
        return {name: tuple(paths) for name, paths in links.items()}


def _only_in(ours: Mapping[str, tuple[str, ...]], theirs: Mapping[str, tuple[str, ...]]) -> list[str]:
    """The paths of the files that only our folders have."""
    paths = []
    for folder, names in ours.items():
        if names != (others := theirs.get(folder, ())):
            paths += [f"{folder}/{name}" for name in (set(names).difference(others) if others else names)]
    return paths


def long_rest(tail: str) -> str:
    """What follows the first name, if that holds two folders or more. Else empty."""
    return tail.partition("/")[2] if tail.count("/") > 2 and not is_absolute(tail) else ""


class Finder:
    """Finds files in the table, and asks the file source only about paths outside it or behind a link."""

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
        """The names of the folder's files, folders and links."""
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
        """Like `fits`, for a spelling that begins with the project's name, whatever its root is called on this disk."""
        first, _, rest = tail.partition("/")
        roots = (root for root, name in own_names.items() if name == first)
        return [(root, real) for root in roots if (real := self.find(f"{root}/{rest}"))]

    def from_any_name(self, tail: str) -> list[tuple[str, str]]:
        """Like `from_above` with any first name, if the rest of the spelling is too long to match by chance."""
        rest = long_rest(tail)
        return [(root, real) for root in self.table.roots if rest and (real := self.find(f"{root}/{rest}"))]
