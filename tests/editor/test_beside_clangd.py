"""includemap and the real clangd together in VS Code, and Fix All. The tests run in order.

clangd is started by the small extension in `clangd_client`. Set CLANGD_VSIX to run its own extension instead.
"""

import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.corpora import REPOSITORY
from support.projects import database, write
from support.trimming import wait_for
from support.vscode import CHECKOUT_SERVER, code_server, retry

CLANGD = shutil.which("clangd-19")
pytestmark = [pytest.mark.editor, pytest.mark.skipif(not CLANGD, reason="needs clangd-19 on PATH")]
USER = """#include "frame.h"
    #include "clock.h"
    #include "frame.h"
    Frame frame;
    Pixel pixel;"""
PROJECT = f"""
    -- .clangd --
    If:
      PathMatch: strict.cpp
    Diagnostics:
      MissingIncludes: Strict
      ClangTidy:
        Add: readability-duplicate-include
    ---
    If:
      PathMatch: quiet.cpp
    Diagnostics:
      UnusedIncludes: None
    -- pixel.h --
    #pragma once
    struct Pixel {{ int value; }};
    -- frame.h --
    #pragma once
    #include "pixel.h"
    struct Frame {{ Pixel first; }};
    -- clock.h --
    #pragma once
    struct Clock {{ int ticks; }};
    -- io/new/port.h --
    #pragma once
    -- moved.cpp --
    #include "io/port.h"
    -- strict.cpp --
    {USER}
    -- quiet.cpp --
    {USER}
"""
SETTINGS = CHECKOUT_SERVER | {
    "clangd.path": CLANGD,
    "clangd.arguments": ["--background-index=false"],
    "editor.codeActionsOnSave": {"source.fixAll": "explicit"},
}


def clangd_vsix(folder):
    source, modules = Path(__file__).with_name("clangd_client"), REPOSITORY / "client-vscode/node_modules"
    bundle = subprocess.check_output(
        [
            modules / ".bin/esbuild",
            source / "extension.js",
            "--bundle",
            "--platform=node",
            "--external:vscode",
        ],
        env=os.environ | {"NODE_PATH": str(modules)},
    )
    with zipfile.ZipFile(folder / "clangd.vsix", "w") as package:
        package.write(source / "package.json", "extension/package.json")
        package.writestr("extension/extension.js", bundle)
    return folder / "clangd.vsix"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("beside").resolve()
    write(root, PROJECT)
    database(root, "", "moved.cpp", "strict.cpp", "quiet.cpp")
    return root


@pytest.fixture(scope="module")
def window(browser, root, tmp_path_factory):
    clangd = os.environ.get("CLANGD_VSIX") or clangd_vsix(tmp_path_factory.mktemp("vsix"))
    with code_server(browser, beside=[clangd]) as editor, editor.window(root, SETTINGS) as window:
        window.open("quiet.cpp")
        window.wait_until_indexed()
        yield window


def showing(*patterns, but_not="(?!)"):
    return re.compile("^" + "".join(f"(?=.*{one})" for one in patterns) + f"(?!.*{but_not})", re.DOTALL)


def quick_fixes(window, expected):
    rows = window.page.locator(".action-widget .monaco-list-row.action")

    def attempt(timeout):
        window.keys.press("Escape")
        window.run("Quick Fix...")
        expect(rows.filter(has_text=expected)).to_have_count(1, timeout=timeout)

    retry(attempt)
    titles = rows.all_inner_texts()
    window.keys.press("Escape")
    return " | ".join(titles)


def test_what_clangd_does_not_say_is_shown_and_an_unused_line_is_faded(window):
    expect(window.problems()).to_contain_text("is already included")
    expect(window.page.locator(".squiggly-inline-unnecessary", has_text="clock.h")).to_be_visible()
    window.open("quiet.cpp", 5, 2)
    expect(window.page.locator(".squiggly-hint")).to_have_count(1)
    quick_fixes(window, 'Add #include "pixel.h"')


def test_the_names_of_a_header_are_listed_once(window):
    window.open("quiet.cpp", 1, 12)
    hover = window.expect_hover(showing("provides", "Included by", but_not="Uses"))
    window.shoot_if_asked("clangd-hover")
    expect(hover).to_contain_text("Frame")
    window.keys.press("Escape")
    expect(window.text.locator(".view-line").first.locator(".detected-link")).to_have_count(1)


def test_fix_all_on_save_leaves_hints_and_the_command_fixes_them(window, root):
    window.open("quiet.cpp", 5)
    window.insert("// ")
    window.run("File: Save")
    wait_for(lambda: (root / "quiet.cpp").read_text().count("frame.h") == 1)
    assert (root / "quiet.cpp").read_text().startswith('#include "frame.h"\n#include "clock.h"\nFrame')
    window.run("includemap: Fix All")
    window.save_all()
    assert (root / "quiet.cpp").read_text() == '#include "frame.h"\nFrame frame;\n// Pixel pixel;\n'


def test_a_finding_that_both_have_is_shown_once_with_one_fix(window):
    window.open("strict.cpp", 2, 12)
    problems = window.problems()
    expect(problems).to_contain_text("readability-duplicate-include")
    expect(problems).not_to_contain_text("is already included")
    window.open("strict.cpp", 2, 12)
    window.expect_hover(showing("unused-includes", "Included by", but_not="[Uu]ses nothing"))
    window.shoot_if_asked("clangd-unused")
    titles = quick_fixes(window, "remove #include directive")
    assert "Remove" not in titles
    assert "Silence" not in titles
    window.open("strict.cpp", 5, 2)
    window.expect_hover(showing("missing-includes", but_not="indirect-include"))
    assert quick_fixes(window, '#include "pixel.h"').count("pixel.h") == 1


def test_a_header_that_is_not_found_is_reported_once_and_keeps_our_fix(window):
    window.open("moved.cpp", 1, 12)
    problems = window.problems()
    expect(problems).to_contain_text("file not found")
    window.open("moved.cpp", 1, 12)
    quick_fixes(window, 'Change to "io/new/port.h"')
    expect(problems).not_to_contain_text("missing-include)")


def test_go_to_includer_and_the_hierarchy_say_what_each_includer_takes(window):
    window.open("frame.h")
    window.run("includemap: Go to Includer")
    expect(window.choices.filter(has_text="strict.cpp")).to_contain_text("uses Frame")
    window.shoot_if_asked("includers")
    window.keys.press("Escape")
    window.run("includemap: Show Include Hierarchy")
    window.run("includemap: Hierarchy: Show Includers")
    expect(window.row("quiet.cpp")).to_contain_text("uses Frame")
    window.shoot_if_asked("hierarchy")
