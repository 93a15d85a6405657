"""Reading a file that may be huge, gone, or not a file at all."""

import os
import stat

import webencodings

from includemap.limits import MEGABYTE


class UnreadableError(Exception):
    """The message names the cause, and not the path."""


def read_text(path: str, limit: int, head: int | None = None) -> str:
    """The file's text, or that of its first `head` bytes."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("not a regular file")
        if status.st_size > limit and head is None:
            raise UnreadableError(f"larger than the limit of {limit // MEGABYTE} MB")
        with open(path, "rb", buffering=0) as file:
            data = file.read(head or -1)
    except OSError as error:
        raise UnreadableError(error.strerror or str(error)) from error
    text: str = webencodings.decode(data, webencodings.UTF8)[0]
    return text
