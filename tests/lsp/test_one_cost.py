"""Every view of a line gives the same cost, and says what its counts are of."""

import re
import shutil

import pytest

from includemap.features.hierarchy import includer_rows
from includemap.features.hover import hover
from includemap.features.why import evidence_of, why
from support.client import Client, uri
from support.corpora import EXAMPLE
from support.histories import commit
from support.projects import (
    cli,
    cli_json,
    database,
    load,
    load_with_costs,
    needs_git,
    needs_gxx,
    write,
    write_files,
)

PROJECT = """
    -- main.cpp --
    #include "hub.h"
    #ifdef NEVER
    #include "rare.h"
    #endif
    -- other.cpp --
    #include "hub.h"
    -- both.cpp --
    #include "hub.h"
    #include "part.h"
    -- hub.h --
    #pragma once
    #include "part.h"
    #include <cstdint>
    -- part.h --
    #pragma once
    // Neither comments

    /* nor blank lines count. */
    int a;
    int b;
    int c;
    -- rare.h --
    int rare;


    """
UNITS = ("main.cpp", "other.cpp", "both.cpp")


def facts(index, name, line):
    return "\n".join(hover(index, f"{index.roots[0].path}/{name}", line).facts)


def saved(ranking, name, line):
    return next(one["saved"] for one in ranking["includes"] if (one["path"], one["line"]) == (name, line))


@needs_gxx
@pytest.mark.parametrize("has_database", [True, False])
def test_hover_hierarchy_includes_and_top_agree(root, has_database):
    write(root, PROJECT)
    if has_database:
        database(root, "-std=c++98 -U__cplusplus -D__cplusplus=201103L -ffreestanding", *UNITS)
    rows = cli_json(root, "includes", "hub.h")["includes"]
    assert (rows[0]["build"]["pulls_in"], rows[0]["build"]["saved"]) == ({"files": 1, "lines": 3}, 6)
    with Client(root) as client:
        for view in ("build", "all"):
            printed = cli_json(root, "top", "--view", view)
            sent = client.request("includemap/costliest", {"view": view})
            assert [saved(printed, "hub.h", row["line"]) for row in rows] == [
                row["build"]["saved"] for row in rows
            ]
            for key, value in printed.items():
                if key in ("headers", "includes"):
                    assert all(a.items() <= b.items() for a, b in zip(value, sent[key], strict=True))
                else:
                    assert sent[key] == value
        hierarchy = client.request("includemap/hierarchy", {"file": uri(root / "hub.h")})
        for row, shown in zip(rows, hierarchy, strict=True):
            lines = f"{row['build']['pulls_in']['lines']:,} lines"
            assert lines in shown["cost"]
            assert f"({lines})" in client.hover(root / "hub.h", row["line"])


@needs_gxx
def test_a_line_that_the_build_skips_has_a_cost_in_the_all_view_alone(root):
    write(root, PROJECT)
    database(root, "", *UNITS)
    assert "lines" not in facts(load_with_costs(root, "main.cpp"), "main.cpp", 3)
    ranking = cli_json(root, "top", "--view", "all")
    assert (saved(ranking, "main.cpp", 3), ranking["view"], ranking["estimate"]) == (1, "all", True)
    assert "no compilation database" not in cli(root, "top", "--view", "all")[2]


def test_before_costs_are_computed_a_hover_gives_no_other_measure(root):
    write(root, PROJECT)
    assert not any("Pulls in" in facts(load(root), "hub.h", line) for line in (1, 2))


def test_beside_docs_lines_are_code_lines_or_are_not_given(root):
    shutil.copytree(EXAMPLE / "docs", root / "docs")
    text = '#pragma once\n// a\n// b\n\n#include "own.h"\n#include "sensors/sensor.hpp"\nint a;\n'
    write_files(root, {"new.h": text, "own.h": '// a\n\n#include "sensors/sensor.hpp"\nint own;\n'})
    index = load_with_costs(root, "new.h")
    assert re.search(r"Pulls in at least \d+ files \(2 lines\)", facts(index, "new.h", 1))
    assert re.search(r"Pulls in at least \d+ files \(1 line\)", facts(index, "new.h", 5))
    assert re.search(r"Pulls in at least \d+ files;", facts(index, "new.h", 6))


def test_with_docs_alone_both_rankings_count_files(root):
    shutil.copytree(EXAMPLE / "docs", root / "docs")
    printed = cli_json(root, "top", "--limit", "3")
    with Client(root) as client:
        sent = client.request("includemap/costliest", {"limit": 3})
    assert (printed["measure"], printed["lines"], sent["measure"]) == ("files", None, "files")
    assert [one["saved"] for one in sent["headers"]] == [one["saved"] for one in printed["headers"]] != []


AMBIGUOUS = """
    -- app/a.cpp --
    #include "x.h"
    -- app/b.cpp --
    #include "mid.h"
    -- app/mid.h --
    #include "x.h"
    -- app/c.cpp --
    -- one/x.h --
    #pragma once
    #include "deep.h"
    -- one/deep.h --
    #pragma once
    -- one/unused.h --
    #pragma once
    -- two/x.h --
    #pragma once
    -- two/sure.cpp --
    #include "x.h"
    """


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("one/x.h", "Maybe included by 2 files · an edit may rebuild up to 2 of 4 translation units"),
        ("one/deep.h", "Included by 1 file · an edit may rebuild up to 2 of 4"),
        ("two/x.h", "Included by 1 file, and maybe by 2 more · an edit may rebuild 1 to 3 of 4"),
        ("one/unused.h", "Included by 0 files · an edit rebuilds 0 of 4"),
    ],
)
def test_a_header_that_ambiguous_includes_may_mean(root, name, words):
    write(root, AMBIGUOUS)
    assert words in facts(load(root), name, 1)


def test_the_hierarchy_says_so_too(root):
    write(root, AMBIGUOUS)
    index = load(root)
    assert [row.cost for row in includer_rows(index, f"{index.roots[0].path}/one/deep.h")] == [
        "may rebuild 2"
    ]


@needs_gxx
@pytest.mark.parametrize("has_database", [True, False])
def test_top_says_first_which_headers_were_not_found(root, has_database):
    text = "#include <absent/core.hpp>\n#include <vector>\n#ifdef _WIN32\n#include <windows.h>\n#endif\n"
    write_files(
        root, {"a.cpp": '#include "lib.h"\n#include "made.h"\n', "b.cpp": '#include "lib.h"\n', "lib.h": text}
    )
    if has_database:
        database(root, "", "a.cpp", "b.cpp")
    assert cli_json(root, "top")["not_found"] == ["<absent/core.hpp>", '"made.h"']
    assert cli(root, "top")[1].startswith('Not found, and counted as empty: <absent/core.hpp>, "made.h".')


@needs_gxx
def test_a_count_of_units_says_why_it_differs_from_another(root):
    write(root, PROJECT)
    write_files(root, {"unbuilt.cpp": '#include "hub.h"\n'})
    database(root, "", *UNITS)
    text = facts(load_with_costs(root, "hub.h"), "hub.h", 2)
    assert "6 lines in 2 units; 1 more unit would read the same without this line" in text
    assert "rebuilds 3 of 3 translation units in this build (4 in all configurations)" in text
    assert "rebuilds 4 of 4 translation units, counting all configurations" in facts(load(root), "hub.h", 2)


@needs_gxx
@needs_git
def test_hover_top_and_review_count_the_same_units_for_a_line(root):
    write(root, PROJECT)
    database(root, "", *UNITS)
    hub = (root / "hub.h").read_text()
    commit(root, {"hub.h": hub.replace('#include "part.h"\n', ""), "unbuilt.cpp": '#include "hub.h"\n'})
    write_files(root, {"hub.h": hub})
    (added,) = cli_json(root, "review", "HEAD")["added"]
    (ranked,) = (
        one for one in cli_json(root, "top")["includes"] if (one["path"], one["line"]) == ("hub.h", 2)
    )
    assert (added["cost"], added["units"]) == (ranked["saved"], ranked["units"]) == (6, 2)
    assert "6 lines in 2 units" in facts(load_with_costs(root, "hub.h"), "hub.h", 2)


@needs_gxx
def test_why_names_the_docs_only_for_a_step_that_they_show(root):
    write(root, PROJECT)
    database(root, "-include rare.h", *UNITS)
    with Client(root) as client:
        params = {"file": uri(root / "other.cpp"), "header": uri(root / "rare.h")}
        chain = client.request("includemap/why", params)["chain"]
    assert [one["evidence"] for one in chain] == ["compile_commands", None]
    shutil.copytree(EXAMPLE / "docs", root / "alone/docs")
    index = load(root / "alone")
    includer, (target, *_) = min(index.graph.edges.forward.items())
    assert evidence_of(index, why(index, includer, target).chain[0]) == "docs"


def test_a_sample_is_named_with_its_size(root, monkeypatch):
    monkeypatch.setattr("includemap.cost.evaluation._MOST_UNITS", 20)
    monkeypatch.setattr("includemap.cost.evaluation._SAMPLE", 15)
    write_files(root, {f"u{number}.cpp": '#include "hub.h"\n' for number in range(30)})
    write_files(root, {"hub.h": '#include "part.h"\n', "part.h": "int a;\n"})
    index = load_with_costs(root, "hub.h", "u0.cpp")
    assert "30 lines in 30 units, going by a sample of 15" in facts(index, "hub.h", 1)
    assert "a sample of 15 of its 30 units, and too few of those read this file" in facts(index, "u0.cpp", 1)
