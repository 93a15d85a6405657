import json
import os
import random
import subprocess
import tomllib
from importlib.resources import files

import jsonschema
import pytest

from includemap.config.settings import parse_settings
from includemap.config.toml_table import SettingsError
from includemap.refactor import writer
from support.client import CHANGED, Client
from support.histories import History, commit, git
from support.projects import cli, cli_json, database, needs_git, needs_gxx, write, write_files

PROJECT = """
    -- src/a.cpp --
    #include <lib/api.h>
    int a;
    -- src/b.cpp --
    #include <lib/api.h>
    int b;
    -- src/c.cpp --
    #include <lib/other.h>
    int c;
    -- include/lib/api.h --
    #pragma once
    #include "base.h"
    #include "big.h"
    int api;
    -- include/lib/base.h --
    #pragma once
    int base;
    -- include/lib/other.h --
    #pragma once
    int other;
    """
API, BASE, OTHER = (f"include/lib/{name}.h" for name in ("api", "base", "other"))
SETTINGS = "includemap.toml"
SCHEMA = json.loads((files("includemap") / "includemap.schema.json").read_text())


def code(name, lines):
    return "".join(f"int {name}{number};\n" for number in range(lines))


@pytest.fixture
def project(root):
    write(root, PROJECT)
    write_files(
        root,
        {
            f"include/lib/{name}.h": "#pragma once\n" + code(name, n)
            for name, n in (("big", 98), ("more", 20))
        },
    )
    return root


def append(root, path, text):
    """The file is then newer than the settings, however coarse the disk's clock is."""
    (root / path).write_text((root / path).read_text() + text)
    for other in root.rglob("*.*"):
        os.utime(other, ns=(0, other.stat().st_mtime_ns - (other != root / path) * 10**10))


def figures(root, *arguments):
    rows = cli_json(root, "budgets", *arguments)["budgets"]
    return {(one["path"], one["measure"]): one["figure"] for one in rows}


def budgets(root):
    return tomllib.loads((root / SETTINGS).read_text())["budgets"]


def broken(root, *arguments):
    status, out, _ = cli(root, "check", "--format", "json", *arguments)
    found = [one for one in json.loads(out)["diagnostics"] if one["code"] == "over-budget"]
    assert status == any(one["severity"] == "warning" for one in found)
    return {(one["path"], one["line"]): one["message"] for one in found}


def test_one_command_writes_budgets_that_pass_and_only_when_asked(project):
    assert (cli(project, "budgets")[0], (project / SETTINGS).exists()) == (0, False)
    cli(project, "budgets", "--write")
    assert budgets(project)["build_lines"] == 214  # 5% above 204
    assert budgets(project)["headers"][API] == {"lines": 105, "external_headers": 0, "dependents": 2}
    jsonschema.validate({"budgets": budgets(project)}, SCHEMA)
    assert broken(project) == {}
    append(project, API, "// A comment is no code.\n" * 50 + code("few", 5))
    assert broken(project) == {}


@needs_git
@pytest.mark.parametrize("history", ["none", "uncommitted budgets", "uncommitted", "committed"])
@pytest.mark.parametrize(
    ("path", "line", "words"),
    [
        (
            BASE,
            '#include "more.h"',
            f"With this line, {BASE} weighs about 21 lines, over its budget of 1. It breaks 2 more",
        ),
        (BASE, "#include <regex>", f"{BASE} weighs about 53,"),
        (BASE, "#include <boost/asio.hpp>", "pulls in 1 external header, over its budget of 0"),
        ("src/c.cpp", "#include <lib/base.h>", f"{BASE} has 4 dependents, over its budget of 3"),
        (
            "src/c.cpp",
            "#include <lib/more.h>",
            "the whole build weighs about 224 lines, over its budget of 214",
        ),
    ],
)
def test_it_shows_at_the_line_that_broke_it(project, history, path, line, words):
    if history != "none":
        commit(project)
    cli(project, "budgets", "--write")
    if history in ("uncommitted", "committed"):
        commit(project)
    append(project, path, f"{line}\n")
    if history == "committed":
        commit(project)
        append(project, "src/a.cpp", '#include "harmless.h"\n')
        write_files(project, {"src/harmless.h": "#pragma once\n"})
    found = broken(project)
    assert list(found) == [(path, 3)]
    assert words in found[path, 3]


@needs_git
def test_the_new_line_is_named_and_not_an_older_heavier_one_nor_a_new_one_that_fits(project):
    cli(project, "budgets", "--write", API)
    commit(project)
    append(project, API, '#include "other.h"\n#include "more.h"\n')
    assert list(broken(project)) == [(API, 6)]
    append(project, BASE, '#include "more.h"\n')  # now neither line alone is the cause
    assert list(broken(project)) == [(API, 6), (BASE, 3)]


@needs_git
def test_growth_with_no_new_line_and_a_header_that_is_gone_show_at_the_budget(project):
    text = f'[budgets.headers]\n"x/{API}" = {{ lines = 1, dependents = 1 }}\n"{API}" = {{ lines = 100 }}\n'
    commit(project, {SETTINGS: text})
    append(project, BASE, "int more;\n")
    found = broken(project)
    assert list(found) == [(SETTINGS, 2), (SETTINGS, 3)]
    assert "is not one of the project's own files" in found[SETTINGS, 2]
    assert f"{API} weighs about 101 lines, over its budget of 100" in found[SETTINGS, 3]
    assert (cli(project, "budgets", "--write")[0], (project / SETTINGS).read_text()) == (1, text)


@needs_git
def test_only_a_comment_that_names_the_code_exempts_a_line(project):
    commit(project, {SETTINGS: f'[budgets.headers]\n"{API}" = {{ lines = 100 }}\n'})
    append(project, API, "#include <regex> // includemap: ignore[over-budget]\n")
    assert broken(project) == {}
    append(project, API, "#include <map> // includemap: ignore\n")
    assert list(broken(project)) == [(SETTINGS, 2)]
    append(project, SETTINGS, '[severity]\nover-budget = "off"\n')
    assert (broken(project), len(broken(project, "--select", "over-budget"))) == ({}, 1)


@needs_git
def test_the_figures_are_the_same_with_any_compiler_database_or_build_folder(project):
    write_files(project, {".gitignore": "build/\n", "x/same.h": code("x", 7), "y/same.h": code("y", 9)})
    append(project, BASE, '#include <vector>\n#include "config.h"\n#include <json.hpp>\n#include <same.h>\n')
    append(project, BASE, '#ifdef _WIN32\n#include "more.h"\n#endif\n')
    commit(project)
    bare = figures(project, "--no-compiler")
    write_files(project, {"build/config.h": code("made", 50), "build/made.cpp": "#include <lib/api.h>\n"})
    write_files(
        project, {"third_party/json.hpp": "#include <regex>\n", "third_party/v.cpp": "#include <lib/api.h>\n"}
    )
    flags = "-std=c++11 -Iinclude -Ibuild -Ithird_party -Ix -include regex"
    database(
        project, flags, "src/a.cpp", "build/made.cpp", "third_party/v.cpp", name="build/compile_commands.json"
    )
    assert figures(project) == bare
    assert (bare[BASE, "external_headers"], bare[BASE, "dependents"]) == (2, 3)


@needs_gxx
@needs_git
def test_a_weight_is_what_the_compiler_reads_of_the_projects_files(root):
    history = History(root, random.Random(3), has_database=False)
    history.drop_submodule()
    for path in history.files():
        lines = [one for one in (root / path).read_text().splitlines(True) if "<std" not in one]
        own = [one for one in lines if "parts/" not in one and "alias.h" not in one]
        (root / path).write_text("#pragma once\n" + "".join(own))
    words = ["g++", "-E", "-P", "-w", "-I.", "-DOPTION"]
    outputs = (subprocess.check_output([*words, unit], cwd=root) for unit in history.files((".cpp",)))
    assert figures(root)[None, "build_lines"] == sum(out.count(b"struct") for out in outputs) > 100


def test_it_tightens_and_loosens_only_when_asked(project):
    cli(project, "budgets", "--write", "--headroom", 0, API, OTHER)
    write_files(project, {"include/lib/big.h": code("big", 8), OTHER: code("other", 40)})
    assert cli(project, "budgets", "--write", "--headroom", 10)[0] == 1
    assert [budgets(project)["headers"][one]["lines"] for one in (API, OTHER)] == [11, 1]
    assert cli(project, "budgets", "--write", "--loosen", "--headroom", 50)[0] == 0
    assert [budgets(project)["headers"][one]["lines"] for one in (API, OTHER)] == [11, 60]
    assert set(budgets(project)) == {"headers"}


LAYOUT = f"""\
# Réglages
exclude   = [ 'old/' ]   # aligned

[budgets]
build_lines = 9_999   # agreed in May

[[rules]]
name = "r"
reason = "R."
from = "src/"
to = "iostream"

# The hot one.
[budgets.headers."{API}"]
lines    =   5000 # generous

[budgets.headers]
"./{BASE}" = {{dependents=70}}  # core
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_layout_and_encoding_are_kept(project, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    write_files(project, {SETTINGS: saved(LAYOUT)})
    cli(project, "budgets", "--write")
    tightened = LAYOUT.replace("9_999", "214").replace("5000", "105").replace("=70", "=3")
    assert (project / SETTINGS).read_bytes() == saved(tightened)
    cli(project, "budgets", "--write", OTHER)
    added = f'"{OTHER}" = {{lines = 1, external_headers = 0, dependents = 1}}\n'
    assert (project / SETTINGS).read_bytes() == saved(tightened + added)


@pytest.mark.parametrize(
    "text",
    [
        "version = 1",
        "budgets = { build_lines = 900 }\n",
        "budgets.build_lines = 900\n[severity]\n",
        "[budgets]\n# a\n[severity]\n",
    ],
)
def test_any_way_of_writing_the_table_is_edited_rightly_or_left(project, text):
    write_files(project, {SETTINGS: text})
    status, _, err = cli(project, "budgets", "--write", API)
    if status:
        assert ((project / SETTINGS).read_text(), "under a [budgets] heading" in err) == (text, True)
    else:
        assert budgets(project)["headers"][API]["lines"] == 105
        assert budgets(project).get("build_lines") == (900 if "900" in text else None)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("[budgets]\nbuild_line = 1", 2, "did you mean build_lines?"),
        ("[budgets]\n\nbuild_lines = -1", 3, "must be at least 0"),
        ('[budgets.headers]\n"a.h" = 5', 2, "expected a table"),
        ("[budgets.headers]\na.h = { lines = 5 }", 2, "a path must be in quotes"),
        ('[budgets.headers]\n"x/a.h" = { lines = 5 }\n"a.h" = { lines = "5" }', 3, "expected a whole number"),
    ],
)
def test_a_mistake_names_its_cause_and_line_and_the_schema_agrees(text, line, words):
    with pytest.raises(SettingsError, match=words) as caught:
        parse_settings(text)
    assert caught.value.line == line
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(tomllib.loads(text), SCHEMA)


@needs_git
def test_a_sparse_checkout_neither_fails_nor_tightens_them(project):
    cli(project, "budgets", "--write")
    commit(project)
    git(project, "sparse-checkout", "set", "src")
    assert ["The budgets are not checked" in one for one in broken(project).values()] == [True]
    assert cli(project, "budgets", "--write")[0] == 2


@needs_git
def test_the_editor_marks_a_line_as_it_is_typed_and_follows_the_settings(project):
    cli(project, "budgets", "--write")
    commit(project)
    with Client(project) as client:
        text = client.open(project / BASE)
        client.settle()
        client.edit(project / BASE, f"{text}#include <regex>\n")
        (found,) = client.expect(project / BASE, "over-budget")
        assert (found["range"]["start"]["line"], found["severity"]) == (2, 2)
        client.edit(project / BASE, text + code("more", 2))
        client.expect(project / BASE)
        client.expect(project / SETTINGS, "over-budget")
        write_files(project, {SETTINGS: ""})
        client.changed(CHANGED, project / SETTINGS)
        client.expect(project / SETTINGS)


def test_a_write_that_fails_leaves_no_empty_settings(root, monkeypatch):
    def refuse(*_):
        raise writer.WriteError("the disk is full", [])

    write_files(root, {"a.cpp": "int a;\n"})
    monkeypatch.setattr(writer, "write", refuse)
    assert cli(root, "budgets", "--write")[0] == 2
    assert not (root / "includemap.toml").exists()
