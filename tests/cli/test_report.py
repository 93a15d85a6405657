"""What `report` puts in its page. tests/editor/test_report_page.py opens it in a browser."""

import shutil
import subprocess
from itertools import combinations

import pytest

from includemap.cost import evaluation
from includemap.report import levels, tables
from support.corpora import EXAMPLE
from support.histories import commit
from support.projects import cli, cli_json, database, needs_git, needs_gxx, write, write_files
from support.reports import contents_in, report_of


def code(lines):
    return "".join(f"int f{at}();\n" for at in range(lines))


def amounts(group):
    return {one["name"]: one["amount"] for one in group["tiles"]}


@pytest.mark.parametrize("has_database", [pytest.param(True, marks=needs_gxx), False])
def test_a_header_counts_with_the_library_code_that_it_reads_first(root, has_database):
    write_files(
        root,
        {
            "includemap.toml": 'vendored = ["ext/"]\n',
            "ext/outer.h": '#pragma once\n#include "inner.h"\n' + code(100),
            "ext/inner.h": "#pragma once\n" + code(200),
            "lib/base.h": "#pragma once\n" + code(30),
            "lib/api.h": '#pragma once\n#include "base.h"\n#include "../ext/outer.h"\n' + code(10),
            "lib/a.cpp": '#include "api.h"\n#include "../ext/outer.h"\n' + code(5),
            "lib/b.cpp": '#include "api.h"\n' + code(5),
            "app/main.cpp": '#include "../ext/outer.h"\n#include "../lib/api.h"\n' + code(7),
        },
    )
    if has_database:
        database(root, "-ffreestanding", "lib/a.cpp", "lib/b.cpp", "app/main.cpp")
    contents = report_of(root)
    assert {one["name"]: amounts(one) for one in contents["treemap"]["groups"]} == {
        "lib": {"lib/api.h": 2 * 310, "lib/base.h": 2 * 30, "Sources": 10},
        "app": {"ext/outer.h": 300, "lib/base.h": 30, "lib/api.h": 10, "Sources": 7},
    }
    assert bool(contents["estimate"]) != has_database


def test_small_groups_share_a_block_that_shows_their_headers(root):
    sources = {f"part{at}/a.c": '#include "../common/a.h"\n' + code(50 - at) for at in range(40)}
    write_files(root, {"common/a.h": code(100), **sources})
    *_, rest = report_of(root)["treemap"]["overview"]
    assert (rest["name"], rest["units"]) == ("10 smaller components", 10)
    assert amounts(rest) == {"common/a.h": 10 * 100, "Sources": sum(range(11, 21))}


@needs_gxx
def test_the_figures_are_those_of_the_other_commands_and_the_tiles_fill_the_picture(root):
    shutil.copytree(EXAMPLE, root, dirs_exist_ok=True)
    database(root, "-Iinclude", *(str(one.relative_to(root)) for one in root.rglob("*.cpp")))
    contents, top = report_of(root), cli_json(root, "top", "--limit", "1000")
    treemap, rows = contents["treemap"], {name: one["rows"] for name, one in contents["tables"].items()}
    assert treemap["whole"]["amount"] == sum(one["amount"] for one in treemap["overview"]) == top["lines"]
    for group in (treemap["whole"], *treemap["groups"]):
        assert sum(amounts(group).values()) == group["amount"]
        for tile in group["tiles"]:
            area = tile["box"][2] * tile["box"][3] / 100**2
            assert area == pytest.approx(tile["amount"] / group["amount"], abs=0.0002)
        for one, other in combinations((tile["box"] for tile in group["tiles"]), 2):
            ends = [min(one[at] + one[at + 2], other[at] + other[at + 2]) for at in (0, 1)]
            assert any(ends[at] - max(one[at], other[at]) < 0.02 for at in (0, 1))
    assert [row[:3] for row in rows["headers"]] == [
        [one["path"], one["units"], one["saved"]] for one in top["headers"]
    ]
    assert [row[0] for row in rows["includes"]] == [f"{one['path']}:{one['line']}" for one in top["includes"]]
    checked = cli_json(root, "check")["diagnostics"]
    assert checked
    assert sorted(row[2] for row in rows["findings"]) == sorted(one["message"] for one in checked)
    (first, *_) = contents["architecture"]["levels"]
    assert first["components"] == cli_json(root, "components")["components"]
    assert [line for one in first["dependencies"] if one["cut"] for line in one["lines"]] == [
        "src/storage/history.cpp:7 includes include/station/report/forecast.hpp"
    ]


@needs_gxx
@needs_git
@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake on PATH")
def test_targets_and_hotspots(root):
    cmake = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(small a.c)\n"
    cmake += "add_library(large a.c b.c)\ntarget_compile_definitions(large PRIVATE LARGE)\n"
    source = '#ifdef LARGE\n#include "a.h"\n#endif\nint a;\n'
    commit(root, {"CMakeLists.txt": cmake, "a.c": source, "b.c": '#include "a.h"\n', "a.h": code(400)})
    commit(root, {"a.h": code(500)})
    configure = ["cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    subprocess.run(configure, cwd=root, check=True, capture_output=True)
    contents = report_of(root)
    large, small = contents["treemap"]["groups"]
    assert contents["treemap"]["by"] == "target"
    assert (large["name"], large["units"], amounts(large)["a.h"]) == ("large", 2, 1000)
    assert (small["name"], small["units"], "a.h" in amounts(small)) == ("small", 1, False)
    *figures, _, advice = contents["tables"]["hotspots"]["rows"][0]
    assert figures == ["a.h", 2, 2]
    assert advice == " ".join(f"{one}." for one in cli_json(root, "hotspots")["files"][0]["advice"])


@pytest.mark.parametrize("files", [{}, {"a.h": "int a;\n"}, {"a.cpp": ""}])
def test_with_nothing_to_measure_each_part_says_why(root, files):
    write_files(root, files)
    contents = report_of(root)
    assert contents["treemap"] is None
    assert all(one["empty"] and not one["rows"] for one in contents["tables"].values())
    assert str(root) not in str(contents)


def test_with_docs_alone_it_counts_files():
    contents = contents_in(cli(EXAMPLE, "report", "--evidence", "docs", "-o", "-")[1])
    assert contents["treemap"]["measure"] == "file"
    assert contents["treemap"]["whole"]["amount"] > contents["treemap"]["whole"]["units"] > 0
    assert "Doxygen output alone" in contents["estimate"]
    assert contents["tables"]["hotspots"]["empty"].startswith("Left out")


def test_what_does_not_fit_is_named(root, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 3)
    monkeypatch.setattr(levels, "_MOST_ENTRIES", 1)
    monkeypatch.setattr(evaluation, "_MOST_UNITS", 5)
    monkeypatch.setattr(evaluation, "_SAMPLE", 4)
    for at in range(8):
        write_files(root, {f"d{at}/a.cpp": '#include "a.h"\n', f"d{at}/a.h": code(10)})
    contents = report_of(root)
    assert contents["treemap"]["whole"]["amount"] == 80
    assert "The cost leaves out 4 components with no unit in the sample." in contents["caveats"]
    headers = contents["tables"]["headers"]
    assert len(headers["rows"]) == 3
    assert "left out" in headers["notes"][0]
    assert len(contents["architecture"]["levels"]) == 1


def test_where_it_is_written(root, monkeypatch):
    write(root, "-- a.cpp --\nint a;\n")
    monkeypatch.chdir(root)
    assert cli(root, "report")[:2] == (0, "")
    page = (root / "includemap-report.html").read_text("utf-8")
    assert cli(root, "report", "-o", "-")[1] == page  # so the first page was not taken for docs
    for output, cause in [
        ("a.cpp", "a file of its own"),
        (".", "a file of its own"),
        ("no/r.html", "folder"),
    ]:
        status, _, errors = cli(root, "report", "-o", output)
        assert (status, cause in errors) == (2, True)
    assert (root / "a.cpp").read_text() == "int a;\n"
