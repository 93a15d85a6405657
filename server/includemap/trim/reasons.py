"""Why a line must stay."""

from includemap.trim.outcome import Kept
from includemap.trim.proof.prover import Failure
from includemap.trim.proposal.layout import Lack
from includemap.trim.proposal.planner import direct_need, layout_of
from includemap.trim.proposal.wiring import Line
from includemap.trim.workshop import Workshop


def why_kept(workshop: Workshop, line: Line, failure: Failure | None) -> Kept:
    """In the compiler's words, where it has any. With no `failure` from the search, it is asked now."""
    assert line.directive
    if not failure and not workshop.exemptions.of_line(line):
        draft = workshop.without_only(line)
        if not workshop.finds_broken(workshop.readers(draft)[:1]):
            failure = workshop.quick_failure(draft, line.file)
    exemption = workshop.exemptions.of_line(line)
    if failure and not exemption:
        return kept_for(workshop, line, failure)
    return Kept(line.file, line.number, line.directive.written, exemption or _by_names(workshop, line))


def kept_for(workshop: Workshop, line: Line, failure: Failure) -> Kept:
    assert line.directive
    check, fault, complaint = failure
    subject = workshop.wiring.index.label(check.file) + (", by itself," if check.header else "")
    subject += f", with {check.flipped}," if check.flipped else ""
    reason = f"without it, {subject} {fault.value}"
    return Kept(line.file, line.number, line.directive.written, reason, complaint)


def _by_names(workshop: Workshop, line: Line) -> str:
    need = direct_need(workshop.ground, line)
    lack = Lack(line.file, need) if need else layout_of(workshop.ground, []).cut(line)
    if not lack:
        return "no way was found to repair the files that rely on it"
    label, word = workshop.wiring.index.label(lack.file), lack.need.word
    if lack.file not in workshop.wiring.readers:
        return f"{label} is not compiled in this build, and may need it for `{word}`"
    if lack.need.is_pinned:
        return f"{label} may need it for `{word}` in another configuration"
    return f"{label} uses `{word}` from it"
