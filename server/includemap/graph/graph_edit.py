"""Makes the next graph from the last, one file at a time.

The work for a file is done as it comes. So a first index is built while scans still arrive, and little is left for
the end, when only one core is busy.
"""

from itertools import chain

from includemap.base.overlay import overlaid
from includemap.graph.adjacency import AdjacencyEdit
from includemap.graph.include_graph import IncludeGraph, Includes, Targets


class GraphEdit:
    """Each file may be put or dropped once."""

    def __init__(self, graph: IncludeGraph) -> None:
        self._old = graph
        self._includes: dict[str, Includes] = {}
        self._units: list[str] = []
        self._dropped: set[str] = set()
        self._edges = AdjacencyEdit(graph.edges)
        self._sure: dict[str, Targets] = {}

    def put(self, file: str, includes: Includes, _lines: object = None, unit: bool = False) -> None:
        old = self._old
        if unit and file not in old.units:
            self._units.append(file)
        if old.includes.get(file) == includes:
            return
        self._includes[file] = includes
        lines, sure, reached = includes
        all_sure = not reached and len(sure) == sum(map(len, lines))
        self._edges.put(file, sure if all_sure else tuple(dict.fromkeys(chain(*lines, reached))))
        if old.includes or not all_sure:
            self._sure[file] = sure

    def drop(self, file: str) -> None:
        self._dropped.add(file)
        self._edges.put(file, ())
        self._sure[file] = ()

    def done(self) -> IncludeGraph:
        old, dropped, edges = self._old, self._dropped, self._edges.done()
        same_units = not self._units and dropped.isdisjoint(old.units)
        changed = [*self._includes, *dropped]
        units = old.units if same_units else (old.units - dropped).union(self._units)
        return IncludeGraph(
            overlaid(old.includes, self._includes, dropped),
            # Nearly every edge is sure, so a first graph is quicker to thin out than to build again.
            (old.sure if old.includes else edges).updated(self._sure),
            old.counts.after(edges, units, changed),
        )
