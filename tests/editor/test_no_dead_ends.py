"""Each step in the editor leads somewhere. In a light theme, on a small project beside the example's docs."""

import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from support.corpora import EXAMPLE
from support.projects import write, write_files
from support.vscode import CHECKOUT_SERVER

pytestmark = pytest.mark.editor
PROJECT = r"""
    -- src/main.cpp --
    #include "util/text.h"
    #include "top.h"
    #include <station/sensors/bus.hpp>
    #include <vector>
    #include \
        "shared.h"
    -- src/other.cpp --
    #include "shared.h"
    #include "centre.h"
    #include <map>
    #include <map>
    -- src/top.h --
    #pragma once
    #include "shared.h"
    #include "list.tcc"
    -- src/list.tcc --
    #include "Plain"
    -- src/Plain --
    #include "table.def"
    -- src/table.def --
    #include "rows.inc"
    -- src/rows.inc --
    #include "leaf.h"
    -- src/leaf.h --
    int leaf();
    -- src/shared.h --
    #pragma once
    int shared();
    -- src/centre.h --
    #pragma once
    #include "shared.h"
    -- src/util/text.h --
    int text();
"""
KINDS = ("Float16", "Float32", "Int8")
DARK_SHARE = """async bytes => {
    const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
    const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
    pen.drawImage(image, 0, 0);
    const { data } = pen.getImageData(0, 0, image.width, image.height);
    const dark = data.filter((_, at) => at % 4 === 0 && data[at] + data[at + 1] + data[at + 2] < 100);
    return dark.length / (image.width * image.height);
}"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("user") / "ends"
    write(root, PROJECT)
    shutil.copytree(EXAMPLE / "docs", root / "docs")
    return root


@pytest.fixture(scope="module")
def editor(shared_vscode, project):
    settings = {"workbench.colorTheme": "Default Light Modern", "includemap.inlayHintLines": 40}
    with shared_vscode.window(project, CHECKOUT_SERVER | settings) as window:
        window.wait_until_indexed()
        yield window


def test_with_no_file_opened_a_renamed_folder_updates_includes(window, project):
    window.explorer.filter(has_text="src").click()
    window.explorer.filter(has_text="util").click()
    window.rename_in_explorer("util", "tools")
    window.open("src/main.cpp")
    expect(window.text).to_contain_text("tools/text.h")
    window.save_all()


def test_a_link_to_a_file_that_only_the_docs_know_opens_its_page_and_the_climb_goes_on(window):
    window.open("src/main.cpp", 3, 15)
    expect(window.text.locator(".detected-link", has_text="bus.hpp")).to_be_visible()
    window.run("Open Link")
    expect(window.webview.locator(".title")).to_contain_text("bus.hpp File Reference")
    window.webview.get_by_text("Go to the source code of this file").click()
    expect(window.active_tab).to_contain_text("Source File")
    window.run("includemap: Go to Includer")
    window.choose("main.cpp:3")
    window.expect_at("main.cpp", 3)


def test_a_reference_that_only_the_docs_know_opens_its_page(window):
    window.open("src/main.cpp", 3, 15)
    window.run("References: Find All References")
    window.page.locator(".sidebar .monaco-list-row", has_text="barometer.cpp").first.click()
    window.page.locator(".sidebar .monaco-list-row", has_text="Known only from the docs").first.click()
    expect(window.webview.locator(".title")).to_contain_text("barometer.cpp File Reference")


def test_an_include_with_no_page_says_so(window):
    window.open("src/main.cpp", 4)
    window.run("includemap: Open Doxygen Page")
    expect(window.toasts).to_contain_text(re.compile("no page for .*vector"))
    window.run("Notifications: Clear All Notifications")


def test_go_to_includer_climbs_through_fragments_which_have_hovers(window):
    window.open("src/leaf.h")
    below = "leaf.h"
    for name, line in (("rows.inc", 1), ("table.def", 1), ("Plain", 1), ("list.tcc", 1), ("top.h", 3)):
        window.run("includemap: Go to Includer")
        window.expect_at(name, line)
        expect(window.page.locator('[id="status.editor.mode"]')).not_to_contain_text("Plain Text")
        window.expect_hover(f"src/{below}")
        window.keys.press("Escape")
        below = name
    window.keys.press("Shift+Alt+U")
    window.expect_at("main.cpp", 2)


def test_on_an_include_it_lists_that_headers_includers_and_escape_restores_the_tabs(window):
    window.open("src/centre.h", 2)
    window.run("includemap: Go to Includer")
    expect(window.picker).to_contain_text("4 includers of shared.h")
    window.type_in_picker("other")
    expect(window.active_tab).to_contain_text("other.cpp")
    window.keys.press("Escape")
    expect(window.tabs).to_have_text(["centre.h"])
    window.expect_at("centre.h", 2)
    window.run("includemap: Go to Includer")
    window.picker.get_by_text("Includers of centre.h instead").click()
    window.expect_at("other.cpp", 2)


def test_escape_keeps_a_preview_tab_that_the_user_had_open(window):
    window.open("src/centre.h", 2)
    window.open("src/top.h")
    window.run("File: Reveal Active File in Explorer View")
    window.explorer.filter(has_text="leaf.h").click()  # a single click opens a preview tab
    expect(window.active_tab).to_contain_text("leaf.h")
    window.open("src/centre.h", 2)
    window.run("includemap: Go to Includer")
    for name in ("other.cpp", "top.h", "main.cpp"):
        window.type_in_picker(name)
        expect(window.active_tab).to_contain_text(name)
    window.keys.press("Escape")
    window.expect_at("centre.h", 2)
    expect(window.tabs).to_have_text(["centre.h", "top.h", "leaf.h"])


def test_long_names_in_the_graph_keep_what_tells_them_apart(window, project):
    names = [f"ReferenceBackendDepthwise{kind}ConvolutionWorkloadFactoryTests.cpp" for kind in KINDS]
    write_files(project / "long", dict.fromkeys(names, '#include "hub.h"\n') | {"hub.h": ""})
    window.open("long/hub.h")
    window.run("includemap: Show Include Graph")
    shown = window.webview.locator(".node:not(.centre) .name")
    expect(shown).to_have_text([re.compile(f"{kind}.*…") for kind in KINDS])
    window.shoot_if_asked("graph")


def test_a_file_that_a_list_only_showed_leaves_no_warning_behind(window):
    problems = window.problems()
    window.open("src/centre.h", 2)
    window.run("includemap: Go to Includer")
    window.type_in_picker("other")
    expect(problems).to_contain_text("<map> is already included")
    window.keys.press("Escape")
    expect(problems).not_to_contain_text("<map> is already included")


def test_a_refusal_is_shown_whole(window):
    window.open("src/main.cpp", 4)
    window.run("includemap: Try to Remove This Include")
    whole = window.toasts.locator(".notification-list-item.expanded", has_text="compilation database")
    expect(whole).to_be_visible()
    window.run("Notifications: Clear All Notifications")


def test_the_second_line_of_a_spliced_include_has_a_hover(window):
    window.open("src/main.cpp", 6, 8)
    window.expect_hover("src/shared.h")


def test_hints_and_the_tree_follow_an_unsaved_header(window):
    window.open("src/main.cpp")
    window.run("includemap: Show Include Hierarchy")
    window.page.get_by_role("button", name="Pin to This File").click()
    expect(window.row("top.h")).to_contain_text("lines")
    window.run("View: Split Editor Right")
    window.open("src/leaf.h")
    window.insert("int more();\n" * 300)
    expect(window.row("top.h")).to_contain_text(re.compile(r"3\d\d lines"))
    expect(window.page.locator(".view-lines").first).to_contain_text(re.compile(r"3\d\d\slines"))
    window.run("File: Revert File")
    window.page.get_by_role("button", name="Follow the Active Editor").click()


def test_the_hierarchy_stays_unfolded_opens_headers_and_climbs(window):
    window.open("src/main.cpp")
    window.run("includemap: Show Include Hierarchy")
    window.row("top.h").locator(".monaco-tl-twistie").click()
    expect(window.row("list.tcc")).to_be_visible()
    window.open("src/main.cpp", 1)
    window.insert('#include "centre.h"\n')
    expect(window.row("centre.h")).to_be_visible()
    expect(window.row("list.tcc")).to_be_visible()
    window.run("File: Revert File")
    expect(window.row("centre.h")).to_be_hidden()

    window.row("list.tcc").hover()
    window.row("list.tcc").get_by_role("button", name="Open This Header").click()
    expect(window.active_tab).to_contain_text("list.tcc")
    window.page.get_by_role("button", name="Show Includers").click()
    expect(window.tree.first).to_contain_text("list.tcc")
    window.row("top.h").click()
    window.expect_at("top.h", 3)
    expect(window.tree.first).to_contain_text("top.h")


def test_the_graph_follows_a_rename_and_its_export_looks_the_same_elsewhere(window, project):
    window.open("src/centre.h")
    window.run("includemap: Show Include Graph")
    nodes = window.webview.locator(".node")
    expect(nodes).to_have_count(3)
    window.tabs.first.click()
    window.run("File: Reveal Active File in Explorer View")
    window.rename_in_explorer("centre.h", "middle.h")
    window.save_all()
    expect(window.webview.locator(".node.centre")).to_contain_text("middle.h")
    expect(nodes).to_have_count(3)

    window.webview.locator("#export").click()
    expect(window.picker.locator("input[type=text]")).to_have_value(re.compile(r"includes\.svg"))
    window.picker.get_by_role("button", name="OK").click()
    expect(window.explorer.filter(has_text="includes.svg")).to_be_visible()
    picture = subprocess.run(["rsvg-convert", project / "includes.svg"], capture_output=True, check=True)
    assert window.page.evaluate(DARK_SHARE, list(picture.stdout)) < 0.05
