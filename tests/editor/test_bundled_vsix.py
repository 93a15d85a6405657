"""A user with no Python, who has installed the .vsix for their platform. The tests run in order."""

import re
import shutil

import psutil
import pytest
from playwright.sync_api import expect

from support.corpora import EXAMPLE
from support.vscode import bundled_vsix, code_server

pytestmark = pytest.mark.editor


@pytest.fixture(scope="module")
def window(browser, tmp_path_factory):
    project = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("user") / "bundled")
    path = [tmp_path_factory.mktemp("no-programs")]
    with code_server(browser, bundled_vsix(), path) as editor, editor.window(project, {}) as window:
        yield window


def test_a_hover_comes_with_no_prompt(window):
    window.open("app/main.cpp", 7, 15)
    window.wait_until_indexed()
    window.expect_hover("Pulls in")
    expect(window.toasts.locator(".notification-list-item")).to_have_count(0)
    (server,) = (one for one in psutil.Process().children(recursive=True) if one.name() == "includemap")
    assert server.exe() == str(window.extension_folder() / "program/includemap")
    assert not shutil.which("python3", path=server.environ()["PATH"])


def test_the_code_of_a_warning_opens_its_section_of_the_manual(window):
    window.reset()
    window.open("app/main.cpp")
    window.problems().get_by_text("duplicate-include").click()
    expect(window.webview.locator("#duplicate-include")).to_be_in_viewport()
    expect(window.webview.locator("h1")).not_to_be_in_viewport()


def test_every_step_of_the_walkthrough_has_its_picture(window):
    window.reset()
    window.run("Welcome: Open Walkthrough...")
    window.choose("Get started with includemap")
    steps = window.page.locator(".getting-started-step")
    expect(steps).to_have_count(4)
    for step in steps.all():
        step.locator(".step-title").click()
        expect(step).to_have_class(re.compile("expanded"))
        expect(window.page.locator(".getting-started-media img")).not_to_have_js_property("naturalWidth", 0)


def test_where_the_program_does_not_run_the_private_environment_is_offered(window):
    window.reset()
    program = window.extension_folder() / "program/includemap"
    program.unlink()
    program.write_text('#!/bin/sh\necho "version GLIBC_2.99 not found" >&2; exit 1\n')
    program.chmod(0o755)
    window.run("includemap: Restart Server")
    expect(window.toasts).to_contain_text(re.compile(r"GLIBC_2\.99 not found.*Install it"))
    window.toasts.get_by_role("button", name="Install").click()
    expect(window.toasts).to_contain_text("Found no Python 3.11")
