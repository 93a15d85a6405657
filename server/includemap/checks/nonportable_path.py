"""Includes that work only on some systems.

include-case: the spelling matches a file only if letter case is ignored.
include-backslash: the spelling has a backslash, which only compilers on Windows accept.
"""

import re
from collections.abc import Iterator

from includemap.checks.finding import Finding, Fix, Place, Related, finding_at, respell
from includemap.cpp.standard_headers import is_of_the_system
from includemap.index.inclusion import Inclusion
from includemap.index.resolver import is_probably_generated
from includemap.index.snapshot import Index
from includemap.index.spelling import leads_only_to, resolver_of
from includemap.vfs.file_kinds import RESOURCE_EXTENSION, extension
from includemap.vfs.paths import tail_of

_ON_WINDOWS = re.compile(r"(?<!!)(?<!!defined\()\b(?:_?WIN(?:32|64)|_MSC_VER)\b")


def check_case(index: Index, file: str) -> Iterator[Finding]:
    for inclusion in index.inclusions(file, lambda resolution: resolution.respelled):
        if inclusion.directive and not _may_be_library_header(index, inclusion):
            message = (
                f"{inclusion.directive.written} differs in letter case from the file's name, and fails "
                f"on a case-sensitive disk. Write {_with_right_case(inclusion)}."
            )
            yield finding_at(inclusion, message, [Related(Place(inclusion.targets[0], 1), "The file")])


def _may_be_library_header(index: Index, inclusion: Inclusion) -> bool:
    """`<zip.h>` may be the library that the project's own `Zip.h` wraps, and not a misspelling of that."""
    assert inclusion.directive
    if inclusion.directive.request.quoted or "/" in inclusion.spelling:
        return False
    return bool(inclusion.condition) or _is_used_beside_its_target(index, inclusion)


def _is_used_beside_its_target(index: Index, inclusion: Inclusion) -> bool:
    """Whether the target has an include of this spelling itself, or the includer also names it rightly."""
    target = inclusion.targets[0]
    is_wrapped = any(one.spelling == inclusion.spelling for one in index.inclusions(target))
    is_named_rightly = any(
        not one.resolution.respelled for one in index.inclusions_of(inclusion.includer, target)
    )
    return is_wrapped or is_named_rightly


def _with_right_case(inclusion: Inclusion | None) -> str:
    assert inclusion and inclusion.directive
    return inclusion.directive.request.respelled(inclusion.resolution.respelled).written


def fix_case(index: Index, finding: Finding, text: str) -> list[Fix]:
    inclusion = finding.inclusion
    return respell(inclusion, _with_right_case(inclusion), True, _surely_means_its_target(index, inclusion))


def _surely_means_its_target(index: Index, inclusion: Inclusion | None) -> bool:
    """False where a case-sensitive disk may give another header for the spelling, as `Time.h` hides `time.h`."""
    assert inclusion and inclusion.directive
    file, target, spelling = inclusion.includer, inclusion.targets[0], inclusion.spelling
    request, builds = (
        inclusion.directive.request.respelled(inclusion.resolution.respelled),
        index.builds_reaching(file),
    )
    is_found = leads_only_to(resolver_of(index), file, request, builds, target)
    # With no search path to go by, a folder and a name that both match are evidence enough.
    return (is_found or (not builds and "/" in tail_of(request.spelling))) and not (
        target == file
        or is_of_the_system(spelling)
        or is_probably_generated(index.workspace.table, spelling)
        or _is_used_beside_its_target(index, inclusion)
    )


def check_backslash(index: Index, file: str) -> Iterator[Finding]:
    scan = index.scans.get(file)
    if not scan or not scan.spells("\\") or extension(file) == RESOURCE_EXTENSION:
        return
    paths = index.workspace.rules.builds.search_paths(index.builds_reaching(file))
    is_msvc_only = bool(paths) and all(path.unit_folder for path in paths)
    for inclusion in index.inclusions(file):
        if inclusion.directive and inclusion.directive.literal and "\\" in inclusion.spelling:
            message = (
                f"{inclusion.directive.written} has a backslash, which is a path separator only on Windows. "
                f"Write {_with_slashes(inclusion)}, which works everywhere."
            )
            is_hint = is_msvc_only or _ON_WINDOWS.search(str(inclusion.condition)) is not None
            yield finding_at(inclusion, message, is_hint=is_hint)


def _with_slashes(inclusion: Inclusion | None) -> str:
    assert inclusion and inclusion.directive
    spelling = inclusion.resolution.respelled or inclusion.spelling
    share = "/" if spelling.startswith("\\\\") else ""  # a network path begins with two
    return inclusion.directive.request.respelled(share + re.sub(r"\\+", "/", spelling)).written


def fix_backslash(index: Index, finding: Finding, text: str) -> list[Fix]:
    inclusion = finding.inclusion
    assert inclusion
    is_safe = not inclusion.resolution.respelled or _surely_means_its_target(index, inclusion)
    return respell(inclusion, _with_slashes(inclusion), True, is_safe)
