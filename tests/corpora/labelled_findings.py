"""Sets today's findings against labelled ones: `labelled_findings.py LABELS.tsv FOLDER`.

LABELS.tsv has the columns repo, commit, path, line, code, label (useful, unwanted or false) and reason. FOLDER holds
a checkout of each repository at its commit, under the last part of its name.
"""

import csv
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path


def severities(checkout: Path) -> dict[tuple[str, int, str], str]:
    command = [sys.executable, "-m", "includemap", "check", "--root", str(checkout), "--format", "json"]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    return {(one["path"], one["line"], one["code"]): one["severity"] for one in report["diagnostics"]}


def main(labels: Path, folder: Path) -> None:
    with labels.open(newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    found = {repo: severities(folder / Path(repo).name) for repo in {row["repo"] for row in rows}}
    labelled, reported, above_hint = Counter[str](), Counter[str](), Counter[str]()
    for row in rows:
        label, severity = row["label"], found[row["repo"]].get((row["path"], int(row["line"]), row["code"]))
        is_above_hint = severity not in (None, "hint")
        labelled[label] += 1
        reported[label] += severity is not None
        above_hint[label] += is_above_hint
        if severity is None if label == "useful" else is_above_hint:
            print(f"{label}, {severity or 'gone'}: {row['repo']} {row['path']}:{row['line']} {row['code']}")
    for label in ("useful", "unwanted", "false"):
        print(
            f"{label}: {labelled[label]} labelled, {reported[label]} reported, {above_hint[label]} above a hint"
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
