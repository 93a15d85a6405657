"""Reads Clang's header maps, which Xcode, Bazel and Buck put on a search path."""

import os
import struct

from includemap.base import limits
from includemap.base.file_source import FileSource, UnreadableError
from includemap.base.paths import is_absolute, join
from includemap.build.command import HeaderMap

_BYTE_ORDERS = {b"pamh": "<", b"hmap": ">"}
_HEADER_SIZE, _BUCKET_SIZE = 24, 12


def read_header_map(source: FileSource, path: str, directory: str) -> HeaderMap | None:
    """None if it cannot be read. `directory` is where the compiler runs."""
    try:
        data = source.data(path, limits.SETTINGS_BYTES)
        order = _BYTE_ORDERS[data[:4]]
        strings, _, buckets = struct.unpack_from(f"{order}III", data, 8)

        def text(offset: int) -> str:
            return os.fsdecode(data[strings + offset : data.index(0, strings + offset)])

        table = struct.iter_unpack(f"{order}III", data[_HEADER_SIZE : _HEADER_SIZE + buckets * _BUCKET_SIZE])
        named = {text(key).lower(): text(folder) + text(name) for key, folder, name in table if key}
    except (UnreadableError, KeyError, ValueError, struct.error):
        return None
    # A relative name is a new spelling, which Clang looks up in the map and then along the search path.
    files = {key: named.get(name.lower(), name) for key, name in named.items()}
    entries = frozenset((key, join(directory, file)) for key, file in files.items())
    return HeaderMap(path, entries, all(map(is_absolute, files.values())))
