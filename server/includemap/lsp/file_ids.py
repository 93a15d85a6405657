"""How our own requests name a file: by its URI, or by `doc:` and its path if only the docs know it."""

from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from includemap.base.wording import printable
from includemap.index.documentation import DOCUMENTED
from includemap.index.snapshot import Inclusion, Index
from includemap.lsp.app import app


def reference(file: str) -> str:
    return file if file.startswith(DOCUMENTED) else app.uris.uri(file)


def referenced(value: object) -> str:
    file = isinstance(value, str) and (value if value.startswith(DOCUMENTED) else app.uris.file(value))
    if not file:
        raise JsonRpcInvalidParams(f"expected the URI of a file, not {value!r}")
    return file


def file_json(index: Index, file: str) -> dict[str, Any]:
    page = index.page(file)
    return {
        "id": reference(file),
        "path": index.label(file),
        "brief": index.brief(file),
        "page": app.uris.uri(page) if page else None,
        "unit": file in index.graph.units,
    }


def site_json(index: Index, file: str, inclusion: Inclusion | None) -> dict[str, Any]:
    """A file, and the include in it that matters here."""
    directive = inclusion.directive if inclusion else None
    return {
        "file": file_json(index, file),
        "line": directive and directive.line,
        "start": directive.start if directive else 0,
        "end": directive.end if directive else 0,
        "written": printable(directive.written) if directive else "",
        "condition": printable(directive.condition) if directive else "",
    }
