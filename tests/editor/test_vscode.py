"""The packaged extension in real VS Code, on Arm NN with no settings. One editor serves all tests."""

import re

import pytest
from playwright.sync_api import expect

from support.trimming import wait_for
from support.vscode import retry

pytestmark = pytest.mark.editor
SUPPORT = "src/backends/cl/ClLayerSupport.hpp"
INTERNAL = "include/armnn/backends/IBackendInternal.hpp"


@pytest.fixture(scope="module")
def editor(shared_vscode, armnn):
    with shared_vscode.window(armnn) as window:
        window.open(SUPPORT)
        window.wait_until_indexed()
        yield window


def test_status_and_doctor(window):
    expect(window.status).to_contain_text("1,636 maps")
    window.status.click()
    expect(window.page.locator(".view-lines").first).to_contain_text(re.compile(r"Doxygen\s1\.9\.1"))


def test_hover_and_its_link(window):
    window.open(SUPPORT, 7, 30)
    hover = window.expect_hover("only through this line")
    expect(hover).to_contain_text(INTERNAL)
    hover.get_by_text("Includers").click()
    expect(window.picker).to_contain_text("114 includers of IBackendInternal.hpp")


def test_go_to_includer_lists_searches_and_lands_on_the_line(window):
    window.open(SUPPORT)
    expect(window.page.locator(".codelens-decoration").first).to_contain_text(re.compile(r"23\sincluders"))

    def press(timeout):  # the key is bound only once the extension has heard of this editor
        window.keys.press("Shift+Alt+U")
        expect(window.picker).to_contain_text("23 includers of ClLayerSupport.hpp", timeout=timeout)

    retry(press)
    window.type_in_picker("ClQuantize")
    window.choose("ClQuantizeWorkload.cpp:14")
    window.expect_at("ClQuantizeWorkload.cpp", 14)


def test_a_single_includer_is_jumped_to_at_once(window):
    window.open("tests/InferenceTest.inl")
    window.run("includemap: Go to Includer")
    window.expect_at("InferenceTest.hpp", 239)


def test_a_self_include_is_in_problems(window):
    window.open("include/armnnUtils/TensorUtils.hpp")
    expect(window.problems()).to_contain_text(re.compile(r"This file includes itself.*Ln 11,"))


def test_typing_a_cycle_warns_before_saving_and_removing_it_clears_the_warning(window):
    problems = window.problems()
    window.open(INTERNAL, 7)
    window.keys.press("Home")
    window.insert("#include <cl/ClLayerSupport.hpp>\n")
    expect(problems).to_contain_text("IBackendInternal.hpp → ClLayerSupport.hpp → IBackendInternal.hpp")
    window.run("File: Revert File")
    expect(problems).not_to_contain_text("Include cycle")


def test_hierarchy(window):
    row = window.row
    window.open(SUPPORT)
    window.run("includemap: Show Include Hierarchy")
    expect(row("IBackendInternal.hpp")).to_contain_text(re.compile(r"\d+ files, [\d,]+ lines"))
    row("IBackendInternal.hpp").locator(".monaco-tl-twistie").click()
    row("IRuntime.hpp").click()
    window.expect_at("IBackendInternal.hpp", 9)
    window.open("include/armnnUtils/TensorUtils.hpp")
    expect(window.tree.filter(has_text="cycle")).to_have_count(1)
    window.page.get_by_role("button", name="Pin to This File").click()
    window.open(SUPPORT)
    window.page.get_by_role("button", name="Show Includers").click()
    expect(window.tree.first).to_contain_text("TensorUtils.hpp")
    window.page.get_by_role("button", name="Follow the Active Editor").click()
    expect(row("ClBackend.cpp")).to_be_visible()


def test_why(window):
    window.open(SUPPORT)
    window.run("includemap: Why Is This Included?")
    expect(window.picker).to_contain_text("Why does")
    window.type_in_picker("Logging")
    window.choose("Logging.hpp")
    expect(window.picker).to_contain_text("a shortest chain")
    window.choose("INetwork.hpp:14")
    window.expect_at("INetwork.hpp", 14)


def test_dependents_and_their_filter(window):
    window.open("include/armnn/IRuntime.hpp")
    window.run("includemap: Go to Dependents")
    expect(window.picker).to_contain_text("dependents of IRuntime.hpp")
    window.type_in_picker("ArmNN.hpp")
    header = window.choices.filter(has_text=re.compile(r"^\s*ArmNN\.hpp"))
    expect(header).to_have_count(1)
    window.picker.get_by_role("button", name="Only translation units").click()
    expect(header).to_have_count(0)


def test_costliest(window):
    window.open(SUPPORT)
    window.run("includemap: Costliest Includes")
    expect(window.choices.first).to_contain_text("Not found, and counted as empty", timeout=180_000)
    expect(window.choices.nth(1)).to_contain_text("no compilation database")
    costliest = window.choices.filter(has_text="% of the build").first
    expect(costliest).to_contain_text(re.compile(r"[\d,]+ lines in \d+ units"))
    included = re.search(r"([\w.]+)[>\"]", costliest.inner_text())[1]
    window.type_in_picker(included)
    expect(window.choices.first).to_contain_text(included)


def test_graph(window, armnn):
    window.open(INTERNAL)
    window.run("includemap: Show Include Graph")
    view = window.webview
    expect(view.locator(".node.centre")).to_contain_text("IBackendInternal.hpp")
    window.run("View: Close Editors in Other Groups")
    view.locator(".node.fold", has_text="src/backends/cl/").first.click()
    expect(view.locator(".node", has_text="ClLayerSupport.hpp")).to_have_count(1)
    view.locator("#direction").select_option("includes")
    expect(view.locator(".node.fold")).to_have_count(0)
    view.locator("#search").fill("iruntime")
    expect(view.locator(".node.match")).to_have_count(1)
    view.locator("#export").click()
    expect(window.picker.locator("input[type=text]")).to_have_value(re.compile(r"includes\.svg"))
    window.picker.get_by_role("button", name="OK").click()
    view.locator(".node.match").click()
    expect(window.active_tab).to_contain_text("IRuntime.hpp")
    wait_for(lambda: (armnn / "includes.svg").exists() and "</svg>" in (armnn / "includes.svg").read_text())
    exported = (armnn / "includes.svg").read_text()
    assert "IRuntime.hpp" in exported
    assert "var(--" not in exported


def test_a_wide_graph_can_be_read_in_a_side_panel(window):
    window.open("src/armnn/Layer.hpp")
    window.run("includemap: Show Include Graph")
    expect(window.webview.locator(".node.centre")).to_contain_text("Layer.hpp")
    window.webview.locator("#direction").select_option("both")
    expect(window.webview.locator(".node.fold").first).to_be_attached()
    canvas = window.webview.locator("#canvas").bounding_box()
    assert canvas["width"] < 500
    for node in window.webview.locator(".node").all():
        box = node.bounding_box()
        for at, size in (("x", "width"), ("y", "height")):
            assert canvas[at] <= box[at] <= canvas[at] + canvas[size] - box[size]
    size = "text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a"
    assert window.webview.locator(".node .name").first.evaluate(size) >= 11


def test_a_node_of_a_graph_on_a_doxygen_page_leads_to_its_page(window):
    window.open(SUPPORT)
    window.run("includemap: Open Doxygen Page")
    expect(window.webview.locator(".title")).to_contain_text("ClLayerSupport.hpp File Reference")
    graph = window.webview.locator("svg").first
    graph.click(position={"x": 2, "y": 2})
    assert graph.bounding_box()["width"] > 2000
    graph.locator("a[data-href^='_layer_support_base_8hpp']").click()
    expect(window.webview.locator(".title")).to_contain_text("LayerSupportBase.hpp File Reference")


def test_doxygen_page_of_the_include_under_the_cursor(window):
    window.open(SUPPORT, 7)
    window.run("includemap: Open Doxygen Page")
    expect(window.webview.locator(".title")).to_contain_text("IBackendInternal.hpp File Reference")


def test_restart(window):
    window.open(SUPPORT, 7, 30)
    window.restart_server()
    window.expect_hover(INTERNAL)
