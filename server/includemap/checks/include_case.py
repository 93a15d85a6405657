"""include-case: the spelling matches a file only if letter case is ignored."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, Fix, Place, Related, finding_on, respell
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index


def check(index: Index, file: str) -> Iterator[Finding]:
    for inclusion in index.inclusions(file, lambda resolution: resolution.respelled):
        if inclusion.directive:
            message = (
                f"{inclusion.directive.written} differs in letter case from the file's name, and fails "
                f"on a case-sensitive disk. Write {_corrected(inclusion)}."
            )
            yield finding_on(inclusion, message, [Related(Place(inclusion.targets[0], 1), "The file")])


def _corrected(inclusion: Inclusion | None) -> str:
    assert inclusion and inclusion.directive
    return inclusion.directive.request.respelled(inclusion.resolution.respelled).written


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    return respell(finding.inclusion, _corrected(finding.inclusion), preferred=True)
