"""ambiguous-include: several files fit, and nothing decides."""

from collections.abc import Iterator

from includemap.base.wording import some
from includemap.checks.finding import Finding, Fix, Place, Related, finding_on, respell
from includemap.index.snapshot import Index
from includemap.queries.spelling import spell_unmistakably
from includemap.resolve.resolution import Outcome

_MOST_CANDIDATES = 12


def check(index: Index, file: str) -> Iterator[Finding]:
    for inclusion in index.inclusions(file, lambda resolution: resolution.outcome is Outcome.AMBIGUOUS):
        if inclusion.directive:
            candidates = inclusion.resolution.candidates
            message = (
                f"{inclusion.directive.written} could be {some([index.label(one) for one in candidates], 3)}. "
                "Spell more of its path, set include_paths in includemap.toml, or add a compile_commands.json."
            )
            related = [Related(Place(one, 1), "A file that fits") for one in candidates[:_MOST_CANDIDATES]]
            yield finding_on(inclusion, message, related)


def fixes(index: Index, finding: Finding, text: str) -> list[Fix]:
    inclusion = finding.inclusion
    assert inclusion and inclusion.directive
    return [
        fix
        for one in inclusion.resolution.candidates[:_MOST_CANDIDATES]
        for fix in respell(inclusion, spell_unmistakably(index, inclusion.directive, inclusion.includer, one))
    ]
