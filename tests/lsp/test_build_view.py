"""Costs in the editor, through a real server process and g++."""

import json
import os
import shutil

import pytest

from support.client import CHANGED, CREATED, Client, uri
from support.projects import database, needs_gxx, write, write_files

pytestmark = needs_gxx

PROJECT = """
    -- main.cpp --
    #include "hub.h"
    #ifdef _WIN32
    #include "win.h"
    #endif
    #include BACKEND
    int main() {}
    -- other.cpp --
    #include "hub.h"
    -- hub.h --
    #pragma once
    #include <cstddef>
    #include "part.h"
    -- part.h --
    int part;
    -- win.h --
    int win;
    -- fast.h --
    int fast;
    -- slow.h --
    int slow;
    -- lone.h --
    #include "part.h"
    """


def backend(name):
    return f"""'-DBACKEND="{name}.h"'"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    root = tmp_path_factory.mktemp("project").resolve()
    write(root, PROJECT)
    database(root, backend("fast"), "main.cpp", "other.cpp")
    with Client(root) as client:
        client.request("includemap/costliest", {})
        yield root, client


@pytest.fixture
def project(root):
    write(root, PROJECT)
    database(root, backend("fast"), "main.cpp", "other.cpp")
    return root


@pytest.mark.parametrize(
    ("name", "line", "words"),
    [
        ("hub.h", 2, "**`<cstddef>`**: /usr/"),
        ("hub.h", 2, "lines in 2 units  \nPulls in "),
        ("hub.h", 2, "Read by 2 of 2 translation units"),
        ("hub.h", 3, ": 2 lines in 2 units"),
        ("main.cpp", 3, "Not taken in this build"),
        ("main.cpp", 5, "**`fast.h`**"),
        ("lone.h", 1, "no unit reads this file, so it has the flags of"),
    ],
)
def test_hovers(shared, name, line, words):
    root, client = shared
    assert words in client.hover(root / name, line)


def test_exact_figures_carry_no_caveat(shared):
    root, client = shared
    assert not any(word in client.hover(root / "hub.h", 2) for word in ("Estimate", "about", "updated"))


def test_navigation_reaches_system_headers(shared):
    root, client = shared
    main = {"file": uri(root / "main.cpp")}
    link = client.request("textDocument/documentLink", {"textDocument": {"uri": uri(root / "hub.h")}})[0]
    assert link["target"].endswith("/cstddef")
    rows = client.request("includemap/hierarchy", {"file": uri(root / "hub.h")})
    assert (rows[0]["file"], rows[0]["header"]["id"]) == (None, link["target"])
    reached = client.request("includemap/reached", main | {"view": "build"})
    inner = next(one["file"]["id"] for one in reached if one["file"]["path"].endswith("/stddef.h"))
    chain = client.request("includemap/why", main | {"header": inner})["chain"]
    assert [os.path.basename(one["file"]["path"]) for one in chain] == [
        "main.cpp",
        "hub.h",
        "cstddef",
        "stddef.h",
    ]
    assert all(one["line"] for one in chain[:-1])
    assert [one["evidence"] for one in chain] == ["sources", "sources", "sources", None]


def test_an_include_that_a_flag_names_is_an_edge(shared):
    root, client = shared
    (site,) = client.request("includemap/includers", {"file": uri(root / "fast.h")})
    assert (site["file"]["path"], site["line"]) == ("main.cpp", 5)


def saved_by(client, written):
    rows = client.request("includemap/costliest", {})["includes"]
    return {(one["file"]["path"], one["line"]): one["saved"] for one in rows if one["written"] == written}


def test_figures_follow_unsaved_text_and_the_disk(project):
    with Client(project) as client:
        text = client.open(project / "hub.h")
        assert saved_by(client, '"part.h"') == {("hub.h", 3): 2}
        client.edit(project / "hub.h", f"\n{text}")
        client.open(project / "part.h", "int a;\nint b;\nint c;\n")
        assert saved_by(client, '"part.h"') == {("hub.h", 4): 6}
        assert "Pulls in 1 file (3 lines)" in client.hover(project / "hub.h", 4)
        client.close(project / "part.h")
        write_files(project, {"part.h": "int a;\nint b;\n"})
        client.changed(CHANGED, project / "part.h")
        assert saved_by(client, '"part.h"') == {("hub.h", 4): 4}
        write_files(project, {"part.h": "int a;\n"})
        client.changed(CHANGED, project / "part.h")
        assert saved_by(client, '"part.h"') == {("hub.h", 4): 2}


def test_old_figures_stand_and_are_marked_until_new_ones_arrive(project):
    units = {f"u{number}.cpp": '#include "hub.h"\n' for number in range(40)}
    write_files(project, units)
    database(project, "", *units)
    with Client(project) as client:
        client.open(project / "hub.h")
        assert saved_by(client, '"part.h"') == {("hub.h", 3): 40}
        client.open(project / "part.h", "int a;\nint b;\n")
        assert "40 lines in 40 units (being updated)" in client.hover(project / "hub.h", 3)
        assert saved_by(client, '"part.h"') == {("hub.h", 3): 80}
        assert "80 lines in 40 units  " in client.hover(project / "hub.h", 3)


def test_what_one_session_computed_serves_the_next_with_no_compiler_run(root, tmp_path):
    compiler, runs = tmp_path / "tools/g++", tmp_path / "runs"
    write_files(tmp_path, {"tools/g++": f'#!/bin/sh\necho >> {runs}\nexec {shutil.which("g++")} "$@"\n'})
    compiler.chmod(0o755)
    units = {
        f"u{number}.cpp": "#include <map>\n" for number in range(40)
    }  # a hover does not wait for so many
    write_files(root, units)
    database(root, "", *units)
    env = os.environ | {
        "PATH": f"{compiler.parent}:{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    for path in (compiler, *root.iterdir()):
        os.utime(path, (0, 0))  # a file that has just changed is never taken from the cache
    ran = []
    for _ in range(2):
        runs.write_text("")
        with Client(root, env=env) as client:
            client.open(root / "u0.cpp")
            client.ready()
            while "partial" in (text := client.hover(root / "u0.cpp", 1)):
                pass  # each hover waits some seconds for the costs
            assert "Pulls in" in text
        ran.append(bool(runs.read_text()))
    assert ran == [True, False]


def test_choosing_among_the_builds_of_one_project(root):
    write(root, PROJECT)
    for name in ("fast", "slow"):
        database(root, backend(name), "main.cpp", name=f"build/{name}/compile_commands.json")
    with Client(root) as client:
        client.request("includemap/costliest", {})
        build = client.ready()["build"]
        assert [one["path"] for one in build["databases"]] == ["build/fast/compile_commands.json"]
        assert build["compilers"][0].startswith("g++ ")
        client.notify(
            "workspace/didChangeConfiguration", {"settings": {"database": build["alternatives"][0]["uri"]}}
        )
        assert [one["path"] for one in client.ready()["build"]["alternatives"]] == [
            "build/fast/compile_commands.json"
        ]
        assert "**`slow.h`**" in client.hover(root / "main.cpp", 5)


def test_the_chosen_build_may_lie_outside_the_workspace_and_is_missed_when_it_goes(root):
    write(root, PROJECT)
    database(root, backend("fast"), "main.cpp")
    database(root, backend("slow"), "main.cpp", name="../out/compile_commands.json")
    with Client(root, options={"database": uri(root.parent / "out")}) as client:
        assert [one["path"] for one in client.ready()["build"]["alternatives"]] == ["compile_commands.json"]
        client.request("includemap/costliest", {})
        assert "**`slow.h`**" in client.hover(root / "main.cpp", 5)
        (root.parent / "out/compile_commands.json").unlink()
        client.notify("textDocument/didSave", {"textDocument": {"uri": uri(root / "main.cpp")}})
        (error,) = client.ready()["errors"]
        assert "chosen compilation database is not there" in error
        assert client.ready()["build"]["alternatives"] == []


def test_a_compiler_in_the_workspace_is_run_only_once_the_user_trusts_it(project):
    write_files(project, {"tools/g++": f'#!/bin/sh\ntouch {project.parent}/ran\nexec g++ "$@"\n'})
    (project / "tools/g++").chmod(0o755)
    entry = {"directory": str(project), "file": "other.cpp", "command": "tools/g++ -c other.cpp"}
    write_files(project, {"compile_commands.json": json.dumps([entry])})
    with Client(project) as client:
        client.request("includemap/costliest", {})
        assert "inside the workspace" in client.hover(project / "hub.h", 3)
        assert len([one for one in client.told("window/logMessage") if "was not run" in one["message"]]) == 1
        assert not (project.parent / "ran").exists()
        client.notify(
            "workspace/didChangeConfiguration", {"settings": {"trustedCompilers": [f"{project}/tools/*"]}}
        )
        assert "Estimate" not in client.hover(project / "hub.h", 3)


def test_measured_times_are_shown_and_say_when_they_are_old(project):
    def rebuild():
        client.request("includemap/costliest", {})
        return client.hover(project / "hub.h", 1)

    with Client(project) as client:
        assert "measured" not in rebuild()
        built = (project / "hub.h").stat().st_mtime_ns + 10**9
        log = f"# ninja log v5\n0\t200000\t{built}\tmain.o\t1\n0\t160000\t{built}\tother.o\t2\n"
        write_files(project, {".ninja_log": log})
        client.changed(CREATED, project / ".ninja_log")
        assert "an edit rebuilds 2 of 2 translation units, about 6 min as measured" in (text := rebuild())
        assert "before" not in text
        os.utime(project / "part.h", ns=(built + 10**9, built + 10**9))
        client.changed(CHANGED, project / "part.h")
        assert "about 6 min as measured, before the latest edits" in rebuild()
