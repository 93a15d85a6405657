"""Small projects for `trim`, in which `HEAVY` stands for enough code to be worth saving."""

import json
import subprocess
import time
from itertools import count

from support.projects import cli, cli_json, write, write_files


def project(root, text, flags="", compiler="g++", outside=()):
    """Every source is in the database, but for those `outside`."""
    numbers = count()
    files = {
        name: "".join(
            part + _padding(next(numbers)) * (at < content.count("HEAVY"))
            for at, part in enumerate(content.split("HEAVY"))
        )
        for name, content in write(root, text).items()
    }
    write_files(root, files)
    units = [name for name in files if name.endswith((".c", ".cpp", ".S")) and name not in outside]
    write_database(root, units, flags, compiler)
    return files


def _padding(number):
    return "\n".join(f"int padding_{number}_{line}(void);" for line in range(100))


def write_database(root, units, flags="", compiler="g++", name="compile_commands.json"):
    entries = [
        {"directory": str(root), "file": unit, "command": f"{compiler} {flags} -o {unit}.o -c {unit}"}
        for unit in units
    ]
    write_files(root, {name: json.dumps(entries)})


def trimmed(root, *options):
    """Applies the edits, and gives the JSON."""
    return cli_json(root, "trim", "--apply", *options)


def edits(result):
    return sorted((one["path"], one["include"], one["kind"]) for one in result["edits"])


def tree(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def compiles(root, *words, compiler="g++"):
    return (
        subprocess.run(
            [compiler, "-fsyntax-only", "-Werror", *words], cwd=root, capture_output=True
        ).returncode
        == 0
    )


def reason(root, place, *options):
    """Why a line must stay."""
    code, patch, notes = cli(root, "trim", place, *options)
    assert (code, patch) == (0, "")
    return notes


def launcher(folder, script):
    """A stand-in for ccache, which runs some shell first."""
    write_files(folder, {"ccache": f'#!/bin/sh\n{script}\nexec "$@"\n'})
    (folder / "ccache").chmod(0o755)
    return f"{folder}/ccache g++"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)
