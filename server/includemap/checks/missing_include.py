"""missing-include: a project header is gone."""

from collections.abc import Iterator

from includemap.base.paths import folder_of, join, name_of
from includemap.checks.finding import Finding, Fix, Place, Related, finding_on, respell
from includemap.graph.adjacency import reach
from includemap.index.inclusion import Inclusion
from includemap.index.snapshot import Index
from includemap.queries.spelling import sure_operand
from includemap.resolve.generated import is_probably_generated
from includemap.resolve.resolution import Outcome, Via

_MOST_NAMESAKES = 8


def check(index: Index, file: str) -> Iterator[Finding]:
    for inclusion in index.inclusions(file, lambda resolution: resolution.outcome is Outcome.MISSING):
        directive, resolution = inclusion.directive, inclusion.resolution
        if not directive or directive.condition or not directive.literal:
            continue
        if is_probably_generated(index.survey.table, directive.spelling):
            continue
        if resolution.candidates:
            cause = f"is gone: the docs knew it as {index.label(resolution.candidates[0])}"
        elif _compiler_would_fail(index, inclusion):
            cause = "is not on this file's search path"
        elif _is_in_a_documented_folder(index, inclusion):
            cause = f"is not in {folder_of(directive.spelling)}, which is the project's own folder"
        else:
            continue
        namesakes = _namesakes(index, inclusion)
        advice = (
            f"If it moved to {index.label(namesakes[0])}, correct"
            if namesakes
            else "Restore the file, or correct"
        )
        related = [Related(Place(other, 1), "A file with that name") for other in namesakes]
        yield finding_on(inclusion, f"{directive.written} {cause}. {advice} the include.", related)


def _is_in_a_documented_folder(index: Index, inclusion: Inclusion) -> bool:
    """Docs made after a header went do not know it, but do know its folder. A search path knows better."""
    own_folders = index.survey.rules.docs.own_folders
    return folder_of(inclusion.spelling) in own_folders and not index.builds_reaching(inclusion.includer)


def _compiler_would_fail(index: Index, inclusion: Inclusion) -> bool:
    """Whether the compiler, as the database runs it, is sure to meet the include and not to find it."""
    file, builds = inclusion.includer, index.survey.rules.builds
    paths = builds.search_paths(index.builds_reaching(file))
    folders = {folder for path in paths for folder in path.order(quoted=True)}
    if any(path.not_understood for path in paths):
        return False
    # A search folder that does not exist yet is where a build will put its headers.
    if not paths or inclusion.resolution.via is Via.SYSTEM or folders & index.survey.unmade_folders:
        return False
    # A header for another platform is reached only under a condition, and need not compile here.
    if not builds.own(file) and not any(map(builds.own, reach(index.graph.sure.backward, [file]))):
        return False
    orphaned = any(other not in index.graph.edges.backward for other in _namesakes(index, inclusion))
    if any(path.unit_folder for path in paths) and "/" not in inclusion.spelling:
        return orphaned  # cl has the Windows SDK on a path that no command shows
    return orphaned or _names_a_project_folder(index, inclusion.spelling, {folder_of(file), *folders})


def _names_a_project_folder(index: Index, spelling: str, bases: set[str]) -> bool:
    """False for `lib/x.h` where no `lib` is in sight: that is a library which is not checked out."""
    holds_files = index.survey.table.holds_files
    return "/" not in spelling or any(holds_files(join(base, folder_of(spelling))) for base in bases)


def _namesakes(index: Index, inclusion: Inclusion) -> list[str]:
    table = index.survey.table
    named = table.named(name_of(inclusion.spelling))
    others = (file for file in named if file in table.files and file != inclusion.includer)
    return sorted(filter(index.is_first_party, others))[:_MOST_NAMESAKES]


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    inclusion = finding.inclusion
    assert inclusion and inclusion.directive
    return [
        fix
        for other in _namesakes(index, inclusion)
        for fix in respell(
            inclusion, sure_operand(index, inclusion.directive.request, inclusion.includer, other)
        )
    ]
