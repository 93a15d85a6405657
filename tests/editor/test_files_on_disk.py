"""In real VS Code: edits change no other byte of a file, and folders that appear are watched."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from support.encodings import SAVED, in_each_form
from support.projects import write_files
from support.trimming import project, wait_for, write_database

pytestmark = pytest.mark.editor
CODE = "int value = 1;\n"
UNTRIMMED = in_each_form("trim/trim_{}.cpp", f'#include "../heavy.h"\n{CODE}')


def including(header):
    return f'#include "{header}"\n'


def includers(folder, header):
    return in_each_form(f"{folder}/{folder}_{{}}.cpp", including(header))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("user").resolve() / "encodings"
    project(root, "-- heavy.h --\n#pragma once\nHEAVY\n")
    write_files(root, UNTRIMMED)
    write_database(root, [name for name in UNTRIMMED if "utf16" not in name])
    for folder in ("closed", "opened", "dirty", "skipped", "tidy"):
        write_files(root, includers(folder, f"{folder}.h") | {f"{folder}/{folder}.h": ""})
    write_files(
        root, {"closed/parse.y": f"%{{\n{including('closed.h')}%}}\n", "dirty/scan.l": including("dirty.h")}
    )
    write_files(root, {"closed/CMakeLists.txt": "add_library(closed closed.h)\n"})
    write_files(root, {"twice.cpp": SAVED["latin1"](including("heavy.h") * 2)})
    return root


@pytest.fixture(scope="module")
def editor(shared_vscode, root):
    with shared_vscode.window(root) as window:
        window.wait_until_indexed()
        yield window


def expect_files(root, files):
    def wrong():
        return {name: data for name in files if (data := (root / name).read_bytes()) != files[name]}

    try:
        wait_for(lambda: not wrong(), 30)
    finally:
        assert wrong() == {}


def rename(window, folder, answer="OK"):
    window.open(f"{folder}/{folder}.h")
    window.run("File: Reveal Active File in Explorer View")
    window.rename_in_explorer(f"{folder}.h", "new.h", answer)


def test_a_rename_and_its_undo_in_files_that_were_never_opened(window, root):
    rename(window, "closed")
    expect(window.toasts).to_contain_text("Correct the old path in closed/CMakeLists.txt:1")
    window.save_all()
    grammar = f"%{{\n{including('new.h')}%}}\n".encode()
    expect_files(root, includers("closed", "new.h") | {"closed/parse.y": grammar})
    window.run("File: Reveal Active File in Explorer View")
    window.page.locator(".explorer-folders-view .monaco-list").press("Control+Z")
    window.save_all()
    expect_files(root, includers("closed", "closed.h"))


def test_a_rename_in_open_files(window, root):
    for name in ("latin1", "sjis", "gbk", "utf16le", "mixed"):
        window.open(f"opened/opened_{name}.cpp")
    rename(window, "opened")
    window.save_all()
    expect_files(root, includers("opened", "new.h"))
    window.tabs.filter(has_text="opened_latin1").click()
    expect(window.text).to_contain_text("new.h")
    expect(window.page.locator(".tab.dirty")).to_have_count(0)


def test_a_rename_in_files_with_unsaved_changes(window, root):
    typed = "int typed;\n"
    for name in ("dirty_latin1.cpp", "dirty_utf16le.cpp", "scan.l"):
        window.open(f"dirty/{name}")
        window.insert(typed)
    rename(window, "dirty")
    expect(window.toasts).to_contain_text("unsaved text of dirty/dirty_latin1.cpp")
    for name in ("dirty_utf16le.cpp", "scan.l", "dirty_bom.cpp", "dirty_plain.cpp"):
        window.open(f"dirty/{name}")
        expect(window.text).to_contain_text("new.h")
        window.run("File: Save")
    saved = {
        "dirty/dirty_utf16le.cpp": SAVED["utf16le"](typed + including("new.h")),
        "dirty/scan.l": (typed + including("new.h")).encode(),
    }
    expect_files(root, includers("dirty", "new.h") | saved)
    window.tabs.filter(has_text="dirty_latin1").click()
    expect(window.text).to_contain_text("typed")


def test_skipping_the_changes_skips_them_all(window, root):
    rename(window, "skipped", "Skip Changes")
    window.open("skipped/skipped_latin1.cpp")
    window.expect_hover(re.compile(r"skipped\.h"))  # so the server has dealt with the rename
    expect_files(root, includers("skipped", "skipped.h"))


def test_a_quick_fix(window, root):
    window.open("twice.cpp", 2, 12)
    expect(window.page.locator(".squiggly-warning, .squiggly-info, .squiggly-hint").first).to_be_attached()
    window.run("Quick Fix...")
    expect(window.page.locator(".action-widget").first).to_contain_text("Remove")
    window.keys.press("Enter")
    expect_files(root, {"twice.cpp": SAVED["latin1"](including("heavy.h"))})
    expect(window.text).not_to_contain_text(re.compile(r"heavy.*heavy"))


def test_applying_a_trim_whose_preview_was_closed(window, root):
    for name in ("sjis", "latin1"):
        window.open(f"trim/trim_{name}.cpp")
    window.open("heavy.h")
    window.trim_in_explorer("trim")
    expect(window.active_tab).to_contain_text("Trimmed includes save")
    window.run("Notifications: Clear All Notifications")
    window.run("View: Close Editor")
    window.page.get_by_role("button", name="Trim ready").click()
    expect(window.active_tab).to_contain_text("Trimmed includes save")
    window.shoot_if_asked("trim")
    window.toasts.get_by_role("button", name="Apply", exact=True).click()
    # No compiler reads UTF-16, so nothing is proven there.
    left = {name: data for name, data in UNTRIMMED.items() if "utf16" in name}
    expect_files(root, in_each_form("trim/trim_{}.cpp", CODE) | left)
    expect(window.page.get_by_role("button", name="Trim ready")).to_be_hidden()


def test_folders_that_appear_are_watched_at_any_depth(window, root):
    def expect_includers(number):
        expect(window.page.locator(".codelens-decoration").first).to_contain_text(
            re.compile(rf"^{number}\sincluders")
        )

    deep = "made/at/once/and/deep"
    write_files(root, {"made.h": "#pragma once\n", "made.c": including("made.h")})
    window.open("made.h")
    for _ in range(2):  # a folder that is made anew has lost its watchers
        write_files(root, {f"{deep}/a.c": including("../../../../../made.h")})
        expect_includers(2)
        write_files(root, {f"{deep}/b.c": including("../../../../../made.h")})
        expect_includers(3)
        write_files(root, {f"{deep}/er/c.c": including("../../../../../../made.h")})
        expect_includers(4)
        shutil.rmtree(root / "made")


def test_settings_that_tidy_a_file_on_save_do_not_act_on_a_rename(window, root):
    window.configure(**{"files.trimTrailingWhitespace": True, "files.encoding": "gbk"})
    window.open("tidy/tidy.h")
    expect(window.page.locator('[id="status.editor.encoding"]')).to_contain_text("GBK")
    rename(window, "tidy", None)
    expect_files(root, includers("tidy", "new.h"))
