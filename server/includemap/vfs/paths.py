"""File identity. Inside includemap a path is absolute and real, with `/` on every system."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


def slashed(path: str) -> str:
    """A native path with `/` separators and an upper-case drive letter."""
    if os.sep == "/":
        return path
    path = path.replace(os.sep, "/")
    return path[0].upper() + path[1:] if path[1:2] == ":" else path


def is_absolute(path: str) -> bool:
    """True for the absolute paths of any system, since docs come from other machines."""
    return _ABSOLUTE.match(path) is not None


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, relative: str) -> str:
    path = relative if is_absolute(relative) else f"{folder}/{relative}"
    return posixpath.normpath(path) if "/." in path or "//" in path or path.endswith("/") else path


def is_under(path: str, folder: str) -> bool:
    return path.startswith(folder) and (
        path[len(folder) : len(folder) + 1] in ("/", "") or folder[-1:] == "/"
    )


def ancestors(path: str) -> Iterator[str]:
    """The folders that hold `path`, nearest first."""
    while path := folder_of(path):
        yield path


def ends_with(path: str, suffix: str) -> bool:
    """Whether `suffix` is the last whole components of `path`."""
    return path.endswith(suffix) and (len(path) == len(suffix) or path[-len(suffix) - 1] == "/")


def tail_of(spelling: str) -> str:
    """The part of a spelling that its file's path must end with: no `./` and no leading `../`."""
    tail = posixpath.normpath(spelling.replace("\\", "/"))
    while tail.startswith("../"):
        tail = tail[3:]
    return tail


def shared_depth(one: str, other: str) -> int:
    """How many leading components two paths have in common."""
    depth = 0
    for ours, theirs in zip(one.split("/"), other.split("/"), strict=False):
        if ours != theirs:
            break
        depth += 1
    return depth


def common_folder(paths: Collection[str]) -> str:
    """The folder that holds all the paths, ending in `/`, or empty if there is none."""
    first, last = min(paths, default=""), max(paths, default="")
    folders = first.split("/")[:-1]
    return "".join(f"{name}/" for name in folders[: min(shared_depth(first, last), last.count("/"))])
