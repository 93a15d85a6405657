"""Doxygen's output file names, in every version and under both CASE_SENSE_NAMES settings."""

import hashlib
import re
from functools import lru_cache
from urllib.parse import unquote

from includemap.doxygen.records import Direction, ForeignKey, Link

PAGE_EXTENSIONS = ("html", "xhtml", "htm", "shtml", "xht", "php", "asp", "aspx", "jsp")

_CODES = {
    "_": "__",
    **{character: f"_{code}" for code, character in enumerate(":/<>*&|.!", 1)},
    **{
        character: f"_0{code}"
        for code, character in zip("0123456789abcdefghijkl", ", {}?^%()+=$\\@][#\"~';`", strict=True)
    },
}
_CHARACTERS = {code: character for character, code in _CODES.items()}
_TAIL = "_x[89AB][0-9A-F]"
# `_x86` is `X86`, so `_xHH` counts as bytes only where it spells a whole UTF-8 character.
_ESCAPE = re.compile(
    rf"(_x[CD][0-9A-F]{_TAIL}|_xE[0-9A-F](?:{_TAIL}){{2}}|_xF[0-4](?:{_TAIL}){{3}})|_0[0-9a-lA-D]|_[_1-9a-z]"
)
_SHORT = re.compile(r"a\d{5,}")
_CUT = re.compile(r".{96}[0-9a-f]{32}")
_CUT_AT = 128
_PAGE_EXTENSION = re.compile(rf"(?i)(?:\.(?:{'|'.join(PAGE_EXTENSIONS)})){{1,2}}$|\.\w{{1,8}}$")
_SUFFIXES = {Direction.INCLUDED_BY: "_dep_incl", Direction.INCLUDES: "_incl"}


def decode(key: str) -> str:
    """The file name in a key, with as much of its folder as tells it from others of that name."""
    # Under ALLOW_UNICODE_NAMES, Doxygen 1.9.2 and later drop what follows a non-ASCII character.
    return "" if is_opaque(key) or not key.isascii() else _ESCAPE.sub(_unescape, key)


def _unescape(escape: re.Match[str]) -> str:
    if escape[1]:
        return bytes.fromhex(escape[1].replace("_x", "")).decode(errors="replace")
    return _CHARACTERS.get(escape[0].lower()) or escape[0][1].upper()


def encode(name: str, case_sense: bool) -> str:
    key = "".join(_escape(character, case_sense) for character in name)
    if len(key) >= _CUT_AT:
        return key[:96] + hashlib.md5(key.encode(), usedforsecurity=False).hexdigest()
    return key


def _escape(character: str, case_sense: bool) -> str:
    if not character.isascii():
        return "".join(f"_x{byte:02X}" for byte in character.encode(errors="replace"))
    if character.isupper() and not case_sense:
        return f"_{character.lower()}"
    return _CODES.get(character, character)


def is_opaque(key: str) -> bool:
    """True for SHORT_NAMES and for names cut to a hash, neither of which can be decoded."""
    return bool(_SHORT.fullmatch(key) or _CUT.fullmatch(key))


@lru_cache(maxsize=65536)
def key_of(link: Link) -> str:
    """In the doc set that the link leads into."""
    if isinstance(link, ForeignKey):
        return link.key
    name = link.rpartition("/")[2]
    return _PAGE_EXTENSION.sub("", name).removesuffix("_source")


@lru_cache(maxsize=65536)
def link_of(href: str, foreign: bool = False) -> Link:
    """The link in an href. A tag file's path before `$` marks a page of another doc set."""
    tag_file, _, page = href.rpartition("$")
    page = unquote(page.partition("#")[0])
    if not page:
        return ""
    if tag_file or foreign:
        return ForeignKey(key_of(page))
    parts = page.split("/")
    return "/".join(parts[-3:]) if len(parts) > 2 and is_subdir(*parts[-3:-1]) else parts[-1]


def is_subdir(outer: str, inner: str) -> bool:
    """Whether two folder names are a pair that CREATE_SUBDIRS makes."""
    return re.fullmatch("d[0-9a-f]/d[0-9a-f]{2}", f"{outer}/{inner}") is not None


def graph_subject(name: str, root_path: str = "") -> tuple[str, Direction | None]:
    """The root's key and the direction, as far as a graph's file name gives them."""
    for direction, suffix in _SUFFIXES.items():
        if name.endswith(escaped := suffix.replace("_", "__")):
            return name.removesuffix(escaped), direction
    if root_path and _CUT.fullmatch(name):
        # The hash cannot be reversed, but it can be made again from each end of the root's path.
        for start in range(len(root_path) - 1, max(-1, len(root_path) - 400), -1):
            for case_sense in (True, False):
                for direction, suffix in _SUFFIXES.items():
                    if encode(root_path[start:] + suffix, case_sense) == name:
                        return encode(root_path[start:], case_sense), direction
    return "", None
