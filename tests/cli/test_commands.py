import gc
import json
import re
import shutil
import subprocess
import sys

import pytest

from includemap.cli.main import main
from includemap.cli.syntax import parser
from support.corpora import EXAMPLE
from support.projects import cli, cli_json, needs_odd_names, write, write_files


@pytest.fixture
def project(root):
    write(
        root,
        """
        -- src/main.cpp --
        #include "lib/a.h"
        #include "lib/c.h"
        #include <vector>
        -- src/other.cpp --
        #include "lib/c.h"
        -- lib/a.h --
        #pragma once
        #include "b.h"
        #include "c.h"
        -- lib/b.h --
        #pragma once
        int b;
        -- lib/c.h --
        #pragma once
        """,
    )
    return root


def test_graph(project):
    graph = cli_json(project, "graph")
    assert {"path": "vector", "kind": "external"} in graph["files"]
    assert {"path": "lib/a.h", "kind": "workspace"} in graph["files"]
    edge = {"from": "lib/a.h", "to": "lib/b.h", "line": 2, "evidence": "sources", "condition": None}
    assert (len(graph["edges"]), graph["edges"][0]) == (6, edge)


def test_graph_around_a_file_and_by_folder(project):
    near = cli_json(project, "graph", "b.h", "--direction", "includers", "--depth", "1")
    assert [file["path"] for file in near["files"]] == ["lib/a.h", "lib/b.h"]
    assert cli(project, "graph", "--by-folder")[1] == "src -> lib  (3)\n"
    assert "n1 -->|3| n0" in cli(project, "graph", "--by-folder", "--format", "mermaid")[1]


ODD = 'a"]; x [label=<b> &amp;\\N\x1b[31m.cpp'


@needs_odd_names
def test_a_path_stays_text(project):
    write_files(project, {ODD: '#include "lib/c.h"\n'})
    for form in ("text", "dot", "mermaid"):
        assert "\x1b" not in cli(project, "graph", "--format", form)[1]
    assert "<b>" not in cli(project, "graph", "--format", "mermaid")[1]


@pytest.mark.skipif(not shutil.which("dot"), reason="needs dot on PATH")
@needs_odd_names
def test_graphviz_draws_a_path_as_it_is(project):
    write_files(project, {ODD: '#include "lib/c.h"\n'})
    dot = cli(project, "graph", "--format", "dot")[1]
    drawn = json.loads(subprocess.run(["dot", "-Tjson"], input=dot, capture_output=True, text=True).stdout)
    labels = [step["text"] for node in drawn["objects"] for step in node["_ldraw_"] if "text" in step]
    assert sorted(labels) == sorted(file["path"] for file in cli_json(project, "graph")["files"])


def test_includers(project):
    assert cli(project, "includers", "lib/b.h")[1] == "lib/a.h:2\n"
    assert cli_json(project, "includers", "--transitive", "b.h")["includers"] == [
        {"path": "lib/a.h", "line": 2, "uses": None},
        {"path": "src/main.cpp", "line": 1, "uses": None},
    ]
    assert cli(project, "includers", "vector")[1] == "src/main.cpp:3\n"


def test_includes(project):
    first, second, _ = cli_json(project, "includes", "src/main.cpp")["includes"]
    assert (first["path"], first["line"]) == ("lib/a.h", 1)
    assert first.keys().isdisjoint({"pulls_in", "only_here"})
    sizes = (first["build"]["pulls_in"], first["build"]["only_here"])
    assert sizes == ({"files": 3, "lines": 1}, {"files": 2, "lines": 1})
    assert second["build"]["only_here"] == {"files": 0, "lines": 0}


def test_why(project):
    answer = cli_json(project, "why", "main.cpp", "c.h")
    assert answer["chain"] == [{"path": "src/main.cpp", "line": 2}, {"path": "lib/c.h", "line": None}]
    assert [entry["line"] for entry in answer["entries"]] == [1, 2]
    assert cli(project, "why", "other.cpp", "b.h")[0] == 1


def test_impact_reads_what_git_prints(project):
    write_files(
        project, {"lib/é.h": "", "src/e.cpp": '#include "lib/é.h"\n', "src/g.cpp": '#include "lib/gone.h"'}
    )
    piped = b'lib/b.h\r\nREADME.md\n"lib/\\303\\251.h"\nlib/gone.h\n'
    command = [sys.executable, "-m", "includemap", "impact", "-"]
    result = subprocess.run(command, input=piped, cwd=project, capture_output=True, check=True)
    assert result.stdout.split() == [b"src/e.cpp", b"src/g.cpp", b"src/main.cpp"]


def test_top(project):
    top = cli_json(project, "top", "--view", "all", "--limit", "1", "--no-compiler")
    figures = {"saved": 1, "units": 1, "share": 1}
    assert top["headers"] == [{"path": "lib/a.h", **figures}]
    assert top["includes"] == [{"path": "lib/a.h", "line": 2, "to": "lib/b.h", **figures}]


def test_docs_alone_give_no_lines():
    includes = cli_json(EXAMPLE, "includes", "app/main.cpp", "--evidence", "docs")["includes"]
    first = next(one for one in includes if one["outcome"] == "found")
    assert first["line"] is first["build"] is None
    text = cli(EXAMPLE, "includes", "app/main.cpp", "--evidence", "docs")[1]
    assert " files; " in text and not re.search(r"\d lines?", text)
    _, text, notes = cli(EXAMPLE, "units", "--evidence", "docs")
    assert text.split()[:4] == ["files", "unit", "9", "app/main.cpp"] and "no line counts" in notes


def test_a_library_header_may_be_named_with_its_brackets(project):
    assert cli(project, "includers", "<vector>")[:2] == (0, "src/main.cpp:3\n")


def test_a_header_that_ambiguous_includes_may_mean_is_not_called_unused(root):
    files = {
        "a/util.h": "",
        "b/util.h": "",
        "app/mid.h": '#include "util.h"',
        "app/m.cpp": '#include "mid.h"',
    }
    write_files(root, files)
    for command in (["includers"], ["includers", "--transitive"], ["units"], ["why", "app/m.cpp"]):
        assert "1 more file may include a/util.h" in cli(root, *command, "a/util.h")[2]
    assert cli(root, "includers", "app/mid.h")[2] == ""
    assert cli(root, "top")[1] == "No include is known to cost the 1 translation unit anything.\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["includers", "nothing.h"], "no such file"),
        (["graph", "--docs", "nowhere"], "no such docs"),
        (["diff", "lib"], "nothing to compare"),
        (["check", "--baseline", "lib/a.h"], "baseline not read"),
        (["graph", "--root", "/no/such/folder"], "no such folder"),
    ],
)
def test_a_bad_call_exits_with_2(project, arguments, words):
    code, out, err = cli(project, *arguments)
    assert (code, out, words in err) == (2, "", True)


def test_bad_settings_exit_with_2(project):
    write_files(project, {"includemap.toml": "\ndoc = 1"})
    assert cli(project, "check")[::2] == (
        2,
        "includemap: includemap.toml:2: doc: unknown key; did you mean docs?\n",
    )


def test_a_call_from_python_leaves_the_collector_as_it_was(root):
    frozen = gc.get_freeze_count()
    assert cli(root, "doctor")[0] == 0
    assert gc.isenabled()
    assert gc.get_freeze_count() == frozen


def test_with_no_command_it_prints_the_help(capsys):
    assert main([]) == 2
    assert "What does it cost?" in capsys.readouterr().err


def test_the_help_lists_every_command_under_one_question(capsys):
    for arguments in (["--help"], ["no-such-command"]):
        with pytest.raises(SystemExit):
            parser().parse_args(arguments)
    listing, error = capsys.readouterr()
    listed = re.findall(r"(?m)^  ([a-z]+) ", listing.partition("What does it cost?")[2])
    assert sorted(listed) == sorted(re.findall(r"\w+", error.partition("choose from")[2]))
    assert "speedup" in listed
