"""Reads Graphviz image maps: a `.map` file, or its copy in a page."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress

from includemap.doxygen.areas import Area, parse_map
from includemap.doxygen.proof import proven_edges
from includemap.doxygen.records import Direction, Drawing, Edges, FormError, Link, Reading

_NODE_ID = re.compile(r"[nN]ode(\d{1,6})")
_EDGE_ID = re.compile(r"edge\d+_Node(\d{1,6})_Node(\d{1,6})")
_MAP_START = re.compile(r"(?i)<map\s")
_MAP_END = re.compile(r"(?i)</map\s*>")
_OLDEST, _MIDDLE, _NEWEST = "1.8.14 or earlier", "1.8.15 to 1.9.6", "1.9.7 or later"


def read_map(text: str, name: str) -> Reading:
    text = text.replace("\xa0", " ")  # a copy from a web page has no-break spaces
    start = _MAP_START.search(text)
    if not start:
        raise FormError("it holds no <map>" if text.strip() else "it is empty")
    end = _MAP_END.search(text, start.end())
    if not end:
        raise FormError("it is cut short: no </map>")
    element, areas = parse_map(text[start.start() : end.end()])
    path = element.get("id") or element.get("name") or ""
    drawing, doxygen = drawing_of(areas, name, "" if path == "G" else path, None)
    return Reading(drawings=(drawing,), doxygen=doxygen)


@dataclass
class _Nodes:
    """What the areas of a map say. A node's place is its index in `links`."""

    ids: list[int] = field(default_factory=list)  # pages drop them
    links: list[Link] = field(default_factory=list)
    briefs: dict[int, str] = field(default_factory=dict)
    stated: list[tuple[int, int]] = field(default_factory=list)  # edges between ids
    doxygen: str = _MIDDLE

    def add(self, areas: Iterable[Area]) -> None:
        for shape, area_id, (link, brief) in areas:
            if (number := _node_number(area_id)) is not None:
                self.ids.append(number)
                if area_id[0] == "N":
                    self.doxygen = _NEWEST
            elif edge := _EDGE_ID.fullmatch(area_id):
                self.stated.append((int(edge[1]), int(edge[2])))
                continue
            elif shape.lower() != "rect":
                continue
            if not self.links and (self.ids[0] != 1 if self.ids else link):  # no area for the root
                self.doxygen = _OLDEST
                self.links.append("")
                self.ids[:0] = [1] if self.ids else []
            if brief is not None:
                self.briefs[len(self.links)] = brief
            self.links.append(link)


@lru_cache(maxsize=4096)
def _node_number(area_id: str) -> int | None:
    node = _NODE_ID.fullmatch(area_id)
    return int(node[1]) if node else None


def drawing_of(
    areas: Iterable[Area], name: str, path: str, direction: Direction | None
) -> tuple[Drawing, str]:
    """The graph in a map's areas, and the Doxygen versions that write such a map."""
    nodes = _Nodes()
    nodes.add(areas)
    if not nodes.links:
        return Drawing(name, path, direction, ("",), (), {}, ()), _OLDEST
    has_gaps = nodes.doxygen == _OLDEST and max(nodes.ids, default=0) > len(nodes.ids)
    drawing = Drawing(name, path, direction, tuple(nodes.links), (), nodes.briefs, *_edges(nodes), has_gaps)
    return drawing, nodes.doxygen


def _edges(nodes: _Nodes) -> tuple[Edges, Edges | None]:
    """A Drawing's `edges` and `leaf_edges`."""
    ids, links = nodes.ids, nodes.links
    if len(ids) != len(links):
        # Without ids, what follows the root is still one of its neighbours.
        return ((0, 1),) if len(links) > 1 and nodes.doxygen != _OLDEST else (), ()
    places = dict(zip(ids, range(len(ids)), strict=True))

    def between_places(edges: list[tuple[int, int]]) -> Edges:
        return tuple((places[near], places[far]) for near, far in edges if near in places and far in places)

    if nodes.doxygen == _NEWEST:
        return between_places(nodes.stated), ()
    proven = proven_edges(ids[1:])
    if proven is None:
        raise FormError("its areas are not in an order that Graphviz writes")
    linked = {1, *compress(ids, links)}
    # In the oldest maps a gap is an unlinked node. In later ones it is an area that was lost.
    leaves = set(range(1, max(ids) + 1) if nodes.doxygen == _OLDEST else ids) - linked
    assumed = proven_edges(ids[1:], leaves) if leaves else proven
    return between_places(proven), None if assumed is None else between_places(assumed)
