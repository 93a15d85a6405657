"""heavy-include: one line of a header brings much code into many translation units."""

from collections.abc import Iterator

from includemap.base.wording import count
from includemap.checks.finding import Finding, Place, Related, finding_on
from includemap.graph.weights import most_pulled_in
from includemap.index.snapshot import Index

_LARGEST_SHOWN = 3


def check(index: Index, file: str) -> Iterator[Finding]:
    graph, counts = index.graph, index.graph.counts
    if file in graph.units or file not in index.scans or file not in graph.sure.forward:
        return
    threshold, all_lines = index.settings_for(file).heavy_include_threshold, index.memo(_all_lines)
    if counts.rebuilds(file) * all_lines < threshold:
        return
    if all(counts.most_only_via(file, target) * all_lines < threshold for target in graph.sure.forward[file]):
        return
    freed = graph.only_through_each(file)
    for inclusion in index.inclusions(file):
        files = freed[inclusion.targets]
        size = graph.size_of(files)
        # Under a condition, we cannot know how many units pay for the line.
        if not inclusion.is_sure or size.lines * counts.rebuilds(file) < threshold:
            continue
        # A unit that reads the target anyway would gain nothing from the line's removal.
        affected = counts.only_via(file, inclusion.targets[0])
        if size.lines * affected >= threshold:
            message = (
                f"This line alone brings {count(size.files, 'file')} ({count(size.lines, 'line')}) into this "
                f"header, and is the only way by which {count(affected, 'translation unit')} read "
                f"{inclusion.spelling}. If forward declarations will do, move it to the files that need it."
            )
            largest = sorted(files, key=lambda one: (-graph.sizes.get(one, 0), one))[:_LARGEST_SHOWN]
            related = [Related(Place(one, 1), count(graph.sizes.get(one, 0), "line")) for one in largest]
            yield finding_on(inclusion, message, related)


def suspects(index: Index) -> set[str]:
    """The only files in which `check` can find anything. One pass saves it most of its walks."""
    graph = index.graph
    graph.counts.count_all()
    most = most_pulled_in(graph.edges, lambda file: graph.sizes.get(file, 0))

    def is_suspect(file: str, targets: tuple[str, ...]) -> bool:
        threshold = index.settings_for(file).heavy_include_threshold
        likely = (one for one in targets if graph.counts.rebuilds(file) * most[one] >= threshold)
        return any(graph.counts.most_only_via(file, one) * most[one] >= threshold for one in likely)

    return {
        file for file, own in graph.sure.forward.items() if file not in graph.units and is_suspect(file, own)
    }


def _all_lines(index: Index) -> int:
    return sum(index.graph.sizes.values())
