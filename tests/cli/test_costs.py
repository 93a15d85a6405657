"""The build view on the command line, with g++."""

import json
import random

import pytest

from support.compilers import command, truth
from support.projects import cli, cli_json, database, needs_gxx, write, write_files

pytestmark = needs_gxx

PROJECT = """
    -- main.cpp --
    #include "main.h"
    #include "hub.h"
    #ifdef _WIN32
    #include "win.h"
    #endif
    #include BACKEND
    -- main.h --
    int own;
    -- other.cpp --
    #include "hub.h"
    #include "third_party/lib.h"
    -- unbuilt.cpp --
    #include "win.h"
    -- hub.h --
    #pragma once
    #include <cstdio>
    #include "essay.h"
    -- essay.h --
    // Comments cost nothing,
    // however many there are.
    -- win.h --
    int win;
    -- fast.h --
    int fast;
    -- third_party/lib.h --
    #include <cstring>
    """


@pytest.fixture
def project(root):
    write(root, PROJECT)
    database(root, """'-DBACKEND="fast.h"'""", "main.cpp", "other.cpp")
    return root


def own(paths):
    return sorted(path for path in paths if not path.startswith("/"))


def test_units_are_what_the_database_compiles(project):
    units = cli_json(project, "units")["units"]
    assert [(one["path"], own(one["files"]), one["estimate"]) for one in units] == [
        ("other.cpp", ["essay.h", "hub.h", "other.cpp", "third_party/lib.h"], False),
        ("main.cpp", ["essay.h", "fast.h", "hub.h", "main.cpp", "main.h"], False),
    ]
    assert (
        cli_json(project, "units", "fast.h")["units"]
        == cli_json(project, "units", "main.cpp")["units"]
        == units[1:]
    )
    assert "no unit reads that" in cli(project, "units", "unbuilt.cpp")[2]


def test_a_unity_build_and_a_file_compiled_twice(root):
    write_files(root, {"all.cpp": '#include "a.cpp"\n', "a.cpp": '#include "b.h"\n', "b.h": "int b;\n"})
    database(root, "", "all.cpp", "all.cpp")
    assert [one["path"] for one in cli_json(root, "units")["units"]] == ["all.cpp", "all.cpp"]
    assert cli_json(root, "top")["includes"] == [
        {"path": "a.cpp", "line": 1, "to": "b.h", "saved": 2, "units": 2, "share": 1}
    ]


def test_databases_of_different_packages_are_joined_and_one_can_be_chosen(project):
    (project / "compile_commands.json").unlink()
    database(project, "", "main.cpp", name="build/a/compile_commands.json")
    database(project, "", "other.cpp", name="build/b/compile_commands.json")
    assert own(one["path"] for one in cli_json(project, "units")["units"]) == ["main.cpp", "other.cpp"]
    assert [one["path"] for one in cli_json(project, "units", "--database", "build/a")["units"]] == [
        "main.cpp"
    ]
    assert cli(project, "units", "--database", "build/c")[0] == 2


def test_top_has_only_lines_that_the_project_can_change(project):
    top = cli_json(project, "top")
    lines = {(one["path"], one["line"]) for one in top["includes"]}
    assert lines == {("hub.h", 2), ("main.cpp", 2), ("main.cpp", 6), ("other.cpp", 1), ("other.cpp", 2)}
    assert [one["path"].rpartition("/")[2] for one in top["headers"] if one["path"][0] == "/"] == ["cstdio"]
    assert top["lines"] == sum(one["lines"] for one in cli_json(project, "units")["units"])


def test_includes_says_what_the_build_takes(project):
    rows = [one["build"] for one in cli_json(project, "includes", "main.cpp")["includes"]]
    assert [one["active"] for one in rows] == [True, True, False, True]
    one_line = {"files": 1, "lines": 1}
    figures = {"pulls_in": one_line, "only_here": one_line, "saved": 1, "units": 1}
    assert rows[3] == {"active": True, "path": "fast.h", "estimate": False, **figures}


def test_the_two_views(project):
    def in_both(key, *words):
        return [cli_json(project, *words, "--view", view)[key] for view in ("all", "build")]

    assert [[one["path"] for one in rows] for rows in in_both("includers", "includers", "win.h")] == [
        ["main.cpp", "unbuilt.cpp"],
        [],
    ]
    assert in_both("translation_units", "impact", "win.h") == [["main.cpp", "unbuilt.cpp"], []]
    assert in_both("translation_units", "impact", "fast.h") == [["main.cpp"], ["main.cpp"]]
    assert list(map(len, in_both("chain", "why", "main.cpp", "win.h"))) == [2, 0]
    in_all, in_build = in_both("chain", "why", "main.cpp", "cstdio")
    assert in_all[:2] == in_build[:2] and in_all[2]["path"] == "cstdio" and in_build[2]["path"][0] == "/"
    in_all, in_build = ({(one["from"], one["to"]) for one in edges} for edges in in_both("edges", "graph"))
    assert ("main.cpp", "win.h") in in_all - in_build and ("main.cpp", "fast.h") in in_all & in_build
    assert any(includer.endswith("/cstdio") for includer, _ in in_build)


def test_with_no_database_the_default_compiler_supplies_system_headers(project):
    (project / "compile_commands.json").unlink()
    code, out, err = cli(project, "top", "--format", "json")
    top = json.loads(out)
    assert (code, top["includes"][0]["to"].endswith("/cstdio"), top["estimate"]) == (0, True, True)
    assert "no compilation database" in err
    assert all(one["path"][0] != "/" for one in cli_json(project, "top", "--no-compiler")["headers"])


def test_heavy_include_marks_a_handful_of_the_worst_lines(root):
    big = {f"parts/big{size}.h": f"int a{size}();\n" * 10_000 * size for size in range(1, 8)}
    hub = "".join(f'#include "{name}"\n' for name in big) + "int hub;\n"
    write_files(root, big | {"hub.h": hub} | {f"{name}.cpp": '#include "hub.h"\n' for name in "abc"})
    database(root, "", "a.cpp", "b.cpp", "c.cpp")

    def marked():
        return [
            one["line"] for one in cli_json(root, "check")["diagnostics"] if one["code"] == "heavy-include"
        ]

    assert marked() == [3, 4, 5, 6, 7]
    write_files(root, {"includemap.toml": "heavy_include_threshold = 60000"})
    assert marked() == [2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("has_database", "settings", "severity"),
    [(True, "", "information"), (False, "", "hint"), (False, "heavy_include_threshold = 9", "information")],
)
def test_heavy_include_is_a_hint_where_it_rests_on_a_guess(root, has_database, settings, severity):
    write_files(root, {"big.h": "int a();\n" * 10_000, "hub.h": '#pragma once\n#include "big.h"\nint hub;\n'})
    write_files(root, {f"{name}.cpp": '#include "hub.h"\n' for name in "abc"} | {"includemap.toml": settings})
    if has_database:
        database(root, "", "a.cpp", "b.cpp", "c.cpp")
    found = cli_json(root, "check")["diagnostics"]
    assert [one["severity"] for one in found if one["code"] == "heavy-include"] == [severity]


def test_nothing_of_the_workspace_is_run(project):
    write_files(project, {"g++": f"#!/bin/sh\ntouch {project}/ran\n"})
    (project / "g++").chmod(0o755)
    entries = [
        {"directory": str(project), "file": unit, "command": f"./g++ -c {unit}"}
        for unit in ("main.cpp", "other.cpp")
    ]
    write_files(project, {"compile_commands.json": json.dumps(entries)})
    _, out, err = cli(project, "units", "--format", "json")
    assert all(one["estimate"] for one in json.loads(out)["units"])
    assert (err.count("was not run"), (project / "ran").exists()) == (1, False)
    cli(project, "units", "--trust-compiler", f"{project}/*")
    assert (project / "ran").exists()


def test_the_cache_follows_edits_and_a_header_that_comes_to_hide_another(root):
    write_files(root, {"a.cpp": "#include <x.h>\n", "far/x.h": "int x;\n", "near/other.h": ""})
    database(root, "-Inear -Ifar", "a.cpp")
    for files, lines in [({}, 1), ({"far/x.h": "int x;\nint y;\n"}, 2), ({"near/x.h": ""}, 0)]:
        write_files(root, files)
        assert cli_json(root, "units")["units"][0]["lines"] == lines


@pytest.mark.parametrize("seed", range(4))
def test_deleting_a_line_saves_what_top_said(root, seed):
    rng, headers, units = random.Random(seed), [f"h{number}.h" for number in range(9)], ["a.cpp", "b.cpp"]
    files = {}
    for name in (*headers, *units):
        includes = "".join(f'#include "{one}"\n' for one in rng.sample(headers, rng.randint(1, 2)))
        guard = name.replace(".", "_")
        files[name] = (
            f"#ifndef {guard}\n#define {guard}\n{includes}" + "int a;\n" * rng.randint(1, 9) + "#endif\n"
        )
    write_files(root, files)
    database(root, "", *units)

    def lines_read():
        return sum(truth(command(root, f"g++ {unit}")).lines for unit in units)

    before, rows = lines_read(), cli_json(root, "top", "--limit", "5")["includes"]
    assert rows
    for row in rows:
        lines = files[row["path"]].split("\n")
        write_files(root, {row["path"]: "\n".join(lines[: row["line"] - 1] + lines[row["line"] :])})
        assert before - lines_read() == row["saved"]
        write_files(root, files)


def test_doctor_names_the_compiler_and_what_stayed_unknown(project):
    write_files(project, {"essay.h": '#include "generated.pb.h"\n'})
    report = cli_json(project, "doctor")["build"]
    assert (report["compilers"][0].split()[0], report["units"], report["estimates"]) == ("g++", 2, 2)
    assert report["unknown"] == [{"what": 'essay.h:1: "generated.pb.h" was not found', "units": 2}]
    assert "Build once" in cli(project, "doctor")[1]
    assert "leave out --no-compiler" in cli(project, "doctor", "--no-compiler")[1]
