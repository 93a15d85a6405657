"""The names of a workspace as they will be once some files and folders have moved."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from includemap.base.file_source import Contents, Entries, FileSource, Ignored, Kind, Stamp
from includemap.base.paths import ancestors, folder_of, name_of
from includemap.base.record import NotAskedError
from includemap.build.command import SearchPath
from includemap.index.snapshot import Index
from includemap.resolve.resolver import Resolver


class MovedTree(FileSource):
    """It takes links and search folders to follow what they lead to. Whether they do is for its user to say."""

    def __init__(self, index: Index, moves: Mapping[str, str]) -> None:
        self._index = index
        self._moves = moves
        self._below = tuple(f"{old}/" for old in moves)
        table = index.survey.table
        self.moving = {file for file in (*table.files, *index.derived.outside) if self.is_moving(file)}
        self._arrivals = set(map(self.moved, self.moving))
        self._new_folders = {folder for file in self._arrivals for folder in ancestors(file)}
        links = {self.moved(link): self.moved(real) for link, real in table.links.items()}
        self.table = replace(table, links=links).with_folders(self._folders())
        self._subfolders, self._links = defaultdict(list), defaultdict(list)
        for folder in self.table.folders:
            self._subfolders[folder_of(folder)].append(name_of(folder))
        for link in links:
            self._links[folder_of(link)].append(name_of(link))

    def is_moving(self, path: str) -> bool:
        return path in self._moves or path.startswith(self._below)

    def moved(self, path: str) -> str:
        if not self.is_moving(path):
            return path
        old = next(above for above in (path, *ancestors(path)) if above in self._moves)
        return self._moves[old] + path[len(old) :]

    def resolver(self) -> Resolver:
        rules = self._index.survey.rules
        builds = replace(rules.builds, paths=tuple(map(self._search_path, rules.builds.paths)))
        include_paths = {root: tuple(map(self.moved, own)) for root, own in rules.include_paths.items()}
        return Resolver(self.table, replace(rules, builds=builds, include_paths=include_paths), self)

    def _search_path(self, path: SearchPath) -> SearchPath:
        quoted, angled, frameworks = (
            tuple(map(self.moved, one)) for one in (path.quoted, path.angled, path.frameworks)
        )
        return path._replace(
            quoted=quoted, angled=angled, frameworks=frameworks, unit_folder=self.moved(path.unit_folder)
        )

    def _folders(self) -> dict[str, tuple[str, ...]]:
        table = self._index.survey.table
        folders = {path: names for path, names in table.folders.items() if not self.is_moving(path)}
        changed = {folder_of(file) for file in self.moving}.union(
            self._new_folders, map(folder_of, self._moves.values())
        )
        names = {
            path: {name for name in folders.get(path, ()) if f"{path}/{name}" not in self.moving}
            for path in changed
            if table.covers(path) and (path in self._new_folders or not self.is_moving(path))
        }
        for file in filter(table.covers, self._arrivals):
            names[folder_of(file)].add(name_of(file))
        return folders | {path: tuple(sorted(own)) for path, own in names.items()}

    def entries(self, folder: str) -> Entries:
        if not self.table.covers(folder):
            return self._index.inputs.answers.entries(folder)
        files = self.table.folders.get(folder, ())
        return Entries(files, tuple(self._subfolders.get(folder, ())), tuple(self._links.get(folder, ())))

    def kind(self, path: str) -> Kind:
        if path in self._arrivals or path in self.table.files:
            return Kind.FILE
        if path in self._new_folders or path in self.table.folders:
            return Kind.FOLDER
        is_gone = self.table.covers(path) or self.is_moving(path)
        return Kind.NOTHING if is_gone else self._index.inputs.answers.kind(path)

    def alias(self, path: str) -> str | None:
        if self.table.covers(path) or path in self._arrivals or path in self._new_folders:
            return self.table.links.get(path)
        return self._index.inputs.answers.alias(path)

    def stamp(self, path: str) -> Stamp | None:
        raise NotAskedError(path)

    def contents(self, path: str, limit: int) -> Contents:
        raise NotAskedError(path)

    def ignored(self, repository: str, within: Sequence[str] = ()) -> Ignored:
        raise NotAskedError(repository)
