"""Bytes to text and back, line ends and columns."""

import codecs
from typing import NamedTuple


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
