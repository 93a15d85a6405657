"""Reads the lines of C++20 modules: `module`, `import`, and their `export` forms.

The standard makes each a directive that fills one line and that no macro can produce, so no parser is needed.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from includemap.cpp.lexer import HEADER_NAME, code_of
from includemap.vfs.text import utf16_length, with_newlines

_MAY_BE_ONE = re.compile(r"\n[ \t]*+(?:/\*.*\*/[ \t]*+)?(?:export|import|module)\b")
_DOTTED = r"[^\W\d]\w*+(?:[ \t]*+\.[ \t]*+\w++)*+"
_LINE = re.compile(
    rf"(?m)^(?<!\\\n)[ \t]*+(?P<export>export[ \t]++)?(?P<keyword>import|module)\b[ \t]*+"
    rf'(?:(?P<header>""|<[^>\n]++>)|(?P<name>(?:{_DOTTED})?[ \t]*+(?::[ \t]*+{_DOTTED})?))'
    r"[ \t]*+(?:\[\[[^\n;]*+)?;"
)
_AHEAD_OF_A_DECLARATION = re.compile(r"(?:\s++|#(?![ \t]*+include)(?:\\\n|.)*+)*+")


class Role(Enum):
    PROVIDES = auto()  # `export module m;` and `module m:part;`
    IMPLEMENTS = auto()  # `module m;`, which imports m
    IMPORTS = auto()
    IMPORTS_HEADER = auto()
    FRAGMENT = auto()  # `module;` and `module :private;`


class ModuleLine(NamedTuple):
    role: Role
    name: str  # `m` or `m:part`, also for `import :part;`. That of a header unit has its delimiters.
    line: int  # counted from 1
    start: int  # the columns of the name, in UTF-16 units
    end: int

    @property
    def is_import(self) -> bool:
        return self.role not in (Role.PROVIDES, Role.FRAGMENT)


def module_lines(text: str) -> list[ModuleLine]:
    """Those of every `#if` branch, in order."""
    if "import" not in text and "module" not in text:
        return []
    text = with_newlines(text.removeprefix("\ufeff"))
    if not _MAY_BE_ONE.search(f"\n{text}"):
        return []
    code, sources = code_of(text), text.split("\n")
    found: list[ModuleLine] = []
    module, row, counted = "", 0, 0
    for match in _LINE.finditer(code):
        row, counted = row + code.count("\n", counted, match.start()), match.start()
        role = _role(match, has_fragment=bool(found) and found[0].role is Role.FRAGMENT)
        if not role:
            continue
        source = sources[min(row, len(sources) - 1)]
        start, end = _place_of_name(source, match)
        name = source[start:end] if match["header"] else "".join(match["name"].split())
        if role in (Role.PROVIDES, Role.IMPLEMENTS):
            module = name.partition(":")[0]
        elif role is Role.IMPORTS and name.startswith(":"):
            name = module + name
        if name or role is Role.FRAGMENT:
            found.append(
                ModuleLine(role, name, row + 1, utf16_length(source[:start]), utf16_length(source[:end]))
            )
    return found


def _role(match: re.Match[str], has_fragment: bool) -> Role | None:
    name = match["name"]
    if match["keyword"] == "import":
        return Role.IMPORTS_HEADER if match["header"] else Role.IMPORTS if name else None
    if match["header"]:
        return None
    if not name or name.startswith(":"):
        return Role.FRAGMENT
    if match["export"] or ":" in name:
        return Role.PROVIDES
    # Anywhere else, `module m;` declares a variable, as in the C sources of Apache's modules.
    is_first = _AHEAD_OF_A_DECLARATION.fullmatch(match.string, 0, match.start())
    return Role.IMPLEMENTS if has_fragment or is_first else None


def _place_of_name(source: str, match: re.Match[str]) -> tuple[int, int]:
    """Where the name stands in the line as it is written, with its comments."""
    after = source.find(match["keyword"]) + len(match["keyword"])
    if match["header"]:
        header = HEADER_NAME.search(source, after)
        return header.span() if header else (0, 0)
    name = match["name"].strip()
    start = source.find(name, after)
    return (start, start + len(name)) if start >= 0 else (0, len(source))


def module_of(text: str) -> str:
    """The module that a unit belongs to, without its partition. Empty if there is none."""
    names = (one.name for one in module_lines(text) if one.role in (Role.PROVIDES, Role.IMPLEMENTS))
    return next(names, "").partition(":")[0]
