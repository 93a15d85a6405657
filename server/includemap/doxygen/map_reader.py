"""Reads Graphviz image maps: a `.map` file, or its copy in a page.

Before Doxygen 1.9.7 a map lists no edges, and `proven_edges` recovers some.
"""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, filterfalse
from operator import gt

from includemap.doxygen.markup import Element, parse_html
from includemap.doxygen.names import decode, key_of, link_of
from includemap.doxygen.records import Direction, DocGraph, Edges, FormError, Link, ParsedFile

_GRAPHVIZ_AREA = re.compile(
    r'<area shape="(\w++)" id="(\w++)"((?: (?:href|target|title)="[^"]*+")*+) alt="" coords="[\d,]*+"/>'
)
_EMPTY_MAP = re.compile(r'<map(?: \w++="[^"]*+")*+>\s*+</map>')
_NODE_ID = re.compile(r"[nN]ode(\d{1,6})")
_EDGE_ID = re.compile(r"edge\d+_Node(\d{1,6})_Node(\d{1,6})")
_MAP_START = re.compile(r"(?i)<map\s")
_MAP_END = re.compile(r"(?i)</map\s*>")
# The ranges of Doxygen versions whose maps can be told apart.
_OLDEST, _MIDDLE, _NEWEST = "1.8.14 or earlier", "1.8.15 to 1.9.6", "1.9.7 or later"

_Target = tuple[Link, str | None]  # what an area links to, and its brief
_Area = tuple[str, str, _Target]  # the shape, the id and the target of an <area>


def read_map(text: str, name: str) -> ParsedFile:
    text = text.replace("\xa0", " ")  # a copy from a web page has no-break spaces
    start = _MAP_START.search(text)
    if not start:
        raise FormError("it holds no <map>" if text.strip() else "it is empty")
    end = _MAP_END.search(text, start.end())
    if not end:
        raise FormError("it is cut short: no </map>")
    element, areas = parse_map(text[start.start() : end.end()])
    path = element.get("id") or element.get("name") or ""
    graph, doxygen = graph_of(areas, name, "" if path == "G" else path, None)
    return ParsedFile(graphs=(graph,), doxygen=doxygen)


def parse_map(markup: str) -> tuple[Element, Iterable[_Area]]:
    """A <map> tag and its areas.

    A project's graphs show the same files over and over. So in a map that is just as Graphviz
    wrote it, the areas are cut out, and each distinct one is parsed once.
    """
    pieces = _GRAPHVIZ_AREA.split(markup)
    if _EMPTY_MAP.fullmatch(rest := "".join(pieces[::4])):
        return _first("map", rest), zip(
            pieces[1::4], pieces[2::4], map(_parse_attributes, pieces[3::4]), strict=True
        )
    element = _first("map", markup)
    return element, areas_of(element)


def areas_of(element: Element) -> Iterable[_Area]:
    return ((one.get("shape", "rect"), one.get("id", ""), _target_of(one)) for one in element.iter("area"))


def _first(tag: str, markup: str) -> Element:
    element = next(parse_html(markup).iter(tag), None)
    if element is None:
        raise FormError(f"its <{tag}> tag is damaged")
    return element


@lru_cache(maxsize=65536)
def _parse_attributes(attributes: str) -> _Target:
    return _target_of(_first("area", f"<area{attributes}/>"))


def _target_of(area: Element) -> _Target:
    href, title = area.get("href"), area.get("title", " ")
    link = link_of(href, area.get("target") is not None) if href else ""
    return link, None if title == " " or _is_label(title, link) else " ".join(title.split())


def _is_label(title: str, link: Link) -> bool:
    """The oldest maps show a node's label where it has no brief."""
    name = decode(key_of(link)).rpartition("/")[2]
    return bool(name) and title.endswith(name)


@dataclass
class _Nodes:
    """What the areas of a map say. A node's place is its index in `links`."""

    ids: list[int] = field(default_factory=list)  # pages drop them
    links: list[Link] = field(default_factory=list)
    briefs: dict[int, str] = field(default_factory=dict)
    stated: list[tuple[int, int]] = field(default_factory=list)  # edges between ids
    doxygen: str = _MIDDLE

    def add(self, areas: Iterable[_Area]) -> None:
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


def graph_of(
    areas: Iterable[_Area], name: str, path: str, direction: Direction | None
) -> tuple[DocGraph, str]:
    """The graph in a map's areas, and the Doxygen versions that write such a map."""
    nodes = _Nodes()
    nodes.add(areas)
    if not nodes.links:
        return DocGraph(name, path, direction, ("",), (), {}, ()), _OLDEST
    has_gaps = nodes.doxygen == _OLDEST and max(nodes.ids, default=0) > len(nodes.ids)
    graph = DocGraph(name, path, direction, tuple(nodes.links), (), nodes.briefs, *_edges(nodes), has_gaps)
    return graph, nodes.doxygen


def _edges(nodes: _Nodes) -> tuple[Edges, Edges | None]:
    """A DocGraph's `edges` and `leaf_edges`."""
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


def proven_edges(order: list[int], leaves: Collection[int] = ()) -> list[tuple[int, int]] | None:
    """The direct edges that the order of a map's areas proves. None if no graph gives that order.

    `order` has the node ids after the root (1), as the areas list them. `leaves` are assumed to have no children.

    Node ids are a depth-first preorder. Graphviz writes the root, then for each node in id order
    its children not yet written, ascending. So if m(v) is the lowest-numbered node with an edge to
    v, then m(v) < v, m never falls along the areas, and it rises wherever the id drops. That bounds
    m(v) from both sides, and where the bounds meet the edge is proven. This holds with cycles and
    with truncation. Coordinates would not, so they are never read.
    """
    present = {1, *order}
    if len(present) != len(order) + 1 or min(present) < 1:
        return None
    parents = list(filterfalse(leaves.__contains__, range(1, max(present) + 1)))
    # Both bounds are places in `parents`. We go backwards, so the lower starts at the count of drops.
    lowest, highest = sum(map(gt, order, order[1:])), len(parents) - 1
    edges = set()
    following = max(present)
    for node in reversed(order):
        if following < node:
            lowest -= 1
            highest -= 1
        following = node
        if highest >= 0 and parents[highest] >= node:
            highest = bisect_left(parents, node) - 1
        if highest < lowest:
            return None
        if highest == lowest and (parent := parents[highest]) in present:
            edges.add((parent, node))
            # In a preorder, a node that has any new child has the next id as its first.
            if parent + 1 in present:
                edges.add((parent, parent + 1))
    return sorted(edges)
