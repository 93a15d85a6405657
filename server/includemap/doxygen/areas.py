"""The `<area>` tags of an image map, without their geometry."""

import re
from collections.abc import Iterable
from functools import lru_cache

from includemap.doxygen.markup import Element, parse_html
from includemap.doxygen.names import decode, key_of, link_of
from includemap.doxygen.records import FormError, Link

Subject = tuple[Link, str | None]  # what an area links to, and its brief
Area = tuple[str, str, Subject]  # after its shape and its id

_GRAPHVIZ_AREA = re.compile(
    r'<area shape="(\w++)" id="(\w++)"((?: (?:href|target|title)="[^"]*+")*+) alt="" coords="[\d,]*+"/>'
)
_EMPTY_MAP = re.compile(r'<map(?: \w++="[^"]*+")*+>\s*+</map>')


def parse_map(markup: str) -> tuple[Element, Iterable[Area]]:
    """A <map> tag and its areas.

    A project's graphs show the same files over and over. So in a map that is just as Graphviz
    wrote it, the areas are cut out, and each distinct one is parsed once.
    """
    pieces = _GRAPHVIZ_AREA.split(markup)
    if _EMPTY_MAP.fullmatch(rest := "".join(pieces[::4])):
        return _first("map", rest), zip(pieces[1::4], pieces[2::4], map(_parsed, pieces[3::4]), strict=True)
    element = _first("map", markup)
    return element, areas_of(element)


def areas_of(element: Element) -> Iterable[Area]:
    return ((one.get("shape", "rect"), one.get("id", ""), _subject(one)) for one in element.iter("area"))


def _first(tag: str, markup: str) -> Element:
    element = next(parse_html(markup).iter(tag), None)
    if element is None:
        raise FormError(f"its <{tag}> tag is damaged")
    return element


@lru_cache(maxsize=65536)
def _parsed(attributes: str) -> Subject:
    return _subject(_first("area", f"<area{attributes}/>"))


def _subject(area: Element) -> Subject:
    href, title = area.get("href"), area.get("title", " ")
    link = link_of(href, area.get("target") is not None) if href else ""
    return link, None if title == " " or _is_label(title, link) else " ".join(title.split())


def _is_label(title: str, link: Link) -> bool:
    """The oldest maps show a node's label where it has no brief."""
    name = decode(key_of(link)).rpartition("/")[2]
    return bool(name) and title.endswith(name)
