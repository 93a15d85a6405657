"""A user who has installed nothing but the universal .vsix and Python, on a copy of the example. The tests run in order."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.corpora import EXAMPLE
from support.vscode import code_server, retry

pytestmark = pytest.mark.editor


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("user") / "station")


@pytest.fixture(scope="module")
def window(browser, project):
    # The first Python on PATH is too old, so the next must be tried.
    (programs := project.parent / "bin").mkdir()
    (programs / "python3").write_text("#!/bin/sh\necho it is Python 3.8 >&2; exit 1\n")
    (programs / "python3").chmod(0o755)
    path = [programs, *(one for one in os.get_exec_path() if not Path(one, "uv").exists())]
    with code_server(browser, path=path) as editor, editor.window(project, {}) as window:
        window.open("app/main.cpp", 9, 15)
        window.toasts.get_by_role("button", name="Install").click()
        expect(window.status).to_contain_text("maps", timeout=300_000)
        yield window


def test_one_click_installs_a_server_that_works(window):
    expect(window.problems()).to_contain_text("is already included")
    window.open("app/main.cpp", 9, 15)
    window.expect_hover("Pulls in")


def test_renaming_a_header_updates_its_includes(window):
    window.reset()
    window.open("include/station/storage/history.hpp")
    window.run("File: Reveal Active File in Explorer View")
    window.rename_in_explorer("history.hpp", "archive.hpp")
    window.open("app/main.cpp")
    expect(window.page.locator(".view-lines").first).to_contain_text("storage/archive.hpp")
    window.save_all()


def test_an_includer_that_only_the_docs_know_opens_its_page(window, project):
    window.reset()
    for folder in ("app", "src"):
        shutil.rmtree(project / folder)

    def choose(timeout):  # the editor's watcher reports late
        window.keys.press("Escape")
        window.open("include/station/sensors/bus.hpp")
        window.run("includemap: Go to Includer")
        window.choices.filter(has_text="docs only").first.click(timeout=timeout)

    retry(choose)
    expect(window.webview.locator(".title")).to_contain_text("File Reference")


def test_a_server_that_hangs_ends_in_an_error_that_names_the_setting(window, tmp_path):
    (tmp_path / "hangs").write_text("#!/bin/sh\nexec sleep 600\n")
    (tmp_path / "hangs").chmod(0o755)
    window.configure(**{"includemap.serverPath": str(tmp_path / "hangs")})
    expect(window.toasts).to_contain_text(
        re.compile(r"no answer within.*includemap\.serverPath"), timeout=60_000
    )
    expect(window.status).to_contain_text("stopped")
