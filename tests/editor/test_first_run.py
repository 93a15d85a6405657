"""A CMake project with no compilation database, in real VS Code. The tests run in order."""

import re

import pytest
from playwright.sync_api import expect

from support.projects import write

pytestmark = pytest.mark.editor
PROJECT = """
    -- CMakeLists.txt --
    cmake_minimum_required(VERSION 3.13)
    project(app CXX)
    add_executable(app main.cpp)
    -- main.cpp --
    #include <vector>
    int main() {}
"""
COMMAND = "cmake -S . -B build -D CMAKE_EXPORT_COMPILE_COMMANDS=ON"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("user").resolve() / "first run"
    write(root, PROJECT)
    return root


@pytest.fixture(scope="module")
def window(shared_vscode, root):
    with shared_vscode.window(root) as window:
        window.open("main.cpp", 1, 12)
        yield window


def test_the_command_is_offered_once_and_stays_within_reach(window, root):
    expect(window.toasts).to_contain_text(COMMAND)
    window.shoot_if_asked("offer")
    window.page.reload()
    window.wait_until_indexed()
    window.open("main.cpp", 1, 12)  # VS Code may not have stored its tabs yet
    window.expect_hover(re.compile("estimate", re.IGNORECASE))
    window.build.click()
    expect(window.choices.first).to_contain_text(COMMAND)
    window.shoot_if_asked("choose-build")
    window.keys.press("Escape")
    expect(window.toasts.locator(".notification-list-item")).to_have_count(0)
    assert sorted(one.name for one in root.iterdir()) == ["CMakeLists.txt", "main.cpp"]


def test_one_click_makes_the_figures_exact(window):
    window.run("includemap: Try to Remove This Include")
    expect(window.toasts).to_contain_text("Trimming needs a compilation database")
    window.toasts.get_by_role("button", name="Run in Terminal").click()
    expect(window.build).to_contain_text(re.compile(r"^\s*build · \S+ \d"))
    window.open("main.cpp", 1, 12)
    hover = window.expect_hover(re.compile(r"^(?!.*estimate).*Costs the build", re.IGNORECASE | re.DOTALL))
    expect(hover).to_contain_text("vector")
    window.shoot_if_asked("exact")


def test_go_to_includer_leads_back_from_a_system_header(window):
    window.keys.press("Escape")
    window.run("Open Link")
    window.expect_at("vector", 1)
    window.run("includemap: Go to Includer")
    window.expect_at("main.cpp", 1)
