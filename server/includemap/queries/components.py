"""A workspace's own files as components, with the includes between those, their layers and their tangles."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

from includemap.base.file_kinds import is_test_folder
from includemap.base.paths import folder_of
from includemap.graph.tangles import Edge, Tangle, essential, layers_of, tangles_in
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.queries.grouping import Component, Layout, at_depth, by_size


class Architecture:
    """Components are named by their paths."""

    def __init__(self, index: Index, owners: Mapping[str, Component]) -> None:
        self._index = index
        self.owners = owners  # by file
        self.components = {one.path: one for one in sorted(set(owners.values()))}

    @cached_property
    def sizes(self) -> Counter[str]:
        """In files."""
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
        """From 0 at the bottom. But for the cuts, a component includes only those of lower layers."""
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
        """Each with its target, in the order of their files."""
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
        """One component, as the components of its own folders."""
        folders = self._index.memo(own_folders)
        own = {file: folders[file] for file in self.files_of(component)}
        return Architecture(self._index, owners_of(self._index.memo(layout_of), own))


def architecture_of(index: Index, depth: int | None = None, with_tests: bool = True) -> Architecture:
    folders = index.memo(own_folders)
    if not with_tests:
        folders = {file: folder for file, folder in folders.items() if not is_test_folder(folder)}
    return Architecture(index, owners_of(index.memo(layout_of), folders, depth))


def descend(architecture: Architecture, trail: Sequence[str]) -> tuple[Architecture, list[str]]:
    """Opens each component of a trail in turn, as far as they exist. Gives that much of the trail too."""
    for depth, component in enumerate(trail):
        if component not in architecture.components:
            return architecture, list(trail[:depth])
        architecture = architecture.inside(component)
    return architecture, list(trail)


def owners_of(layout: Layout, folders: Mapping[str, str], depth: int | None = None) -> dict[str, Component]:
    """The component of each file, given its folder."""
    sizes = Counter(folders.values())
    components = at_depth(layout, sizes, depth) if depth else by_size(layout, sizes)
    return {file: components[folder] for file, folder in folders.items()}


def own_folders(index: Index) -> dict[str, str]:
    """The folder of each file that gets warnings."""
    ignored, has_patterns = index.survey.table.ignored, any(root.settings.vendored for root in index.roots)
    # One file speaks for its folder, unless a pattern or git may single it out.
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


def layout_of(index: Index) -> Layout:
    return Layout(set(index.memo(own_folders).values()))


def crossings(
    index: Index, owners: Mapping[str, str], excused: Collection[tuple[str, str]] = ()
) -> dict[Edge, int]:
    """How many includes lead from the files of one owner to those of another, but for some pairs of files."""
    weights: dict[Edge, int] = {}
    includes = index.graph.includes
    for file, ours in owners.items():
        for targets in includes[file].lines:
            for target in targets:
                theirs = owners.get(target, ours)
                if theirs != ours and (file, target) not in excused:
                    weights[ours, theirs] = weights.get((ours, theirs), 0) + 1
    return weights
