"""Docs from real Doxygen, joined with sources that have moved on."""

import re
import shutil
import subprocess

import pytest

from includemap.vfs import disk
from includemap.vfs.changes import Changes
from includemap.workspace.indexer import Indexer
from support.histories import commit, git
from support.projects import (
    cli,
    cli_json,
    doxygen,
    edges,
    findings,
    load,
    needs_doxygen,
    save,
    write,
    write_files,
)

pytestmark = needs_doxygen

PROJECT = """
    -- src/main.cpp --
    #include "lib/a.h"
    #include <vector>
    -- src/old.cpp --
    #include "lib/b.h"
    -- include/lib/a.h --
    /** @file
     *  @brief The first header. */
    #pragma once
    #include "lib/b.h"
    -- include/lib/b.h --
    #pragma once
    """
EDGES = {
    ("src/main.cpp", "include/lib/a.h"),
    ("src/old.cpp", "include/lib/b.h"),
    ("include/lib/a.h", "include/lib/b.h"),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    write(folder, PROJECT)
    doxygen(folder)
    return folder


@pytest.fixture
def project(built, root):
    return shutil.copytree(built, root, dirs_exist_ok=True)


def keep_only(folder, pattern):
    for path in list(folder.rglob("*")):
        if path.is_file() and not path.match(pattern):
            path.unlink()


def found(root):
    index = load(root)
    return [(index.relative(one.place.file), one.place.line, one.code) for one in findings(index)]


def test_either_evidence_alone_gives_the_graph(project):
    assert edges(load(project, "docs")) == edges(load(project, "sources")) == EDGES
    index = load(project)
    assert index.brief(f"{project}/include/lib/a.h") == "The first header."
    assert index.page(f"{project}/include/lib/a.h") == f"{project}/docs/html/a_8h.html"
    assert found(project) == []


def test_docs_in_an_ignored_build_folder_are_found(project):
    subprocess.run(["git", "init", "-q", project], check=True)
    write_files(project, {".gitignore": "docs/\n"})
    assert edges(load(project, "docs")) == EDGES


@pytest.mark.parametrize("prefix", ["C:/Users/me/My Documents/lab&#45;2/", "/Users/me/old name/", "D:\\w\\"])
def test_paths_of_another_machine_are_mapped_onto_the_workspace(project, prefix):
    keep_only(project / "docs", "*.map")
    for path in project.glob("docs/html/*.map"):
        path.write_text(re.sub(r'<map id="', lambda start: start[0] + prefix, path.read_text()))
    index = load(project, "docs")
    assert edges(index) == EDGES
    assert not [file for file in index.graph.includes if file.startswith("doc:")]


def test_a_base_name_alone_makes_no_match(project):
    shutil.rmtree(project / "src")
    shutil.rmtree(project / "include")
    write_files(project, {"tools/other/a.h": "int unrelated;\n"})
    index = load(project)
    assert index.brief(f"{project}/tools/other/a.h") == ""
    assert edges(index) == EDGES


def test_a_deleted_file_is_no_phantom_includer(project):
    (project / "src/old.cpp").unlink()
    assert cli_json(project, "includers", "b.h")["includers"] == [
        {"path": "include/lib/a.h", "line": 4, "uses": None}
    ]


def test_a_part_that_is_not_checked_out_stays_in_the_graph(project):
    shutil.rmtree(project / "src")
    graph = cli_json(project, "graph")
    assert {"path": "src/old.cpp", "kind": "documented"} in graph["files"]
    assert {"path": "src/old.cpp", "line": None, "uses": None} in cli_json(project, "includers", "b.h")[
        "includers"
    ]


def test_shares_say_when_units_read_headers_that_are_not_checked_out(project):
    write_files(project, {"src/main.cpp": '#include "lib/a.h"\nint main;\n'})
    assert "only the docs know" not in cli(project, "top")[2]
    shutil.rmtree(project / "include")
    assert "The units read 2 files that only the docs know" in cli(project, "top")[2]


def test_leftovers_of_an_earlier_run_are_ignored(project):
    (project / "src/old.cpp").unlink()
    write_files(project, {"include/lib/a.h": "#pragma once\n"})
    doxygen(project)
    assert (project / "docs/html/old_8cpp__incl.map").exists()
    assert edges(load(project, "docs")) == {("src/main.cpp", "include/lib/a.h")}
    assert found(project) == []


def test_a_header_that_the_docs_knew_is_missing(project):
    (project / "include/lib/a.h").unlink()
    assert found(project) == [("src/main.cpp", 1, "missing-include")]


def test_stale_docs_and_diff_report_what_a_complete_list_proves(project):
    write_files(
        project,
        {
            "include/lib/b.h": '#pragma once\n#include "lib/a.h"\n#ifdef X\n#include <map>\n#endif\n',
            "src/old.cpp": "\n",
        },
    )
    stale = [one[:2] for one in found(project) if one[2] == "stale-docs"]
    assert stale == [("include/lib/b.h", 2), ("src/old.cpp", 1)]
    expected = {
        "added": [{"from": "include/lib/b.h", "to": "include/lib/a.h"}],
        "removed": [{"from": "src/old.cpp", "to": "include/lib/b.h"}],
        "new_cycles": [["include/lib/b.h", "include/lib/a.h", "include/lib/b.h"]],
    }
    assert cli_json(project, "diff", "docs") == expected
    doxygen(project, "newer", EXCLUDE="docs")
    assert cli_json(project, "diff", "docs", "newer") == expected
    shutil.rmtree(project / "newer")
    keep_only(project / "docs", "*.map")
    assert cli_json(project, "diff", "docs") == expected | {"added": [], "new_cycles": []}


def used(root):
    return [(one["path"], one["why"]) for one in cli_json(root, "doctor")["doc_sets"] if one["used"]]


def test_of_two_releases_the_one_that_agrees_is_used_unless_the_user_chooses(project):
    (project / "docs").rename(project / "2.0")
    write_files(project, {"src/old.cpp": '#include "lib/a.h"\n'})
    doxygen(project, "1.0")
    assert used(project) == [("1.0/html", "agrees best with the sources")]
    assert found(project) == []
    write_files(project, {"includemap.toml": 'doc_set = "2.0"'})
    assert used(project) == [("2.0/html", "you chose it")]


def test_without_sources_the_newest_release_is_used(built, root):
    for name in ("23.05", "23.11", "9.0"):
        shutil.copytree(built / "docs", root / name)
    assert used(root) == [("23.11/html", "newest")]


def test_components_are_joined_through_their_tag_files(root):
    write_files(root, {"core/c.h": "", "core/d.h": '#include "c.h"\n', "app/e.h": "", "app/f.h": ""})
    write_files(root, {"app/m.cpp": '#include "d.h"\n#include "e.h"\n'})
    doxygen(root / "core", GENERATE_TAGFILE="core.tag")
    doxygen(root / "app", TAGFILES="../core/core.tag=../../../core/docs/html")
    expected = {("core/d.h", "core/c.h"), ("app/m.cpp", "core/d.h"), ("app/m.cpp", "app/e.h")}
    assert edges(load(root, "docs")) == expected


@pytest.mark.parametrize(
    "pointer",
    [{"includemap.toml": 'docs = ["../outside"]'}, {"Doxyfile": 'OUTPUT_DIRECTORY = "../outside"\r\n'}],
)
def test_docs_outside_the_workspace(project, pointer):
    (project / "docs").rename(project.parent / "outside")
    write_files(project, pointer)
    assert edges(load(project, "docs")) == EDGES


def test_doxygens_link_decides_between_namesakes_and_the_search_path_overrules_it(root):
    write_files(root, {"app/m.cpp": '#include "x.h"\n', "one/x.h": "", "app/n.h": ""})
    doxygen(root)
    write_files(root, {"two/x.h": ""})
    assert edges(load(root)) == {("app/m.cpp", "one/x.h")}
    write_files(root, {"compile_flags.txt": "-Itwo\n"})
    assert edges(load(root)) == {("app/m.cpp", "two/x.h")}


def test_doctor_names_the_line_that_would_help(root):
    write_files(root, {f"u{number}.h": '#include "hub.h"\n' for number in range(52)} | {"hub.h": ""})
    doxygen(root, INCLUDE_GRAPH="YES")
    code, text, _ = cli(root, "doctor")
    assert code == 0
    assert "DOT_GRAPH_MAX_NODES = 500" in text
    assert "53 of 53 files matched" in text
    assert len(cli_json(root, "includers", "hub.h", "--evidence", "docs")["includers"]) == 52


def library(root, extra=""):
    headers = [f"lib/core/{name}.h" for name in "abcdef"]
    files = {f"include/{one}": "#pragma once\n" for one in headers}
    write_files(root, files | {"src/main.cpp": "".join(f"#include <{one}>\n" for one in headers) + extra})


def test_a_broken_include_of_the_projects_own_folder_outlives_a_new_run(root):
    library(root, "#include <other/x.h>\n")
    (root / "include/lib/core/a.h").unlink()
    doxygen(root, HAVE_DOT="NO")
    assert found(root) == [("src/main.cpp", 1, "missing-include")]
    outcomes = [one["outcome"] for one in cli_json(root, "includes", "src/main.cpp")["includes"]]
    assert (outcomes[0], outcomes[-1]) == ("missing", "external")


def test_a_folder_that_other_libraries_share_is_not_the_projects_own(root):
    library(root, "".join(f"#include <lib/core/sibling{number}.h>\n" for number in range(3)))
    doxygen(root, HAVE_DOT="NO")
    assert found(root) == []


def test_a_folder_beside_those_that_are_checked_out_is_not_deleted(root):
    library(root, "#include <tools/t.h>\n")
    write_files(root, {f"app/u{number}.cpp": "#include <tools/t.h>\n" for number in range(9)})
    write_files(root, {"include/tools/t.h": "#include <lib/core/a.h>\n"})
    doxygen(root, HAVE_DOT="NO")
    for folder in ("app", "include/tools"):
        shutil.rmtree(root / folder)
    (root / "include/lib/core/b.h").unlink()
    assert found(root) == [("src/main.cpp", 2, "missing-include")]
    assert {"path": "include/tools/t.h", "line": None, "uses": None} in cli_json(root, "includers", "a.h")[
        "includers"
    ]
    rows = cli_json(root, "includes", "src/main.cpp")["includes"]
    assert (rows[0]["at_least"], rows[-1]["at_least"]) == (False, True)
    report = cli(root, "doctor")[1]
    assert "dropped: 1 file " in report
    assert "known only from the docs: 10 files" in report


@pytest.mark.parametrize("is_stripped", [True, False])
def test_doxygen_1_7_puts_unlinked_includes_beside_the_includer(root, is_stripped):
    """Today's pages, with those includes written as that version wrote them."""
    spellings = ("Lib/Widget", "core/a.h")
    write_files(root, {"ui/main.cpp": "#include <UNLINKED0>\n#include <UNLINKED1>\n", "core/a.h": "int a;\n"})
    page = doxygen(root, HAVE_DOT="NO", STRIP_FROM_PATH=root if is_stripped else "/other") / "main_8cpp.html"
    folder = "/home/ann/app/ui" if is_stripped else f"{root}/ui"
    page.write_text(
        re.sub(r"UNLINKED(\d)", lambda one: f"{folder}/{spellings[int(one[1])]}", page.read_text())
    )
    graph = cli_json(root, "graph", "--evidence", "docs")
    assert {one["path"]: one["kind"] for one in graph["files"]} == {
        "ui/main.cpp": "workspace",
        "core/a.h": "workspace",
        "Lib/Widget": "external",
    }


def test_a_page_that_is_rewritten_in_place_is_read_again(project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(disk, "_SETTLE_NS", 0)
    header = (project / "include/lib/a.h").as_posix()
    live = Indexer([project.as_posix()])
    save(live, index := live.load())
    assert index.brief(header) == "The first header."

    page = project / "docs/html/a_8h.html"
    page.write_bytes(page.read_bytes().replace(b"first header", b"foremost header"))
    cached = Indexer([project.as_posix()]).load()
    index = live.apply(index, Changes({page.as_posix()}))
    assert index.brief(header) == cached.brief(header) == "The foremost header."


def layered(root):
    files = {f"src/app/u{number}.cpp": '#include "../core/c.h"\n' for number in range(6)}
    files |= {f"src/tools/t{number}.cpp": '#include "../core/c.h"\n' for number in range(2)}
    files["src/app/u0.cpp"] += '#include "../tools/t.h"\n'
    write_files(root, files | {"src/core/c.h": "", "src/tools/t.h": "", ".gitignore": "docs/\n"})
    doxygen(root, HAVE_DOT="NO")


@pytest.mark.parametrize(
    ("cause", "stays"),
    [("sparse", True), ("no git", True), ("never committed", True), ("deleted", False), ("moved", False)],
)
def test_an_absent_folder_among_others_is_deleted_only_if_git_or_a_move_shows_it(root, cause, stays):
    layered(root)
    if cause in ("sparse", "deleted"):
        commit(root)
    if cause == "sparse":
        git(root, "sparse-checkout", "set", "src/app", "src/core")
    else:
        shutil.move(root / "src/tools", root / "utils" if cause == "moved" else root.parent)
    if cause in ("never committed", "deleted"):
        commit(root)
    assert (
        {"path": "src/tools/t1.cpp", "line": None, "uses": None}
        in cli_json(root, "includers", "c.h")["includers"]
    ) == stays
    assert (("src/app/u0.cpp", 2, "missing-include") in found(root)) != stays


def test_a_live_index_follows_a_change_of_the_sparse_checkout(root):
    layered(root)
    commit(root)
    live = Indexer([root.as_posix()])
    index = live.load()
    git(root, "sparse-checkout", "set", "--no-cone", "/*", "!u5.cpp")
    index = live.apply(
        index, Changes({f"{root}/src/app/u5.cpp", f"{root}/.git/index", f"{root}/.git/info/sparse-checkout"})
    )
    assert ("src/app/u5.cpp", "src/core/c.h") in edges(index) == edges(load(root))


@pytest.mark.parametrize("machine", ["/home/ann/app/", "C:/Users/ann/My Documents/app/"])
@pytest.mark.parametrize("paths", ["stripped", "absolute", "names"])
@pytest.mark.parametrize("is_linked", [True, False])
def test_doxygen_1_7_gives_found_headers_by_the_paths_of_its_machine(root, machine, paths, is_linked):
    """Today's pages, with the titles, headings and includes written as that version wrote them."""
    sources = {"main.cpp": "core/a.h", "app/b.cpp": "core/a.h", "core/a.h": "zone/z.h", "zone/z.h": "top.h"}
    write_files(root, {name: f'#include "{header}"\n' for name, header in sources.items()} | {"top.h": ""})
    shown = {"stripped": "{path}", "absolute": machine + "{path}", "names": "{name}"}[paths]
    html = doxygen(root, HAVE_DOT="NO", VERBATIM_HEADERS="NO", INCLUDE_PATH=".")
    for path in (*sources, "top.h"):
        name = path.rpartition("/")[2]
        page = html / f"{name.replace('.', '_8')}.html"
        text = re.sub(
            r"[\w/.]+ File Reference",
            f"{shown.format(path=path, name=name)} File Reference",
            page.read_text(),
        )
        link = r"\1" if is_linked else "<a>"
        page.write_text(re.sub(r"(?<=#include &quot;)(<a [^>]*>)", link + machine, text))
    for evidence in ("docs", "all"):
        graph = cli_json(root, "graph", "--evidence", evidence)
        assert sorted(one["path"] for one in graph["files"]) == sorted([*sources, "top.h"])
        assert {one["from"]: one["to"] for one in graph["edges"]} == sources
    assert found(root) == []
