import json
import random
import subprocess
import sys
from collections import Counter

import pytest

from support.client import CAPABILITIES, Client, uri
from support.histories import History, commit, git, identity
from support.projects import (
    cli,
    cli_json,
    database,
    needs_git,
    needs_gxx,
    needs_odd_names,
    write,
    write_files,
)

pytestmark = needs_git
PROJECT = """
    -- a.cpp --
    #include "hot.h"
    #include "cold.h"
    int a;
    -- b.cpp --
    #include "hot.h"
    #include "cold.h"
    int b;
    -- c.cpp --
    #include "cold.h"
    int c;
    -- cold.h --
    #pragma once
    int cold;
    -- unread.h --
    #pragma once
    """
HOT = "#pragma once\n" + "".join(f"int hot_with_a_long_name{number};\n" for number in range(20))


@pytest.fixture
def project(root):
    write(root, PROJECT)
    commit(root, {"hot.h": HOT})
    return root


def edit(root, *paths):
    return commit(root, {path: (root / path).read_text() + "// more\n" for path in paths})


def changes(root, *arguments):
    return {one["path"]: one["changes"] for one in cli_json(root, "hotspots", *arguments)["files"]}


def test_files_are_ranked_by_changes_times_the_lines_that_they_rebuild(project):
    for path in ("hot.h", "hot.h", "c.cpp", "c.cpp", "c.cpp", "c.cpp", "unread.h"):
        edit(project, path)
    found = cli_json(project, "hotspots")
    rows = [(one["path"], one["changes"], one["units"], one["lines"]) for one in found["files"]]
    assert rows == [
        ("hot.h", 3, 2, 44),
        ("cold.h", 1, 3, 46),
        ("a.cpp", 1, 1, 22),
        ("b.cpp", 1, 1, 22),
        ("c.cpp", 5, 1, 2),
    ]
    assert [one["share"] for one in found["files"]] == pytest.approx([one[1] * one[3] / 232 for one in rows])
    assert (found["commits"], found["shallow"], found["estimate"]) == (8, False, True)
    assert changes(project, "--commits", 3) == {"c.cpp": 2}
    assert cli(project, "hotspots", "--limit", 1)[1].startswith("In 8 commits, 1 file caused 57% of the")
    database(project, "", "a.cpp")
    assert [(one["path"], one["units"]) for one in cli_json(project, "hotspots")["files"]][:2] == [
        ("hot.h", 1),
        ("a.cpp", 1),
    ]


def test_a_rename_keeps_the_changes_of_every_branch_and_frees_the_old_name(project, monkeypatch):
    def on_day(day):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2099-01-{day:02}T00:00:00Z")

    git(project, "branch", "topic")
    on_day(1)
    git(project, "mv", "hot.h", "warm.h")
    commit(project, {"warm.h": HOT + "int more;\n", "c.cpp": '#include "warm.h"\n'})
    git(project, "switch", "topic")
    on_day(2)
    commit(project, {"hot.h": "// first\n" + HOT})
    git(project, "switch", "main")
    on_day(3)
    git(project, "merge", "topic")
    commit(project, {"hot.h": "int another;\n"})
    found = changes(project)
    assert (found["warm.h"], found["hot.h"], cli_json(project, "hotspots")["commits"]) == (3, 1, 4)


@needs_gxx
def test_it_agrees_with_a_replay_of_the_log_over_the_compilers_dependencies(root):
    history = History(root, random.Random(5), has_database=True)
    history.drop_submodule()
    history.delete = history.link = history.reguard = history.grow  # these would leave nothing that compiles
    for _ in range(25):
        history.change()
        history.commit()
    log = git(root, "log", "--format=", "--name-only", "--find-renames", "--", "*.h", "*.cpp", ":!alias.h")
    changed, readers = Counter(map(identity, log.split())), Counter()
    for path in history.files():
        (root / path).write_text("#pragma once\n" * path.endswith(".h") + (root / path).read_text())
    for unit in history.files((".cpp",)):
        rule = subprocess.check_output(["g++", "-I.", "-MM", "-MG", unit], cwd=root, text=True)
        readers.update(set(rule.split()[1:]) & set(history.files()))
    found = cli_json(root, "hotspots", "--limit", 1000)["files"]
    assert "rename" in git(root, "log", "--summary", "--format=")
    assert {one["path"]: (one["changes"], one["units"]) for one in found} == {
        path: (changed[identity(path)], units) for path, units in readers.items()
    }


ADVISED = """
    -- hot.h --
    #pragma once
    enum Colour { red, green };
    struct Engine {
        int fuel;
        int speed;
        void start();
    };
    -- car.h --
    #pragma once
    #include "hot.h"
    struct Car { Engine* engine; };
    -- car.cpp --
    #include "car.h"
    Car car;
    -- motor.cpp --
    #include "hot.h"
    Engine engine;
    """


def test_it_names_the_includers_that_can_do_without_a_header_and_a_split(root, monkeypatch):
    def first(*arguments):
        return cli_json(root, "hotspots", *arguments)["files"][0]

    write(root, ADVISED)
    commit(root, {f"paint{number}.cpp": f'#include "hot.h"\nColour colour{number};\n' for number in range(3)})
    hot = first()
    assert hot["unneeded"] == [{"path": "car.h", "line": 2}]
    assert hot["split"] == {"names": ["Colour"], "includers": ["paint0.cpp", "paint1.cpp", "paint2.cpp"]}
    assert "would do, in car.h:2. That frees up to 1 unit." in cli(root, "hotspots")[1]
    monkeypatch.setattr("includemap.workspace.hotspots._MOST_LINES", 12)
    assert (first()["unneeded"], first()["split"]) == (hot["unneeded"], None)
    assert first()["advice"][-1] == "Not read: 4 includers. `includemap hotspots hot.h` reads them all"
    assert first("hot.h") == hot


def test_a_shallow_clone_says_so_and_its_first_commit_changes_nothing(project, tmp_path):
    for _ in range(3):
        edit(project, "hot.h")
    git(tmp_path, "clone", "--depth=3", project.as_uri(), "shallow")
    _, out, err = cli(tmp_path / "shallow", "hotspots", "--format", "json")
    assert (json.loads(out)["shallow"], changes(tmp_path / "shallow")) == (True, {"hot.h": 2})
    assert "The history is short: this shallow clone has only 3 commits. Run `git fetch --unshallow`" in err
    assert not cli_json(tmp_path / "shallow", "hotspots", "--commits", 2)["shallow"]


def test_a_partial_clone_fetches_nothing(project, tmp_path):
    git(project, "mv", "hot.h", "warm.h")
    commit(project, {"c.cpp": '#include "warm.h"\n'})
    edit(project, "warm.h")
    git(project, "config", "uploadpack.allowFilter", "true")
    for name in ("blob:none", "tree:0"):
        git(tmp_path, "clone", f"--filter={name}", project.as_uri(), name[:4])
    packs = set((tmp_path / "blob/.git/objects/pack").iterdir())
    assert changes(tmp_path / "blob")["warm.h"] == 3
    assert set((tmp_path / "blob/.git/objects/pack").iterdir()) == packs
    code, _, err = cli(tmp_path / "tree", "hotspots")
    assert (code, "lacks the folders of earlier commits" in err) == (2, True)


@needs_odd_names
def test_a_folder_below_the_top_has_its_own_commits_and_any_name(project):
    name = "R\n\t é*.cpp"
    commit(project, {f"part/{name}": "int part;\n", "part/M.cpp": "int m;\n"})
    edit(project, f"part/{name}")
    edit(project, "hot.h")
    found = cli_json(project / "part", "hotspots")
    assert (found["commits"], [one["changes"] for one in found["files"]]) == (2, [2, 1])


def test_no_repository_and_no_commit(root):
    write(root, PROJECT)
    code, _, err = cli(root, "hotspots")
    assert (code, "is not in a git repository" in err) == (2, True)
    git(root, "init")
    assert cli(root, "hotspots")[:2] == (0, "No file that the build reads has changed in 0 commits.\n")


@pytest.mark.skipif(sys.platform == "win32", reason="the program is a shell script")
def test_the_repositorys_settings_start_no_program_and_change_no_count(project, tmp_path):
    edit(project, "hot.h")
    git(project, "mv", "hot.h", "warm.h")
    commit(project, {"c.cpp": '#include "warm.h"\n', ".gitattributes": "* diff=own\n"})
    write_files(tmp_path, {"program": f"#!/bin/sh\ntouch {tmp_path}/ran\n"})
    (tmp_path / "program").chmod(0o755)
    for key in ("gpg.program", "diff.external", "diff.own.textconv", "diff.own.command"):
        git(project, "config", key, tmp_path / "program")
    for setting in (
        "log.showSignature true",
        "diff.renames false",
        "diff.renameLimit 1",
        "log.showRoot false",
    ):
        git(project, "config", *setting.split())
    assert (changes(project)["warm.h"], (tmp_path / "ran").exists()) == (3, False)


def test_the_lens_follows_commits_with_no_event_from_the_editor(project):
    def titles(name):
        lenses = client.request("textDocument/codeLens", {"textDocument": {"uri": uri(project / name)}})
        return [one["command"]["title"] for one in lenses]

    edit(project, "hot.h")
    edit(project, "hot.h")
    capabilities = CAPABILITIES | {
        "workspace": CAPABILITIES["workspace"] | {"codeLens": {"refreshSupport": True}}
    }
    with Client(project, capabilities=capabilities) as client:
        client.settle()
        client.until(lambda: titles("hot.h")[-1] == "Changed 3 times in 3 commits, and rebuilds 2 units")
        assert titles("cold.h") == ["3 includers"]
        client.settle()
        client.seen.clear()
        edit(project, "hot.h")
        client.until(lambda: "workspace/codeLens/refresh" in [one["method"] for one in client.seen])
        assert titles("hot.h")[-1] == "Changed 4 times in 4 commits, and rebuilds 2 units"
