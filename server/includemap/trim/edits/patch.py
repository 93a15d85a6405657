"""A unified diff that `git apply` and `patch -p1` take, byte for byte."""

import difflib
import re

from includemap.base.text import encode
from includemap.trim.source_text import as_bytes, lines_of

_ODD = re.compile(r'["\\\x00-\x1f\x7f]')


def diff(path: str, original: bytes, new_text: str) -> str:
    """A byte that is not UTF-8 stands in it as a surrogate."""
    old, new = (one.decode(errors="surrogateescape") for one in (original, encode(new_text, original)))
    lines = difflib.unified_diff(lines_of(old), lines_of(new), _name(f"a/{path}"), _name(f"b/{path}"))
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _name(path: str) -> str:
    if _ODD.search(path):
        return '"{}"'.format(_ODD.sub(lambda one: f"\\{as_bytes(one[0])[0]:03o}", path))
    return f"{path}\t" if " " in path else path
