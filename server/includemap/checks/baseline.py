"""Baselines: lists of known findings, and matching today's findings against earlier ones.

A finding is identified by its path, code and subject, so it still matches after lines shift or files are renamed.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from includemap.checks.finding import Finding
from includemap.config.codes import Severity
from includemap.index.snapshot import Index, IndexPair
from includemap.vfs.messages import printable
from includemap.vfs.paths import name_of

_FORMAT_VERSION = 1
_MAX_COUNT = 100_000  # more findings of one kind than any file has

Key = tuple[str, str, str]  # the path, the code and the subject
Baseline = Counter[Key]


class NotABaselineError(Exception):
    pass


class BaselineResult(NamedTuple):
    new: list[Finding]  # those that no entry matches
    kept: Baseline  # the entries that match a finding, as they would be written today
    unused: Baseline
    renames: dict[str, str]  # old path → new path, for the entries that matched through a rename


def key_of(index: Index, finding: Finding) -> Key:
    return index.label(finding.place.file), finding.code, printable(finding.subject)


def baseline_of(index: Index, findings: Iterable[Finding]) -> Baseline:
    # Hints fail no run, and a recorded hint would excuse the warning that it may grow into.
    return Counter(key_of(index, one) for one in findings if one.severity is not Severity.HINT)


def apply_baseline(
    baseline: Baseline, index: Index, findings: Sequence[Finding], old_names: Mapping[str, str]
) -> BaselineResult:
    """Hints are matched last, and an entry that matches only a hint still counts as unused."""
    above_hints = [one for one in findings if one.severity is not Severity.HINT]
    hints = [one for one in findings if one.severity is Severity.HINT]
    keys = _match(baseline.elements(), index, above_hints, old_names)
    unused = baseline - Counter(filter(None, keys))
    keys += _match(unused.elements(), index, hints, old_names)
    used = {id(one): key for one, key in zip(above_hints + hints, keys, strict=True) if key}
    matched = [one for one in above_hints if id(one) in used]
    paths = ((used[id(one)][0], index.label(one.place.file)) for one in matched)
    return BaselineResult(
        new=[one for one in findings if id(one) not in used],
        kept=baseline_of(index, matched),
        unused=unused,
        renames={old: new for old, new in paths if old != new},
    )


def diff_findings(
    pair: IndexPair, before: Sequence[Finding], after: Sequence[Finding]
) -> tuple[list[Finding], list[Finding]]:
    """The fixed findings and the new ones. A hint that has grown into a warning is new."""
    old_names = {pair.after.label(new): pair.before.label(old) for new, old in pair.old_names.items()}
    fixed: list[Finding] = []
    new: list[Finding] = []
    for severity in Severity:
        old, now = ([one for one in side if one.severity is severity] for side in (before, after))
        matches = _match([key_of(pair.before, one) for one in old], pair.after, now, old_names)
        new += [finding for finding, key in zip(now, matches, strict=True) if not key]
        kept = Counter(matches)
        for finding in old:
            kept[key := key_of(pair.before, finding)] -= 1
            if kept[key] < 0:
                fixed.append(finding)
    return fixed, new


def likely_old_names(baseline: Baseline, gone: Set[str], new: Baseline) -> dict[str, str]:
    """Guesses renames where git cannot tell: a deleted file and a new one with exactly the same findings."""

    def by_findings(entries: Baseline, paths: Set[str]) -> dict[object, list[str]]:
        own: dict[str, list[Key]] = {}
        for key in entries.elements():
            if key[0] in paths:
                own.setdefault(key[0], []).append(_without_folders(("", *key[1:])))
        groups: dict[object, list[str]] = {}
        for path, keys in own.items():
            for group in (tuple(sorted(keys)), (name_of(path), *sorted(keys))):
                groups.setdefault(group, []).append(path)
        return groups

    deleted = by_findings(baseline, gone)
    added = by_findings(new, {path for path, _, _ in new} - {path for path, _, _ in baseline})
    return {
        added[one][0]: deleted[one][0]
        for one in deleted.keys() & added.keys()
        if len(deleted[one]) == len(added[one]) == 1
    }


def _match(
    known: Iterable[Key], index: Index, findings: Sequence[Finding], old_names: Mapping[str, str]
) -> list[Key | None]:
    """For each finding, the known key that it matches, or None. Each key is used once.

    `old_names` maps the path of each renamed file, as shown to the user, to its earlier one.
    """

    def old_key(finding: Finding) -> Key:
        path, code, subject = key_of(index, finding)
        return old_names.get(path, path), code, subject

    def old_key_without_folders(finding: Finding) -> Key:
        """A subject often ends in a spelling, which changes when its header is moved or renamed."""
        path, code, subject = old_key(finding)
        for target in finding.inclusion.targets if finding.inclusion else ():
            if old := old_names.get(index.label(target)):
                return path, code, _with_name(subject, name_of(old))
        return _without_folders((path, code, subject))

    left = Counter(known)
    matches: list[Key | None] = [None] * len(findings)
    passes: list[tuple[Callable[[Key], Key], Callable[[Finding], Key]]] = [
        (lambda key: key, old_key),
        (_without_folders, old_key_without_folders),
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


def _without_folders(key: Key) -> Key:
    """The key with only the file name of the spelling in its subject."""
    path, code, subject = key
    return path, code, _with_name(subject, name_of(subject.rpartition(": ")[2]))


def _with_name(subject: str, name: str) -> str:
    """Replaces the spelling in a subject, and keeps the `rule name: ` ahead of it."""
    return f"{subject.rpartition(': ')[0]}: {name}"


def entries_of(baseline: Baseline) -> list[dict[str, object]]:
    return [
        {"path": file, "code": code, "subject": subject, "count": number}
        for (file, code, subject), number in sorted(baseline.items())
    ]


def as_json_text(baseline: Baseline) -> str:
    return json.dumps({"version": _FORMAT_VERSION, "findings": entries_of(baseline)}, indent=2) + "\n"


def parse_baseline(text: str) -> Baseline:
    """Raises ValueError for broken JSON or another version, and NotABaselineError for other JSON."""
    baseline: Baseline = Counter()
    try:
        stored = json.loads(text)
        if type(stored["version"]) is not int:
            raise ValueError(f'"version" must be a whole number, not {json.dumps(stored["version"])}')
        if stored["version"] != _FORMAT_VERSION:
            raise ValueError(
                f"it has version {stored['version']}, and this includemap reads {_FORMAT_VERSION}"
            )
        for entry in stored["findings"]:
            key = entry["path"], entry["code"], entry["subject"]
            if {*map(type, key)} != {str} or type(entry["count"]) is not int:
                raise NotABaselineError
            baseline[key] += min(entry["count"], _MAX_COUNT)
    except (KeyError, TypeError, RecursionError) as error:
        raise NotABaselineError from error
    return baseline
