"""Converts URIs to real paths, and back in the spelling that the client used.

The roots are read before pygls is loaded, so this module must not import it.
"""

import os
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote_to_bytes, urlsplit

from includemap.vfs.disk import real_path
from includemap.vfs.paths import folder_of, is_under, name_of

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
        """The URI that opens a Doxygen page, for a file that has no source in the workspace."""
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
