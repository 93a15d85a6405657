"""Reading a file that may be huge, gone, or not a file at all."""

import os
import stat

import webencodings

from includemap.base.limits import MEGABYTE


class UnreadableError(Exception):
    """The message names the cause, and not the path."""


def read_text(path: str, limit: int, status: os.stat_result | None = None) -> str:
    """`status` is for a caller that has just taken it."""
    try:
        status = status or os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError("not a regular file")
        if status.st_size > limit:
            raise UnreadableError(f"larger than the limit of {limit // MEGABYTE} MB")
        with open(path, "rb", buffering=0) as file:
            data = file.read()
    except OSError as error:
        raise UnreadableError(error.strerror or str(error)) from error
    text: str = webencodings.decode(data, webencodings.UTF8)[0]
    return text
