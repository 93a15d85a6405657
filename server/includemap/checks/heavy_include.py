"""heavy-include: one line of a header brings much code into many translation units."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, Place, Related, finding_on
from includemap.wording import count
from includemap.workspace.index import Index

_LARGEST_SHOWN = 3


def check(index: Index, file: str) -> Iterator[Finding]:
    graph = index.graph
    if file in graph.units or file not in index.scans or file not in graph.edges.forward:
        return
    threshold, units = index.settings_for(file).heavy_include_threshold, graph.rebuilds(file)
    if units * index.memo("lines", lambda: sum(graph.sizes.values())) < threshold:
        return
    for inclusion, files in zip(index.inclusions(file), graph.only_through_each(file), strict=True):
        size = graph.size_of(files)
        # Under a condition, we cannot know how many units pay for the line.
        if inclusion.is_sure and size.lines * units >= threshold:
            message = (
                f"This line alone brings {count(size.files, 'file')} ({count(size.lines, 'line')}) into a header "
                f"that {count(units, 'translation unit')} read. If forward declarations will do, move it to "
                "the files that need it."
            )
            largest = sorted(files, key=lambda one: (-graph.sizes.get(one, 0), one))[:_LARGEST_SHOWN]
            related = [Related(Place(one, 1), count(graph.sizes.get(one, 0), "line")) for one in largest]
            yield finding_on(inclusion, message, related)
