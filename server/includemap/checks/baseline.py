"""The baseline: findings that are known, by path, code and subject, and never by line."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from includemap.base.paths import name_of
from includemap.checks.finding import Finding
from includemap.checks.matching import Key, key_of, loosely, match
from includemap.config.codes import Severity
from includemap.index.snapshot import Index

FORMAT_VERSION = 1
_MOST_ALIKE = 100_000  # more findings of one kind than any file has
Baseline = Counter[Key]


class NotABaselineError(Exception):
    pass


def baseline_of(index: Index, findings: Iterable[Finding]) -> Baseline:
    # Hints fail no run, and a recorded hint would excuse the warning that it may grow into.
    return Counter(key_of(index, one) for one in findings if one.severity is not Severity.HINT)


class Verdict(NamedTuple):
    new: list[Finding]
    kept: Baseline  # the entries that excuse a finding, as they would be written today
    unused: Baseline
    renames: dict[str, str]  # those that an entry followed, from old path to new


def judge(
    baseline: Baseline, index: Index, findings: Sequence[Finding], old_names: Mapping[str, str]
) -> Verdict:
    """A hint uses up no entry that a warning needs, and keeps none alive."""
    serious = [one for one in findings if one.severity is not Severity.HINT]
    hints = [one for one in findings if one.severity is Severity.HINT]
    keys = match(baseline.elements(), index, serious, old_names)
    unused = baseline - Counter(filter(None, keys))
    keys += match(unused.elements(), index, hints, old_names)
    used = {id(one): key for one, key in zip(serious + hints, keys, strict=True) if key}
    excused = [one for one in serious if id(one) in used]
    paths = ((used[id(one)][0], index.label(one.place.file)) for one in excused)
    return Verdict(
        new=[one for one in findings if id(one) not in used],
        kept=baseline_of(index, excused),
        unused=unused,
        renames={old: new for old, new in paths if old != new},
    )


def likely_old_names(baseline: Baseline, gone: Set[str], new: Baseline) -> dict[str, str]:
    """With no history to ask, a file that is gone is taken for the one file that has just its findings, all new."""

    def by_findings(entries: Baseline, paths: Set[str]) -> dict[object, list[str]]:
        own: dict[str, list[Key]] = {}
        for key in entries.elements():
            if key[0] in paths:
                own.setdefault(key[0], []).append(loosely(("", *key[1:])))
        groups: dict[object, list[str]] = {}
        for path, keys in own.items():
            for group in (tuple(sorted(keys)), (name_of(path), *sorted(keys))):
                groups.setdefault(group, []).append(path)
        return groups

    went = by_findings(baseline, gone)
    came = by_findings(new, {path for path, _, _ in new} - {path for path, _, _ in baseline})
    return {
        came[one][0]: went[one][0]
        for one in went.keys() & came.keys()
        if len(went[one]) == len(came[one]) == 1
    }


def entries_of(baseline: Baseline) -> list[dict[str, object]]:
    return [
        {"path": file, "code": code, "subject": subject, "count": number}
        for (file, code, subject), number in sorted(baseline.items())
    ]


def as_json_text(baseline: Baseline) -> str:
    return json.dumps({"version": FORMAT_VERSION, "findings": entries_of(baseline)}, indent=2) + "\n"


def parse_baseline(text: str) -> Baseline:
    """Raises ValueError for broken JSON or another version, and NotABaselineError for other JSON."""
    baseline: Baseline = Counter()
    try:
        stored = json.loads(text)
        if type(stored["version"]) is not int:
            raise ValueError(f'"version" must be a whole number, not {json.dumps(stored["version"])}')
        if stored["version"] != FORMAT_VERSION:
            raise ValueError(
                f"it has version {stored['version']}, and this includemap reads {FORMAT_VERSION}"
            )
        for entry in stored["findings"]:
            key = entry["path"], entry["code"], entry["subject"]
            if {*map(type, key)} != {str} or type(entry["count"]) is not int:
                raise NotABaselineError
            baseline[key] += min(entry["count"], _MOST_ALIKE)
    except (KeyError, TypeError, RecursionError) as error:
        raise NotABaselineError from error
    return baseline
