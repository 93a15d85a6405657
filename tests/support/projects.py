"""A test project is one text, in which `-- name --` begins each file."""

import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import textwrap
import time
from pathlib import Path

import pytest

from includemap.build.trust import Trust
from includemap.checks.runner import check_file, check_settings
from includemap.cli.main import main
from includemap.index.inputs import Options, Scope
from includemap.workspace.batch_costs import BatchCosts
from includemap.workspace.indexer import Indexer

needs_doxygen = pytest.mark.skipif(
    not (shutil.which("doxygen") and shutil.which("dot")), reason="needs doxygen and dot on PATH"
)
needs_gxx = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++ on PATH")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git on PATH")
needs_odd_names = pytest.mark.skipif(os.name == "nt", reason="Windows forbids such file names")
# `//~ code` expects a finding on its line, and `//~ code:hint` one of that severity.
MARKER = re.compile(r"//~ ([\w: -]+)")


def write(root, text):
    parts = re.split(r"(?m)^-- (.+) --\n", textwrap.dedent(text))
    files = dict(zip(parts[1::2], parts[2::2], strict=True))
    write_files(root, files)
    return files


def once_free(operation, *arguments):
    """Windows refuses to move or delete a file for the moment in which a server reads it."""
    for _ in range(100):
        with contextlib.suppress(PermissionError):
            return operation(*arguments)
        time.sleep(0.05)
    return operation(*arguments)


def write_files(root, files):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def database(root, flags, *units, name="compile_commands.json"):
    entries = [{"directory": str(root), "file": unit, "command": f"g++ {flags} -c {unit}"} for unit in units]
    write_files(root, {name: json.dumps(entries)})


def load(root, evidence="all", docs=()):
    return Indexer([str(root)], Options(Scope(evidence), tuple(map(str, docs)))).load()


def load_with_costs(root, *files, trust=None):
    """With the whole build's figures, and those of the files' own includes."""
    indexer = Indexer([str(root)])
    batch_costs = BatchCosts(indexer, indexer.load(), trust or Trust((str(root),)))
    return batch_costs.with_totals([f"{root}/{file}" for file in files], times=True)


def save(indexer, index):
    if write_cache := indexer.checkpoint(index):
        write_cache()


def edges(index):
    """The direct edges between project files."""
    return {
        (index.relative(file), index.relative(target))
        for file, includes in index.graph.includes.items()
        for targets in includes.lines
        for target in targets
    }


def findings(index):
    found = [one for root in index.roots for one in check_settings(index, root)]
    return found + [one for file in sorted(index.graph.includes) for one in check_file(index, file)]


def assert_marked(root, text):
    """The findings match the markers one to one, so each test also catches false alarms."""
    expected = [
        (name, number, mark)
        for name, content in write(root, text).items()
        for number, line in enumerate(content.split("\n"), 1)
        for marks in MARKER.findall(line)
        for mark in marks.split()
    ]
    index = load_with_costs(root) if "heavy" in text else load(root)
    found = findings(index)
    graded = {(name, number) for name, number, mark in expected if ":" in mark}
    places = [(index.relative(one.place.file), one.place.line) for one in found]
    actual = [
        (*place, f"{one.code}:{one.severity}" if place in graded else one.code)
        for place, one in zip(places, found, strict=True)
    ]
    assert sorted(actual) == sorted(expected)
    return found


def cli(root, *arguments):
    """(exit code, standard output, standard error)"""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([arguments[0], "--root", str(root), *map(str, arguments[1:])])
    return code, out.getvalue(), err.getvalue()


def cli_json(root, *arguments):
    return json.loads(cli(root, *arguments, "--format", "json")[1])


def doxygen(folder, output="docs", **settings):
    defaults = {
        "QUIET": "YES",
        "WARNINGS": "NO",
        "EXTRACT_ALL": "YES",
        "RECURSIVE": "YES",
        "GENERATE_LATEX": "NO",
    }
    defaults |= {
        "HAVE_DOT": "YES",
        "DOT_IMAGE_FORMAT": "svg",
        "DIRECTORY_GRAPH": "NO",
        "GENERATE_LEGEND": "NO",
    }
    defaults |= {
        "OUTPUT_DIRECTORY": f'"{output}"',
        "FILE_PATTERNS": "*.h *.hpp *.cpp",
        "DOT_MULTI_TARGETS": "YES",
    }
    text = "".join(f"{key} = {value}\n" for key, value in (defaults | settings).items())
    Path(folder, output).mkdir(parents=True, exist_ok=True)
    subprocess.run(["doxygen", "-"], input=text, text=True, cwd=folder, check=True, capture_output=True)
    return Path(folder, output, "html")
