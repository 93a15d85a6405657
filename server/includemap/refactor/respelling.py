"""What one include must say after a move, so that it reads the same file under every build."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum

from includemap.build.command import SearchPath
from includemap.cpp.scan import EdgeKind, Request
from includemap.cpp.standard_headers import is_of_the_system
from includemap.index.resolution import Resolution, Via
from includemap.index.resolver import Resolver
from includemap.index.roles import has_known_search
from includemap.index.snapshot import Index
from includemap.index.spelling import from_beside, leads_only_to, resolver_of, search_folders, spellings
from includemap.vfs.file_kinds import stem
from includemap.vfs.file_source import Contents, Entries, FileSource, Ignored, Kind, Stamp
from includemap.vfs.paths import ancestors, folder_of, is_absolute, is_under, join, name_of, tail_of
from includemap.vfs.record import NotAskedError


class SkipReason(StrEnum):
    """Why an include is left as it is."""

    MAY_CHANGE = "it may come to mean another file"
    UNSURE = "which file it means is not certain"
    SEVERAL = "it means different files in different builds"
    NO_SPELLING = "no spelling is sure to work"
    NOT_WRITTEN_OUT = "its name is not written out on one line"
    NOT_FIRST_PARTY = "it is in a file that is ignored, vendored or outside the workspace"


def moved_path(moves: Mapping[str, str], path: str) -> str:
    """Where a path is after it, or a folder above it, has moved."""
    old = next((one for one in (path, *ancestors(path)) if one in moves), None)
    return moves[old] + path[len(old) :] if old else path


class MovedTree(FileSource):
    """The workspace's paths as they will be after the move.

    It assumes that symbolic links and include paths are updated to match. `rename` warns of those that need it.
    """

    def __init__(self, index: Index, moves: Mapping[str, str]) -> None:
        self._index = index
        self._moves = moves
        self._below = tuple(f"{old}/" for old in moves)
        table = index.workspace.table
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
        return moved_path(self._moves, path) if self.is_moving(path) else path

    def resolver(self) -> Resolver:
        rules = self._index.workspace.rules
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
        table = self._index.workspace.table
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


class Move:
    """The header search before and after a move, shared by all its includes."""

    def __init__(self, index: Index, tree: MovedTree) -> None:
        self.index = index
        self.tree = tree
        self.before = resolver_of(index)
        self.after = tree.resolver()
        self.searched: set[str] = set()  # the search folders that some include needs, by their old paths


class Respelling:
    """Finds one include's new spelling, by resolving it before the move and after it."""

    def __init__(self, move: Move, includer: str, request: Request, found: Resolution) -> None:
        self._move = move
        self._tree = move.tree
        self._index = index = move.index
        self._includer, self._new_includer = includer, move.tree.moved(includer)
        self._request = request.respelled((found.respelled or request.spelling).replace("\\", "/"))
        self._found = found
        self._builds = index.builds_reaching(includer)
        self._has_known_search = has_known_search(index, includer)

    def result(self) -> Request | SkipReason | None:
        """None if the include is right as it stands."""
        try:
            if self._is_unaffected():
                self._move.searched.update(self._search_roots())
                return None
        except NotAskedError:
            pass
        if obstacle := self._uncertainty():
            return obstacle
        target = self._tree.moved(self._found.targets[0])
        if new := next(self._safe_spellings(target), None):
            return None if new == self._request else new
        return SkipReason.NO_SPELLING

    def _is_unaffected(self) -> bool:
        move, moved, request = self._move, self._tree.moved, self._request
        before = move.before.destinations(self._includer, request, self._builds)
        after = move.after.destinations(self._new_includer, request, self._builds)
        if after != {moved(file): builds for file, builds in before.items()}:
            return False
        was_beside = self._found.via is Via.FOLDER
        if was_beside and self._is_beside(request):
            return True
        if self._has_known_search and (before or not self._found.targets):
            return True
        # With a search path that is not known, all the ways to find it must stay as they are.
        ways = {(moved(folder), moved(file)) for folder, file in move.before.fits(request.spelling)}
        return not was_beside and ways == set(move.after.fits(request.spelling)) and self._target_stays()

    def _target_stays(self) -> bool:
        """The search folder of a spelling such as `../x.h` cannot be inferred, so its target must not move."""
        return bool(self._search_roots()) or not any(map(self._tree.is_moving, self._found.targets))

    def _is_beside(self, request: Request) -> bool:
        is_tried = request.quoted or is_absolute(request.spelling)
        return (
            is_tried
            and self._move.after.finder.find(join(folder_of(self._new_includer), request.spelling))
            is not None
        )

    def _uncertainty(self) -> SkipReason | None:
        found, request = self._found, self._request
        if len(found.targets) > 1 or (found.targets and found.outside):
            return SkipReason.SEVERAL
        if not found.targets or request.kind is EdgeKind.INCLUDE_NEXT:
            return SkipReason.UNSURE if found.candidates else SkipReason.MAY_CHANGE
        if found.via in (Via.FOLDER, Via.SETTINGS) or (found.via is Via.DATABASE and self._builds):
            return None
        has_other_matches = len({file for _, file in self._move.before.fits(request.spelling)}) > 1
        is_like_a_library = request.conditional or stem(self._includer) == stem(request.spelling)
        is_guess = found.via is Via.GUESS and (is_like_a_library or is_of_the_system(request.spelling))
        return SkipReason.UNSURE if has_other_matches or (is_guess and not request.quoted) else None

    def _search_roots(self) -> list[str]:
        """The folders from which the spelling finds its file today."""
        found, spelling = self._found, self._request.spelling
        if found.via is Via.FOLDER or tail_of(spelling) != spelling:
            return []
        return [folder for folder, file in self._move.before.fits(spelling) if file in found.targets]

    def _safe_spellings(self, target: str) -> Iterator[Request]:
        request, includer = self._request, self._new_includer
        if is_absolute(request.spelling):
            yield request.respelled(target)
        for root, spelling in self._in_the_same_style(target):
            if self._is_safe(new := request.respelled(spelling), target, root):
                self._move.searched.add(root)
                yield new
        folders = [self._tree.moved(one) for one in search_folders(self._index, self._includer)]
        relative = from_beside(request, includer, target)
        if request.spelling.startswith("../"):  # a relative spelling stays one
            folders = []
        for new in spellings(request, includer, target, folders):
            # A compiler resolves a relative include from the link's folder, not from the real file's.
            is_unsure = new == relative and self._includer in self._index.workspace.table.linked_files
            if not is_unsure and leads_only_to(self._move.after, includer, new, self._builds, target):
                yield new

    def _in_the_same_style(self, target: str) -> Iterator[tuple[str, str]]:
        """Spellings from the same search folder, and through the same link if there was one. Each with that folder."""
        spelling, after = self._request.spelling, self._move.after
        is_beside = self._found.via is Via.FOLDER
        for root in [folder_of(self._includer)] if is_beside else self._search_roots():
            base = folder_of(self._new_includer) if is_beside else self._tree.moved(root)
            for lead in ancestors(spelling):
                if (real := after.table.links.get(join(base, lead))) and is_under(target, real):
                    yield "" if is_beside else root, lead + target[len(real) :]
            if not is_beside and is_under(target, base):
                name, _, rest = spelling.partition("/")
                is_by_name = f"{root}/{rest}" in self._found.targets  # it begins with the project's own name
                yield root, (f"{name}/" if is_by_name else "") + target[len(base) + 1 :]

    def _is_safe(self, request: Request, target: str, root: str) -> bool:
        """`root` is on the search path, since the old include worked. The folders before it may be unknown."""
        after = self._move.after
        if leads_only_to(after, self._new_includer, request, self._builds, target):
            if self._has_known_search or self._is_beside(request) or not self._builds:
                return True
        elif not root or (self._found.via is Via.DATABASE and self._builds) or self._is_beside(request):
            return False
        fitting = {file for _, file in after.fits(request.spelling)}
        return fitting == {target} and not is_of_the_system(request.spelling)
