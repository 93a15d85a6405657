"""Takes resolved includes over from an earlier index, or from the cache, where they still hold."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from includemap.base.paths import name_of
from includemap.index.linker import ScanOnDisk, relink
from includemap.index.snapshot import Index
from includemap.scan.directives import split_operand

_RESULTS = ("on_demand", "scans", "resolutions", "builds", "flows", "guards", "graph")


class Linked(NamedTuple):
    """What linking gave, and all that it depended on."""

    inputs: tuple[object, ...]
    files: Collection[str]
    probes: Mapping[str, str | None]  # what the disk said of paths beyond the crawled files
    seeds: frozenset[str]
    buffers: frozenset[str]
    results: dict[str, Any]  # fields of Index

    @staticmethod
    def of(index: Index) -> "Linked":
        files = index.resolver.files
        results = {name: getattr(index, name) for name in _RESULTS}
        return Linked(
            _inputs(index), files.files, files.probes.copy(), index.seeds, frozenset(index.buffers), results
        )

    def suits(self, index: Index) -> bool:
        """Whether only a file's coming, going or changing can make a directive resolve differently."""
        return self.inputs == _inputs(index)


def _inputs(index: Index) -> tuple[object, ...]:
    files, docs = index.resolver.files, index.docs
    include_paths = [(root.path, root.settings.include_paths) for root in index.roots]
    return (
        (index.whole, index.evidence, include_paths, index.databases),
        (files.roots, files.links, files.ignored),
        (docs.files, docs.lost, docs.deleted),
    )


def carried_over(old: Linked, new: Index, on_disk: ScanOnDisk) -> Index:
    """`new` is not linked yet, and `old` suits it."""
    new = replace(new, **old.results)
    files = new.resolver.files
    came_or_went = files.files.keys() ^ old.files
    unlisted = new.scans.keys() - files.files.keys()
    came_or_went.update(file for file in unlisted if not files.find(file))
    came_or_went.update(path for path, real in old.probes.items() if files.find(path) != real)
    changed = came_or_went | (old.seeds ^ new.seeds) | old.buffers | new.buffers.keys()
    changed |= new.graph.included_units  # their scans do not show a change of size
    changed.update(
        file for file, scan in new.scans.items() if file not in old.buffers and on_disk(file) != scan
    )
    return relink(new, changed, on_disk, unlisted | _spelling_one_of(new, came_or_went))


def _spelling_one_of(index: Index, paths: set[str]) -> set[str]:
    """The files with a directive that could mean one of the paths."""
    if not paths:
        return set()
    names = {name_of(path).lower() for path in paths}
    names.update(name_of(link).lower() for link, real in index.resolver.files.links.items() if real in paths)
    operands = {one for scan in index.scans.values() for block in scan.blocks for one in block.operands()}
    affected = {one for one in operands if name_of(split_operand(one)[0].replace("\\", "/")).lower() in names}
    files = {
        file
        for file, scan in index.scans.items()
        for block in scan.blocks
        if not affected.isdisjoint(block.operands())
    }
    return files.union(filter(index.resolver.builds.forced, index.scans))
