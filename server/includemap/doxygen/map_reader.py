"""Reads Graphviz image maps: a `.map` file, or its copy in a page."""

import re
from dataclasses import dataclass, field

from includemap.doxygen.markup import Element, parse_html
from includemap.doxygen.names import decode, key_of, link_of
from includemap.doxygen.proof import proven_edges
from includemap.doxygen.records import Direction, Drawing, Edges, FormError, Link, Reading

_NODE_ID = re.compile(r"([nN])ode(\d{1,6})")
_EDGE_ID = re.compile(r"edge\d+_Node(\d{1,6})_Node(\d{1,6})")
_MAP_START = re.compile(r"(?i)<map\s")
_MAP_END = re.compile(r"(?i)</map\s*>")
# These say nothing about the graph, and are half of the parser's work.
_GEOMETRY = re.compile(r' (?:shape="rect"|alt="" coords="[\d,]*+")')
_OLDEST, _MIDDLE, _NEWEST = "1.8.14 or earlier", "1.8.15 to 1.9.6", "1.9.7 or later"


def read_map(text: str, name: str) -> Reading:
    text = text.replace("\xa0", " ")  # a copy from a web page has no-break spaces
    start = _MAP_START.search(text)
    if not start:
        raise FormError("it holds no <map>" if text.strip() else "it is empty")
    end = _MAP_END.search(text, start.end())
    if not end:
        raise FormError("it is cut short: no </map>")
    element = next(parse_html(_GEOMETRY.sub("", text[start.start() : end.end()])).iter("map"), None)
    if element is None:
        raise FormError("its <map> tag is damaged")
    path = element.get("id") or element.get("name") or ""
    drawing, doxygen = drawing_of(element, name, "" if path == "G" else path, None)
    return Reading(drawings=(drawing,), doxygen=doxygen)


@dataclass
class _Areas:
    """What the areas of a map say. A node's place is its index in `links`."""

    ids: list[int] = field(default_factory=list)  # of the nodes; pages drop them
    links: list[Link] = field(default_factory=list)
    briefs: dict[int, str] = field(default_factory=dict)
    stated: list[tuple[int, int]] = field(default_factory=list)  # edges between ids
    doxygen: str = _MIDDLE

    def add(self, area: Element) -> None:
        area_id = area.get("id", "")
        if node := _NODE_ID.fullmatch(area_id):
            self.ids.append(int(node[2]))
            if node[1] == "N":
                self.doxygen = _NEWEST
            self._add_node(area)
        elif edge := _EDGE_ID.fullmatch(area_id):
            self.stated.append((int(edge[1]), int(edge[2])))
        elif area.get("shape", "rect").lower() == "rect":
            self._add_node(area)

    def _add_node(self, area: Element) -> None:
        href = area.get("href")
        link = link_of(href, area.get("target") is not None) if href else ""
        if not self.links and (self.ids[0] != 1 if self.ids else link):  # no area for the root
            self.doxygen = _OLDEST
            self.links.append("")
            self.ids[:0] = [1] if self.ids else []
        title = area.get("title", " ")
        if title != " " and not _is_label(title, link):
            self.briefs[len(self.links)] = " ".join(title.split())
        self.links.append(link)

    def between_places(self, edges: list[tuple[int, int]]) -> Edges:
        places = {node: place for place, node in enumerate(self.ids)}
        return tuple((places[near], places[far]) for near, far in edges if near in places and far in places)


def _is_label(title: str, link: Link) -> bool:
    """The oldest maps show a node's label where it has no brief."""
    name = decode(key_of(link)).rpartition("/")[2]
    return bool(name) and title.endswith(name)


def drawing_of(element: Element, name: str, path: str, direction: Direction | None) -> tuple[Drawing, str]:
    """The graph in a <map>, and the Doxygen versions that write such a map."""
    areas = _Areas()
    for area in element.iter("area"):
        areas.add(area)
    if not areas.links:
        return Drawing(name, path, direction, ("",), (), {}, ()), _OLDEST
    has_gaps = areas.doxygen == _OLDEST and max(areas.ids, default=0) > len(areas.ids)
    drawing = Drawing(name, path, direction, tuple(areas.links), (), areas.briefs, *_edges(areas), has_gaps)
    return drawing, areas.doxygen


def _edges(areas: _Areas) -> tuple[Edges, Edges | None]:
    """A Drawing's `edges` and `leaf_edges`."""
    ids, links = areas.ids, areas.links
    if len(ids) != len(links):
        # Without ids, what follows the root is still one of its neighbours.
        return ((0, 1),) if len(links) > 1 and areas.doxygen != _OLDEST else (), ()
    if areas.doxygen == _NEWEST:
        return areas.between_places(areas.stated), ()
    proven = proven_edges(ids[1:])
    if proven is None:
        raise FormError("its areas are not in an order that Graphviz writes")
    linked = {1, *(node for node, link in zip(ids, links, strict=True) if link)}
    # In the oldest maps a gap is an unlinked node. In later ones it is an area that was lost.
    leaves = set(range(1, max(ids) + 1) if areas.doxygen == _OLDEST else ids) - linked
    assumed = proven_edges(ids[1:], leaves) if leaves else proven
    return areas.between_places(proven), None if assumed is None else areas.between_places(assumed)
