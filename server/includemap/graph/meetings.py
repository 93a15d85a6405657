"""Which of some headers are read together by a unit, in time that follows the graph and not the pairs."""

from collections.abc import Iterator, Sequence, Set
from itertools import islice

from includemap.base.bits import positions
from includemap.graph.adjacency import Adjacency, reach, smaller_reach
from includemap.graph.marks import by_node, spread_down, spread_up


class Meetings:
    def __init__(self, graph: Adjacency, units: Set[str], headers: Sequence[str]) -> None:
        self._headers = headers
        self._units = sorted(_reading_several(graph, units, headers))
        below = graph.among(reach(graph.forward, self._units))
        header_bits = {header: at for at, header in enumerate(headers)}
        unit_bits = {unit: at for at, unit in enumerate(self._units)}
        read = by_node(spread_up(below, lambda file: 1 << header_bits[file] if file in header_bits else 0))
        self._met = by_node(spread_down(below, lambda file: read[file] if file in unit_bits else 0))
        self._readers = by_node(
            spread_down(below, lambda file: 1 << unit_bits[file] if file in unit_bits else 0)
        )

    def of(self, header: str, most_units: int) -> Iterator[tuple[str, list[str]]]:
        """Each other header that meets this one, with the first few units in which it does."""
        for other in map(self._headers.__getitem__, positions(self._met.get(header, 0))):
            if other != header:
                both = positions(self._readers[header] & self._readers[other])
                yield other, [self._units[at] for at in islice(both, most_units)]


def _reading_several(graph: Adjacency, units: Set[str], headers: Sequence[str]) -> set[str]:
    """Any two headers differ in some bit of their number. So we halve them by each bit, and hold half against half."""
    found: set[str] = set()
    for bit in range((len(headers) - 1).bit_length()):
        halves = [[one for at, one in enumerate(headers) if at >> bit & 1 == side] for side in (0, 1)]
        rarer, above = smaller_reach(graph.backward, *halves)
        readers = above & units
        below = reach(graph.forward, readers)
        if met := below.intersection(halves[1 - rarer]):
            found |= readers & reach(graph.backward, met, within=below)
    return found
