"""Joins the report's contents and the files of `web/` into one HTML file."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Mapping
from importlib import resources
from string import Template
from typing import Any

# Each comes after those that it imports. They are joined into one module, so their top-level names must differ.
_MODULES = ("text", "elements", "layers", "architecture", "tables", "treemap", "report")
_IMPORT = re.compile(r"(?m)^import [^;]+;\n")


def as_page(contents: Mapping[str, Any]) -> str:
    script = "".join(_IMPORT.sub("", _read(f"{name}.js")) for name in _MODULES)
    # With no `<` in it, no path can end the element or open a comment.
    data = json.dumps(contents, separators=(",", ":")).replace("<", r"\u003c")
    return Template(_read("report.html")).substitute(
        name=html.escape(contents["name"]),
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        page_styles=f"<style>{_read('report.css')}</style>",
        view_styles=f"<style>{_read('view.css')}{_read('architecture.css')}</style>",
        scripts=f'<script id="contents" type="application/json">{data}</script>\n'
        f'<script type="module">{script}</script>',
    )


def _read(name: str) -> str:
    return (resources.files("includemap") / "web" / name).read_text("utf-8")
