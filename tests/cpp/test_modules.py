"""C++20 modules: reading their lines, the edges that they make, and what those cost."""

import json
import subprocess

import pytest

from includemap.cpp.scanner import scan
from includemap.features.hover import hover
from includemap.vfs.changes import Changes
from includemap.workspace.indexer import Indexer
from support.client import Client
from support.compilers import installed
from support.projects import cli_json, edges, load, load_with_costs, save, write, write_files

FAR = "int filler;\n" * 400


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    ("text", "module", "requests"),
    [
        ("export module a.b;\nimport c;\nexport import :p;", "a.b", ["c", "a.b:p"]),
        ("\ufeffexport module a : p;\r\nimport : q [[x]];\r\n", "a:p", ["a:q"]),
        ("module a:p;\n", "a:p", []),
        ("// c\nmodule a;\nimport b;\nmodule :private;\n", "", ["a", "b"]),
        ('module;\n#include "x.h"\nmodule a;\n', "", ['"x.h"', "a"]),
        (f'export module a;\n{FAR}#include "x.h"\n', "a", ['"x.h"']),
        (
            'import <v>;\n#include "x.h"\nimport "y z.h"; /* c\n*/\n#include "z.h"\n',
            "",
            ["<v>", '"x.h"', '"y z.h"', '"z.h"'],
        ),
        ("/* c */ import /* d */ a; // e\n", "", ["a"]),
        (f"std::size_t n;\n{FAR}import late;\n", "", ["late"]),
        ("#if 0\nexport module a;\nimport b;\n#else\nimport c;\n#endif\n", "", ["c"]),
        ('/*\nimport a;\n*/\nauto s = R"(\nimport b;\n)";\n#define X \\\n import c;\n', "", []),
        ("import = 3;\nimport::f();\nimport(a);\nimportant x;\nimport a\n@import A;\n", "", []),
        ('#include "httpd.h"\nmodule mine;\n', "", ['"httpd.h"']),
    ],
    ids=lambda value: "",
)
def test_the_lines_that_are_read(text, module, requests, header):
    found = scan(text, header)
    assert (found.module, [one.written for one in found.requests()]) == (module, requests)


def test_an_import_has_its_place_and_its_condition():
    text = "#ifndef G\n#define G\n#ifdef A\n  export import :p;\n#else\n/* 😀 */ import <b>;\n#endif\nimport c;\n#endif\n"
    found = [(one.line, one.start, one.end, str(one.condition)) for one in scan(text).directives()]
    assert found == [(4, 16, 18, "defined(A)"), (6, 16, 19, "!defined(A)"), (8, 7, 8, "None")]


PROJECT = """
    -- big.h --
    #pragma once
    int big();
    int bigger();
    -- geo.cppm --
    export module geo;
    export import :vec;
    -- vec.cppm --
    module;
    #include "big.h"
    export module geo:vec;
    -- detail.cpp --
    module geo:detail;
    import :vec;
    -- geo.cpp --
    module geo;
    import :detail;
    -- log.cppm --
    export module util.log;
    -- uses.h --
    #pragma once
    import util.log;
    -- main.cpp --
    import geo;
    #ifdef LOUD
    import util.log;
    #endif
    import std;
    -- tool.cpp --
    #include "uses.h"
    // import geo;
    -- loud.cpp --
    #ifndef LOUD
    import geo;
    #endif
"""
UNITS = ("geo.cppm", "vec.cppm", "detail.cpp", "geo.cpp", "log.cppm", "main.cpp", "tool.cpp", "loud.cpp")


@pytest.fixture
def built(root):
    write(root, PROJECT)
    compiler = installed("clang++")
    entries = [
        {
            "directory": str(root),
            "file": unit,
            "output": f"{unit}.o",
            "command": f"{compiler} -std=c++20 {'-DLOUD' * (unit == 'loud.cpp')} @{unit}.o.modmap -o {unit}.o -c {unit}",
        }
        for unit in UNITS
    ]
    write_files(
        root, {f"{unit}.o.modmap": "-fmodule-file=geo=geo.pcm\n" * (unit == "geo.cpp") for unit in UNITS}
    )
    write_files(root, {"compile_commands.json": json.dumps(entries)})
    return root


def test_the_edges_are_those_of_clang_scan_deps(built):
    command = [
        installed("clang-scan-deps-19"),
        "-format=p1689",
        "-compilation-database=compile_commands.json",
    ]
    rules = json.loads(subprocess.run(command, cwd=built, check=True, capture_output=True).stdout)["rules"]
    unit_of = {
        one["logical-name"]: rule["primary-output"][:-2] for rule in rules for one in rule.get("provides", ())
    }
    index = load(built)
    assert {name: index.relative(file) for name, (file,) in index.derived.modules.items()} == unit_of
    for name, provider in unit_of.items():
        expected = {
            rule["primary-output"][:-2]
            for rule in rules
            if any(one["logical-name"] == name for one in rule.get("requires", ()))
        }
        rows = cli_json(built, "includers", provider, "--view", "build")["includers"]
        # The tool gives the unit that an import reaches, and not the header in which it stands.
        assert {one["path"].replace("uses.h", "tool.cpp") for one in rows} == expected


def facts(root, file, line):
    found = hover(load_with_costs(root, file), f"{root}/{file}", line)
    return "\n".join((found.title, *found.facts, *found.caveats))


def test_a_module_is_paid_for_once(built):
    assert facts(built, "geo.cppm", 2) == (
        "vec.cppm\n"
        "The module is compiled once, and its importers do not parse it again. That reads 4 lines, 29% of the build\n"
        "Imported by 2 files · an edit rebuilds 5 of 8 translation units in this build (6 in all configurations)"
    )
    assert "Costs the build 14%: 2 lines in 1 unit" in facts(built, "vec.cppm", 2)
    assert "an edit rebuilds 5 of 8" in facts(built, "vec.cppm", 2)
    assert "Imported by 2 files" in facts(built, "vec.cppm", 3)
    readers = load_with_costs(built).build.totals.units_reading(f"{built}/big.h")
    assert f"{built}/main.cpp" in readers
    assert "Not taken in this build" in facts(built, "main.cpp", 3)
    assert facts(built, "main.cpp", 5).startswith("std\nNo indexed file provides this module")
    units = {one["path"]: one for one in cli_json(built, "units")["units"]}
    assert units["main.cpp"] == {"path": "main.cpp", "lines": 2, "files": ["main.cpp"], "estimate": False}


def test_with_no_database_too(root):
    write(root, PROJECT)
    assert "The module is compiled once" in facts(root, "main.cpp", 1)
    assert [(one["path"], one["saved"], one["units"]) for one in cli_json(root, "top")["headers"]] == [
        ("big.h", 2, 1),
        ("uses.h", 1, 1),
    ]
    assert cli_json(root, "top")["not_found"] == []
    assert "main.cpp" in cli_json(root, "impact", "big.h", "--view", "build")["translation_units"]


@pytest.mark.parametrize("view", ["all", "build"])
def test_why_and_impact_follow_imports(built, view):
    chain = cli_json(built, "why", "main.cpp", "big.h", "--view", view)["chain"]
    assert [tuple(one.values()) for one in chain] == [
        ("main.cpp", 1),
        ("geo.cppm", 2),
        ("vec.cppm", 2),
        ("big.h", None),
    ]
    rebuilt = set(cli_json(built, "impact", "big.h", "--view", view)["translation_units"])
    assert rebuilt - {"vec.cppm", "geo.cppm", "detail.cpp", "geo.cpp", "main.cpp"} == (
        {"loud.cpp"} if view == "all" else set()
    )
    assert len(rebuilt) >= 5


def test_a_header_unit_is_an_edge_that_adds_no_lines(built):
    write_files(built, {"unit.h": '#include "big.h"\n', "tool.cpp": 'import "unit.h";\n'})
    assert ("tool.cpp", "unit.h") in edges(load(built))
    assert "A header unit is compiled once" in facts(built, "tool.cpp", 1)
    assert "an edit rebuilds 6 of 8" in facts(built, "vec.cppm", 2)
    assert "tool.cpp" in cli_json(built, "impact", "big.h", "--view", "build")["translation_units"]


def test_a_name_that_a_macro_gives_makes_an_estimate(built):
    write_files(built, {"tool.cpp": "#define WHICH geo\nimport WHICH;\n"})
    assert [one["path"] for one in cli_json(built, "units")["units"] if one["estimate"]] == ["tool.cpp"]


def test_programs_with_a_module_of_one_name_each_take_their_own(root):
    files = {f"{one}/m.cppm": "export module m;\n" for one in "ab"}
    write_files(root, files | dict.fromkeys(("a/main.cpp", "b/src/main.cpp", "other.cpp"), "import m;\n"))
    assert edges(load(root)) == {("a/main.cpp", "a/m.cppm"), ("b/src/main.cpp", "b/m.cppm")}
    assert "Ambiguous: 2 files fit" in facts(root, "other.cpp", 1)


def test_edges_follow_a_declaration_that_moves(root):
    write_files(root, {"main.cpp": "import m;\n", "a.cpp": "export module m;\n", "b.cpp": "\n"})
    indexer = Indexer([str(root)])
    index = indexer.load()
    save(indexer, index)
    buffers = {f"{root}/a.cpp": scan("export module n;\n", False)}
    assert edges(edited := indexer.with_buffers(index, buffers)) == set()
    assert edges(indexer.with_buffers(edited, {})) == {("main.cpp", "a.cpp")}

    (root / "a.cpp").unlink()
    write_files(root, {"c.cppm": "export module m;\n"})
    index = indexer.apply(index, Changes({f"{root}/a.cpp", f"{root}/c.cppm"}))
    assert edges(index) == edges(load(root)) == {("main.cpp", "c.cppm")}


def test_in_the_editor(built):
    with Client(built) as client:
        assert "That reads 2 lines" in client.hover(built / "main.cpp", 1)
        assert "Imported by 3 files" in client.hover(built / "geo.cppm", 1)
