"""Small projects, each with what must hold of it. `== name` begins a case, and `-- path --` a file.

database [FOLDER]: COMMAND   an entry of FOLDER/compile_commands.json, run in the root; the source comes last
link: PATH -> TARGET         a symbolic link
edge: A -> B, no edge: ...   in `graph`; A:4 is one line of A
quiet                        `check` gives nothing above a hint
finding: PATH CODE, no finding: CODE
impact: FILE => UNITS        exactly those
builds: COMMAND              succeeds before and after an edit, with paths moved
move: OLD -> NEW             applies the offered edits, and moves; `move or tell` allows includes to be left
fix: PATH                    applies each quick fix that is offered there, alone
"""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support.edits import each_fix, move, moved
from support.projects import cli_json, needs_gxx, write, write_files

CASES = {
    name: text
    for path in sorted(Path(__file__).parent.glob("*.txt"))
    for name, text in re.findall(r"(?ms)^== (.+?)\n(.*?)(?=^== |\Z)", path.read_text())
}


class Case:
    def __init__(self, root, text):
        self.root = root
        write(root, text)
        lines = (line.partition(": ") for line in text.partition("-- ")[0].splitlines())
        self.lines = [(word, rest) for word, _, rest in lines]
        self.commands = self.given("builds")
        databases = {}
        for word, command in self.lines:
            if word.startswith("database"):
                entry = {"directory": str(root), "file": command.split()[-1], "command": command}
                databases.setdefault(f"{word[9:] or '.'}/compile_commands.json", []).append(entry)
        write_files(root, {path: json.dumps(entries) for path, entries in databases.items()})
        for link, target in (one.split(" -> ") for one in self.given("link")):
            (root / link).parent.mkdir(parents=True, exist_ok=True)
            (root / link).symlink_to(target)

    def given(self, wanted):
        return [rest for word, rest in self.lines if word == wanted]

    def builds(self, moves=None):
        commands = ([moved(moves or {}, word) for word in one.split()] for one in self.commands)
        runs = [subprocess.run([*one, "-fsyntax-only"], cwd=self.root, check=False) for one in commands]
        return not any(run.returncode for run in runs)

    def edges(self):
        edges = cli_json(self.root, "graph")["edges"]
        return {f"{one['from']}{line} -> {one['to']}" for one in edges for line in ("", f":{one['line']}")}

    def findings(self):
        return cli_json(self.root, "check")["diagnostics"]

    def holds(self, word, rest):
        match word:
            case "edge" | "no edge":
                return (rest in self.edges()) == (word == "edge")
            case "quiet":
                return all(one["severity"] == "hint" for one in self.findings())
            case "finding":
                return rest in [f"{one['path']} {one['code']}" for one in self.findings()]
            case "no finding":
                return rest not in [one["code"] for one in self.findings()]
            case "impact":
                file, _, units = rest.partition(" =>")
                return cli_json(self.root, "impact", file)["translation_units"] == units.split()
            case "move" | "move or tell":
                moves = dict([rest.split(" -> ")])
                left = move(self.root, moves)
                return (left and word == "move or tell") or (not left and self.builds(moves))
            case "fix":
                return all(self.builds() for _ in each_fix(self.root, rest))
            case "builds":
                return self.builds()
        return word.split()[0] in ("database", "link")


@needs_gxx
@pytest.mark.parametrize("name", CASES)
def test_case(root, name):
    case = Case(root, CASES[name])
    for word, rest in case.lines:
        assert case.holds(word, rest), f"{word}: {rest}"


@pytest.mark.parametrize("name", [name for name, text in CASES.items() if "builds: " not in text])
def test_no_answer_depends_on_the_name_of_the_checkouts_folder(tmp_path, name):
    folders = ("project", "impl/include", "tests/lib", "mocks/src", "third_party/sys")
    cases = [Case(tmp_path.resolve() / folder, CASES[name]) for folder in folders]
    first, *others = [(case.edges(), case.findings()) for case in cases]
    assert others == [first] * len(others)
