"""Works out which builds reach each header, since a header takes their search paths."""

from collections import deque
from collections.abc import Callable
from itertools import chain

from includemap.index.derived import Derived
from includemap.index.inputs import Inputs
from includemap.resolve.resolver import Resolver
from includemap.scan.file_scan import Scan

Flow = dict[str, int]  # target → the builds that one file's includes lead there


def spread_builds(
    inputs: Inputs, old: Derived, changed: set[str], resolver: Resolver, scan_of: Callable[[str], Scan | None]
) -> tuple[dict[str, int], dict[str, Flow]]:
    """New builds and flows for the files that `changed` can affect. Others keep those in `old`."""
    region = _may_lose_builds(old, changed)
    builds = {file: _entering(inputs, old, file, region) for file in region}
    flows: dict[str, Flow] = {file: {} for file in region}
    queue = deque(sorted(file for file in region if builds[file]))
    queued = set(queue)
    while queue:
        file = queue.popleft()
        queued.remove(file)
        if (scan := scan_of(file)) is None:
            continue
        named = resolver.named(chain(*inputs.named.get(file, {}).values())).targets
        flows[file] = _flow(resolver, file, scan, builds[file]) | dict.fromkeys(named, builds[file])
        for target, reaching in flows[file].items():
            had = builds[target] if target in builds else old.builds.get(target, 0)
            if had | reaching != had:
                builds[target] = had | reaching
                if target not in queued:
                    queued.add(target)
                    queue.append(target)
    return builds, flows


def _may_lose_builds(old: Derived, changed: set[str]) -> set[str]:
    region, pending = set(changed), list(changed)
    while pending:
        for target in old.flows.get(pending.pop(), ()):
            if target not in region:
                region.add(target)
                pending.append(target)
    return region


def _entering(inputs: Inputs, old: Derived, file: str, region: set[str]) -> int:
    """The builds that compile the file, or reach it from outside the region."""
    builds = inputs.survey.rules.builds.own(file) if inputs.keeps(file) else 0
    for includer in old.graph.edges.backward.get(file, ()):
        if includer not in region and includer in old.flows:
            builds |= old.flows[includer].get(file, 0)
    return builds


def _flow(resolver: Resolver, file: str, scan: Scan, builds: int) -> Flow:
    own = resolver.rules.builds.own(file)
    flow = {target: own for found in resolver.forced(file).values() for target in found.targets}
    for request in scan.requests():
        for target, reaching in resolver.spread(file, request, builds):
            flow[target] = flow[target] | reaching if target in flow else reaching
    return flow
