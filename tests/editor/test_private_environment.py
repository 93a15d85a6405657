"""The life of the private environment, made by uv. The tests run in order."""

import os
import shutil
import socket
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from support.corpora import EXAMPLE, REPOSITORY
from support.vscode import code_server

pytestmark = pytest.mark.editor
UV = REPOSITORY / ".tools/uv/bin/uv"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("user")
    for name in ("first", "second"):
        shutil.copytree(EXAMPLE, home / name)
    (home / "bin").mkdir()
    use_index(home, None)
    return home


@pytest.fixture(scope="module")
def window(browser, home):
    path = [home / "bin", *os.get_exec_path()]
    with code_server(browser, path=path) as editor, editor.window(home / "first", {}) as window:
        window.open("app/main.cpp", 7, 15)
        yield window


def use_index(home, listener):
    """Puts uv on PATH, with this socket for its only package index, or else with the usual one."""
    port = listener and listener.getsockname()[1]
    only = (
        f"-i HOME={home} PATH=$PATH UV_NO_CONFIG=1 UV_DEFAULT_INDEX=http://127.0.0.1:{port}" if port else ""
    )
    python = f"UV_PYTHON_DOWNLOADS=never PATH={sys.base_prefix}/bin:$PATH"
    (home / "bin/uv").write_text(f'#!/bin/sh\nexec env {only} {python} {UV} "$@"\n')
    (home / "bin/uv").chmod(0o755)


def environments(window):
    return set(window.profile.glob("User/globalStorage/includemap.includemap/server*"))


def press(window, button):
    window.toasts.get_by_role("button", name=button, exact=True).click()


def expect_a_server(window):
    expect(window.status).to_contain_text("maps", timeout=300_000)
    window.open("app/main.cpp", 7, 15)
    window.expect_hover("Pulls in")
    window.keys.press("Escape")


def test_a_cancelled_install_stops_quietly(window, home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_index(home, silent)
        press(window, "Install")
        expect(window.toasts).to_contain_text("Installing the server")
        press(window, "Cancel")
        expect(window.status).to_contain_text("stopped")
    expect(window.toasts.locator(".notification-list-item")).to_have_count(0)
    assert not environments(window)


def test_the_hierarchy_says_that_no_server_runs(window):
    window.run("includemap: Show Include Hierarchy")
    expect(window.page.locator(".sidebar")).to_contain_text("server is not running")


def test_an_index_that_is_down_is_named(window, home):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        use_index(home, refusing)
        window.status.click()
        press(window, "Install")
        expect(window.toasts).to_contain_text("package index cannot be reached", timeout=90_000)
    assert not environments(window)


def test_two_windows_install_at_once(window, home):
    use_index(home, None)
    second = window.another(home / "second")
    second.open("app/main.cpp", 7, 15)
    expect(second.toasts).to_contain_text("Install it")
    window.status.click()
    expect(window.toasts).to_contain_text("Install it")
    for one in (window, second):
        press(one, "Install")
    for one in (window, second):
        expect_a_server(one)
    second.page.close()
    assert all("uv = " in (one / "pyvenv.cfg").read_text() for one in environments(window))


def test_an_environment_that_has_lost_its_python_is_repaired(window):
    for environment in environments(window):
        (environment / "bin/python").unlink()
        (environment / "bin/python").symlink_to("/upgraded/away")
    window.run("includemap: Restart Server")
    expect(window.toasts).to_contain_text("no longer works")
    press(window, "Reinstall")
    expect_a_server(window)


def test_a_new_release_renews_it_unasked_and_old_ones_go_after_a_week(window):
    old = environments(window)
    for environment in old:
        os.utime(environment, (0, 0))
    (wheel,) = window.extension_folder().glob("wheel/*.whl")
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr("includemap/next_release.txt", "")
    window.restart_server()
    expect_a_server(window)
    (new,) = environments(window) - old
    assert list(new.glob("lib/*/site-packages/includemap/next_release.txt"))
    window.restart_server()
    expect_a_server(window)
    assert environments(window) == {new}
