"""Files and places as the protocol names them, in the spelling that the client used."""

import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, unquote_to_bytes, urlsplit

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from includemap.checks.finding import Edit, Place
from includemap.index.inclusion import Inclusion, is_documented
from includemap.index.snapshot import Index, inclusion_at
from includemap.vfs.disk import real_path
from includemap.vfs.messages import printable
from includemap.vfs.paths import folder_of, is_under, name_of
from includemap.vfs.text import LINE_BREAK, utf16_length

# JOINED: URIs to file identities and back, in the spelling that the client used.
_DRIVE = re.compile(r"/?([A-Za-z]):(?=/|$)")


def path_of(uri: str, windows: bool = os.name == "nt") -> str | None:
    """None for a URI that names no file, such as `untitled:`."""
    parts = urlsplit(uri)
    path = os.fsdecode(unquote_to_bytes(parts.path))
    if parts.scheme != "file" or "\0" in path:
        return None
    if parts.netloc not in ("", "localhost"):
        return f"//{parts.netloc}{path}"
    drive = _DRIVE.match(path) if windows else None
    return f"{drive[1].upper()}:{path[drive.end() :]}" if drive else path


def uri_of(path: str) -> str:
    if path.startswith("//"):
        return f"file:{quote(os.fsencode(path))}"
    return (
        f"file://{quote(os.fsencode(path))}"
        if path.startswith("/")
        else f"file:///{path[:2]}{quote(path[2:])}"
    )


class Uris:
    def __init__(self) -> None:
        self.page_scheme = ""  # in which the client shows Doxygen pages, if it does
        self._roots: dict[str, str] = {}  # real path → URI, innermost first
        self._open: dict[str, str] = {}  # URI → real path
        self._spellings: dict[str, str] = {}  # real path → URI

    @property
    def roots(self) -> list[str]:
        return list(self._roots)

    def set_roots(self, uris: Iterable[str]) -> None:
        roots = {file: uri.rstrip("/") for uri in uris if (file := self.file(uri))}
        self._roots = dict(sorted(roots.items(), key=lambda root: -len(root[0])))

    def opened(self, uri: str) -> str | None:
        if file := self.file(uri):
            self._open[uri], self._spellings[file] = file, uri
        return file

    def closed(self, uri: str) -> str | None:
        """The file, unless it is still open under another spelling."""
        file = self._open.pop(uri, None)
        self._spellings = {real: spelling for spelling, real in self._open.items()}
        return None if file in self._spellings else file

    def open_file(self, uri: str) -> str | None:
        return self._open.get(uri)

    def file(self, uri: str) -> str | None:
        if uri in self._open:
            return self._open[uri]
        path = path_of(uri)
        return real_path(path) if path else None

    def future_file(self, uri: str) -> str | None:
        """The path that a rename will give, which may differ from the old one in letter case alone."""
        path = path_of(uri)
        return f"{real_path(folder_of(path))}/{name_of(path)}" if path else None

    def page(self, label: str, page: str) -> str:
        """Where to open the file that has this label, and no source here."""
        if not self.page_scheme:
            return self.uri(page)
        return f"{self.page_scheme}:/{quote(label.lstrip('/'))}?{quote(self.uri(page), safe='')}"

    def uri(self, file: str) -> str:
        if file in self._spellings:
            return self._spellings[file]
        for root, uri in self._roots.items():
            if is_under(file, root):
                return uri + quote(os.fsencode(file[len(root) :]))
        return uri_of(file)


# JOINED: How our own requests name a file: by its URI, or by `doc:` and its path if only the docs know it.
def reference(uris: Uris, file: str) -> str:
    return file if is_documented(file) else uris.uri(file)


def referenced(uris: Uris, value: object) -> str:
    file = isinstance(value, str) and (value if is_documented(value) else uris.file(value))
    if not file:
        raise JsonRpcInvalidParams(f"expected the URI of a file, not {value!r}")
    return file


def file_json(uris: Uris, index: Index, file: str) -> dict[str, Any]:
    page = index.page(file)
    return {
        "id": reference(uris, file),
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


# JOINED: The engine's places and edits as protocol types.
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
