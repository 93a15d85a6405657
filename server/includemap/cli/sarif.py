"""Findings as SARIF 2.1.0."""

import hashlib
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from includemap import __version__
from includemap.checks.baseline import Key, key_of
from includemap.checks.finding import Finding, Place
from includemap.config.codes import CODES, Severity
from includemap.index.inclusion import is_documented, path_of
from includemap.index.snapshot import Index
from includemap.vfs.disk import real_path
from includemap.vfs.git import top_of_repository
from includemap.vfs.messages import printable
from includemap.vfs.paths import is_under

MOST_RESULTS = 25_000  # GitHub rejects a run that has more
_LEVELS = {
    Severity.ERROR: "error",
    Severity.WARNING: "warning",
    Severity.INFORMATION: "note",
    Severity.HINT: "note",
}


def as_sarif(index: Index, findings: list[Finding]) -> dict[str, Any]:
    rules = list(map(_rule, CODES))
    top = _top(index)
    results = list(zip(findings, _fingerprints(index, findings), strict=True))
    if len(results) > MOST_RESULTS:
        results = sorted(results, key=lambda result: result[0].severity.rank)[:MOST_RESULTS]
    return {
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [
            {
                "tool": {"driver": {"name": "includemap", "version": __version__, "rules": rules}},
                "originalUriBaseIds": {"SRCROOT": {"uri": Path(top).as_uri() + "/"}},
                "columnKind": "utf16CodeUnits",
                "results": [_result(top, *one) for one in results],
            }
        ],
    }


def _rule(code: str) -> dict[str, Any]:
    severity, title, meaning, advice = CODES[code]
    setting = f'To turn it off, set {code} = "off" under the severity table of includemap.toml.'
    return {
        "id": code,
        "name": code.title().replace("-", ""),
        "shortDescription": {"text": title},
        "fullDescription": {"text": meaning},
        "help": {"text": f"{meaning} {advice} {setting}"},
        "defaultConfiguration": {"level": _LEVELS[severity]},
    }


def _top(index: Index) -> str:
    """The top of the repository, where code scanning looks files up. For a submodule, that of the current folder."""
    root, here = index.roots[0], real_path(".")
    outer = top_of_repository(here) if is_under(root.path, here) else None
    return outer or top_of_repository(root.path) or root.viewpoint or root.path


def _fingerprints(index: Index, findings: list[Finding]) -> Iterator[str]:
    """Findings that differ only in their lines are told apart by their order."""
    seen: Counter[Key] = Counter()
    for finding in findings:
        seen[key := key_of(index, finding)] += 1
        parts = key if seen[key] == 1 else (*key, str(seen[key]))
        yield hashlib.sha256("\0".join(parts).encode()).hexdigest()


def _result(top: str, finding: Finding, fingerprint: str) -> dict[str, Any]:
    return {
        "ruleId": finding.code,
        "level": _LEVELS[finding.severity],
        "message": _message(finding.message),
        "locations": [_location(top, finding.place)],
        "relatedLocations": [
            {"id": number, "message": _message(message), **_location(top, place)}
            for number, (place, message) in enumerate(finding.related, 1)
        ],
        "partialFingerprints": {"includemap/v1": fingerprint},
    }


def _message(text: str) -> dict[str, str]:
    # In SARIF, square brackets make links and braces make placeholders.
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]]", r"\\\g<0>", printable(text)))}


def _location(top: str, place: Place) -> dict[str, Any]:
    path = path_of(place.file) if is_documented(place.file) else posixpath.relpath(place.file, top)
    artifact = {"uri": quote(os.fsencode(path)), "uriBaseId": "SRCROOT"}
    physical: dict[str, Any] = {"artifactLocation": artifact}
    if place.line:
        columns = {"startColumn": place.start + 1, "endColumn": place.end + 1} if place.end else {}
        physical["region"] = {"startLine": place.line, **columns}
    return {"physicalLocation": physical}
