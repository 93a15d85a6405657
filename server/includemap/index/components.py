"""Groups a workspace's own files into components by folder, and finds their dependencies, layers and cycles.

Folders are relative to the root, which is the empty string.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any, NamedTuple

from includemap.index.cycles import Edge, Tangle, essential, layers_of, tangles_in
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_test_folder
from includemap.vfs.paths import ancestors, common_folder, folder_of, name_of

_HEADER_FOLDERS = frozenset({"include", "includes", "inc", "public", "headers"})
_SOURCE_FOLDERS = frozenset({"src", "source", "sources", "private"})
_MOST_COMPONENTS = 30  # more make a picture hard to read

Key = tuple[str, ...]  # the names in a folder's path, without the likes of `include` and `src`


class Component(NamedTuple):
    path: str  # its main folder, and `.` for the root
    folders: tuple[str, ...]
    flat: frozenset[str]  # the folders whose subfolders belong to other components


def cut_to(folder: str, depth: int) -> str:
    return "/".join(folder.split("/")[:depth])


def by_next_folder(paths: Collection[str]) -> list[list[str]]:
    """Groups paths by the first folder in which they differ. Files beside those folders form one group."""
    depth = common_folder(paths).count("/") + 1
    groups: dict[str, list[str]] = {}
    for path in paths:
        groups.setdefault(cut_to(folder_of(path), depth), []).append(path)
    return list(groups.values())


def _is_header_folder(name: str) -> bool:
    return name.lower() in _HEADER_FOLDERS


class FolderLayout:
    """Gives one key to the header and source folders of a component, such as `include/x` and `src/x`."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._children: dict[str, set[str]] = {}
        for folder in {one for own in folders if own for one in (own, *ancestors(own))}:
            self._children.setdefault(folder_of(folder), set()).add(name_of(folder))
        self._skipped: set[str] = set()  # the folders whose names are left out of keys
        for parent, names in self._children.items():
            self._skipped.update(self._skipped_in(parent, names))
        self._keys: dict[str, Key] = {"": ()}

    def key(self, folder: str) -> Key:
        if folder not in self._keys:
            above = self.key(folder_of(folder))
            self._keys[folder] = above if folder in self._skipped else (*above, name_of(folder))
        return self._keys[folder]

    def _skipped_in(self, parent: str, names: set[str]) -> list[str]:
        headers = [_below(parent, name) for name in names if _is_header_folder(name)]
        sources = [_below(parent, name) for name in names if name.lower() in _SOURCE_FOLDERS]
        inner = [_below(folder, name) for folder in headers for name in self._inside(folder)]
        # `lib` may be anything, unless it mirrors the headers.
        mirrored = self._inside(*headers, *inner)
        if (parts := self._inside(_below(parent, "lib"))) and 2 * len(parts & mirrored) > len(parts):
            sources.append(_below(parent, "lib"))
        # `include/project/x` goes with `src/x`, where there is no `src/project`.
        parts = self._inside(*sources)
        namespaces = [
            folder
            for folder in inner
            if sources
            and name_of(folder) not in parts | names
            and (len(inner) == 1 or 2 * len(self._inside(folder) & parts) > len(parts))
        ]
        return headers + sources + namespaces

    def _inside(self, *folders: str) -> set[str]:
        return {name for folder in folders for name in self._children.get(folder, ())}


def _below(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def _at_depth(layout: FolderLayout, sizes: Mapping[str, int], depth: int) -> dict[str, Component]:
    """The component of each folder, with components `depth` folders deep. `sizes` are file counts."""
    tops = {folder: cut_to(folder, depth) for folder in sizes}
    keys = {folder: layout.key(top) for folder, top in tops.items()}
    return _components(sizes, keys, tops, flat={top for top in tops.values() if _depth(top) < depth})


def of_folders(layout: FolderLayout, sizes: Mapping[str, int]) -> dict[str, Component]:
    """The component of each folder, with each given folder as a component or as its header or source half."""
    return _components(
        sizes, {one: layout.key(one) for one in sizes}, {one: one for one in sizes}, flat=set()
    )


def _by_size(layout: FolderLayout, sizes: Mapping[str, int]) -> dict[str, Component]:
    """The component of each folder. A folder that holds much of the code is split into its subfolders."""
    keys = {folder: layout.key(folder) for folder in sizes}
    product = {folder: size for folder, size in sizes.items() if not is_test_folder(folder)}
    split = _folders_to_split([(keys[folder], size) for folder, size in (product or sizes).items()])
    flat = {folder for folder, key in keys.items() if key in split}
    for folder in keys.keys() - flat:
        key = keys[folder]
        keys[folder] = next(key[:depth] for depth in range(len(key) + 1) if key[:depth] not in split)
    tops = {one: one if one in flat else _shortest_with(layout, one, key) for one, key in keys.items()}
    return _components(sizes, keys, tops, flat)


def _depth(folder: str) -> int:
    return folder.count("/") + 1 if folder else 0


def _shortest_with(layout: FolderLayout, folder: str, key: Key) -> str:
    return min((one for one in (folder, *ancestors(folder)) if layout.key(one) == key), key=len)


def _folders_to_split(sizes: Iterable[tuple[Key, int]]) -> set[Key]:
    """The folders whose subfolders are components, or are split further."""
    own: Counter[Key] = Counter()
    whole: Counter[Key] = Counter()
    children: dict[Key, set[Key]] = {}
    for key, size in sizes:
        own[key] += size
        for depth in range(len(key) + 1):
            whole[key[:depth]] += size
            if depth:
                children.setdefault(key[: depth - 1], set()).add(key[:depth])
    split: set[Key] = set()
    shown = 1
    for key in sorted(children, key=lambda key: (-whole[key], key)):  # a folder comes before those in it
        share, more = whole[key] / whole[()], len(children[key]) - (not own[key])
        is_most = share == 1 or (share > 0.8 and len(children[key]) > 1)
        is_container = share > 0.25 and own[key] < whole[key] / 10 and shown + more <= _MOST_COMPONENTS
        if not key or (key[:-1] in split and (is_most or is_container)):
            split.add(key)
            shown += more
    return split | {()}


def _components(
    sizes: Mapping[str, int], keys: Mapping[str, Key], tops: Mapping[str, str], flat: Set[str]
) -> dict[str, Component]:
    """`tops` maps each folder to the top folder of its component."""
    halves: dict[Key, Counter[str]] = {}
    for folder, size in sizes.items():
        halves.setdefault(keys[folder], Counter())[tops[folder]] += size
    components = {
        key: Component(_path(own), tuple(sorted(own)), frozenset(own.keys() & flat))
        for key, own in halves.items()
    }
    return {folder: components[keys[folder]] for folder in sizes}


def _path(sizes: Counter[str]) -> str:
    main = min(sizes, key=lambda top: (any(map(_is_header_folder, top.split("/"))), -sizes[top], top))
    return main or "."


class Architecture:
    """The graph of components. Each is named by its path."""

    def __init__(self, index: Index, owners: Mapping[str, Component]) -> None:
        self._index = index
        self.owners = owners  # by file
        self.components = {one.path: one for one in sorted(set(owners.values()))}

    @cached_property
    def sizes(self) -> Counter[str]:
        """The number of files in each component."""
        return Counter(one.path for one in self.owners.values())

    @cached_property
    def weights(self) -> dict[Edge, int]:
        """How many includes lead from one component to another."""
        owners = {file: one.path for file, one in self.owners.items()}
        return crossings(self._index, owners)

    @cached_property
    def tangles(self) -> list[Tangle]:
        return tangles_in(self.weights)

    @cached_property
    def cuts(self) -> set[Edge]:
        return {edge for tangle in self.tangles for edge in tangle.cuts}

    @cached_property
    def layers(self) -> dict[str, int]:
        """From 0 at the bottom. Apart from the cuts, a component depends only on lower layers."""
        return layers_of(self.components, self.weights.keys() - self.cuts)

    def top_down(self) -> list[str]:
        return sorted(self.components, key=lambda path: -self.layers[path])

    def as_json(self) -> dict[str, Any]:
        """For the command line and the editor alike. Each adds the tangles in its own documented shape."""
        needed = essential(self.weights.keys() - self.cuts)
        return {
            "components": [
                {
                    "path": path,
                    "files": self.sizes[path],
                    "layer": self.layers[path],
                    "folders": [folder or "." for folder in self.components[path].folders],
                }
                for path in self.top_down()
            ],
            "dependencies": [
                {"from": edge[0], "to": edge[1], "includes": weight}
                | {"cut": edge in self.cuts, "essential": edge in needed}
                for edge, weight in sorted(self.weights.items())
            ],
        }

    def files_of(self, component: str) -> list[str]:
        return sorted(file for file, one in self.owners.items() if one.path == component)

    def includes_behind(self, edges: Collection[Edge]) -> list[tuple[Inclusion, str]]:
        """The includes that make up some dependencies, each with its target, sorted by file."""
        index, owners, wanted = self._index, self.owners, set(edges)
        tails = {tail for tail, _ in wanted}
        found = []
        for file in sorted(file for file, one in owners.items() if one.path in tails):
            targets = {
                target
                for target in index.graph.edges.forward.get(file, ())
                if target in owners and (owners[file].path, owners[target].path) in wanted
            }
            if targets:
                found += [(one, to) for one in index.inclusions(file) for to in one.targets if to in targets]
        return found

    def inside(self, component: str) -> "Architecture":
        """The architecture of one component's subfolders."""
        folders = self._index.memo(own_folders)
        own = {file: folders[file] for file in self.files_of(component)}
        return Architecture(self._index, owners_of(self._index.memo(_layout_of), own))


def architecture_of(index: Index, depth: int | None = None, with_tests: bool = True) -> Architecture:
    folders = index.memo(own_folders)
    if not with_tests:
        folders = {file: folder for file, folder in folders.items() if not is_test_folder(folder)}
    return Architecture(index, owners_of(index.memo(_layout_of), folders, depth))


def descend(architecture: Architecture, trail: Sequence[str]) -> tuple[Architecture, list[str]]:
    """Goes into each component of a trail in turn. Also returns the part of the trail that exists."""
    for depth, component in enumerate(trail):
        if component not in architecture.components:
            return architecture, list(trail[:depth])
        architecture = architecture.inside(component)
    return architecture, list(trail)


def owners_of(
    layout: FolderLayout, folders: Mapping[str, str], depth: int | None = None
) -> dict[str, Component]:
    """The component of each file, given its folder."""
    sizes = Counter(folders.values())
    components = _at_depth(layout, sizes, depth) if depth else _by_size(layout, sizes)
    return {file: components[folder] for file, folder in folders.items()}


def own_folders(index: Index) -> dict[str, str]:
    """The folder of each file that gets warnings."""
    ignored, has_patterns = index.workspace.table.ignored, any(root.settings.vendored for root in index.roots)
    # Files of one folder get the same answer, unless a `vendored` pattern or git ignores single files.
    known: dict[str, str | None] = {}
    folders = {}
    for file in index.graph.includes:
        key = file if has_patterns or file in ignored else file[: file.rfind("/") + 1] or file
        if key not in known:
            known[key] = folder_in(index, file) if index.is_first_party(file) else None
        if (folder := known[key]) is not None:
            folders[file] = folder
    return folders


def folder_in(index: Index, file: str) -> str:
    return folder_of(index.label(file) if len(index.roots) > 1 else index.relative(file))


def _layout_of(index: Index) -> FolderLayout:
    return FolderLayout(set(index.memo(own_folders).values()))


def crossings(
    index: Index, owners: Mapping[str, str], excused: Collection[tuple[str, str]] = ()
) -> dict[Edge, int]:
    """How many includes lead from the files of one owner to those of another. `excused` edges do not count."""
    weights: dict[Edge, int] = {}
    includes = index.graph.includes
    for file, ours in owners.items():
        for targets in includes[file].lines:
            for target in targets:
                theirs = owners.get(target, ours)
                if theirs != ours and (file, target) not in excused:
                    weights[ours, theirs] = weights.get((ours, theirs), 0) + 1
    return weights
