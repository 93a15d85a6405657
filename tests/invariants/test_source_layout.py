"""The rules of docs/architecture.md that import-linter cannot state."""

import ast
import re
from pathlib import Path

import includemap

PACKAGE = Path(includemap.__file__).parent
MODULES = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
# The adapters look at their own arguments and streams; the verifier and speedup work on private copies.
DOORS = (
    "vfs/",
    "cli/",
    "lsp/",
    "refactor/writer.py",
    "refactor/journal.py",
    "refactor/verifier/",
    "refactor/speedup/",
)
TOUCHES = re.compile(
    r"open|os\.(?:l?stat|scandir|listdir|walk|readlink|access|open|system|popen)"
    r"|os\.path\.(?:l?exists|is(?:file|dir|link)|realpath|get\w+|samefile)"
    r"|(?:subprocess|shutil|tempfile|glob|pathlib)(?:\..*)?"
)


def names_used(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Call):
            yield ast.unparse(node.func)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_engine_reaches_the_disk_and_other_programs_through_one_door():
    engine = {name: path for name, path in MODULES.items() if not name.startswith(DOORS)}
    uses = [
        (name, use) for name, path in engine.items() for use in names_used(path) if TOUCHES.fullmatch(use)
    ]
    assert len(engine) > 50
    assert uses == []


def test_every_invariant_names_tests_that_exist():
    repository = Path(__file__).parents[2]
    page = (repository / "docs/architecture.md").read_text()
    rows = re.findall(r"(?m)^\|.*\|(.*)\|$", page.partition("## Invariants")[2].partition("\n## ")[0])[2:]
    tests = "".join(path.read_text() for path in (repository / "tests").rglob("test_*.py"))
    assert rows
    for row in rows:
        names = re.findall(r"`([^`]+)`", row)
        assert names, row
        for name in names:
            assert f"def {name}(" in tests or (repository / name).exists(), name
