"""The files that a name from the user may mean."""

from includemap.base.paths import ends_with, tail_of
from includemap.index.origins import documented_file, is_documented, path_of
from includemap.index.snapshot import Index


def documented_at(index: Index, name: str) -> str | None:
    """The file that only the docs know, under just this path."""
    file = documented_file(tail_of(name))
    return file if file in index.graph.includes else None


def ending_in(index: Index, name: str) -> list[str]:
    tail, files = tail_of(name), index.graph.includes
    # The docs may give less of a path than the user does.
    return [file for file in files if ends_with(path_of(file), tail)] or [
        file for file in files if is_documented(file) and ends_with(tail, path_of(file))
    ]
