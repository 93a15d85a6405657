"""duplicate-guard: two headers that one translation unit reaches share a guard macro."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, Place, Related, hops
from includemap.graph.adjacency import reach
from includemap.workspace.index import Index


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
        unit = min(common)
        message = (
            f"{index.label(other)} has the guard {scan.guard} too, and {index.label(unit)} reaches both, "
            "so whichever comes second is skipped. Rename one guard."
        )
        related = [Related(Place(other, index.scans[other].guard_line), "The other guard")]
        for header in (file, other):
            related += hops(index, sure.chain(unit, header) or [])
        yield Finding(Place(file, scan.guard_line), message, scan.guard, tuple(related))
        return
