"""missing-include: a project header is gone."""

from collections.abc import Iterator

from includemap.base.paths import name_of
from includemap.checks.finding import Finding, Fix, Place, Related, finding_on, respell
from includemap.graph.adjacency import reach
from includemap.index.snapshot import Inclusion, Index
from includemap.queries.spelling import spell_unmistakably
from includemap.resolve import absence
from includemap.resolve.resolver import Outcome

_MOST_NAMESAKES = 8


def check(index: Index, file: str) -> Iterator[Finding]:
    for inclusion in index.inclusions(file):
        directive, resolution = inclusion.directive, inclusion.resolution
        if (
            resolution.outcome is not Outcome.MISSING
            or not directive
            or directive.condition
            or not directive.literal
        ):
            continue
        if absence.is_probably_generated(index.resolver, directive.spelling):
            continue
        if resolution.candidates:
            cause = f"is gone: the docs knew it as {index.label(resolution.candidates[0])}"
        elif _compiler_would_fail(index, inclusion):
            cause = "is not on this file's search path"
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


def _compiler_would_fail(index: Index, inclusion: Inclusion) -> bool:
    file, resolver = inclusion.includer, index.resolver
    builds = index.builds.get(file, 0)
    if not builds or not absence.search_path_is_full(resolver, inclusion.spelling, builds):
        return False
    # A header for another platform is reached only under a condition, and need not compile here.
    if not resolver.builds.own(file) and not any(
        map(resolver.builds.own, reach(index.graph.sure.backward, [file]))
    ):
        return False
    orphaned = any(other not in index.graph.edges.backward for other in _namesakes(index, inclusion))
    return orphaned or absence.names_project_folder(resolver, file, inclusion.spelling, builds)


def _namesakes(index: Index, inclusion: Inclusion) -> list[str]:
    files = index.resolver.files
    named = files.named(name_of(inclusion.spelling))
    others = (file for file in named if file in files.files and file != inclusion.includer)
    return sorted(filter(index.is_first_party, others))[:_MOST_NAMESAKES]


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    inclusion = finding.inclusion
    assert inclusion and inclusion.directive
    return [
        fix
        for other in _namesakes(index, inclusion)
        for fix in respell(
            inclusion, spell_unmistakably(index, inclusion.directive, inclusion.includer, other)
        )
    ]
