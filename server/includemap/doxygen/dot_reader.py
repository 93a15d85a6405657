"""Reads the `.dot` files that Doxygen keeps under DOT_CLEANUP=NO."""

import html
import re

from includemap.doxygen.names import link_of
from includemap.doxygen.records import Direction, DocGraph, FormError, Link, ParsedFile

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_GRAPH = re.compile(rf"digraph\s+({_STRING}|\w+)")
_STATEMENT = re.compile(r"^[ \t]*(Node\d+)(?: *-> *(Node\d+))? *\[(.*)", re.MULTILINE)
_ATTRIBUTE = re.compile(rf"\b(\w{{1,20}})=({_STRING}|\w*)")
_ESCAPE = re.compile(r"\\(.)")


def read_dot(text: str, name: str) -> ParsedFile:
    graph = _GRAPH.search(text)
    if not graph or "}" not in text[text.rfind("]") :]:
        raise FormError("it is cut short" if graph else "it holds no graph")
    places: dict[str, int] = {}
    links: list[Link] = []
    labels, briefs, arrows = [], {}, []
    direction = None
    for node, far, rest in _STATEMENT.findall(text.replace("\r", "\n")):
        attributes = {key: _value(value) for key, value in _ATTRIBUTE.findall(rest)}
        if far:
            arrows.append((node, far))
            direction = Direction.INCLUDED_BY if attributes.get("dir") == "back" else Direction.INCLUDES
            continue
        if brief := " ".join(attributes.get("tooltip", "").split()):
            briefs[len(links)] = brief
        places[node] = len(links)
        links.append(link_of(attributes.get("URL", "")))
        labels.append(attributes.get("label", ""))
    if not links:
        raise FormError("it holds no graph")
    path = labels[0] if graph[1] == "G" else _value(graph[1])
    edges = tuple((places[near], places[far]) for near, far in arrows if near in places and far in places)
    return ParsedFile(graphs=(DocGraph(name, path, direction, tuple(links), tuple(labels), briefs, edges),))


def _value(text: str) -> str:
    text = text[1:-1] if text.startswith('"') else text
    # `\l` is where Doxygen wrapped a long label.
    text = _ESCAPE.sub(lambda escape: "" if escape[1] == "l" else escape[1], text)
    return re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), text)
