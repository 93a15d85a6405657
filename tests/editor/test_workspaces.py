"""Three roots in a workspace that is not trusted at first. The tests run in order."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import expect

from support.projects import database, write_files
from support.vscode import CHECKOUT_SERVER, code_server

pytestmark = pytest.mark.editor


def spy(path, program):
    """A program that leaves a mark beside itself when it is run."""
    write_files(path.parent, {path.name: f'#!/bin/sh\ntouch "$0.ran"\nexec {program} "$@"\n'})
    path.chmod(0o755)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("user").resolve()
    for root, winner in (("app", "p"), ("lib", "q")):
        files = {f"{root}.cpp": "#include <x.h>\n#include <vector>\n", "p/x.h": "", "q/x.h": ""}
        write_files(home / root, files)
        database(home / root, f"-I{winner}", f"{root}.cpp", name="build/compile_commands.json")
    database(home / "app", "-Iq", "app.cpp", name="build-q/compile_commands.json")
    write_files(home / "new", {"new.cpp": "", "CMakeLists.txt": "project(new CXX)\n"})
    command = f"{home}/app/tools/g++ -Ip -c app.cpp"
    cross = [{"directory": f"{home}/app", "file": "app.cpp", "command": command}]
    write_files(home, {"cross/compile_commands.json": json.dumps(cross)})
    for program in ("bin/g++", "app/tools/g++", "app/server"):
        spy(home / program, shutil.which("g++"))
    # What a workspace may not decide.
    settings = {"includemap.serverPath": f"{home}/app/server", "includemap.trustedCompilers": ["*"]}
    workspace = {"folders": [{"path": "app"}, {"path": "lib"}, {"path": "new"}], "settings": settings}
    write_files(home, {"both.code-workspace": json.dumps(workspace)})
    return home


@pytest.fixture(scope="module")
def window(browser, home):
    settings = CHECKOUT_SERVER | {"security.workspace.trust.startupPrompt": "never"}
    path = [home / "bin", *os.get_exec_path()]
    with (
        code_server(browser, path=path, trusting=False) as editor,
        editor.window(home / "both.code-workspace", settings) as window,
    ):
        window.wait_until_indexed()
        yield window


def marks(home):
    return sorted(one.relative_to(home).as_posix() for one in home.rglob("*.ran"))


def expect_hover(window, file, line, text):
    window.open(file, line, 12)
    window.expect_hover(text)
    window.keys.press("Escape")


def test_each_root_has_its_own_build_and_nothing_is_run_untrusted(window, home):
    expect(window.page.locator(".statusbar")).to_contain_text("Restricted Mode")
    expect_hover(window, "app.cpp", 1, re.compile(r"app/[pq]/x\.h"))
    expect_hover(window, "lib.cpp", 1, "lib/q/x.h")
    expect(window.build).to_contain_text("2 databases · no compiler")
    window.build.click()
    expect(window.picker).to_contain_text("Automatic")
    expect(window.picker).not_to_contain_text("Create a database")
    window.keys.press("Escape")
    assert marks(home) == []


def test_trust_brings_the_compiler_on_path(window, home):
    window.run("Workspaces: Manage Workspace Trust")
    window.page.locator(".workspace-trust-editor").get_by_role("button", name="Trust", exact=True).click()
    expect(window.build).to_contain_text(re.compile(r"g\+\+ \d"), timeout=90_000)
    window.reset()
    expect_hover(window, "app.cpp", 2, re.compile(r"Pulls in .*\d,\d\d\d"))
    assert marks(home) == ["bin/g++.ran"]


@pytest.mark.parametrize(("folder", "winner"), [("build", "p"), ("build-q", "q")])
def test_choosing_a_build(window, folder, winner):
    window.build.click()
    window.choose(f"app/{folder}/compile_commands.json")
    window.build.click()
    expect(window.choices.filter(has_text=f"app/{folder}/")).to_contain_text("in use")
    expect(window.choices.first).to_contain_text(re.compile("Create a database with CMake.*new"))
    window.keys.press("Escape")
    expect_hover(window, "app.cpp", 1, f"app/{winner}/x.h")


def test_a_build_elsewhere_whose_compiler_only_the_user_can_trust(window, home):
    window.configure(**{"includemap.database": "../cross"})
    expect(window.build).to_have_attribute("aria-label", re.compile("inside the workspace"))
    expect_hover(window, "app.cpp", 1, "app/p/x.h")
    assert marks(home) == ["bin/g++.ran"]
    window.configure(**{"includemap.trustedCompilers": [f"{home}/app/tools/*"]})
    expect(window.build).not_to_have_attribute("aria-label", re.compile("inside the workspace"))
    expect_hover(window, "app.cpp", 2, re.compile(r"Pulls in .*\d,\d\d\d"))
    assert marks(home) == ["app/tools/g++.ran", "bin/g++.ran"]
