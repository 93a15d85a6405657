"""Try to Remove This Include and Trim Includes, in real VS Code."""

import re

import pytest
from playwright.sync_api import expect

from support.projects import write_files
from support.trimming import launcher, project, tree, wait_for

pytestmark = pytest.mark.editor
TRY = "Try to Remove This Include"
TEXT = """
-- src/report.h --
#pragma once

#include <regex>
#include <string>

#include "sensor.h"

namespace station {

std::string report(const Sensor& sensor);

}
-- src/sensor.h --
#pragma once

namespace station {
class Sensor {};
}
HEAVY
-- src/report.cpp --
#include "report.h"

std::string station::report(const Sensor&) { return "calm"; }
-- src/main.cpp --
#include <string>

#include "report.h"

int main() { return station::report(station::Sensor()).size(); }
"""


@pytest.fixture(scope="module")
def editor(shared_vscode, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trimming").resolve()
    root = folder / "station"
    project(root, TEXT, compiler=launcher(folder, f"while [ -e {folder}/hold ]; do sleep 0.1; done"))
    with shared_vscode.window(root) as window:
        window.open("src/report.h")
        window.wait_until_indexed()
        yield window, root, tree(root)


@pytest.fixture
def root(editor):
    return editor[1]


@pytest.fixture
def window(editor):
    window, root, files = editor
    yield window
    (root.parent / "hold").unlink(missing_ok=True)
    window.run("Notifications: Clear All Notifications")
    window.reset()
    write_files(root, {name: text for name, text in files.items() if (root / name).read_bytes() != text})


def button(window, name):
    return window.toasts.get_by_role("button", name=name, exact=True)


def test_it_can_be_cancelled(window, root):
    (root.parent / "hold").touch()
    window.open("src/report.h", 3)
    window.run(f"includemap: {TRY}")
    expect(window.toasts).to_contain_text("Trying report.h without line 3")
    button(window, "Cancel").click()
    expect(window.toasts).to_contain_text("Stopped early")


def test_the_action_on_a_line_ends_in_a_preview_that_can_be_applied(window, root):
    window.open("src/report.h", 6)
    window.run("Refactor...")
    expect(window.page.locator(".action-widget").first).to_contain_text(TRY)
    window.keys.press("Enter")
    expect(window.active_tab).to_contain_text(re.compile(r"Trimmed includes save \d+ lines"), timeout=180_000)
    expect(window.page.locator(".multiDiffEditor")).to_contain_text(re.compile(r"class\sSensor;"))
    assert "sensor.h" in (root / "src/report.h").read_text()
    button(window, "Apply").click()
    wait_for(lambda: "class Sensor;" in (root / "src/report.h").read_text())
    wait_for(lambda: '#include "sensor.h"' in (root / "src/main.cpp").read_text())


def test_a_line_that_must_stay_gives_the_compilers_reason(window):
    window.open("src/main.cpp", 3)
    window.run(f"includemap: {TRY}")
    expect(window.toasts).to_contain_text("'station' has not been declared", timeout=180_000)
    button(window, "Show Where").click()
    window.expect_at("main.cpp", 5)


def test_from_costliest_includes(window):
    window.run("includemap: Costliest Includes")
    row = window.choices.filter(has_text="<regex>").first
    row.hover()
    row.get_by_label(TRY).click()
    expect(window.active_tab).to_contain_text("Trimmed includes save", timeout=180_000)
    button(window, "Discard").click()
    expect(window.active_tab).to_contain_text("report.h")


def test_a_folder_is_trimmed_from_the_explorer(window, root):
    window.trim_in_explorer("src")
    expect(window.active_tab).to_contain_text("Trimmed includes save", timeout=180_000)
    window.page.locator(".editor-actions").get_by_label("Apply These Edits").click()
    expect(window.tabs.filter(has_text="Trimmed includes")).to_have_count(0)
    wait_for(lambda: "<regex>" not in (root / "src/report.h").read_text())
