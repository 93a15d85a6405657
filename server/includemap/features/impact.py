"""The translation units that a change rebuilds."""

from collections.abc import Collection, Iterable

from includemap.base.paths import ends_with, tail_of
from includemap.features.includers import unresolved_includers
from includemap.index.snapshot import Index


def rebuilt_units(index: Index, files: Iterable[str], gone: Collection[str] = ()) -> set[str]:
    """`gone` are the paths of deleted files, which count through the files that still include them."""

    def may_mean_one(spelling: str) -> bool:
        return any(ends_with(path, tail_of(spelling)) for path in gone)

    left_behind = [one.includer for one in unresolved_includers(index, may_mean_one)] if gone else []
    return index.graph.dependents([*files, *left_behind]) & index.graph.units
