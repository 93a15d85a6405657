"""The files around one file, with large fans folded by folder so that the picture stays readable."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from includemap.index.components import by_next_folder
from includemap.index.graph import Adjacency, Neighbours
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.vfs.paths import common_folder

DIRECTIONS = ("includes", "includers", "both")
_WIDEST_LEVEL = 16


class Node(NamedTuple):
    id: str  # a file, or the name of a fold
    label: str
    members: tuple[str, ...] = ()  # the files of a fold


class Link(NamedTuple):
    includer: str
    target: str
    inclusion: Inclusion | None  # None for a fold, and where the route is unknown
    on_cycle: bool


class Neighbourhood(NamedTuple):
    nodes: list[Node]
    links: list[Link]


def _directions(edges: Adjacency, direction: str) -> Sequence[Neighbours]:
    return {"includes": [edges.forward], "includers": [edges.backward]}.get(
        direction, [edges.forward, edges.backward]
    )


def around(edges: Adjacency, file: str, direction: str, depth: int | None) -> set[str]:
    """The files within `depth` steps, without folding."""
    files = {file}
    for neighbours in _directions(edges, direction):
        seen, level, steps = {file}, {file}, 0
        while level and steps != depth:
            level = {other for one in level for other in neighbours.get(one, ())} - seen
            seen |= level
            steps += 1
        files |= seen
    return files


def neighbourhood(
    index: Index, file: str, direction: str, depth: int, opened: Collection[str]
) -> Neighbourhood:
    """`opened` are the folds that the user has unfolded."""
    edges = index.graph.edges
    nodes = {file: Node(file, index.label(file))}
    links: dict[tuple[str, str], Link] = {}
    node_of = {file: file}  # each file's own node, or its fold
    for neighbours in _directions(edges, direction):
        level, walked = [file], {file}
        for _ in range(depth):
            found = {other for one in level for other in neighbours.get(one, ())} - walked
            walked |= found
            for node in _folded({index.label(other): other for other in found - node_of.keys()}, opened):
                nodes[node.id] = node
                node_of.update(dict.fromkeys(node.members or (node.id,), node.id))
            # A fold gets only the links that the walk takes, since all of them would hide the picture.
            for step in (
                (one, other) for one in level for other in neighbours.get(one, ()) if other in found
            ):
                includer, target = step if neighbours is edges.forward else step[::-1]
                ends = node_of[includer], node_of[target]
                has_fold = ends != (includer, target)
                if has_fold and ends[0] != ends[1] and not (ends in links and links[ends].on_cycle):
                    links[ends] = Link(*ends, None, target in edges.component(includer))
            level = sorted(found)
    for includer in nodes:
        for target in edges.forward.get(includer, ()):
            if target in nodes:
                hop = index.hop(includer, target)
                links[includer, target] = Link(includer, target, hop, target in edges.component(includer))
    return Neighbourhood(list(nodes.values()), list(links.values()))


def _folded(files: dict[str, str], opened: Collection[str]) -> Iterator[Node]:
    """The nodes of one level. `files` maps labels to files."""
    groups = [sorted(files)] if len(files) > _WIDEST_LEVEL else [[label] for label in sorted(files)]
    if len(groups) == 1 and len(files) > 1:
        groups = _split(groups[0])
        if len(groups) > _WIDEST_LEVEL:
            groups.sort(key=len, reverse=True)
            groups[_WIDEST_LEVEL - 1 :] = [
                sorted(label for group in groups[_WIDEST_LEVEL - 1 :] for label in group)
            ]
        else:
            groups = _refined(groups)
    for group in sorted(groups):
        folder = common_folder(group)
        name = f"fold:{len(group)}:{group[0]}"
        if len(group) == 1:
            yield Node(files[group[0]], group[0])
        elif name in opened:
            yield from _folded({label: files[label] for label in group}, opened)
        else:
            yield Node(name, folder or "other folders", tuple(files[label] for label in group))


def _split(labels: list[str]) -> list[list[str]]:
    groups = by_next_folder(labels)
    return groups if len(groups) > 1 else [[label] for label in labels]


def _refined(groups: list[list[str]]) -> list[list[str]]:
    """Splits further, largest first, while the level has room."""
    for group in sorted(groups, key=len, reverse=True):
        if len(group) > 1 and len(groups) - 1 + len(parts := _split(group)) <= _WIDEST_LEVEL:
            return _refined([*(other for other in groups if other is not group), *parts])
    return groups
