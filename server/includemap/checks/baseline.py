"""The baseline: findings that are known, by path, code and subject, and never by line."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from includemap.checks.finding import Finding
from includemap.config.codes import Severity
from includemap.index.snapshot import Index, IndexPair
from includemap.vfs.messages import printable
from includemap.vfs.paths import name_of

# JOINED: Which findings of today are those of an earlier day, though lines have shifted and files were renamed.
Key = tuple[str, str, str]  # the path, the code and the subject


def key_of(index: Index, finding: Finding) -> Key:
    return index.label(finding.place.file), finding.code, printable(finding.subject)


def match(
    known: Iterable[Key], index: Index, findings: Sequence[Finding], old_names: Mapping[str, str]
) -> list[Key | None]:
    """For each finding, the known key that stands for it. None is used twice. `old_names` are by label."""

    def then(finding: Finding) -> Key:
        path, code, subject = key_of(index, finding)
        return old_names.get(path, path), code, subject

    def loosely_then(finding: Finding) -> Key:
        """A subject often ends in a spelling, which changes when its header is moved or renamed."""
        path, code, subject = then(finding)
        for target in finding.inclusion.targets if finding.inclusion else ():
            if old := old_names.get(index.label(target)):
                return path, code, _with_name(subject, name_of(old))
        return loosely((path, code, subject))

    left = Counter(known)
    matches: list[Key | None] = [None] * len(findings)
    passes: list[tuple[Callable[[Key], Key], Callable[[Finding], Key]]] = [
        (lambda key: key, then),
        (loosely, loosely_then),
    ]
    for view, key_for in passes:
        waiting: dict[Key, list[Key]] = {}
        for key in left.elements():
            waiting.setdefault(view(key), []).append(key)
        for at, finding in enumerate(findings):
            if not matches[at] and (keys := waiting.get(key_for(finding))):
                matches[at] = key = keys.pop()
                left[key] -= 1
    return matches


def loosely(key: Key) -> Key:
    """Without the folders of the spelling."""
    path, code, subject = key
    return path, code, _with_name(subject, name_of(subject.rpartition(": ")[2]))


def _with_name(subject: str, name: str) -> str:
    """A rule's name comes ahead of the spelling."""
    return f"{subject.rpartition(': ')[0]}: {name}"


def unmatched(
    pair: IndexPair, before: Sequence[Finding], after: Sequence[Finding]
) -> tuple[list[Finding], list[Finding]]:
    """The fixed findings and the new ones. A hint that has grown into a warning is new."""
    old_names = {pair.after.label(new): pair.before.label(old) for new, old in pair.old_names.items()}
    fixed: list[Finding] = []
    new: list[Finding] = []
    for severity in Severity:
        old, now = ([one for one in side if one.severity is severity] for side in (before, after))
        matches = match([key_of(pair.before, one) for one in old], pair.after, now, old_names)
        new += [finding for finding, key in zip(now, matches, strict=True) if not key]
        kept = Counter(matches)
        for finding in old:
            kept[key := key_of(pair.before, finding)] -= 1
            if kept[key] < 0:
                fixed.append(finding)
    return fixed, new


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
