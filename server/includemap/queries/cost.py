"""What a file's includes bring in."""

from typing import NamedTuple

from includemap.base.wording import count
from includemap.graph.include_graph import Size
from includemap.index.snapshot import Inclusion, Index


class Cost(NamedTuple):
    inclusion: Inclusion
    pulls_in: Size
    only_here: Size
    at_least: bool  # the docs may have left some of it out


def costs(index: Index, file: str) -> list[Cost]:
    graph = index.graph
    if file not in graph.includes:
        return []
    found = []
    for inclusion, only_here in zip(index.inclusions(file), freed_by_line(index, file), strict=True):
        pulled = graph.pulls_in(inclusion.resolution.targets)
        found.append(
            Cost(inclusion, graph.size_of(pulled), graph.size_of(only_here), may_be_cut(index, pulled))
        )
    return found


def freed_by_line(index: Index, file: str) -> list[set[str]]:
    """For each include of a file, what comes only through it. One walk serves all that ask."""
    return index.memo(("freed", file), lambda: index.graph.only_through_each(file))


def may_be_cut(index: Index, files: set[str]) -> bool:
    """Whether some of these files are known only from graphs, which leave out and cut off."""
    return not partly_known(index).isdisjoint(files)


def partly_known(index: Index) -> set[str]:
    return index.memo(
        "partly known",
        lambda: {
            file
            for file, documented in index.docs.files.items()
            if not documented.complete and file not in index.scans and file in index.graph.includes
        },
    )


def describe(size: Size, lines_known: bool = True) -> str:
    """Such as `38 files (9,120 lines)`. The docs give no line counts."""
    return count(size.files, "file") + (
        f" ({count(size.lines, 'line')})" if size.lines and lines_known else ""
    )
