"""duplicate-include: a second inclusion that is sure to do nothing."""

from collections.abc import Iterator

from includemap.checks.finding import Edit, Finding, Fix, Place, Related, finding_at
from includemap.cpp import lexer
from includemap.cpp.scan import Directive, EdgeKind, Form, Scan
from includemap.cpp.standard_headers import REPEATABLE, STANDARD
from includemap.index.inclusion import Inclusion
from includemap.index.resolution import Outcome
from includemap.index.roles import is_ever_undefined
from includemap.index.snapshot import Index
from includemap.vfs.paths import ends_with, name_of, tail_of
from includemap.vfs.text import utf16_length

_GAP_IN_A_LIST = 3  # lines: an include, a blank line, an `#if`


def check(index: Index, file: str) -> Iterator[Finding]:
    scan = index.scans.get(file)
    if scan is None or not _has_repeats(index, file):
        return
    # For each header, its first include whose `#if` block is still open.
    active: dict[str, Inclusion] = {}
    for inclusion in index.inclusions(file):
        directive = inclusion.directive
        identity = directive and _identity(index, inclusion, directive)
        if not directive or not identity:
            continue
        first = active.get(identity)
        if not first or not first.directive or not _is_active_at(first.directive, directive.line):
            active[identity] = inclusion
        elif _is_certain(index, first, inclusion) and not _is_intended(
            index, scan, first.directive, inclusion
        ):
            how = "" if first.spelling == directive.spelling else f" as {first.directive.written}"
            message = (
                f"{directive.written} is already included{how} on line {first.line}. Remove this include."
            )
            yield finding_at(inclusion, message, [Related(Place.of(first), "First included here")])


def _has_repeats(index: Index, file: str) -> bool:
    """A quick test that spares most files the making of their `Inclusion` objects."""
    resolutions = index.derived.resolutions[file]
    meanings = {found.targets or request.spelling for request, found in resolutions.items()}
    return len(meanings) < len(index.graph.includes[file].lines)


def _is_active_at(first: Directive, line: int) -> bool:
    return first.scope_end is None or line <= first.scope_end


def _is_certain(index: Index, first: Inclusion, second: Inclusion) -> bool:
    """Whether both includes surely name one header, even if the file that they resolve to is a guess."""
    assert first.directive and second.directive
    written = {first.directive.written, second.directive.written}
    if not first.targets:
        return True
    if len(written) == 1:
        # If the guess is wrong, the real header may be unguarded and meant to be read twice.
        return not first.is_guess or all(_has_a_guard(index, one) for one in _files_matching(index, first))
    # A wrapper includes the system header that it is named after.
    inside = index.inclusions(first.targets[0], lambda resolution: not resolution.targets)
    wraps = any(one.directive and one.directive.written in written for one in inside)
    return not (first.is_guess or second.is_guess or wraps)


def _files_matching(index: Index, inclusion: Inclusion) -> list[str]:
    named = index.workspace.table.named(name_of(inclusion.spelling))
    return [file for file in named if ends_with(file, tail_of(inclusion.spelling))]


def _has_a_guard(index: Index, file: str) -> bool:
    return file not in index.scans or index.scans[file].idempotent


def _is_intended(index: Index, scan: Scan, first: Directive, second: Inclusion) -> bool:
    directive = second.directive
    assert directive
    # An optional block further down lists what it needs, so that it can be read, moved or dropped alone.
    if directive.condition != first.condition and _is_further_down(scan, first, directive):
        return True
    if not second.targets:
        return directive.may_be_repeated
    target = index.scans[second.targets[0]]
    return not target.once_line and target.guard is not None and is_ever_undefined(index, target.guard.macro)


def _is_further_down(scan: Scan, first: Directive, second: Directive) -> bool:
    """Whether `second` follows code, and does not just continue the list of includes that `first` is in."""
    if not scan.code_line or second.line <= scan.code_line:
        return False
    just_above = range(max(scan.code_line + 1, second.line - _GAP_IN_A_LIST), second.line)
    return not any(one.line in just_above and one.condition == first.condition for one in scan.directives())


def _identity(index: Index, inclusion: Inclusion, directive: Directive) -> str:
    """The file or standard header that the directive includes. Empty if a repeat could have an effect."""
    targets = inclusion.targets
    if (
        directive.request.form is Form.COMPUTED
        or not directive.literal
        or inclusion.kind is EdgeKind.INCLUDE_NEXT
    ):
        return ""
    if not targets:
        standard = directive.spelling in STANDARD and directive.spelling not in REPEATABLE
        return directive.spelling if standard and inclusion.resolution.outcome is Outcome.EXTERNAL else ""
    target = index.scans.get(targets[0])
    if len(targets) > 1 or target is None or targets[0] == inclusion.includer:
        return ""
    return targets[0] if target.idempotent or inclusion.kind is EdgeKind.IMPORT else ""


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    line = finding.place.line or 1
    lines = text.split("\n")
    start = sum(map(len, lines[: line - 1])) + line - 1
    before = lines[line - 1].partition("#")[0]
    last = line + text.count("\n", start, lexer.line_end(text, start + len(before)))
    if "*/" in before:  # it may close a comment from an earlier line, so it stays
        edit = Edit(line, utf16_length(before), last, utf16_length(lines[last - 1]), "")
    elif last < len(lines):
        edit = Edit(line, 0, last + 1, 0, "")
    else:
        edit = Edit(line, 0, last, utf16_length(lines[last - 1]), "")
    return [Fix("Remove the duplicate include", edit, preferred=True)]
