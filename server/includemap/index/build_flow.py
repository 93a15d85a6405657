"""Works out which builds reach each header, since a header takes their search paths."""

from collections import deque
from collections.abc import Callable

from includemap.index.snapshot import Index
from includemap.scan.directives import Scan

Flows = dict[str, dict[str, int]]


def spread_builds(
    index: Index, changed: set[str], scan_of: Callable[[str], Scan | None]
) -> tuple[dict[str, int], Flows]:
    """New builds and flows for the files that `changed` can affect. Others keep those in `index`."""
    resolver, own = index.resolver, index.resolver.builds.own
    region = _may_lose_builds(index, changed)
    builds, flows = {}, {}
    for file in region:
        builds[file] = own(file) if file in index.seeds or file in index.buffers else 0
        flows[file] = dict[str, int]()
        for includer in index.graph.edges.backward.get(file, ()):
            if includer not in region and includer in index.flows:
                builds[file] |= index.flows[includer].get(file, 0)
    queue = deque(sorted(file for file in region if builds[file]))
    queued = set(queue)
    while queue:
        file = queue.popleft()
        queued.remove(file)
        if (scan := scan_of(file)) is None:
            continue
        flow = flows[file] = {
            target: own(file) for _, found in resolver.forced(file) for target in found.targets
        }
        for directive in scan.directives:
            for target, reaching in resolver.spread(file, directive, builds[file]):
                flow[target] = flow[target] | reaching if target in flow else reaching
        for target, reaching in flow.items():
            had = builds[target] if target in builds else index.builds.get(target, 0)
            if had | reaching != had:
                builds[target] = had | reaching
                if target not in queued:
                    queued.add(target)
                    queue.append(target)
    return builds, flows


def _may_lose_builds(index: Index, changed: set[str]) -> set[str]:
    region, pending = set(changed), list(changed)
    while pending:
        for target in index.flows.get(pending.pop(), ()):
            if target not in region:
                region.add(target)
                pending.append(target)
    return region
