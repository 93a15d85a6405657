"""What makes Doxygen list other includes than a file has."""

import re

from includemap.scan import lexer

_COND = re.compile(r"cond(?<=[@\\]cond)\b")  # a pattern that begins with a word is faster
_MODULE_IMPORT = re.compile(r"^[ \t]*(?:export[ \t]+)?import\b", re.MULTILINE)
# What may stand between a file's includes and its module imports, which precede its declarations.
_PREAMBLE = re.compile(
    rf"(?:{lexer.BLANK.pattern}(?:#.*|(?:export\s++)?module\b[^;\n]*+;)){{0,16}}+{lexer.BLANK.pattern}"
)
_NEAR = 2048  # how far past the preamble module imports are looked for, which bounds the cost per file


def differs_for_doxygen(text: str, after_includes: int) -> bool:
    head = text[:after_includes]
    if ("@" in head or "\\" in head) and _COND.search(head):
        return True
    end = _PREAMBLE.match(text, after_includes)
    assert end
    near = end.end() + _NEAR
    return text.find("import", 0, near) >= 0 and _MODULE_IMPORT.search(text, 0, near) is not None
