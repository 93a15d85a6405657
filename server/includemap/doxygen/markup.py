"""Lenient parsing. No parser here loads a DTD or an entity, or uses the network."""

import re
from typing import TypeAlias

from lxml import etree

from includemap.doxygen.records import FormError

Element: TypeAlias = etree._Element  # noqa: SLF001  (lxml documents its element type under this name)

# Doxygen passes a brief's control characters and unknown entities through to its output.
_CONTROL = bytes([*range(9), 11, 12, *range(14, 32)])
_NOT_XML_ENTITY = re.compile(
    r"&(?!(?:amp|lt|gt|quot|apos|#0*(?:9|10|13|3[2-9]|[4-9]\d|[1-9]\d{2,3})|#x[2-9a-fA-F]\w);)"
)


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, _CONTROL)


def parse_html(text: str) -> Element:
    root = etree.fromstring(_bytes(text), etree.HTMLParser(encoding="utf-8", no_network=True))
    if root is None:
        raise FormError("it holds no markup")
    return root


def parse_xml(text: str, root_tag: str) -> Element:
    """Parses from the root element on, which leaves any DOCTYPE unread."""
    start, end = text.find(f"<{root_tag}"), text.rfind(f"</{root_tag}>")
    if start < 0 or end < 0:
        raise FormError(f"it is cut short: no </{root_tag}>")
    body = _NOT_XML_ENTITY.sub("&amp;", f"{text[start:end]}</{root_tag}>")
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, load_dtd=False)
    try:
        return etree.fromstring(_bytes(body), parser)
    except etree.XMLSyntaxError as error:
        raise FormError(f"it is not well-formed XML: {error.msg}") from error


def text_of(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(map(str, element.itertext())).split())
