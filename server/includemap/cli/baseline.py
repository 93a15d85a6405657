"""The baseline file: findings that are known, by path, code and subject, and never by line."""

import json
from collections import Counter
from pathlib import Path

from includemap.base import limits
from includemap.base.disk import read_text
from includemap.base.file_source import UnreadableError
from includemap.base.wording import printable
from includemap.checks.finding import Finding
from includemap.cli.main import UsageError
from includemap.index.snapshot import Index

FORMAT_VERSION = 1
Key = tuple[str, str, str]


def key_of(index: Index, finding: Finding) -> Key:
    return index.label(finding.place.file), finding.code, printable(finding.subject)


def write_baseline(path: str, known: Counter[Key]) -> None:
    entries = [
        {"path": file, "code": code, "subject": subject, "count": number}
        for (file, code, subject), number in sorted(known.items())
    ]
    try:
        Path(path).write_text(json.dumps({"version": FORMAT_VERSION, "findings": entries}, indent=2) + "\n")
    except OSError as error:
        raise UsageError(f"{printable(path)}: baseline not written: {error.strerror}") from error


def read_baseline(path: str) -> Counter[Key]:
    known: Counter[Key] = Counter()
    try:
        stored = json.loads(read_text(path, limits.DATABASE_BYTES))
        if stored["version"] != FORMAT_VERSION:
            raise ValueError(
                f"it has version {stored['version']}, and this includemap reads {FORMAT_VERSION}"
            )
        for entry in stored["findings"]:
            known[entry["path"], entry["code"], entry["subject"]] += entry["count"]
    except (KeyError, TypeError, RecursionError) as error:
        raise UsageError(f"{printable(path)}: not a baseline; write one with --write-baseline") from error
    except (UnreadableError, ValueError) as error:
        raise UsageError(printable(f"{path}: baseline not read: {error}")) from error
    return known
