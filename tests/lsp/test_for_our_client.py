"""What the VS Code extension needs from the server, so that no step ends in nothing."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from includemap.lsp.uris import path_of
from support.client import CAPABILITIES, CHANGED, Client, uri
from support.corpora import EXAMPLE
from support.projects import database, needs_gxx, write_files
from support.trimming import write_database


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('#include \\\n  "a.h"\nint x;\n', [1, 2]),
        ('#inc\\\r\nlude "a\\\r\n.h"\r\nint x;\r\n', [1, 2, 3]),
        ('#include /* why\n*/ "a.h"\nint x;\n', [1, 2]),
        ('#include "a.h" /* a long\nremark */\nint x;\n', [1]),
    ],
)
def test_every_line_of_an_include_is_that_include(root, text, lines):
    write_files(root, {"main.cpp": text, "a.h": ""})
    with Client(root) as client:
        client.ready()
        assert [line for line in range(1, 5) if client.hover(root / "main.cpp", line)] == lines


def test_the_includers_of_the_line_under_the_cursor(root):
    write_files(root, {"a.cpp": '#include <vector>\n#include "a.h"\n\n', "a.h": "#include <vector>\n"})
    with Client(root) as client:

        def at(line):
            params = {"file": uri(root / "a.cpp"), "line": line}
            sites = client.request("includemap/includers", params)
            return client.request("includemap/file", params)["written"], [
                one["file"]["path"] for one in sites
            ]

        assert [at(line) for line in (1, 2, 3)] == [
            ("<vector>", ["a.cpp", "a.h"]),
            ('"a.h"', ["a.cpp"]),
            ("", []),
        ]


def test_an_unsaved_edit_that_changes_only_a_size_refreshes_the_views(root):
    write_files(root, {"main.cpp": '#include "a.h"\n', "a.h": "int a;\n"})
    able = CAPABILITIES | {"workspace": CAPABILITIES["workspace"] | {"inlayHint": {"refreshSupport": True}}}
    with Client(root, capabilities=able, options={"commands": True}) as client:
        client.open(root / "a.h")
        client.expect(root / "a.h")
        client.ready()
        client.seen.clear()
        client.edit(root / "a.h", "int a;\n" * 50)
        client.until(lambda: client.told("includemap/graphChanged"))
        assert "workspace/inlayHint/refresh" in [one["method"] for one in client.seen]


def test_a_file_that_only_the_docs_know_is_named_in_the_clients_scheme_and_by_its_page(root):
    shutil.copytree(EXAMPLE / "docs", root / "docs")
    write_files(root, {"new.cpp": "#include <station/sensors/bus.hpp>\n"})
    with Client(root, options={"pageScheme": "page"}) as client:
        (link,) = client.request(
            "textDocument/documentLink", {"textDocument": {"uri": uri(root / "new.cpp")}}
        )
        target, page = urlsplit(link["target"]), uri(root / "docs/html/bus_8hpp.html")
        assert (target.scheme, target.path[-15:], unquote(target.query)) == ("page", "sensors/bus.hpp", page)
        assert {urlsplit(one).scheme for one, _ in client.references(root / "new.cpp", 1)} == {"page", "file"}
        assert client.request("includemap/file", {"file": page})["path"].endswith("sensors/bus.hpp")


@pytest.mark.parametrize(("missing", "cost"), [("", r"rebuilds \d"), ("src", r"rebuilds ≥ \d")])
def test_the_hierarchy_gives_a_lower_bound_in_a_partial_checkout(root, missing, cost):
    shutil.copytree(EXAMPLE, root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(missing))
    with Client(root) as client:
        client.ready()
        asked = {"file": uri(root / "include/station/core/units.hpp"), "direction": "includers"}
        assert re.fullmatch(cost, client.request("includemap/hierarchy", asked)[0]["cost"])


def test_a_doxygen_source_listing_stands_for_its_file(root):
    shutil.copytree(EXAMPLE, root, dirs_exist_ok=True)
    with Client(root) as client:
        found = client.request("includemap/file", {"file": uri(root / "docs/html/bus_8hpp_source.html")})
        assert found["id"] == uri(root / "include/station/sensors/bus.hpp")


@needs_gxx
@pytest.mark.parametrize("has_database", [False, True])
def test_the_includers_of_a_system_header(root, has_database):
    write_files(root, {"a.cpp": "#include <queue>\n#include <vector>\n", "b.cpp": "\n\n#include <vector>\n"})
    if has_database:
        database(root, "", "a.cpp", "b.cpp")
    with Client(root) as client:
        client.open(root / "a.cpp")
        client.request("includemap/costliest", {})
        links = client.request("textDocument/documentLink", {"textDocument": {"uri": uri(root / "a.cpp")}})
        queue, vector = (Path(path_of(one["target"])) for one in links)

        def includers(header):
            client.open(header)
            sites = client.request("includemap/includers", {"file": uri(header)})
            return [(one["file"]["id"], one["line"]) for one in sites]

        def line_with(header, text):
            return uri(header), header.read_text().splitlines().index(text) + 1

        expected = [(uri(root / "a.cpp"), 2), (uri(root / "b.cpp"), 3), line_with(queue, "#include <vector>")]
        debug = vector.parent / "debug/vector"
        if not has_database:  # every branch of the open header counts, and one of them leads here
            expected.insert(2, line_with(debug, "#include <vector>"))
        assert includers(vector) == expected
        assert client.references(vector, line_with(vector, "#ifndef _GLIBCXX_VECTOR")[1]) == expected
        inner = vector.parent / "bits/stl_vector.h"
        assert includers(inner) == [line_with(vector, "#include <bits/stl_vector.h>")]
        assert {file for file, _ in includers(debug)} <= {uri(vector)}


@needs_gxx
def test_the_status_names_only_the_compiler_of_the_current_build(root):
    write_files(root, {"a.c": "#include <stdio.h>\n"})
    with Client(root) as client:

        def build_with(compiler):
            write_database(root, ["a.c"], compiler=compiler)
            client.changed(CHANGED, root / "compile_commands.json")
            client.request("includemap/costliest", {})
            build = client.ready()["build"]
            return [name.split()[0] for name in build["compilers"]], len(build["problems"])

        assert build_with("g++") == (["g++"], 0)
        assert build_with("absent-gcc") == ([], 1)
        assert build_with("gcc") == (["gcc"], 0)
