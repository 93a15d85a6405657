import json
import shutil
import subprocess
import sys

import pytest

from includemap.cli.main import main
from support.histories import commit, git
from support.projects import cli, cli_json, database, write_files

CODE = "int a_function_with_a_name_long_enough_to_know_the_file_by(int and_a_parameter);\n"
MAP, SET = (f"#include <{name}>\n" * 2 for name in ("map", "set"))
BASELINE = ("--baseline", "known.json")


@pytest.fixture
def project(root):
    own = '#include "../lib/old.h"\n' * 2
    write_files(
        root,
        {"a/one.cpp": MAP + CODE, "a/two.cpp": SET + own, "b/other.cpp": "", "lib/old.h": "#pragma once\n"},
    )
    cli(root, "check", "--write-baseline", "known.json")
    commit(root)
    return root


def entries(root):
    return [
        (one["path"], one["subject"]) for one in json.loads((root / "known.json").read_text())["findings"]
    ]


def test_a_fixed_entry_is_named_and_pruned_and_then_its_fault_fails(project):
    write_files(project, {"a/one.cpp": CODE})
    code, _, err = cli(project, "check", *BASELINE)
    assert (code, "a/one.cpp: duplicate-include (map) is fixed" in err) == (0, True)
    assert [one["path"] for one in cli_json(project, "check", *BASELINE)["stale"]] == ["a/one.cpp"]
    assert cli(project, "check", *BASELINE, "--fail-on-stale")[0] == 1
    write_files(project, {"b/other.cpp": SET})
    assert cli(project, "check", "--prune-baseline", "known.json")[0] == 1
    assert entries(project) == [("a/two.cpp", "../lib/old.h"), ("a/two.cpp", "set")]
    write_files(project, {"a/one.cpp": MAP + CODE, "b/other.cpp": ""})
    assert cli(project, "check", *BASELINE)[0] == 1


def test_entries_of_files_that_were_not_checked_are_not_stale(project):
    before = entries(project)
    assert cli_json(project, "check", "b", *BASELINE)["stale"] == []
    cli(project, "check", "b", "--prune-baseline", "known.json")
    assert entries(project) == before


@pytest.mark.parametrize("history", ["uncommitted", "committed", "none"])
def test_entries_follow_a_renamed_file(project, history):
    (project / "a/one.cpp").rename(project / "b/first.cpp")
    if history == "committed":
        commit(project)
    elif history == "none":
        shutil.rmtree(project / ".git")
    code, out, err = cli(project, "check", *BASELINE)
    assert (code, out, "a/one.cpp is now b/first.cpp" in err) == (0, "", True)
    assert cli(project, "check", "b/first.cpp", "--prune-baseline", "known.json")[0] == 0
    assert entries(project) == [("a/two.cpp", "../lib/old.h"), ("a/two.cpp", "set"), ("b/first.cpp", "map")]


def test_entries_follow_a_renamed_header(project):
    (project / "lib/old.h").rename(project / "b/new.h")
    commit(project, {"a/two.cpp": SET + '#include "../b/new.h"\n' * 2})
    assert cli_json(project, "check", *BASELINE) == {"diagnostics": [], "stale": []}


def test_a_deleted_file_excuses_no_other(project):
    (project / "a/one.cpp").unlink()
    commit(project, {"b/other.cpp": MAP})
    assert [one["path"] for one in cli_json(project, "check", *BASELINE)["diagnostics"]] == ["b/other.cpp"]


@pytest.mark.parametrize("entry", [{"count": "1"}, {"path": 3}, {"subject": None}])
def test_an_entry_of_the_wrong_type_is_refused(project, entry):
    entry = {"path": "a", "code": "b", "subject": "c", "count": 1} | entry
    write_files(project, {"known.json": json.dumps({"version": 1, "findings": [entry]})})
    assert cli(project, "check", *BASELINE)[0] == 2


EVERY_ENTRY = [("a/one.cpp", "map"), ("a/two.cpp", "../lib/old.h"), ("a/two.cpp", "set")]


@pytest.mark.parametrize("flag", ["--write-baseline", "--prune-baseline"])
@pytest.mark.parametrize("narrowing", [["b"], ["a/one.cpp"], ["--uncommitted"], ["--evidence", "docs"]])
def test_a_narrowed_run_keeps_the_entries_that_it_did_not_check(project, flag, narrowing):
    assert cli(project, "check", *narrowing, flag, "known.json")[0] == 0
    assert entries(project) == EVERY_ENTRY


def test_writing_for_one_path_replaces_just_its_entries(project):
    write_files(project, {"a/one.cpp": SET, "a/two.cpp": "", "b/other.cpp": MAP})
    assert "kept 2 that" in cli(project, "check", "a/one.cpp", "--write-baseline", "known.json")[2]
    assert entries(project) == [("a/one.cpp", "set"), *EVERY_ENTRY[1:]]
    cli(project, "check", "--write-baseline", "known.json")
    assert entries(project) == [("a/one.cpp", "set"), ("b/other.cpp", "map")]


@pytest.mark.parametrize("flag", ["--write-baseline", "--prune-baseline"])
@pytest.mark.parametrize("has_settings", [False, True])
def test_a_run_from_a_folder_below_loses_no_entry(project, monkeypatch, flag, has_settings):
    write_files(project, {"includemap.toml": ""} if has_settings else {})
    monkeypatch.chdir(project / "b")
    assert main(["check", flag, "../known.json"]) == (0 if has_settings else 2)
    assert entries(project) == EVERY_ENTRY


def test_entries_outside_a_sparse_checkout_stay_and_those_of_a_deleted_file_go(project):
    git(project, "sparse-checkout", "set", "--no-cone", "/*", "!/a/one.cpp")
    (project / "a/two.cpp").unlink()
    cli(project, "check", "--write-baseline", "known.json")
    assert entries(project) == EVERY_ENTRY[:1]


def test_an_entry_that_needs_a_database_stays_in_a_run_without_one(project):
    write_files(project, {"b/other.cpp": '#include "gone.h"\n'})
    database(project, "", "b/other.cpp")
    cli(project, "check", "--write-baseline", "known.json")
    (project / "compile_commands.json").unlink()
    cli(project, "check", "--write-baseline", "known.json")
    assert entries(project) == [*EVERY_ENTRY, ("b/other.cpp", "gone.h")]
    write_files(project, {"b/gone.h": ""})
    cli(project, "check", "--write-baseline", "known.json")
    assert entries(project) == EVERY_ENTRY


def test_only_a_whole_run_replaces_a_broken_baseline(project):
    broken = (project / "known.json").read_text() + ">>>>>>> topic\n"
    write_files(project, {"known.json": broken})
    assert cli(project, "check", "b", "--write-baseline", "known.json")[0] == 2
    assert (project / "known.json").read_text() == broken
    cli(project, "check", "--write-baseline", "known.json")
    assert entries(project) == EVERY_ENTRY


def test_a_failed_write_leaves_the_baseline_as_it_was(project):
    resource = pytest.importorskip("resource")
    done = subprocess.run(
        [sys.executable, "-m", "includemap", "check", "--write-baseline", "known.json"],
        cwd=project,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)),
    )
    assert (done.returncode, b"baseline not written" in done.stderr) == (2, True)
    assert (entries(project), git(project, "status", "--short")) == (EVERY_ENTRY, "")


def test_a_baseline_keeps_its_mode_and_a_link_to_it(project):
    (project / "link.json").symlink_to("known.json")
    (project / "known.json").chmod(0o640)
    write_files(project, {"a/two.cpp": ""})
    cli(project, "check", "--write-baseline", "link.json")
    assert (entries(project), (project / "known.json").stat().st_mode & 0o777) == (EVERY_ENTRY[:1], 0o640)
