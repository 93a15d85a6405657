"""`units` beside clang-scan-deps, on the same compilation database and cores."""

import json
import os
import re
import shlex
import subprocess

from benchmarks.linux_database import configure
from benchmarks.measuring import row, timed

UNKNOWN_FLAG = re.compile(
    r"(?:unknown argument:?|unsupported option|unsupported argument .* to option) '(-[^']+)'"
)


def linked_copy(root, name):
    """Apart from the tree, since the other rows are measured with no database."""
    copy = root.with_name(name)
    if not copy.exists():
        subprocess.run(["cp", "-al", root, copy], check=True)
    return copy


def armnn_database(folder):
    root = linked_copy(folder / "armnn", "armnndb")
    (root / "compile_commands.json").write_text(
        (folder / "clangd/compile_commands.json").read_text().replace(f'"{folder / "armnn"}"', f'"{root}"')
    )
    return root, root / "compile_commands.json"


def linux_database(sources):
    root = linked_copy(sources, "linuxdb")
    if not (root / "build/compile_commands.json").exists():
        configure(root)
    return root, root / "build/compile_commands.json"


def scan_deps(database):
    words = ["clang-scan-deps-19", f"-compilation-database={database}", "-j", str(os.cpu_count())]
    return subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True).stderr


def for_both(database, path):
    """Without the flags that only GCC knows, since Clang gives up on a unit that has one."""
    if not path.exists():
        entries = json.loads(database.read_text())
        refused = tuple(set(UNKNOWN_FLAG.findall(scan_deps(database))))
        for entry in entries:
            words = entry.get("arguments") or shlex.split(entry.pop("command"))
            entry["arguments"] = [word for word in words if not word.startswith((*refused, "-Wp,-MMD"))]
        path.write_text(json.dumps(entries))
    return path


def units(bench, name, root, database):
    database = for_both(database, root.with_suffix(".json"))
    words = ("units", "--database", str(database))
    peer, cold, megabytes, warm = bench.medians(
        lambda code: (*code.run(root, *words), code.run(root, *words, fresh=False).seconds),
        lambda: timed(lambda: scan_deps(database)),
    )
    row(f"{name}: `units`, no cache", cold, peer, 0.4)
    row("The same with a cache", warm, peer, 0.25)
    row("The same: peak memory", megabytes, 600, 1, "MB")
