"""include-backslash: a spelling that only compilers on Windows accept."""

import re
from collections.abc import Iterator

from includemap.checks.finding import Finding, Fix, finding_on, respell
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import RESOURCE_EXTENSION, extension

_ON_WINDOWS = re.compile(r"(?<!!)(?<!!defined\()\b(?:_?WIN(?:32|64)|_MSC_VER)\b")


def check(index: Index, file: str) -> Iterator[Finding]:
    scan = index.scans.get(file)
    if not scan or not scan.spells("\\") or extension(file) == RESOURCE_EXTENSION:
        return
    paths = index.workspace.rules.builds.search_paths(index.builds_reaching(file))
    only_cl = bool(paths) and all(path.unit_folder for path in paths)
    for inclusion in index.inclusions(file):
        if inclusion.directive and inclusion.directive.literal and "\\" in inclusion.spelling:
            message = (
                f"{inclusion.directive.written} has a backslash, which only Windows takes for a folder's end. "
                f"Write {_corrected(inclusion)}, which works everywhere."
            )
            mild = only_cl or _ON_WINDOWS.search(str(inclusion.condition)) is not None
            yield finding_on(inclusion, message, mild=mild)


def _corrected(inclusion: Inclusion | None) -> str:
    assert inclusion and inclusion.directive
    spelling = inclusion.resolution.respelled or inclusion.spelling
    return inclusion.directive.request.respelled(re.sub(r"\\+", "/", spelling)).written


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    return respell(finding.inclusion, _corrected(finding.inclusion), preferred=True)
