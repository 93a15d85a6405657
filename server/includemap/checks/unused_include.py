"""unused-include: the file uses nothing that the header supplies, in any branch."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, Fix, finding_at, remove_directive
from includemap.index.snapshot import Index


def check(index: Index, file: str) -> Iterator[Finding]:
    if file not in index.names.asked:
        return
    from includemap.index.include_uses import Need, use_of

    for inclusion in index.inclusions(file):
        if inclusion.directive and use_of(index, inclusion).need is Need.NOTHING:
            message = f"This file uses nothing from {inclusion.directive.written}. Remove this include."
            yield finding_at(inclusion, message)


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    """None if this file or another may lean on what the line brings."""
    from includemap.index.include_uses import can_remove

    inclusion, file = finding.inclusion, finding.place.file
    if not inclusion or not inclusion.line or not can_remove(index, inclusion):
        return []
    if file in index.derived.maybe_read:
        return []
    edit = remove_directive(text, inclusion.line)
    return [Fix("Remove the unused include", edit, preferred=True, is_safe=True)]
