"""The baseline: findings that are known, by path, code and subject, and never by line."""

import json
from collections import Counter
from collections.abc import Iterable

from includemap.base.wording import printable
from includemap.checks.finding import Finding
from includemap.config.codes import Severity
from includemap.index.snapshot import Index

FORMAT_VERSION = 1
Key = tuple[str, str, str]
Baseline = Counter[Key]


class NotABaselineError(Exception):
    pass


def key_of(index: Index, finding: Finding) -> Key:
    return index.label(finding.place.file), finding.code, printable(finding.subject)


def baseline_of(index: Index, findings: Iterable[Finding]) -> Baseline:
    # Hints fail no run, and a recorded hint would excuse the warning that it may grow into.
    return Counter(key_of(index, one) for one in findings if one.severity is not Severity.HINT)


def not_in(baseline: Baseline, index: Index, findings: Iterable[Finding]) -> list[Finding]:
    left, new = baseline.copy(), []
    for finding in findings:
        if left[key := key_of(index, finding)] > 0:
            left[key] -= 1
        else:
            new.append(finding)
    return new


def as_json_text(baseline: Baseline) -> str:
    entries = [
        {"path": file, "code": code, "subject": subject, "count": number}
        for (file, code, subject), number in sorted(baseline.items())
    ]
    return json.dumps({"version": FORMAT_VERSION, "findings": entries}, indent=2) + "\n"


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
            baseline[entry["path"], entry["code"], entry["subject"]] += entry["count"]
    except (KeyError, TypeError, RecursionError) as error:
        raise NotABaselineError from error
    return baseline
