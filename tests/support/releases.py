"""What a release stored and answered. Each folder of `tests/releases` is named for one.

To record a new one, give its folder a project.txt and an includemap.toml, and with that release installed run:
python tests/support/releases.py FOLDER
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from support.client import Client, uri
from support.corpora import EXAMPLE
from support.projects import cli, write

# No compiler is asked, so that the answers are the same on every machine.
COMMANDS = {
    "project": [
        "check --no-compiler",
        "check --baseline baseline.json --no-compiler",
        "includers core/bare.h --transitive",
        "includes app/main.cpp --no-compiler",
        "why app/main.cpp page.h",
        "impact core/bare.h",
        "top --no-compiler",
        "top --view all --no-compiler",
        "units --no-compiler",
        "components",
        "orphans",
        "graph",
        "graph --by-folder",
        "graph net/link.h --direction includes --depth 1",
        "graph --view build --no-compiler",
    ],
    "example": ["graph --evidence docs", "top --evidence docs", "diff docs/html"],
}
REQUESTS = ("file", "includers", "dependents", "reached", "why", "hierarchy", "graph", "costliest")


def lay_out(release, folder):
    write(folder / "project", (release / "project.txt").read_text())
    shutil.copytree(EXAMPLE, folder / "example")
    for stored in ("includemap.toml", "baseline.json"):
        if (release / stored).exists():
            shutil.copy(release / stored, folder / "project")


def answer(folder, name, command):
    code, out, _ = cli(folder / name, *command.split(), "--format", "json")
    return {"exit": code, "json": json.loads(out)}


def replies(folder, requests=REQUESTS):
    root = folder / "project"
    params = {"file": uri(root / "net/link.h"), "header": uri(next(root.rglob("page.h")))}
    with Client(root, options={"noCompiler": True}) as client:
        found = {name: client.request(f"includemap/{name}", params) for name in requests}
    return json.loads(json.dumps(found).replace(uri(root), "ROOT"))


def record(release, folder):
    lay_out(release, folder)
    cli(folder / "project", "check", "--write-baseline", "baseline.json", "--no-compiler")
    shutil.copy(folder / "project/baseline.json", release)
    answers = {name: {one: answer(folder, name, one) for one in own} for name, own in COMMANDS.items()}
    (release / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    (release / "replies.json").write_text(json.dumps(replies(folder), indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(sys.argv[1]), Path(scratch).resolve())
