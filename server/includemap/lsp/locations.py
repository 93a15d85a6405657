"""The engine's places and edits as protocol types."""

from lsprotocol import types

from includemap.base.text import LINE_BREAK, utf16_length
from includemap.checks.finding import Edit, Place
from includemap.index.origins import is_documented
from includemap.index.snapshot import Index
from includemap.lsp.uris import Uris


def span(line: int, start: int, end: int) -> types.Range:
    return types.Range(types.Position(line - 1, start), types.Position(line - 1, end))


def range_of(place: Place, text: str | None = None) -> types.Range:
    """With the file's text, a place that has no columns covers its line."""
    line = place.line or 1
    if place.end or text is None:
        return span(line, place.start, place.end or place.start)
    lines = LINE_BREAK.split(text, line)
    return span(line, 0, utf16_length(lines[line - 1]) if line <= len(lines) else 0)


def uri_for(uris: Uris, index: Index, file: str) -> str | None:
    """A file that only the docs know is opened as its page, if it has one."""
    if not is_documented(file):
        return uris.uri(file)
    return uris.page(index.label(file), page) if (page := index.page(file)) else None


def location(uris: Uris, index: Index, place: Place) -> types.Location | None:
    uri = uri_for(uris, index, place.file)
    return types.Location(uri, range_of(place)) if uri else None


def text_edit(edit: Edit, text: str) -> types.TextEdit:
    ending = LINE_BREAK.search(text)
    replaced = types.Range(
        types.Position(edit.line - 1, edit.start), types.Position(edit.end_line - 1, edit.end)
    )
    return types.TextEdit(replaced, edit.text.replace("\n", ending[0] if ending else "\n"))
