"""missing-include, where the evidence is an earlier revision: it had the header, and the include is still there."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, finding_on
from includemap.config.codes import DEFAULT_SEVERITIES, Severity
from includemap.index.inclusion import Inclusion
from includemap.index.index_pair import IndexPair
from includemap.index.snapshot import Index
from includemap.resolve.generated import is_probably_generated
from includemap.resolve.resolution import Outcome, Via
from includemap.resolve.standard_headers import PLATFORM, STANDARD

_CODE = "missing-include"


def lost_headers(pair: IndexPair) -> Iterator[Finding]:
    before, after = pair.before, pair.after
    for header in sorted(pair.paths - after.survey.table.files.keys()):
        for includer in before.graph.edges.backward.get(header, ()) if before.is_first_party(header) else ():
            file = pair.new_name(includer)
            severity = after.settings_for(file).severity.get(_CODE, DEFAULT_SEVERITIES[_CODE])
            if severity is Severity.OFF or not after.is_first_party(file):
                continue
            spellings = {one.spelling for one in before.inclusions_of(includer, header) if not one.is_guess}
            moved = pair.renames.get(header)
            advice = f"It is now {after.label(moved)}, so correct" if moved else "Restore it, or remove"
            for one in after.inclusions(file):
                if one.spelling in spellings and _leads_nowhere(after, one):
                    message = f"This change takes away {before.label(header)}. {advice} the include."
                    yield finding_on(one, message)._replace(code=_CODE, severity=severity)


def _leads_nowhere(index: Index, inclusion: Inclusion) -> bool:
    """A header may also go because the system or the build now supplies it."""
    resolution, spelling = inclusion.resolution, inclusion.spelling
    return (
        resolution.outcome in (Outcome.MISSING, Outcome.EXTERNAL)
        and not (
            resolution.outside or resolution.via is Via.SYSTEM or spelling in STANDARD or spelling in PLATFORM
        )
        and not is_probably_generated(index.survey.table, spelling)
        and inclusion.directive is not None
        and not inclusion.condition
        and not index.scans[inclusion.includer].silences(inclusion.line, _CODE)
    )
