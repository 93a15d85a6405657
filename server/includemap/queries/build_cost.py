"""What an include costs in the `build` view."""

from collections.abc import Iterator
from typing import NamedTuple

from includemap.base.file_kinds import is_unit, stem
from includemap.base.wording import amount, count, percent
from includemap.graph.include_graph import Size
from includemap.index.build_view import Basis, FileView
from includemap.index.inclusion import Inclusion
from includemap.index.ledger import Edge, Ledger
from includemap.index.snapshot import Index
from includemap.index.unit_graph import FORCED_LINE
from includemap.queries.roles import is_maintained

_NOTHING = Size(0, 0)
_FEWEST_SAMPLED = 10  # readers of a file, from which a sample says anything of its lines


class Share(NamedTuple):
    """What the whole build would stop reading."""

    lines: int
    units: int
    fraction: float

    @property
    def is_notable(self) -> bool:
        """Whether it is worth the room in a hint or a row."""
        return self.fraction >= 0.001

    def __str__(self) -> str:
        return self.worded(is_estimate=False)

    def worded(self, is_estimate: bool) -> str:
        return f"{percent(self.fraction, is_estimate)}: {amount(self.lines, 'line')} in {count(self.units, 'unit')}"


class LineCost(NamedTuple):
    view: FileView
    active: bool | None  # whether the build takes the line; None if that is not known
    targets: tuple[str, ...] = ()  # none if it is not taken, or not found
    pulls_in: Size = _NOTHING
    only_here: Size = _NOTHING


def line_cost(index: Index, inclusion: Inclusion) -> LineCost | None:
    """None if the includer has not been priced since the line was written."""
    view, line = _place_in_view(index, inclusion)
    if not view:
        return None
    taken, targets = view.taken.get(line), taken_targets(index, inclusion)
    if view.basis is Basis.ROUGH:
        active = None if inclusion.condition else True
    else:
        active = bool(taken) if taken or view.is_complete else None
    if not taken:
        return LineCost(view, active)
    return LineCost(view, active, targets, *view.sizes(line, targets))


def taken_targets(index: Index, inclusion: Inclusion) -> tuple[str, ...]:
    view, line = _place_in_view(index, inclusion)
    targets = view.taken[line].targets if view and line in view.taken else ()
    # All forced includes share a line.
    return tuple(filter(inclusion.targets.__contains__, targets)) if line == FORCED_LINE else targets


def _place_in_view(index: Index, inclusion: Inclusion) -> tuple[FileView | None, int]:
    """The view may be of an earlier text."""
    view, scan = index.build.files.get(inclusion.includer), index.scans.get(inclusion.includer)
    if not view or not scan or not inclusion.line:
        return view if scan else None, FORCED_LINE
    line = index.memo(_lines_as_priced, inclusion.includer).get(inclusion.line)
    return (view, line) if line else (None, FORCED_LINE)


def _lines_as_priced(index: Index, file: str) -> dict[int, int]:
    return index.scans[file].same_lines_in(index.build.files[file].scan)


def _lines_as_weighed(index: Index, ledger: Ledger, file: str) -> dict[int, int]:
    return index.scans[file].same_lines_in(ledger.scans[file])


def share_of(index: Index, inclusion: Inclusion) -> Share | None:
    """What this line alone causes. None if the build was not weighed with it, or a sample missed it."""
    ledger, file = index.build.ledger, inclusion.includer
    if not ledger or file not in ledger.scans or file not in index.scans:
        return None
    line = index.memo(_lines_as_weighed, ledger, file).get(inclusion.line) if inclusion.line else FORCED_LINE
    if line is None or (ledger.is_sample and ledger.weighed_readers(file) < _FEWEST_SAMPLED):
        return None
    savings = [
        one for edge, one in ledger.edges_on(file, line).items() if line or edge.target in inclusion.targets
    ]
    return _share(ledger, sum(one.weight for one in savings), sum(one.units for one in savings))


def changeable_lines(index: Index) -> Iterator[tuple[Inclusion, str, Share]]:
    """The includes that save anything, with their targets, costliest first. Only those that the project could do without."""
    ledger = index.build.ledger
    if not ledger:
        return
    for edge, saving in ledger.ranked:
        if _is_changeable(index, edge) and (
            inclusion := index.memo(_inclusions_now, ledger, edge.includer).get(edge.line)
        ):
            yield inclusion, edge.target, _share(ledger, *saving)


def _is_changeable(index: Index, edge: Edge) -> bool:
    is_own_header = is_unit(edge.includer) and stem(edge.includer) == stem(edge.target)
    # A source that is included, as in a unity build, has to be read somewhere.
    return not is_own_header and not is_unit(edge.target) and is_maintained(index, edge.includer)


def _inclusions_now(index: Index, ledger: Ledger, file: str) -> dict[int, Inclusion]:
    """By the lines that they had when the build was weighed."""
    if file not in ledger.scans or file not in index.scans:
        return {}
    weighed = index.memo(_lines_as_weighed, ledger, file)
    return {weighed[one.line]: one for one in index.inclusions(file) if one.line in weighed}


def _share(ledger: Ledger, lines: int, units: int) -> Share:
    return Share(lines, units, lines / ledger.lines)
