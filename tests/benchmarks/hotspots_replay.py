"""Compares `hotspots` with a replay of `git log` over the compiler's dependency files, and its time with `top`'s.

Usage: hotspots_replay.py CLONE, where CLONE/build has a compilation database that CMake wrote.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path


def changes_by_log(root):
    words = ["git", "log", "--no-merges", "-500", "--format=", "--name-status", "-M"]
    changes, now = Counter(), {}
    for line in filter(None, subprocess.check_output(words, cwd=root, text=True).splitlines()):
        _, *names = line.split("\t")
        now[names[0]] = now.get(names[-1], names[-1])
        changes[now[names[0]]] += 1
    return changes


def readers_by_compiler(root):
    """For each file, how many units read it, and their non-blank preprocessed lines."""
    units, lines = Counter(), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for entry in json.loads((root / "build/compile_commands.json").read_text()):
            words = [*shlex.split(entry["command"]), "-E", "-P", "-MMD", "-MF", f"{scratch}/d"]
            words[words.index("-o") + 1] = "-"
            text = subprocess.check_output(words, cwd=entry["directory"])
            size = sum(bool(line.strip()) for line in text.splitlines())
            names = Path(scratch, "d").read_text().partition(":")[2].replace("\\\n", " ").split()
            for name in {os.path.relpath(Path(entry["directory"], one).resolve(), root) for one in names}:
                units[name] += 1
                lines[name] += size
    return units, lines


def timed(root, cache, *arguments):
    began = time.perf_counter()
    words = [sys.executable, "-m", "includemap", *arguments, "--format", "json"]
    out = subprocess.check_output(
        words, cwd=root, env=os.environ | {"XDG_CACHE_HOME": cache}, stderr=subprocess.DEVNULL
    )
    return json.loads(out), time.perf_counter() - began


def main(root):
    for command in ("top", "hotspots"):
        with tempfile.TemporaryDirectory() as cache:
            cold, warm = (timed(root, cache, command)[1] for _ in range(2))
            print(f"{command}: {cold:.1f} s, and {warm:.1f} s with a cache")
            rows = (
                timed(root, cache, "hotspots", "--limit", "100000")[0]["files"]
                if command == "hotspots"
                else []
            )
    changes, (units, lines) = changes_by_log(root), readers_by_compiler(root)
    expected = {name: (changes[name], units[name]) for name in changes.keys() & units.keys()}
    found = {one["path"]: (one["changes"], one["units"]) for one in rows}
    differing = [name for name in expected.keys() | found.keys() if expected.get(name) != found.get(name)]
    print(f"{len(expected)} files; changes or units differ for {len(differing)}")
    for name in differing:
        print(f"  {name}: {found.get(name)} by hotspots, {expected.get(name)} by the replay")
    worst = sorted(expected, key=lambda name: -changes[name] * lines[name])[:10]
    print(f"of the ten worst, {sum(a == b for a, b in zip(worst, found, strict=False))} have the same rank")
    total = sum(changes[name] * lines[name] for name in expected)
    gap = max(abs(one["share"] - changes[one["path"]] * lines[one["path"]] / total) for one in rows)
    print(f"shares differ by at most {100 * gap:.2f} points")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
