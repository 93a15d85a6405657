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
from includemap.config.codes import DEFAULT_SEVERITIES, Severity
from includemap.index.inclusion import is_documented, path_of
from includemap.index.snapshot import Index
from includemap.vfs.disk import real_path
from includemap.vfs.messages import printable
from includemap.vfs.paths import ancestors, is_under

MOST_RESULTS = 25_000  # GitHub rejects a run that has more
_LEVELS = {
    Severity.ERROR: "error",
    Severity.WARNING: "warning",
    Severity.INFORMATION: "note",
    Severity.HINT: "note",
}
# For each code: a title, what the finding means, and what to do.
_DESCRIPTIONS = {
    "include-cycle": (
        "Headers include each other",
        "The include lies on a cycle, so what compiles depends on which header is read first.",
        "Break the cycle with a forward declaration, or move the shared part to a header of its own.",
    ),
    "duplicate-include": (
        "A header is included twice",
        "The file has already included this header, and including it again does nothing.",
        "Remove the second include.",
    ),
    "missing-include": (
        "An included header is gone",
        "The include names a header of the project that the compiler will not find.",
        "Restore the header, or correct the include.",
    ),
    "include-case": (
        "An include has the wrong letter case",
        "The spelling matches a file only if case is ignored, so it fails on a case-sensitive disk.",
        "Spell the path as it is on disk.",
    ),
    "include-backslash": (
        "An include has a backslash",
        "A backslash separates folders only on Windows, so other systems do not find the header.",
        "Write / instead.",
    ),
    "guard-mismatch": (
        "An include guard defines another macro than it tests",
        "The #define does not match its #ifndef, so the guard does not keep the header from being read twice.",
        "Use one name in both lines.",
    ),
    "ambiguous-include": (
        "An include could mean several files",
        "Several files fit the spelling, and no search path says which is meant.",
        "Spell more of the path, set include_paths, or add a compile_commands.json.",
    ),
    "duplicate-guard": (
        "Two headers share an include guard",
        "One translation unit reaches both headers, so whichever comes second is skipped.",
        "Rename one guard.",
    ),
    "missing-guard": (
        "A header has no include guard",
        "The header has declarations outside any guard, and one file reaches it twice.",
        "Add #pragma once, or a guard.",
    ),
    "heavy-include": (
        "An include costs the build much",
        "This line of a header alone brings much code into many translation units.",
        "If forward declarations will do, move the include to the files that need it.",
    ),
    "forbidden-include": (
        "An include breaks an architecture rule",
        "A rule of includemap.toml does not allow this dependency.",
        "Remove the include, or add an exception to the rule.",
    ),
    "stale-docs": (
        "The Doxygen output is out of date",
        "The docs show other includes than the source has.",
        "Run Doxygen again.",
    ),
    "unused-exception": (
        "An exception of a rule excuses nothing",
        "The include that the exception names is gone, or no longer breaks the rule.",
        "Remove the exception from includemap.toml.",
    ),
    "unmatched-pattern": (
        "A pattern of a rule matches nothing",
        "No file matches the pattern, so that part of the rule guards nothing.",
        "Correct the pattern in includemap.toml, or remove it.",
    ),
}


def as_sarif(index: Index, findings: list[Finding]) -> dict[str, Any]:
    rules = [
        {"id": code, **_description(code), "defaultConfiguration": {"level": _LEVELS[level]}}
        for code, level in DEFAULT_SEVERITIES.items()
    ]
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


def _description(code: str) -> dict[str, Any]:
    title, meaning, advice = _DESCRIPTIONS[code]
    setting = f'To turn it off, set {code} = "off" under the severity table of includemap.toml.'
    return {
        "name": code.title().replace("-", ""),
        "shortDescription": {"text": title},
        "fullDescription": {"text": meaning},
        "help": {"text": f"{meaning} {advice} {setting}"},
    }


def _top(index: Index) -> str:
    """Code scanning looks files up from the top of the repository. A submodule's is that of the one we are run in."""
    root, here = index.roots[0], real_path(".")
    starts = [here, root.path] if is_under(root.path, here) else [root.path]
    folders = (folder for start in starts for folder in (start, *ancestors(start)))
    return next((one for one in folders if os.path.exists(f"{one}/.git")), root.viewpoint or root.path)


def _fingerprints(index: Index, findings: list[Finding]) -> Iterator[str]:
    """Findings that are alike but for their lines are told apart by their order."""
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
