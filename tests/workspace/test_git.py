import subprocess

from support.histories import commit, git
from support.projects import database, findings, load, write_files

TWICE = "#include <map>\n#include <map>\n"


def test_ignoring_works_inside_a_hook_with_a_nested_repository(root, monkeypatch):
    write_files(root, {"a.c": "", "sub/.gitignore": "made.c", "sub/made.c": TWICE})
    subprocess.run("git init -q . && git add a.c && git init -q sub", shell=True, cwd=root, check=True)
    write_files(root, {"not-an-index": "x"})
    monkeypatch.setenv("GIT_INDEX_FILE", f"{root}/not-an-index")
    index = load(root)
    assert (findings(index), list(index.problems())) == ([], [])


def test_gits_reason_is_shown(root, monkeypatch):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", f"{root}/none")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (problem,) = load(root).problems()
    assert "safe.directory" in problem.message


def test_what_a_sparse_checkout_leaves_out_is_not_called_missing(root):
    exception = '{ from = "ui/ui.cpp", to = "core/a.h" }'
    rule = f'[[rules]]\nname = "r"\nreason = "R."\nfrom = "/ui/"\nto = "/core/"\nexceptions = [{exception}]\n'
    files = {"core/a.cpp": '#include "ui.h"\n', "core/a.h": "", "ui/ui.cpp": '#include "../core/a.h"\n'}
    commit(root, files | {"ui/ui.h": "", "includemap.toml": rule})
    git(root, "sparse-checkout", "set", "core")
    database(root, "", "core/a.cpp")
    index = load(root)
    assert findings(index) == []
    assert "leaves out 2 sources" in next(index.problems()).message
