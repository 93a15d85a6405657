"""Real VS Code (code-server) with the packaged extension, driven by Playwright."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import psutil
from playwright.sync_api import TimeoutError as Timeout
from playwright.sync_api import expect, sync_playwright

from support.corpora import REPOSITORY

PREFIX = REPOSITORY / ".tools" / "code-server"
BUILD = REPOSITORY / "build"
UNIVERSAL = BUILD / "includemap.vsix"
PATIENCE = 60_000  # milliseconds, enough for a loaded machine
CHECKOUT_SERVER = {"includemap.serverPath": str(Path(sys.executable).with_name("includemap"))}
QUIET_EDITOR = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "remote.autoForwardPorts": False,  # or another program's port makes a notification
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
OFFLINE_BROWSER = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def bundled_vsix():
    (found,) = BUILD.glob("includemap-*.vsix")
    return found


def retry(attempt):
    """For a step that the editor drops if it comes too early. `attempt` is given a growing timeout."""
    for seconds in (4, 4, 8, 8, 16):
        with contextlib.suppress(Timeout, AssertionError):
            return attempt(seconds * 1000)
    return attempt(PATIENCE)


def _servers():
    found = set()
    for one in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found |= {one.pid} if one.cmdline()[-1:] == ["serve"] else set()
    return found


class Window:
    def __init__(self, browser, port, profile, workspace):
        self.page = page = browser.new_page(viewport={"width": 1280, "height": 760})
        page.set_default_timeout(PATIENCE)
        self.profile = profile
        self._browser, self._port = browser, port
        kind = "workspace" if workspace.suffix == ".code-workspace" else "folder"
        page.goto(f"http://127.0.0.1:{port}/?{kind}={quote(str(workspace))}", timeout=120_000)
        self.explorer = page.locator(".explorer-folders-view .monaco-list-row")
        self.explorer.first.wait_for(timeout=120_000)
        self.keys = page.keyboard
        self.tabs = page.locator(".tabs-container .tab")
        self.text = page.locator(".editor-group-container.active .view-lines").first
        self.status = page.locator('[id="includemap.includemap.status"]')
        self.build = page.locator('[id="includemap.includemap.build"]')
        self.picker = page.locator(".quick-input-widget")
        self.choices = self.picker.locator(".monaco-list-row")
        self.toasts = page.locator(".notifications-toasts")
        self.tree = page.locator(".sidebar .customview-tree .monaco-list-row")
        self.active_tab = page.locator(".editor-group-container.active .tab.active")
        self.cursor = page.locator('[id="status.editor.selection"]')
        self.webview = page.frame_locator("iframe.webview.ready >> visible=true").frame_locator(
            "#active-frame"
        )

    def configure(self, **settings):
        file = self.profile / "Machine/settings.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))

    def another(self, workspace):
        """A second window of the same editor."""
        return Window(self._browser, self._port, self.profile, workspace)

    def extension_folder(self):
        (found,) = self.profile.glob("extensions/includemap.*")
        return found

    def row(self, name):
        return self.tree.filter(has=self.page.get_by_text(name, exact=True)).first

    def rename_in_explorer(self, old, new, answer="OK"):
        """`answer` is for the offer to update includes. The row must be the one with the explorer's focus."""
        expect(self.page.locator(".explorer-folders-view .monaco-list-row.focused")).to_contain_text(old)
        box = self.page.locator(".explorer-item input")

        def attempt(timeout):
            self.page.locator(".explorer-folders-view .monaco-list").press("F2")
            box.fill(new, timeout=timeout)
            box.press("Enter", timeout=timeout)

        retry(attempt)
        if answer:
            self.page.get_by_role("button", name=answer).click()

    def trim_in_explorer(self, folder):
        self.explorer.filter(has=self.page.get_by_text(folder, exact=True)).first.click(button="right")
        item = self.page.get_by_role("menuitem", name="Trim Includes")

        def click(timeout):  # a menu ignores clicks for a moment
            item.click(timeout=timeout)
            expect(item).to_be_hidden(timeout=timeout)

        retry(click)

    def type_in_picker(self, text):
        self.picker.locator("input[type=text]").fill(text)

    def choose(self, label, timeout=None):
        self.picker.locator(".label-name").get_by_text(label, exact=True).first.click(timeout=timeout)

    def _quick_open(self, text, label):
        """An editor or a webview that takes the focus a moment later closes the palette, so we retry."""

        def attempt(timeout):
            self.page.evaluate("document.activeElement.tagName === 'IFRAME' && document.activeElement.blur()")
            self.keys.press("F1")
            self.picker.locator("input[type=text]").fill(text, timeout=timeout / 2)
            try:
                # Unlike a click, this says what the list held if it fails.
                expect(self.picker).to_contain_text(label, timeout=timeout)
                self.choose(label, timeout=timeout)
            except (Timeout, AssertionError):
                if self.picker.is_visible():
                    self.keys.press("Escape")  # a palette that stays open keeps its list
                raise

        retry(attempt)

    def run(self, title):
        self._quick_open(f">{title}", title)

    def open(self, path, line=1, column=1):
        self._quick_open(f"{path}:{line}:{column}", Path(path).name)
        self.expect_at(Path(path).name, line)

    def insert(self, text):
        """Into a file with no changes. Keys are lost while the focus is on its way to a new editor."""
        changed = self.page.locator(".editor-group-container.active .tab.active.dirty")

        def attempt(timeout):
            if not changed.count():
                self.run("View: Focus Active Editor Group")
                self.keys.insert_text(text)
            expect(changed).to_be_visible(timeout=timeout)

        retry(attempt)

    def expect_at(self, name, line):
        expect(self.active_tab).to_contain_text(name)
        expect(self.cursor).to_contain_text(f"Ln {line},")

    def wait_until_indexed(self):
        expect(self.status).to_contain_text(re.compile(r"\d files?"), timeout=180_000)

    def restart_server(self):
        old, deadline = _servers(), time.monotonic() + 300
        self.run("includemap: Restart Server")
        while _servers() <= old:
            assert time.monotonic() < deadline, "no new server has started"
            time.sleep(0.2)
        self.wait_until_indexed()

    def expect_hover(self, text):
        """An open hover never changes, so one that came before its figures is asked for again."""
        hover = self.page.locator(".monaco-hover:visible").first

        def attempt(timeout):
            self.keys.press("Escape")
            self.run("Show or Focus Hover")
            expect(hover).to_contain_text(text, timeout=timeout)

        retry(attempt)
        return hover

    def problems(self):
        self.run("Problems: Focus on Problems View")
        return self.page.locator(".markers-panel")

    def reset(self):
        self.keys.press("Escape")
        self.page.wait_for_timeout(500)  # a list that was dismissed goes back to its editor
        is_dirty = self.page.locator(".tab.dirty").count()
        self.run("View: Close All Editors")
        if is_dirty:
            self.page.get_by_role("button", name="Don't Save").click()
        expect(self.tabs).to_have_count(0)
        if self.page.locator(".part.panel").is_visible():
            self.run("View: Toggle Panel Visibility")

    def shoot(self, path):
        self.page.mouse.move(24, 500)  # onto the activity bar's empty part, where no tooltip opens
        self.page.wait_for_timeout(900)
        self.page.screenshot(path=path)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _wait_until_listening(port, process):
    for _ in range(1800):
        assert process.poll() is None, "code-server has ended; see build/code-server.log"
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise TimeoutError("code-server does not listen")


@contextlib.contextmanager
def _code_server(profile, vsix, path, trusting):
    (profile / "config.yaml").write_text("auth: none\n")
    command = [
        PREFIX / "bin/node",
        PREFIX / "share/code-server/out/node/entry.js",
        "--config",
        profile / "config.yaml",
    ]
    command += ["--user-data-dir", profile, "--extensions-dir", profile / "extensions"]
    # Without the checkout's own server on PATH, as on a user's machine.
    path = os.pathsep.join(str(one) for one in path if not Path(one, "includemap").exists())
    env = os.environ | {"EXTENSIONS_GALLERY": "{}", "XDG_DATA_HOME": str(profile), "PATH": path}
    env["VSCODE_CLI"] = "1"  # or else PATH is taken from a login shell
    port = _free_port()
    with open(BUILD / "code-server.log", "w") as log:
        subprocess.run([*command, "--install-extension", vsix], env=env, stdout=log, check=True)
        off = [f"--disable-{one}" for one in ("telemetry", "update-check", "proxy")]
        off += ["--disable-workspace-trust"] if trusting else []
        process = psutil.Popen(
            [*command, *off, "--bind-addr", f"127.0.0.1:{port}"], env=env, stdout=log, stderr=log
        )
    try:
        _wait_until_listening(port, process)
        yield port
    finally:
        family = [process, *process.children(recursive=True)]
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        psutil.wait_procs(family, timeout=2)


@contextlib.contextmanager
def vscode(workspace, settings=CHECKOUT_SERVER, vsix=UNIVERSAL, path=None, trusting=True):
    """With a new profile. `path` is the folders of PATH."""
    path = os.get_exec_path() if path is None else path
    with tempfile.TemporaryDirectory(prefix="vs", ignore_cleanup_errors=True) as folder:
        # code-server is a remote, so a machine-scoped setting counts only in the second of these.
        for scope in ("User", "Machine"):
            settings_file = Path(folder, scope, "settings.json")
            settings_file.parent.mkdir()
            settings_file.write_text(json.dumps(QUIET_EDITOR | settings))
        with _code_server(Path(folder), vsix, path, trusting) as port, sync_playwright() as playwright:
            program = shutil.which("chromium") or shutil.which("chromium-browser")
            with playwright.chromium.launch(executable_path=program, args=OFFLINE_BROWSER) as browser:
                expect.set_options(timeout=PATIENCE)
                yield Window(browser, port, Path(folder), workspace)
