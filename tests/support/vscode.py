"""Real VS Code (code-server) with the packaged extension, driven by Playwright."""

import contextlib
import json
import os
import re
import shutil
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
# Typed text goes wherever the focus is, which may be an editor that has just opened.
SET_VALUE = "(box, text) => { box.value = text; box.dispatchEvent(new Event('input')); }"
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
    def __init__(self, editor, workspace):
        self.page = page = editor.context.new_page()
        page.set_default_timeout(PATIENCE)
        self.profile = editor.profile
        self._editor = editor
        kind = "workspace" if workspace.suffix == ".code-workspace" else "folder"
        page.goto(f"http://127.0.0.1:{editor.port}/?{kind}={quote(str(workspace))}", timeout=120_000)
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
        return Window(self._editor, workspace)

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
            box = self.picker.locator("input[type=text]")
            box.wait_for(timeout=timeout / 2)
            box.evaluate(SET_VALUE, text)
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
        def close_editors(timeout):  # a list that was dismissed may open its editor again
            is_dirty = self.page.locator(".tab.dirty").count()
            self.run("View: Close All Editors")
            if is_dirty:
                self.page.get_by_role("button", name="Don't Save").click(timeout=timeout)
            expect(self.tabs).to_have_count(0, timeout=timeout)

        self.keys.press("Escape")
        retry(close_editors)
        if self.page.locator(".part.panel").is_visible():
            self.run("View: Toggle Panel Visibility")

    def save_all(self):
        """VS Code leaves the files that it edits for a rename unsaved."""
        unsaved = self.page.locator(".tab.dirty")
        expect(unsaved.first).to_be_attached()
        self.run("File: Save All Files")
        expect(unsaved).to_have_count(0)

    def shoot_if_asked(self, name):
        """For a look at a view while it is being changed: set SCREENSHOTS to a folder."""
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{name}.png"), animations="disabled")

    def shoot(self, path):
        self.page.mouse.move(24, 500)  # onto the activity bar's empty part, where no tooltip opens
        self.page.wait_for_timeout(900)
        self.page.screenshot(path=path)


class CodeServer:
    """One running editor with its profile. Its windows share the browser's cache, so only the first loads slowly."""

    def __init__(self, context, port, profile):
        self.context, self.port, self.profile = context, port, profile

    @contextlib.contextmanager
    def window(self, workspace, settings=CHECKOUT_SERVER):
        # code-server is a remote, so a machine-scoped setting counts only in the second of these.
        for scope in ("User", "Machine"):
            (self.profile / scope).mkdir(exist_ok=True)
            (self.profile / scope / "settings.json").write_text(json.dumps(QUIET_EDITOR | settings))
        others = _servers()
        window = Window(self, workspace)
        try:
            yield window
        finally:
            # code-server would keep the window's extension host for hours, in case the page comes back.
            hosts = []
            for server in _servers() - others:
                with contextlib.suppress(psutil.NoSuchProcess):
                    hosts.append(psutil.Process(server).parent())
            window.page.close()
            for host in hosts:
                _kill_with_children(host)


def _kill_with_children(process):
    family = [process]
    with contextlib.suppress(psutil.NoSuchProcess):
        family += process.children(recursive=True)
    for member in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            member.kill()
    psutil.wait_procs(family, timeout=2)


def _port_of(process, log):
    """The system picks it, so no other program can take it first."""
    deadline = time.monotonic() + 180
    while not (found := re.search(r"listening on http://127\.0\.0\.1:(\d+)/", log.read_text())):
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)
    return int(found[1])


@contextlib.contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    expect.set_options(timeout=PATIENCE)
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=program, args=OFFLINE_BROWSER) as browser,
    ):
        yield browser


@contextlib.contextmanager
def code_server(browser, vsix=UNIVERSAL, path=None, trusting=True, beside=()):
    """With a new profile. `path` is the folders of PATH, and `beside` are the packages of other extensions."""
    # Without the checkout's own server on PATH, as on a user's machine.
    path = [str(one) for one in path or os.get_exec_path() if not Path(one, "includemap").exists()]
    with tempfile.TemporaryDirectory(prefix="vs", ignore_cleanup_errors=True) as folder:
        profile = Path(folder)
        config, log = profile / "config.yaml", profile / "output.log"
        config.write_text("auth: none\n")
        command = [PREFIX / "bin/node", PREFIX / "share/code-server/out/node/entry.js", "--config", config]
        command += ["--user-data-dir", profile, "--extensions-dir", profile / "extensions"]
        env = os.environ | {
            "EXTENSIONS_GALLERY": "{}",
            "XDG_DATA_HOME": folder,
            "PATH": os.pathsep.join(path),
        }
        env["VSCODE_CLI"] = "1"  # or else PATH is taken from a login shell
        off = [f"--disable-{one}" for one in ("telemetry", "update-check", "proxy")]
        off += ["--disable-workspace-trust"] if trusting else []
        with open(log, "w") as output:
            install = [word for one in (vsix, *beside) for word in ("--install-extension", one)]
            subprocess.run([*command, *install], env=env, stdout=output, check=True)
            process = psutil.Popen(
                [*command, *off, "--bind-addr", "127.0.0.1:0"], env=env, stdout=output, stderr=output
            )
        try:
            with browser.new_context(viewport={"width": 1280, "height": 760}) as context:
                yield CodeServer(context, _port_of(process, log), profile)
        finally:
            _kill_with_children(process)
