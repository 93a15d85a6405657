"""Reads the forms of Doxygen's output that are XML: SVG graphs, file compounds and tag files."""

import math
import re

from includemap.doxygen.markup import Element, parse_xml, text_of
from includemap.doxygen.names import graph_subject, key_of, link_of
from includemap.doxygen.records import (
    Direction,
    DocGraph,
    FileRecord,
    FormError,
    Link,
    ListedInclude,
    ParsedFile,
)

_XLINK = "{http://www.w3.org/1999/xlink}"
_POINT = re.compile(r"(-?\d{1,9}(?:\.\d{1,9})?),(-?\d{1,9}(?:\.\d{1,9})?)")


def read_svg(text: str, name: str) -> ParsedFile:
    """An SVG graph states its edges and labels every node."""
    places: dict[str, int] = {}
    links: list[Link] = []
    labels, briefs, arrows = [], {}, []
    path = ""
    for group in parse_xml(text, "svg").iter("{*}g"):
        kind, title = group.get("class"), text_of(group.find("{*}title"))
        if kind == "graph":
            path = "" if title == "G" else title
        elif kind == "node":
            anchor = group.find(".//{*}a")
            href = "" if anchor is None else anchor.get(f"{_XLINK}href", "")
            if anchor is not None and (brief := " ".join(anchor.get(f"{_XLINK}title", "").split())):
                briefs[len(links)] = brief
            places[title] = len(links)
            links.append(link_of(href, "://" in href))
            labels.append("".join(line.text or "" for line in group.iter("{*}text")))
        elif kind == "edge":
            near, _, far = title.partition("->")
            arrows.append((near, far, group))
    if not links:
        raise FormError("it holds no graph")
    edges = tuple((places[near], places[far]) for near, far, _ in arrows if near in places and far in places)
    direction = graph_subject(name, path)[1] or next(
        (_direction(group) for near, far, group in arrows if near != far), None
    )
    briefs = {place: brief for place, brief in briefs.items() if brief != labels[place]}
    return ParsedFile(
        graphs=(DocGraph(name, path or labels[0], direction, tuple(links), tuple(labels), briefs, edges),)
    )


def _direction(edge: Element) -> Direction | None:
    """An included-by graph has its arrowheads at the start of each line."""
    line, head = edge.find(".//{*}path"), edge.find(".//{*}polygon")
    if line is None or head is None:
        return None
    points, corners = (
        [(float(x), float(y)) for x, y in _POINT.findall(text)]
        for text in (line.get("d", ""), head.get("points", ""))
    )
    if not points or not corners:
        return None
    at_start = math.dist(corners[0], points[0]) < math.dist(corners[0], points[-1])
    return Direction.INCLUDED_BY if at_start else Direction.INCLUDES


def read_xml(text: str, name: str) -> ParsedFile:
    if not text.strip():
        raise FormError("it is empty")
    if 'kind="file"' not in text[:4096].replace("'", '"'):
        return ParsedFile()
    root = parse_xml(text, "doxygen")
    files = []
    for compound in root.iterfind("compounddef[@kind='file']"):
        location = compound.find("location")
        path = text_of(compound.find("compoundname")) if location is None else location.get("file", "")
        includes = tuple(
            ListedInclude(include.get("refid", ""), text_of(include))
            for include in compound.iterfind("includes")
        )
        brief = text_of(compound.find("briefdescription"))
        files.append(FileRecord(compound.get("id", name), path, brief, includes, complete=True))
    return ParsedFile(tuple(files), doxygen=root.get("version", ""))


def read_tags(text: str, name: str) -> ParsedFile:
    """A tag file lists includes between documented files only."""
    if "<tagfile" not in text[:4096]:
        return ParsedFile()
    root = parse_xml(text, "tagfile")
    files = []
    for compound in root.iterfind("compound[@kind='file']"):
        includes = tuple(
            ListedInclude(include.get("id", ""), text_of(include))
            for include in compound.iterfind("includes")
        )
        path = text_of(compound.find("path")) + text_of(compound.find("name"))
        files.append(FileRecord(key_of(text_of(compound.find("filename"))), path, includes=includes))
    return ParsedFile(tuple(files), doxygen=root.get("doxygen_version", ""))
