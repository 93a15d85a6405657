"""Findings as SARIF 2.1.0."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from includemap import __version__
from includemap.base.wording import printable
from includemap.checks.baseline import key_of
from includemap.checks.finding import Finding, Place
from includemap.config.codes import DEFAULT_SEVERITIES, Severity
from includemap.index.snapshot import Index

_LEVELS = {
    Severity.ERROR: "error",
    Severity.WARNING: "warning",
    Severity.INFORMATION: "note",
    Severity.HINT: "note",
}


def as_sarif(index: Index, findings: list[Finding]) -> dict[str, Any]:
    rules = [
        {"id": code, "defaultConfiguration": {"level": _LEVELS[level]}}
        for code, level in DEFAULT_SEVERITIES.items()
    ]
    return {
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [
            {
                "tool": {"driver": {"name": "includemap", "version": __version__, "rules": rules}},
                "originalUriBaseIds": {"SRCROOT": {"uri": Path(index.roots[0].path).as_uri() + "/"}},
                "columnKind": "utf16CodeUnits",
                "results": [_result(index, finding) for finding in findings],
            }
        ],
    }


def _result(index: Index, finding: Finding) -> dict[str, Any]:
    return {
        "ruleId": finding.code,
        "level": _LEVELS[finding.severity],
        "message": _message(finding.message),
        "locations": [_location(index, finding.place)],
        "relatedLocations": [
            {"id": number, "message": _message(message), **_location(index, place)}
            for number, (place, message) in enumerate(finding.related, 1)
        ],
        "partialFingerprints": {
            "includemap/v1": hashlib.sha256("\0".join(key_of(index, finding)).encode()).hexdigest()
        },
    }


def _message(text: str) -> dict[str, str]:
    # In SARIF, square brackets make links and braces make placeholders.
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]]", r"\\\g<0>", printable(text)))}


def _location(index: Index, place: Place) -> dict[str, Any]:
    artifact = {"uri": quote(os.fsencode(index.shown(place.file))), "uriBaseId": "SRCROOT"}
    physical: dict[str, Any] = {"artifactLocation": artifact}
    if place.line:
        columns = {"startColumn": place.start + 1, "endColumn": place.end + 1} if place.end else {}
        physical["region"] = {"startLine": place.line, **columns}
    return {"physicalLocation": physical}
