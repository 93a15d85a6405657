"""include-cycle: the directive lies on a cycle."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto

from includemap.base.file_kinds import is_body_of, stem
from includemap.base.paths import folder_of, is_under
from includemap.checks.finding import Finding, arrows, finding_on, hops
from includemap.graph.adjacency import Adjacency
from includemap.graph.round_trips import Cycle, RoundTrips
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.queries.roles import is_precompiled, is_umbrella

_FORWARD_HEADER = re.compile(r"(?:\bfwd/(?:.*/)?([^/]+)|([^/]+?)[-_.]?[fF]wd)\.\w+$")
_ADVICE = "Break it with a forward declaration, or move the shared part to a header of its own."


class _Excuse(Enum):
    """Why a step of a cycle is likely to be meant."""

    BODY = auto()
    UMBRELLA = auto()
    AFTER_CODE = auto()
    CONDITION = auto()


# The kind of cycle that an excuse makes, and the advice. An umbrella's cycles are too many to be worth a word.
_HINTS = {
    _Excuse.BODY: (
        "through a header's inline bodies",
        "This is a common idiom, and safe while the header is guarded.",
    ),
    _Excuse.AFTER_CODE: (
        "through an include that follows declarations",
        "It works while that order is kept.",
    ),
    _Excuse.CONDITION: ("in some configurations", "Check that no build takes every step of it."),
}
_EXCUSE_NOT_SHOWN = ("that is conditional or an idiom", "Check that it is meant.")


def check(index: Index, file: str) -> Iterator[Finding]:
    whole = index.graph.edges.component(file)
    if not whole:
        return
    known, firm = (index.memo(_edges, whole, test) for test in (_is_known, _is_firm))
    component, firm_component = known.component(file), firm.component(file)
    for inclusion in index.inclusions(file, lambda resolution: not component.isdisjoint(resolution.targets)):
        target = next(target for target in inclusion.targets if target in component)
        if inclusion.is_guess:
            continue
        if target == file:
            yield _self_inclusion(index, inclusion)
        elif target in firm_component and _is_firm(index, inclusion):
            cycle = index.memo(_round_trips, firm, firm_component).through(file, target)
            message = f"Include cycle: {arrows(index, *cycle)}. {_ADVICE}"
            yield finding_on(inclusion, message, hops(index, cycle.nodes))
        else:
            cycle = index.memo(_round_trips, known, component).through(file, target)
            yield from _mild_cycle(index, inclusion, cycle)


def _is_known(index: Index, inclusion: Inclusion) -> bool:
    return not inclusion.is_guess


def _is_firm(index: Index, inclusion: Inclusion) -> bool:
    return not inclusion.is_guess and not _excuse(index, inclusion)


def _excuse(index: Index, inclusion: Inclusion) -> _Excuse | None:
    file, scan = inclusion.includer, index.scans.get(inclusion.includer)
    if any(is_body_of(target, file) for target in inclusion.targets):
        return _Excuse.BODY
    if scan and _leads_to_a_part(index, inclusion):
        return _Excuse.UMBRELLA
    if not inclusion.is_sure:
        return _Excuse.CONDITION
    is_late = scan and scan.code_line and (inclusion.line or 0) > scan.code_line
    return _Excuse.AFTER_CODE if is_late or _follows_own_forward_header(index, inclusion) else None


def _follows_own_forward_header(index: Index, inclusion: Inclusion) -> bool:
    """`a.h` begins with `a_fwd.h` or `fwd/a.h` so that its cycles work in either order."""
    line = index.memo(_forward_header_line, inclusion.includer)
    return line is not None and line < (inclusion.line or 0)


def _forward_header_line(index: Index, file: str) -> int | None:
    for one in index.inclusions(file):
        if (named := _FORWARD_HEADER.search(one.spelling)) and stem(file) in named.groups():
            return one.line
    return None


def _leads_to_a_part(index: Index, inclusion: Inclusion) -> bool:
    file, target = inclusion.includer, inclusion.targets[0]
    if not is_umbrella(index, file):
        return False
    if index.scans[file].code_line is None or is_precompiled(index, file):
        return True
    # A header with code of its own may gather its folder, and still be caught in a cycle by accident.
    return is_under(target, folder_of(file)) and file in index.graph.edges.forward.get(target, ())


def _edges(index: Index, files: frozenset[str], test: Callable[[Index, Inclusion], bool]) -> Adjacency:
    """Among some files, the edges that pass a test, and those that the docs give with no include."""

    def targets(file: str) -> tuple[str, ...]:
        inclusions = index.inclusions(file, lambda resolution: not files.isdisjoint(resolution.targets))
        passing = [target for one in inclusions if test(index, one) for target in one.targets]
        reached = index.graph.includes[file].reached if test is _is_known else ()
        return tuple(dict.fromkeys(filter(files.__contains__, [*passing, *reached])))

    return Adjacency().updated({file: targets(file) for file in sorted(files)})


def _round_trips(index: Index, graph: Adjacency, component: frozenset[str]) -> RoundTrips:
    return RoundTrips(graph.among(component))


def _self_inclusion(index: Index, inclusion: Inclusion) -> Finding:
    related = hops(index, [inclusion.includer] * 2)
    if inclusion.is_sure:
        return finding_on(inclusion, "This file includes itself. Remove this include.", related)
    message = "This file includes itself in some configurations. Remove this include unless that is meant."
    return finding_on(inclusion, message, related, mild=True)


def _mild_cycle(index: Index, inclusion: Inclusion, cycle: Cycle) -> Iterator[Finding]:
    files = cycle.nodes
    steps = [inclusion, *filter(None, map(index.hop, files[1:], files[2:]))]
    excuses = {_excuse(index, step) for step in steps}
    if _Excuse.UMBRELLA not in excuses:
        kind, advice = next((_HINTS[one] for one in _HINTS if one in excuses), _EXCUSE_NOT_SHOWN)
        message = f"Include cycle {kind}: {arrows(index, *cycle)}. {advice}"
        yield finding_on(inclusion, message, hops(index, files), mild=True)
