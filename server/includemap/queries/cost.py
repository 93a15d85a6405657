"""What a file's includes bring in."""

from typing import NamedTuple

from includemap.base.wording import count
from includemap.graph.include_graph import Size, Targets
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index


class Cost(NamedTuple):
    inclusion: Inclusion
    pulls_in: Size
    only_here: Size
    at_least: bool  # the docs may have left some of it out


def costs(index: Index, file: str) -> list[Cost]:
    graph, found = index.graph, []
    walked: dict[tuple[object, ...], tuple[Size, bool]] = {}
    for inclusion in index.inclusions(file) if file in graph.includes else ():
        # The files of a cycle, such as the parts of an umbrella header, all pull in the same.
        starts = tuple(graph.edges.component(target) or target for target in inclusion.targets)
        if starts not in walked:
            pulled = graph.pulls_in(inclusion.targets)
            walked[starts] = graph.size_of(pulled), may_be_cut(index, pulled)
        pulls_in, at_least = walked[starts]
        found.append(Cost(inclusion, pulls_in, graph.size_of(only_through(index, inclusion)), at_least))
    return found


def only_through(index: Index, inclusion: Inclusion) -> set[str]:
    """The files that the includer would no longer reach without this line."""
    return index.memo(_only_through_each, inclusion.includer)[inclusion.targets]


def _only_through_each(index: Index, file: str) -> dict[Targets, set[str]]:
    return index.graph.only_through_each(file)


def may_be_cut(index: Index, files: set[str]) -> bool:
    return not index.memo(partly_known).isdisjoint(files)


def partly_known(index: Index) -> set[str]:
    """Graphs leave out and cut off. Beside sources, a full list falls short too: one configuration, and no lines."""
    files = index.memo(sourceless)
    return files if index.scans else {file for file in files if not index.docs.files[file].complete}


def describe(size: Size, lines_known: bool = True) -> str:
    """Such as `38 files (9,120 lines)`. The docs give no line counts."""
    files = count(size.files, "file")
    return f"{files} ({count(size.lines, 'line')})" if size.lines and lines_known else files


def sourceless(index: Index) -> set[str]:
    """The files of the graph that only the docs know."""
    return {file for file in index.docs.files if file not in index.scans and file in index.graph.includes}
