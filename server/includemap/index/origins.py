"""Where a file of the index comes from. A file is named by its real path, unless only the docs know it."""

from enum import StrEnum

_DOCUMENTED = "doc:"  # no real path begins so; the protocol shows these names as they are


class Origin(StrEnum):
    WORKSPACE = "workspace"
    OUTSIDE = "outside"  # on this disk, and under no root
    DOCUMENTED = "documented"


def documented_file(path: str) -> str:
    return _DOCUMENTED + path


def is_documented(file: str) -> bool:
    return file.startswith(_DOCUMENTED)


def path_of(file: str) -> str:
    """Its real path, or the one that the docs give."""
    return file.removeprefix(_DOCUMENTED)
