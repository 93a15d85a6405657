import hashlib
import json
import random
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from includemap.vfs.repository import Repository
from support.histories import commit, git
from support.projects import cli, cli_json, database, needs_gxx, write, write_files

PROJECT = """
    -- app/a.cpp --
    #include "../core/small.h"
    int a_function_with_a_name_long_enough_to_know_the_file_by(int and_a_parameter);
    -- app/b.cpp --
    #include "../core/small.h"
    #include "../core/big.h"
    int b;
    -- app/c.cpp --
    #include "../core/small.h"
    -- app/app.h --
    #pragma once
    -- core/small.h --
    #pragma once
    int small_enough_to_be_everywhere;
    """
BIG = "#pragma once\n" + "".join(f"int big{number};\n" for number in range(100))


@pytest.fixture
def project(root):
    write(root, PROJECT)
    commit(root, {"core/big.h": BIG})
    return root


def append(root, path, text):
    (root / path).write_text((root / path).read_text() + text)


def changes(review):
    return {key: review[key] for key in ("added", "removed", "new_findings", "fixed_findings") if review[key]}


@pytest.mark.parametrize("has_database", [False, True])
def test_a_new_include_costs_what_the_build_newly_reads(project, has_database):
    if has_database:
        database(project, "", "app/a.cpp", "app/b.cpp", "app/c.cpp")  # git does not track it
    append(project, "core/small.h", '#include "big.h"\nint more;\n')
    review = cli_json(project, "review", "HEAD")
    assert review["added"] == [
        {"from": "core/small.h", "to": "core/big.h", "line": 3, "cost": 200, "units": 2}
    ]
    assert review["edited"] == [{"path": "core/small.h", "cost": 3, "units": 3}]
    assert (review["lines_before"], review["lines_after"], review["estimate"]) == (105, 308, not has_database)
    assert cli(project, "review", "HEAD")[1].startswith(
        '+ core/small.h:3: "big.h" (core/big.h): 200 lines more in 2'
    )
    back = cli_json(project, "review", commit(project), "HEAD~")
    assert (back["removed"], back["lines_after"]) == (review["added"], 105)


def test_the_budget_and_new_warnings_decide_the_exit_code(project):
    append(project, "app/a.cpp", "int more;\n")  # from 105 lines
    assert [cli(project, "review", "HEAD", "--max-growth", most)[0] for most in ("1%", "0.9")] == [0, 1]
    assert "over the budget of 0.9%" in cli(project, "review", "HEAD", "--max-growth", "0.9")[1]
    append(project, "app/a.cpp", '#include "../core/small.h"\n')
    assert cli(project, "review", "HEAD")[0] == 1
    with_warning = commit(project)
    assert cli(project, "review", "HEAD")[0] == cli(project, "review", f"{with_warning}..HEAD~")[0] == 0


def test_moved_lines_and_renamed_files_change_nothing(project):
    database(project, "", "app/a.cpp", "app/b.cpp")
    append(project, "app/a.cpp", '#include "../core/small.h"\n')
    git(project, "commit", "--all", "-m", "A duplicate")
    (project / "core").rename(project / "base")
    (project / "base/small.h").rename(project / "base/tiny.h")
    (project / "app/a.cpp").rename(project / "app/z.cpp")
    for path in (project / "app").iterdir():
        lines = (
            path.read_text().replace("core/", "base/").replace("small.h", "tiny.h").splitlines(keepends=True)
        )
        path.write_text("".join(reversed(lines)) + "\n")
    review = cli_json(project, "review", "HEAD")
    assert (changes(review), review["new_dependencies"]) == ({}, [])
    assert review["lines_before"] == review["lines_after"] == 104


def test_a_new_dependency_between_components_says_if_it_closes_a_cycle(project):
    append(project, "app/app.h", '#include "../core/big.h"\n')
    assert cli_json(project, "review", "HEAD")["new_dependencies"] == []
    append(project, "core/small.h", '#include "../app/app.h"\n')
    assert cli_json(project, "review", "HEAD")["new_dependencies"] == [
        {
            "from": "core",
            "to": "app",
            "cycle": ["core", "app", "core"],
            "includes": [{"from": "core/small.h", "to": "app/app.h", "line": 3}],
        }
    ]


def test_a_finding_far_from_the_change_is_found(project):
    rule = '[[rules]]\nname = "r"\nreason = "R."\nfrom = "app/"\nto = "stddef.h"\ntransitive = true\n'
    commit(project, {"includemap.toml": rule})
    append(project, "core/big.h", "#include <stddef.h>\n")
    assert [one["path"] for one in cli_json(project, "review", "HEAD")["new_findings"]] == ["app/b.cpp"]


def test_heavy_include_counts_where_it_is_a_warning(project):
    commit(
        project, {"includemap.toml": 'heavy_include_threshold = 150\n[severity]\nheavy-include = "warning"'}
    )
    append(project, "core/small.h", '#include "big.h"\n')
    assert [one["code"] for one in cli_json(project, "review", "HEAD")["new_findings"]] == ["heavy-include"]


def test_the_merge_base_leaves_out_what_the_other_branch_did(project):
    git(project, "branch", "topic")
    append(project, "app/a.cpp", '#include "app.h"\n')
    commit(project)
    git(project, "switch", "topic")
    assert list(changes(cli_json(project, "review", "main"))) == ["removed"]
    assert changes(cli_json(project, "review", "main", "--merge-base")) == {}
    assert changes(cli_json(project, "review", "main...topic")) == {}


def test_a_root_below_the_top_and_files_as_windows_saves_them(project):
    commit(project, {"app/c.cpp": '#include "app.h"\r\nint c;\r\n'.encode("utf-16")})
    write_files(project, {"app/c.cpp": "int c;\n", "core/small.h": "#include <stddef.h>\n"})
    found = changes(cli_json(project / "app", "review", "HEAD"))
    assert [(one["from"], one["to"]) for one in found["removed"]] == [("c.cpp", "app.h")]


def test_a_file_that_becomes_a_folder_and_a_folder_that_becomes_a_link(project):
    first = commit(
        project, {"app/x": "int x;\n", "app/c.cpp": '#include "x"\n#include "y/y.h"\n', "app/y/y.h": ""}
    )
    (project / "app/x").unlink()
    shutil.rmtree(project / "app/y")
    (project / "app/y").symlink_to("x")
    commit(project, {"app/x/y.h": "int y;\n"})
    for revisions in ((first, "HEAD"), ("HEAD", first)):
        review = cli_json(project, "review", *revisions)
        sides = [sorted(one["to"] for one in review[key]) for key in ("removed", "added")]
        assert sides[:: 1 if revisions[0] == first else -1] == [["app/x", "app/y/y.h"], ["app/x/y.h", "x"]]


def test_markdown_is_short_and_paths_stay_text(project):
    name = "app/`x` [a](b) <img src=c> @d #1 *e* __f__.cpp"
    write_files(project, {name: '#include "../core/big.h"\n' * 30})
    comment = cli(project, "review", "HEAD", "--format", "markdown")[1]
    parts = [part for block in MarkdownIt().parse(comment) for part in block.children or ()]
    assert len(comment.splitlines()) < 25
    assert {part.type for part in parts} == {"text", "code_inline", "strong_open", "strong_close"}
    assert f"{name}:1" in [part.content for part in parts if part.type == "code_inline"]
    assert not any("@" in part.content for part in parts if part.type == "text")


def refusal(root, *arguments):
    code, out, err = cli(root, "review", *arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    return err


def test_each_refusal_says_what_to_do(project, tmp_path):
    assert "no such revision. Check it against `git branch --all`, or run `git fetch`" in refusal(
        project, "nope"
    )
    assert "no such revision" in refusal(project, "HEAD", "HEAD:app")
    git(project, "branch", "old")
    commit(project)
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", project.as_uri(), "shallow")
    assert "shallow clone. Run `git fetch --unshallow`" in refusal(tmp_path / "shallow", "HEAD~")
    assert "no merge base in this shallow clone" in refusal(tmp_path / "shallow", "origin/old...HEAD")
    git(tmp_path, "clone", project, "whole")
    assert "Try origin/old" in refusal(tmp_path / "whole", "old")
    shutil.rmtree(project / ".git")
    assert "is not in a git repository. Run this in a clone" in refusal(project, "HEAD")
    git(project, "init")
    assert "nothing is committed yet" in refusal(project, "HEAD")


def test_a_submodule_whose_commit_is_not_here_is_named(project, tmp_path):
    commit(tmp_path / "part", {"p.h": ""})
    git(project, "submodule", "add", tmp_path / "part", "part")
    git(project, "update-index", "--cacheinfo", f"160000,{'1' * 40},part")
    git(project, "commit", "-m", "A commit that nobody has")
    _, out, err = cli(project, "review", "HEAD", "--format", "json")
    assert (json.loads(out)["unknown"], "git submodule update" in err) == (["part"], True)


def preprocessed_lines(root, entry):
    words = [word for word in entry.get("arguments") or entry["command"].split() if word != "-c"]
    out = subprocess.run([*words, "-E", "-P"], cwd=root, capture_output=True, text=True)
    return None if out.returncode else sum(bool(line.strip()) for line in out.stdout.splitlines())


@needs_gxx
def test_regex_in_arm_nn_comes_first_and_grows_as_the_compiler_says(armnn, tmp_path):
    root = shutil.copytree(armnn, tmp_path / "armnn", ignore=shutil.ignore_patterns("docs"))
    entries = json.loads((armnn.parent / "armnn-truth/compile_commands.json").read_text())
    sample = random.Random(1).sample(entries, 24)
    before = {one["file"]: lines for one in sample if (lines := preprocessed_lines(root, one))}
    sample = [one for one in sample if one["file"] in before]
    commit(root, {"compile_commands.json": json.dumps(sample)})
    types = root / "include/armnn/Types.hpp"
    types.write_text(types.read_text().replace("#include <array>", "#include <array>\n#include <regex>"))
    growth = sum(preprocessed_lines(root, one) - before[one["file"]] for one in sample)
    review = cli_json(root, "review", "HEAD")
    assert len(sample) > 5
    assert cli(root, "review", "HEAD")[1].startswith("+ include/armnn/Types.hpp:8: <regex>")
    assert review["lines_after"] - review["lines_before"] == pytest.approx(growth, rel=0.15)
    assert review["added"][0]["cost"] == pytest.approx(growth, rel=0.15)


def test_deleting_a_header_that_is_still_included_fails_with_no_database(project):
    (project / "core/big.h").unlink()
    code, out, _ = cli(project, "review", "HEAD")
    assert (code, "app/b.cpp:2: warning: This change removes core/big.h" in out) == (1, True)


def test_a_change_that_the_database_does_not_build_is_said_to_be_uncounted(project):
    database(project, "", "app/a.cpp")
    append(project, "core/big.h", "int more;\n")
    assert cli_json(project, "review", "HEAD")["unread"] == ["core/big.h"]
    assert "Not counted: 1 changed file" in cli(project, "review", "HEAD")[1]


@pytest.mark.parametrize("revisions", [("HEAD~", "HEAD"), ("HEAD", "HEAD~")])
def test_a_unit_that_the_database_has_no_command_for_makes_an_estimate(project, revisions):
    (project / "app/a.cpp").unlink()
    commit(project)
    database(project, "", "app/b.cpp")
    review = cli_json(project, "review", *revisions)
    assert (review["unread"], review["estimate"]) == (["app/a.cpp"], True)
    database(project, "", "app/a.cpp", "app/b.cpp")
    review = cli_json(project, "review", *revisions)
    assert (review["unread"], review["estimate"]) == ([], False)
    assert abs(review["lines_after"] - review["lines_before"]) == 2


def test_a_workspace_with_a_folder_named_objects_is_not_taken_for_gits_store(project):
    commit(project, {"app/objects/player.h": "#include <stddef.h>\n"})
    assert changes(cli_json(project / "app", "review", "HEAD")) == {}


@pytest.mark.parametrize("is_in_the_store", [True, False])
def test_a_pointer_of_git_lfs_is_not_the_old_text(project, is_in_the_store):
    id = hashlib.sha256(BIG.encode()).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize {len(BIG)}\n"
    commit(project, {"core/big.h": pointer})
    database(project, "", "app/b.cpp")
    write_files(project, {"core/big.h": BIG + "int more;\n"})
    write_files(project, {f".git/lfs/objects/{id[:2]}/{id[2:4]}/{id}": BIG} if is_in_the_store else {})
    review = cli_json(project, "review", "HEAD")
    found = review["lines_after"] - review["lines_before"], review["estimate"], review["unknown"]
    assert found == ((1, False, []) if is_in_the_store else (0, True, ["core/big.h"]))


@pytest.mark.parametrize("mark", ["--skip-worktree", "--assume-unchanged"])
@pytest.mark.parametrize("is_committed", [True, False])
def test_a_file_that_git_is_told_not_to_look_at_is_still_compared(project, mark, is_committed):
    base = git(project, "rev-parse", "HEAD")
    append(project, "core/big.h", "#include <stddef.h>\n")
    if is_committed:
        commit(project)
    git(project, "update-index", mark, "core/big.h", "core/small.h")
    assert [one["from"] for one in cli_json(project, "review", base)["added"]] == ["core/big.h"]
    assert cli_json(project, "impact", "--since", base)["translation_units"] == ["app/b.cpp"]


def test_a_change_outside_a_sparse_checkout_is_named(project):
    commit(project, {"app/a.cpp": ""})
    git(project, "sparse-checkout", "set", "core")
    assert cli_json(project, "review", "HEAD~")["unknown"] == ["app/a.cpp"]
    assert "**Not compared**" in cli(project, "review", "HEAD~", "--format", "markdown")[1]


@pytest.mark.parametrize("has_main", [False, True])
def test_the_default_base_is_the_usual_branch_that_the_topic_left_last(project, tmp_path, has_main):
    git(project, "switch", "-c", "develop")
    commit(project)
    if not has_main:
        git(project, "branch", "-D", "main")
    git(tmp_path, "clone", project, "clone")
    git(tmp_path / "clone", "remote", "set-head", "origin", "main" if has_main else "--delete")
    for clone, expected in ((project, "develop"), (tmp_path / "clone", "origin/develop")):
        git(clone, "switch", "-c", "topic")
        commit(clone)
        assert Repository(str(clone)).main_branch() == expected
