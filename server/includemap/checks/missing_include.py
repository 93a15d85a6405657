"""missing-include: a project header is gone."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, Fix, Place, Related, finding_at, respell
from includemap.config.codes import DEFAULT_SEVERITIES, Severity
from includemap.cpp.standard_headers import PLATFORM, STANDARD, is_of_the_system
from includemap.index.graph import reach
from includemap.index.inclusion import Inclusion, path_of
from includemap.index.resolution import Outcome, Via
from includemap.index.resolver import is_probably_generated
from includemap.index.snapshot import Index, IndexPair
from includemap.index.spelling import sure_operand
from includemap.vfs.paths import ends_with, folder_of, join, name_of

_CODE = "missing-include"
_MOST_SUGGESTIONS = 8


def check(index: Index, file: str) -> Iterator[Finding]:
    for inclusion in _unresolved_in(index, file):
        directive, resolution = inclusion.directive, inclusion.resolution
        if not directive or directive.condition or not directive.literal:
            continue
        if is_probably_generated(index.workspace.table, directive.spelling):
            continue
        if name_of(directive.spelling) in index.memo(_names_not_checked_out):
            continue
        if resolution.candidates:
            cause = f"is gone: the docs knew it as {index.label(resolution.candidates[0])}"
        elif _compiler_would_fail(index, inclusion):
            cause = "is not on this file's search path"
        elif _is_in_a_documented_folder(index, inclusion):
            cause = f"is not in {folder_of(directive.spelling)}, which is the project's own folder"
        else:
            continue
        same_name = _files_of_that_name(index, inclusion)
        advice = (
            f"If it moved to {index.label(same_name[0])}, correct"
            if same_name
            else "Restore the file, or correct"
        )
        related = [Related(Place(other, 1), "A file with that name") for other in same_name]
        yield finding_at(inclusion, f"{directive.written} {cause}. {advice} the include.", related)


def _unresolved_in(index: Index, file: str) -> list[Inclusion]:
    """The includes that are not found, without those that probably name a library's header."""
    found = index.inclusions(file, lambda resolution: resolution.outcome is Outcome.MISSING)
    resolutions = index.derived.resolutions.get(file, {}) if index.builds_reaching(file) else {}
    moved = {
        request
        for request, resolution in resolutions.items()
        if resolution.outcome is Outcome.EXTERNAL
        and not resolution.outside
        and _has_moved(index, request.spelling)
    }
    if moved:
        found += (one for one in index.inclusions(file) if one.directive and one.directive.request in moved)
    return found


def _has_moved(index: Index, spelling: str) -> bool:
    """`<lib/a.h>` counts as moved if the project's `lib` has an `a.h` elsewhere that nothing includes."""
    top, slash, _ = spelling.partition("/")
    if not slash or is_of_the_system(spelling):
        return False
    same_name = (
        one
        for one in index.workspace.table.named(name_of(spelling))
        if f"/{top}/" in f"/{index.relative(one)}"
    )
    is_unused = any(index.is_first_party(one) and one not in index.graph.edges.backward for one in same_name)
    return is_unused and top not in index.memo(_folders_of_libraries)


def _folders_of_libraries(index: Index) -> set[str]:
    """The first folder of each spelling for which the workspace has no file of that name at all."""
    resolutions = index.derived.resolutions.values()
    spellings = {
        request.spelling for own in resolutions for request, found in own.items() if not found.targets
    }
    return {one.partition("/")[0] for one in spellings if not index.workspace.table.named(name_of(one))}


def _names_not_checked_out(index: Index) -> set[str]:
    return set(map(name_of, index.workspace.ownership.sparse_files))


def _is_in_a_documented_folder(index: Index, inclusion: Inclusion) -> bool:
    """Docs made after a header was deleted still know its folder. Used only where no search path is known."""
    own_folders = index.workspace.rules.docs.own_folders
    return folder_of(inclusion.spelling) in own_folders and not index.builds_reaching(inclusion.includer)


def _compiler_would_fail(index: Index, inclusion: Inclusion) -> bool:
    """Whether the compiler, as the database runs it, is sure to meet the include and not to find it."""
    file, builds = inclusion.includer, index.workspace.rules.builds
    paths = builds.search_paths(index.builds_reaching(file))
    folders = {folder for path in paths for folder in path.order(quoted=True)}
    if any(path.not_understood for path in paths):
        return False
    # A search folder that does not exist yet is where a build will put its headers.
    if not paths or inclusion.resolution.via is Via.SYSTEM or folders & index.workspace.unmade_folders:
        return False
    # A header for another platform is reached only under a condition, and need not compile here.
    if not builds.own(file) and not any(map(builds.own, reach(index.graph.sure.backward, [file]))):
        return False
    has_unused_copy = any(
        other not in index.graph.edges.backward for other in _files_of_that_name(index, inclusion)
    )
    if any(path.unit_folder for path in paths) and "/" not in inclusion.spelling:
        return has_unused_copy  # cl has the Windows SDK on a path that no command shows
    return has_unused_copy or _names_a_project_folder(index, inclusion.spelling, {folder_of(file), *folders})


def _names_a_project_folder(index: Index, spelling: str, bases: set[str]) -> bool:
    """False for `lib/x.h` where no `lib` is in sight: that is a library which is not checked out."""
    holds_files = index.workspace.table.holds_files
    return "/" not in spelling or any(holds_files(join(base, folder_of(spelling))) for base in bases)


def _files_of_that_name(index: Index, inclusion: Inclusion) -> list[str]:
    table = index.workspace.table
    named = table.named(name_of(inclusion.spelling))
    others = (file for file in named if file in table.files and file != inclusion.includer)
    return sorted(filter(index.is_first_party, others))[:_MOST_SUGGESTIONS]


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    inclusion = finding.inclusion
    assert inclusion and inclusion.directive
    return [
        fix
        for other in _files_of_that_name(index, inclusion)
        for fix in respell(
            inclusion,
            _from_the_same_folder(index, inclusion, other)
            or sure_operand(index, inclusion.directive.request, inclusion.includer, other),
        )
    ]


def _from_the_same_folder(index: Index, inclusion: Inclusion, header: str) -> str:
    """The folder in which `<lib/a.h>` used to be found is on the search path, even if no database says so."""
    assert inclusion.directive
    request, (old, *_) = inclusion.directive.request, inclusion.resolution.candidates or ("",)
    if (
        request.quoted
        or index.builds_reaching(inclusion.includer)
        or not ends_with(path_of(old), request.spelling)
    ):
        return ""
    folder, path = path_of(old).removesuffix(request.spelling), index.relative(header)
    return request.respelled(path.removeprefix(folder)).written if path.startswith(folder) else ""


def lost_headers(pair: IndexPair) -> Iterator[Finding]:
    """For `review`: the includes of a header that the earlier revision had and the later one lacks."""
    before, after = pair.before, pair.after
    for header in sorted(pair.paths - after.workspace.table.files.keys()):
        for includer in before.graph.edges.backward.get(header, ()) if before.is_first_party(header) else ():
            file = pair.new_name(includer)
            severity = after.settings_for(file).severity.get(_CODE, DEFAULT_SEVERITIES[_CODE])
            if severity is Severity.OFF or not after.is_first_party(file):
                continue
            spellings = {one.spelling for one in before.inclusions_of(includer, header) if not one.is_guess}
            moved = pair.renames.get(header)
            advice = f"It is now {after.label(moved)}, so correct" if moved else "Restore it, or remove"
            for one in after.inclusions(file):
                if one.spelling in spellings and _is_broken(after, one):
                    message = f"This change removes {before.label(header)}. {advice} the include."
                    yield finding_at(one, message)._replace(code=_CODE, severity=severity)


def _is_broken(index: Index, inclusion: Inclusion) -> bool:
    """False where the system or the build may now supply the deleted header."""
    resolution, spelling = inclusion.resolution, inclusion.spelling
    return (
        resolution.outcome in (Outcome.MISSING, Outcome.EXTERNAL)
        and not (
            resolution.outside or resolution.via is Via.SYSTEM or spelling in STANDARD or spelling in PLATFORM
        )
        and not is_probably_generated(index.workspace.table, spelling)
        and inclusion.directive is not None
        and not inclusion.condition
        and not index.scans[inclusion.includer].suppresses(inclusion.line, _CODE)
    )
