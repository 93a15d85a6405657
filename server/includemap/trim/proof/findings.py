"""Whether edits give `includemap check` something new to report, such as a broken rule."""

from collections import Counter
from collections.abc import Iterable, Iterator

from includemap.base.disk import DISK
from includemap.base.file_kinds import is_unit
from includemap.checks.finding import Finding
from includemap.checks.runner import FILE_CODES, check_file, check_settings
from includemap.index.snapshot import Index
from includemap.index.succession import next_index
from includemap.resolve.resolver import Resolver
from includemap.scan.scanner import scan, scan_file
from includemap.trim.build_reader import Draft
from includemap.workspace.changes import Difference

# Any edit of an include outdates the docs, and a heavy include is a cost, which the edits lower in all.
_CODES = [code for code in FILE_CODES if code not in ("stale-docs", "heavy-include")]


def new_finding(index: Index, texts: Draft) -> Finding | None:
    survey = index.survey
    buffers = {
        **index.inputs.buffers,
        **{file: scan(text, not is_unit(file)) for file, text in texts.items()},
    }
    resolver = Resolver(survey.table, survey.rules, DISK)
    edited = next_index(
        index,
        survey,
        buffers,
        index.inputs.named,
        Difference(),
        resolver,
        lambda file: index.scans.get(file) or scan_file(DISK, file)[0],
    )
    # A rule against cycles may blame any file for one.
    has_rules = any(root.settings.rules for root in index.roots)
    files = sorted(index.graph.includes if has_rules else {*texts, *index.graph.dependents(texts)})
    known = Counter(map(_identity, _findings(index, files)))
    for finding in _findings(edited, files):
        known[_identity(finding)] -= 1
        if known[_identity(finding)] < 0:
            return finding
    return None


def _findings(index: Index, files: Iterable[str]) -> Iterator[Finding]:
    yield from (finding for root in index.roots for finding in check_settings(index, root))
    yield from (finding for file in files for finding in check_file(index, file, _CODES))


def _identity(finding: Finding) -> tuple[str, str, str]:
    return finding.place.file, finding.code, finding.subject
