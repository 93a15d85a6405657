"""What an edit of a file makes the build do again."""

from functools import reduce
from typing import NamedTuple

from includemap.index.build_view import Measured
from includemap.index.snapshot import Index


class Rebuild(NamedTuple):
    units: int
    all_units: int


def rebuild(index: Index, file: str) -> Rebuild:
    """By what the units read if all have been evaluated, and otherwise by the `all` view."""
    ledger = index.build.ledger
    if ledger and (ledger.knows_readers or file not in index.graph.includes):
        return Rebuild(ledger.readers(file), ledger.units)
    return Rebuild(index.graph.counts.rebuilds(file), len(index.graph.units))


def rebuild_time(index: Index, file: str) -> Measured | None:
    """Of those of the units that have a measured time."""
    ledger, times = index.build.ledger, index.build.times.units
    if not ledger or not times:
        return None
    units = set(ledger.units_reading(file)) if ledger.knows_readers else index.graph.dependents([file])
    measured = [times[unit] for unit in units if unit in times]
    return reduce(Measured.plus, measured) if measured else None
