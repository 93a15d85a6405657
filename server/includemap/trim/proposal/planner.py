"""Chooses the lines to cut.

It cuts all that can go, and then puts back each line whose cut saves too little. So lines that
save nothing until a second route goes too are found without searching for pairs.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain

from includemap.trim.proposal.layout import Ground, Layout
from includemap.trim.proposal.needs import Need
from includemap.trim.proposal.wiring import Line


def direct_need(ground: Ground, line: Line) -> Need | None:
    """A name that the line's own file takes from the very header that it includes."""
    targets = ground.wiring.bits(line.targets)
    return next((need for need in ground.needs.of(line.file) if targets & need.homes & need.providers), None)


def most_saved(ground: Ground, line: Line) -> int:
    """A bound on what the line's cut could save, with any others."""
    wiring = ground.wiring
    return max(map(wiring.weights.__getitem__, line.targets)) * len(wiring.readers[line.file])


def layout_of(ground: Ground, lines: Iterable[Line]) -> Layout:
    """With as many of the lines cut as can be, taken in their order."""
    layout = Layout(ground)
    for line in lines:
        layout.cut(line)
    return layout


def plan(ground: Ground, proven: Sequence[Line], candidates: Iterable[Line], floor: int | None) -> Layout:
    """Each new cut saves at least `floor` lines for each file that it changes."""
    layout = layout_of(ground, chain(proven, (line for line in candidates if not direct_need(ground, line))))
    if floor is not None:
        _prune(ground, layout, set(proven), floor)
    return layout


def _prune(ground: Ground, layout: Layout, proven: Collection[Line], floor: int) -> None:
    """Lines of little-read files go back first, so that one cut in a header is preferred to many in sources."""
    readers = ground.wiring.readers
    for bar in (1, floor // 4, floor, floor):
        for line in sorted(layout.cuts, key=lambda one: (len(readers[one.file]), most_saved(ground, one))):
            if line in proven or (change := layout.without(line)).unmet:
                continue
            spared = sum(
                file in layout.repairs and not own
                for file, own in change.repairs.items()
                if file != line.file
            )
            if -change.saved < bar * (1 + spared):
                layout.commit(change)


def worths(layout: Layout, lines: Iterable[Line]) -> dict[Line, int]:
    """What each cut saves, given all the others. The largest first."""
    lost = {line: -layout.without(line).saved for line in lines}
    return dict(sorted(lost.items(), key=lambda pair: -pair[1]))
