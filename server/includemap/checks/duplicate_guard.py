"""duplicate-guard: two headers that one translation unit reaches share a guard macro."""

from collections.abc import Iterator
from itertools import islice

from includemap.checks.finding import Finding, Place, Related, hops
from includemap.index.graph import HeadersReadTogether, nearest_first, trace
from includemap.index.snapshot import Index

# Chains that rest on a guess are passed over, and these bound the search for others.
_HEADERS_TRIED = 32
_UNITS_TRIED = 5


def check(index: Index, file: str) -> Iterator[Finding]:
    scan = index.scans.get(file)
    if not scan or not scan.guard or len(index.derived.guards[scan.guard.macro]) < 2:
        return
    macro = scan.guard.macro
    for other, units in islice(index.memo(_read_together, macro).of(file, _UNITS_TRIED), _HEADERS_TRIED):
        routes = (
            [trace(index.memo(_ways_from, unit), header)[::-1] for header in (file, other)] for unit in units
        )
        # A guess may lead into another program's copy of a header, which rightly has the same guard.
        if chains := next((pair for pair in routes if not any(_has_guess(index, one) for one in pair)), None):
            message = (
                f"{index.label(other)} has the guard {macro} too, and {index.label(chains[0][0])} reaches both, "
                "so whichever comes second is skipped. Rename one guard."
            )
            other_guard = index.scans[other].guard
            related = [Related(Place(other, other_guard.line if other_guard else 1), "The other guard")]
            related += [hop for chain in chains for hop in hops(index, chain)]
            yield Finding(Place(file, scan.guard.line), message, macro, tuple(related))
            return


def _read_together(index: Index, macro: str) -> HeadersReadTogether:
    """By sure edges only: headers behind conditions are often alternatives, and share a guard on purpose."""
    graph = index.graph
    return HeadersReadTogether(graph.sure, graph.units, index.derived.guards[macro])


def _ways_from(index: Index, unit: str) -> dict[str, str]:
    return nearest_first(index.graph.sure.forward, unit)


def _has_guess(index: Index, chain: list[str]) -> bool:
    return any(hop and hop.is_guess for hop in map(index.hop, chain, chain[1:]))
