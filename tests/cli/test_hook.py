"""The hook, as pre-commit runs it inside `git commit`."""

import json
import os
import subprocess
import sys

import pytest
from pre_commit.clientlib import load_manifest

from support.corpora import REPOSITORY
from support.histories import commit, git
from support.projects import write, write_files

PROJECT = """
    -- includemap.toml --
    [[rules]]
    name = "headless"
    reason = "No screen."
    from = "core/"
    to = "ui/"
    transitive = true
    -- core/core.cpp --
    #include "../mid/mid.h"
    -- mid/mid.h --
    #pragma once
    -- ui/ui.h --
    -- old/faulty.cpp --
    #include <map>
    #include <map>
    """
TWICE = '#include "mid/mid.h"\n' * 2


@pytest.fixture
def project(root, tmp_path, monkeypatch):
    (hook,) = load_manifest(str(REPOSITORY / ".pre-commit-hooks.yaml"))
    # The includemap under test stands in for the one that pre-commit would install.
    settings = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    write(root, PROJECT)
    commit(root, {".pre-commit-config.yaml": json.dumps(settings)})
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=root, check=True, capture_output=True)
    return root


def test_old_faults_in_other_files_and_untracked_ones_pass(project):
    write_files(project, {"mid/mid.h": "#pragma once\n#include <set>\n", "scratch.cpp": TWICE})
    git(project, "commit", "--all", "-m", "Harmless")
    assert git(project, "log", "-1", "--format=%s") == "Harmless"


@pytest.mark.parametrize(
    ("path", "text", "words"),
    [
        ("mid/mid.h", None, r"core/core.cpp:1:10: warning: This change removes mid/mid.h"),
        ("includemap.toml", "[[rules]\n", "includemap.toml:1: invalid TOML"),
        ("mid/mid.h", '#include "../ui/ui.h"\n', 'core/core.cpp:1:10: error: Breaks the rule "headless"'),
        ("start.S", TWICE, "start.S:2:10: warning"),
        ("body.tcc", TWICE, "body.tcc:2:10: warning"),
    ],
)
def test_a_commit_that_breaks_something_is_stopped(project, path, text, words):
    if text is None:
        (project / path).unlink()
    with pytest.raises(AssertionError, match=words):
        commit(project, {path: text} if text else {})
