"""The includes that a change adds and removes, and the dependencies between components that it creates."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from includemap.base.paths import folder_of
from includemap.graph.cycles import cycles_through
from includemap.index.inclusion import Inclusion
from includemap.index.index_pair import IndexPair
from includemap.index.snapshot import Index
from includemap.queries.components import Architecture, folder_in, own_folders, owners_of
from includemap.queries.grouping import Layout


class Line(NamedTuple):
    """An include, with one of its targets."""

    inclusion: Inclusion
    target: str | None  # None if it leads to no file of the index

    def label(self, index: Index) -> str:
        return index.label(self.target) if self.target else self.inclusion.spelling


class Dependency(NamedTuple):
    includer: str  # components, by path
    target: str
    lines: list[Line]
    cycle: list[str]  # empty unless it lies on one


def changed_lines(pair: IndexPair) -> tuple[list[Line], list[Line]]:
    """Those added and those removed. One that only moved in its file, or follows a rename, is neither."""
    added: list[Line] = []
    removed: list[Line] = []
    before, after = pair.before, pair.after
    for file in sorted(set(map(pair.new_name, pair.touched))):
        old_name = pair.old_names.get(file, file)
        is_in_both = old_name in before.graph.includes and file in after.graph.includes
        # A vendored file is indexed only while it is included, and its own includes do not come and go with that.
        if is_in_both or file in pair.paths:
            old, new = list(_lines(before, old_name)), list(_lines(after, file))
            old_keys, new_keys = [_key(one, pair.new_name) for one in old], [_key(one, str) for one in new]
            added += _beyond(new, new_keys, old_keys)
            removed += _beyond(old, old_keys, new_keys)
    return added, removed


def _lines(index: Index, file: str) -> Iterator[Line]:
    for inclusion in index.inclusions(file):
        yield from (Line(inclusion, target) for target in inclusion.targets or [None])


def _key(line: Line, name: Callable[[str], str]) -> tuple[str, str]:
    return (name(line.target), "") if line.target else ("", line.inclusion.spelling)


def _beyond(lines: Sequence[Line], keys: Sequence[object], others: Sequence[object]) -> Iterator[Line]:
    left = Counter(others)
    for line, key in zip(lines, keys, strict=True):
        left[key] -= 1
        if left[key] < 0:
            yield line


def new_dependencies(pair: IndexPair, added: Sequence[Line]) -> list[Dependency]:
    before, after = pair.before, pair.after
    edges = {(one.inclusion.includer, one.target) for one in added if one.target}
    for file in pair.old_names:  # a file takes its includes and its includers along
        edges.update((file, target) for target in after.graph.edges.forward.get(file, ()))
        edges.update((includer, file) for includer in after.graph.edges.backward.get(file, ()))
    if all(folder_of(includer) == folder_of(target) for includer, target in edges):
        return []
    now, was = _owners(pair)
    crossings = {
        (now.owners[one].path, now.owners[to].path) for one, to in edges if {one, to} <= now.owners.keys()
    }
    new = {(tail, head) for tail, head in crossings if tail != head}
    tails = {tail for tail, _ in new}
    for file, tail in was.items():
        if tail in tails:
            new.difference_update(
                (tail, was.get(target)) for target in before.graph.edges.forward.get(file, ())
            )
            if not new:
                return []
    cycles = cycles_through(now.weights, new) if new else {}
    return [
        Dependency(*edge, [Line(*one) for one in now.includes_behind([edge])], cycles.get(edge, []))
        for edge in sorted(new)
    ]


def _owners(pair: IndexPair) -> tuple[Architecture, dict[str, str]]:
    """Today's components, and which of them each file was in. A renamed folder is the component that it became."""
    before, after = pair.before, pair.after
    folders = after.memo(own_folders)
    now = Architecture(after, owners_of(Layout(set(folders.values())), folders))
    was = {file: one.path for file, one in now.owners.items()}
    by_folder = {folders[file]: component for file, component in was.items()}
    for file in before.graph.includes.keys() - after.graph.includes.keys():
        if component := by_folder.get(folder_in(before, file)) or was.get(pair.new_name(file)):
            was[file] = component
    return now, was
