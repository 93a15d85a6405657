"""duplicate-include: a second inclusion that is sure to do nothing."""

import re
from collections.abc import Iterator

from includemap.checks.finding import Finding, Fix, Place, Related, finding_at, remove_directive
from includemap.cpp.scan import Directive, EdgeKind, Form, Scan
from includemap.cpp.standard_headers import REPEATABLE, STANDARD
from includemap.index.inclusion import Inclusion
from includemap.index.resolution import Outcome
from includemap.index.roles import is_ever_undefined, is_precompiled
from includemap.index.snapshot import Index, inclusion_at
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.paths import ends_with, name_of, tail_of

_GAP_IN_A_LIST = 3  # lines: an include, a blank line, an `#if`
_FOR_A_TOOL = re.compile(r"IWYU pragma:|clang-format o|NOLINT(?:BEGIN|END|NEXTLINE)")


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
    if _is_above_precompiled_header(index, first, second):
        return True
    if not second.targets:
        return directive.may_be_repeated
    target = index.scans[second.targets[0]]
    return not target.once_line and target.guard is not None and is_ever_undefined(index, target.guard.macro)


def _is_above_precompiled_header(index: Index, first: Directive, second: Inclusion) -> bool:
    """With `/Yu`, cl skips all that stands above the precompiled header, so only the second include counts."""
    return first.line < index.memo(_precompiled_header_line, second.includer) < (second.line or 0)


def _precompiled_header_line(index: Index, file: str) -> int:
    for one in index.inclusions(file) if is_unit(file) else ():
        if one.line and is_precompiled(index, one.targets[0] if one.targets else one.spelling):
            return one.line
    return 0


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
        or inclusion.kind.is_module_import  # a second one may export what the first does not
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
    edit = remove_directive(text, finding.place.line or 1)
    source = text.split("\n", edit.line)[edit.line - 1]
    # A comment that goes on, or that speaks to a tool, is about more than this line.
    is_one_line = edit.end_line - edit.line == (0 if edit.end else 1)
    is_safe = is_one_line and not _FOR_A_TOOL.search(source) and not _differs_in_case(index, finding)
    return [Fix("Remove the duplicate include", edit, preferred=True, is_safe=is_safe)]


def _differs_in_case(index: Index, finding: Finding) -> bool:
    """On a case-sensitive disk, "zip.h" and "Zip.h" may be two headers."""
    first, second = (
        inclusion_at(index, finding.place.file, finding.related[0].place.line or 0),
        finding.inclusion,
    )
    assert first and second
    return first.spelling != second.spelling and bool(
        first.resolution.respelled or second.resolution.respelled
    )
