"""How our own requests name a file: by its URI, or by `doc:` and its path if only the docs know it."""

from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from includemap.base.wording import printable
from includemap.features.cursor import inclusion_at
from includemap.index.inclusion import Inclusion
from includemap.index.origins import is_documented
from includemap.index.snapshot import Index
from includemap.lsp.uris import Uris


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
