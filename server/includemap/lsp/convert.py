"""Reads the params of `includemap/*` requests, and converts the engine's answers to JSON and protocol types."""

from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from includemap.checks.finding import Edit, Place
from includemap.features.why import Step
from includemap.index.inclusion import Inclusion, is_documented
from includemap.index.snapshot import Index, inclusion_at
from includemap.lsp.uris import Uris
from includemap.vfs.messages import printable
from includemap.vfs.text import LINE_BREAK, utf16_length

_Value = TypeVar("_Value")


def option(params: Any, name: str, default: _Value) -> _Value:
    """It must have the type of the default. `null` stands for the default."""
    value: _Value | None = getattr(params, name, None)
    if value is not None and type(value) is not type(default):
        raise JsonRpcInvalidParams(f"{name} has the wrong type")
    return default if value is None else value


def strings(params: Any, name: str) -> tuple[str, ...]:
    values = option(params, name, list[str]())
    if not all(isinstance(one, str) for one in values):
        raise JsonRpcInvalidParams(f"{name} must be a list of strings")
    return tuple(values)


def file_param(uris: Uris, params: Any, name: str = "file") -> str:
    return file_from_id(uris, getattr(params, name, None))


def file_id(uris: Uris, file: str) -> str:
    """A file's URI, or `doc:` and its path if only the docs know it."""
    return file if is_documented(file) else uris.uri(file)


def file_from_id(uris: Uris, value: object) -> str:
    file = isinstance(value, str) and (value if is_documented(value) else uris.file(value))
    if not file:
        raise JsonRpcInvalidParams(f"expected the URI of a file, not {value!r}")
    return file


def file_json(uris: Uris, index: Index, file: str) -> dict[str, Any]:
    page = index.page(file)
    return {
        "id": file_id(uris, file),
        "path": index.label(file),
        "brief": index.brief(file),
        "page": uris.uri(page) if page else None,
        "unit": file in index.graph.units,
    }


def line_json(index: Index, file: str, line: int) -> dict[str, Any]:
    """Whether a line is an include, and whether that leads to a file."""
    inclusion = inclusion_at(index, file, line)
    return {
        "written": printable(inclusion.directive.written) if inclusion and inclusion.directive else "",
        "unresolved": bool(inclusion and not inclusion.targets),
    }


def site_json(uris: Uris, index: Index, file: str, inclusion: Inclusion | None) -> dict[str, Any]:
    """A file, and the include in it that matters here."""
    directive = inclusion.directive if inclusion else None
    return {
        "file": file_json(uris, index, file),
        "line": directive and directive.line,
        "start": directive.start if directive else 0,
        "end": directive.end if directive else 0,
        "written": printable(directive.written) if directive else "",
        "condition": printable(str(directive.condition)) if directive and directive.condition else "",
    }


def step_json(uris: Uris, index: Index, step: Step) -> dict[str, Any]:
    """A site that has a line in a system header too, where the index holds no directive."""
    return site_json(uris, index, step.file, step.inclusion) | {"line": step.line}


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
