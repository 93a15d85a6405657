"""duplicate-guard: two headers that one translation unit reaches share a guard macro."""

from collections.abc import Iterator
from heapq import nsmallest

from includemap.checks.finding import Finding, Place, Related, hops
from includemap.graph.adjacency import reach
from includemap.index.snapshot import Index

_UNITS_TRIED = 5


def _has_guess(index: Index, chain: list[str]) -> bool:
    return any(hop and hop.is_guess for hop in map(index.hop, chain, chain[1:]))


def check(index: Index, file: str) -> Iterator[Finding]:
    scan = index.scans.get(file)
    if scan is None or len(index.guards.get(scan.guard, ())) < 2:
        return
    # Headers behind conditions are often alternatives, and share a guard on purpose.
    sure = index.graph.sure
    units = reach(sure.backward, [file]) & index.graph.units
    for other in index.guards[scan.guard] if units else ():
        if other == file or not (common := units & reach(sure.backward, [other])):
            continue
        routes = (
            [sure.chain(unit, header) or [] for header in (file, other)]
            for unit in nsmallest(_UNITS_TRIED, common)
        )
        # A guess may lead into another program's copy of a header, which rightly has the same guard.
        chains = next((pair for pair in routes if not any(_has_guess(index, chain) for chain in pair)), None)
        if not chains:
            continue
        unit = chains[0][0]
        message = (
            f"{index.label(other)} has the guard {scan.guard} too, and {index.label(unit)} reaches both, "
            "so whichever comes second is skipped. Rename one guard."
        )
        related = [Related(Place(other, index.scans[other].guard_line), "The other guard")]
        related += [hop for chain in chains for hop in hops(index, chain)]
        yield Finding(Place(file, scan.guard_line), message, scan.guard, tuple(related))
        return
