"""Bytes to text and back; lines, and columns in UTF-16 units."""

import codecs
import re
from collections.abc import Iterable
from typing import NamedTuple

LINE_BREAK = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

Span = tuple[int, int, int, int]  # line and column of the start, then of the end; all from 0, as in LSP


class _Encoding(NamedTuple):
    bom: bytes
    codec: str
    errors: str  # the handler with which every byte survives
    unit: int  # in bytes


_ENCODINGS = (
    _Encoding(codecs.BOM_UTF8, "utf-8", "surrogateescape", 1),
    _Encoding(codecs.BOM_UTF16_LE, "utf-16-le", "surrogatepass", 2),
    _Encoding(codecs.BOM_UTF16_BE, "utf-16-be", "surrogatepass", 2),
    _Encoding(b"", "utf-8", "surrogateescape", 1),
)


def decode(data: bytes) -> str:
    """UTF-8, or what a byte order mark says. The mark is dropped, and a stray byte becomes a lone surrogate."""
    bom, codec, errors, unit = _encoding_of(data)
    return data[len(bom) : len(data) - len(data) % unit].decode(codec, errors)


def encode(text: str, original: bytes) -> bytes:
    """The inverse of `decode`, for a text that was decoded from `original` and may have been edited since."""
    bom, codec, errors, unit = _encoding_of(original)
    return bom + text.encode(codec, errors) + original[len(original) - len(original) % unit :]


def _encoding_of(data: bytes) -> _Encoding:
    return next(encoding for encoding in _ENCODINGS if data.startswith(encoding.bom))


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf16_prefix(text: str, length: int) -> str:
    return text.encode("utf-16-le", "surrogatepass")[: 2 * length].decode("utf-16-le", "surrogatepass")


def split_lines(text: str) -> list[str]:
    """With their ends. Unlike `str.splitlines`, a form feed ends none."""
    return _LINE.findall(text)


def replace_spans(text: str, replacements: Iterable[tuple[Span, str]]) -> str:
    """The spans must not overlap. A column past the end of its line means that end."""
    lines = split_lines(text)

    def offset(line: int, column: int) -> int:
        before = utf16_prefix("".join(lines[line : line + 1]).rstrip("\r\n"), column)
        return sum(map(len, lines[:line])) + len(before)

    for (line, start, end_line, end), new in sorted(replacements, reverse=True):
        text = text[: offset(line, start)] + new + text[offset(end_line, end) :]
    return text
