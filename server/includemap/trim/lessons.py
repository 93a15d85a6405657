"""What a failed proof teaches: a need that the names did not show, or a line that must stay."""

from bisect import bisect_left
from collections.abc import Sequence

from includemap.trim.proof.prover import Failure, Fault
from includemap.trim.proposal.layout import Layout
from includemap.trim.proposal.needs import Need, is_met
from includemap.trim.proposal.planner import layout_of
from includemap.trim.proposal.wiring import Level, Line
from includemap.trim.workshop import Workshop

_SAID_BY_THE_COMPILER = (Fault.ERROR, Fault.WARNING)


def learn_from_message(workshop: Workshop, layout: Layout, failure: Failure) -> bool:
    """Gives the file at fault a need for what the message names. Gives whether that is news."""
    wiring, needs = workshop.wiring, workshop.ground.needs
    if failure.fault is Fault.STREAMS:
        streams = wiring.named("iostream")
        return needs.learn(failure.check.file, Need(Level.READ, streams, streams, word="cout"))
    for file in _files_at_fault(workshop, failure):
        lost = [
            one
            for one in needs.behind(file, failure.complaint.message)
            if not is_met(one, layout.sights[file])
        ]
        if any([needs.learn(file, need) for need in lost]):  # noqa: C419
            return True
    return False


def culprit(workshop: Workshop, proven: Sequence[Line], new: Sequence[Line], failure: Failure) -> Line:
    """The first of the new cuts with which the check fails. Each step compiles one file."""
    seen = workshop.wiring.sights[failure.check.file].read
    suspects = [line for line in new if workshop.wiring.bit(line.file) & seen] or new

    def fails(last: int) -> bool:
        draft = workshop.draft(layout_of(workshop.ground, [*proven, *suspects[: last + 1]]))
        return workshop.prover.failure_among([failure.check], draft) is not None

    return suspects[bisect_left(range(len(suspects) - 1), True, key=fails)]


def objected_to(workshop: Workshop, proven: Sequence[Line], new: Sequence[Line]) -> tuple[Line, str]:
    """The first of the new cuts with which there is an objection, and that objection."""

    def objection(last: int) -> str:
        return workshop.objection(layout_of(workshop.ground, [*proven, *new[: last + 1]]))

    at = bisect_left(range(len(new) - 1), True, key=lambda last: bool(objection(last)))
    return new[at], objection(at) or "it cannot go together with the other edits"


def move_down(workshop: Workshop, layout: Layout, line: Line, failure: Failure) -> bool:
    """Gives the file at fault a need for the line's very header. Gives whether that is news.

    Not where only the machine code changed: a file outside the build would change as silently.
    """
    wiring = workshop.wiring
    need = Need(Level.SURE, wiring.bits(line.targets), wiring.bits(line.targets))
    for file in _files_at_fault(workshop, failure):
        if is_met(need, wiring.sights[file]) and not is_met(need, layout.sights[file]):
            return file != line.file and workshop.ground.needs.learn(file, need)
    return False


def _files_at_fault(workshop: Workshop, failure: Failure) -> list[str]:
    """Innermost first. A template's fault may lie with the file that instantiates it."""
    wiring, complaint = workshop.wiring, failure.complaint
    files = (
        (complaint.file, *complaint.context, failure.check.file)
        if failure.fault in _SAID_BY_THE_COMPILER
        else ()
    )
    return [
        file
        for file in dict.fromkeys(files)
        if file in wiring.readers and not wiring.bit(file) & wiring.system
    ]
