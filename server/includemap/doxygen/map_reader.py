"""Reads Graphviz image maps: a `.map` file, or its copy in a page."""

import re

from includemap.doxygen.markup import Element, parse_html
from includemap.doxygen.names import decode, key_of, link_of
from includemap.doxygen.proof import proven_edges
from includemap.doxygen.records import Direction, Drawing, Edges, FormError, Reading

_NODE_ID = re.compile(r"([nN])ode(\d{1,6})")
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
    element = next(parse_html(text[start.start() : end.end()]).iter("map"), None)
    if element is None:
        raise FormError("its <map> tag is damaged")
    path = element.get("id") or element.get("name") or ""
    drawing, doxygen = drawing_of(element, name, "" if path == "G" else path, None)
    return Reading(drawings=(drawing,), doxygen=doxygen)


def drawing_of(element: Element, name: str, path: str, direction: Direction | None) -> tuple[Drawing, str]:
    """The graph in a <map>, and the Doxygen versions that write such a map."""
    ids: list[int] = []
    links: list[str] = []
    briefs: dict[int, str] = {}
    stated: list[tuple[int, int]] = []
    doxygen = _MIDDLE
    for area in element.iter("area"):
        area_id = area.get("id", "")
        if node := _NODE_ID.fullmatch(area_id):
            ids.append(int(node[2]))
            if node[1] == "N":
                doxygen = _NEWEST
        elif edge := _EDGE_ID.fullmatch(area_id):
            stated.append((int(edge[1]), int(edge[2])))
            continue
        elif area.get("shape", "rect").lower() != "rect":
            continue
        href = area.get("href")
        link = link_of(href, area.get("target") is not None) if href else ""
        if not links and (ids[0] != 1 if ids else link):  # no area for the root
            doxygen = _OLDEST
            links.append("")
            ids[:0] = [1] if ids else []
        title = area.get("title", " ")
        # The oldest maps show a node's label where it has no brief.
        if title != " " and not (link and title.endswith(decode(key_of(link)).rpartition("/")[2] or "\0")):
            briefs[len(links)] = " ".join(title.split())
        links.append(link)
    if not links:
        return Drawing(name, path, direction, ("",), (), {}, ()), _OLDEST
    edges: Edges
    leaf_edges: Edges | None = ()
    places = {node: place for place, node in enumerate(ids)}
    if len(ids) != len(links):
        # Pages drop the ids. What follows the root is still one of its neighbours.
        edges = ((0, 1),) if len(links) > 1 and doxygen != _OLDEST else ()
    elif doxygen == _NEWEST:
        edges = tuple((places[near], places[far]) for near, far in stated if near in places and far in places)
    else:
        proven = proven_edges(ids[1:])
        if proven is None:
            raise FormError("its areas are not in an order that Graphviz writes")
        edges = tuple((places[near], places[far]) for near, far in proven)
        linked = {1, *(node for node, link in zip(ids, links, strict=True) if link)}
        # In the oldest maps a gap is an unlinked node. In later ones it is an area that was lost.
        if leaves := set(range(1, max(ids) + 1) if doxygen == _OLDEST else ids) - linked:
            proven = proven_edges(ids[1:], leaves)
        leaf_edges = None if proven is None else tuple((places[near], places[far]) for near, far in proven)
    has_gaps = doxygen == _OLDEST and max(ids, default=0) > len(ids)
    return Drawing(name, path, direction, tuple(links), (), briefs, edges, leaf_edges, has_gaps), doxygen
