"""include-case: the spelling matches a file only if letter case is ignored."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, Fix, Place, Related, finding_on, respell
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index


def check(index: Index, file: str) -> Iterator[Finding]:
    for inclusion in index.inclusions(file, lambda resolution: resolution.respelled):
        if inclusion.directive and not _may_be_a_librarys(index, inclusion):
            message = (
                f"{inclusion.directive.written} differs in letter case from the file's name, and fails "
                f"on a case-sensitive disk. Write {_corrected(inclusion)}."
            )
            yield finding_on(inclusion, message, [Related(Place(inclusion.targets[0], 1), "The file")])


def _may_be_a_librarys(index: Index, inclusion: Inclusion) -> bool:
    """As <zip.h> is in the project's own Zip.cpp, or where the project's Zip.h includes it."""
    assert inclusion.directive
    if inclusion.directive.request.quoted or "/" in inclusion.spelling:
        return False
    target = inclusion.targets[0]
    is_wrapped = any(one.spelling == inclusion.spelling for one in index.inclusions(target))
    is_named_rightly = any(
        not one.resolution.respelled for one in index.inclusions_of(inclusion.includer, target)
    )
    return bool(inclusion.condition) or is_wrapped or is_named_rightly


def _corrected(inclusion: Inclusion | None) -> str:
    assert inclusion and inclusion.directive
    return inclusion.directive.request.respelled(inclusion.resolution.respelled).written


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    return respell(finding.inclusion, _corrected(finding.inclusion), preferred=True)
