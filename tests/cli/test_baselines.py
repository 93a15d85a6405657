import json
import shutil

import pytest

from support.histories import commit
from support.projects import cli, cli_json, write_files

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
