"""The hotspot lens and over-budget in real VS Code."""

import pytest
from playwright.sync_api import expect

from support.histories import commit
from support.projects import cli

pytestmark = pytest.mark.editor
USER = '#include "hot.h"\nint main();\n'


def header(version):
    return {"hot.h": f"#pragma once\n\nint version{version};\n"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("history")
    for version in range(3):
        commit(root, header(version) | {"a.cpp": USER, "b.cpp": USER})
    cli(root, "budgets", "--write")
    commit(root)
    return root


@pytest.fixture(scope="module")
def editor(shared_vscode, project):
    with shared_vscode.window(project) as window:
        yield window


def test_the_lens_follows_a_commit_and_a_typed_line_breaks_a_budget(window, project):
    window.open("hot.h", 2)
    lens = window.page.locator(".codelens-decoration")
    expect(lens).to_contain_text("Changed 3 times in 4 commits, and rebuilds 2 units", timeout=60_000)
    commit(project, {"a.cpp": f"{USER}// A comment\n"})
    expect(lens).to_contain_text("Changed 3 times in 5 commits")
    window.insert("#include <regex>")
    expect(window.problems()).to_contain_text("With this line, hot.h weighs about 53,")
    window.shoot_if_asked("history")
