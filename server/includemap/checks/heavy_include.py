"""heavy-include: one line of a header brings much code into many translation units."""

from collections.abc import Iterator

from includemap.base.wording import count
from includemap.checks.finding import Finding, Place, Related, finding_on
from includemap.index.snapshot import Index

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
        if not inclusion.is_sure or size.lines * units < threshold:
            continue
        # A unit that reads the target anyway would gain nothing from the line's removal.
        affected = graph.units_only_via(file, inclusion.resolution.targets[0])
        if size.lines * affected >= threshold:
            message = (
                f"This line alone brings {count(size.files, 'file')} ({count(size.lines, 'line')}) into this "
                f"header, and is the only way by which {count(affected, 'translation unit')} read "
                f"{inclusion.spelling}. If forward declarations will do, move it to the files that need it."
            )
            largest = sorted(files, key=lambda one: (-graph.sizes.get(one, 0), one))[:_LARGEST_SHOWN]
            related = [Related(Place(one, 1), count(graph.sizes.get(one, 0), "line")) for one in largest]
            yield finding_on(inclusion, message, related)
