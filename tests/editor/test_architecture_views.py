"""Show Architecture and Review Include Changes in real VS Code, on a clone of Arm NN."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from support.histories import commit, git

pytestmark = pytest.mark.editor
TYPES = "include/armnn/Types.hpp"
ODD = "<img src=x onerror=alert(1)> $(zap)"


@pytest.fixture(scope="module")
def clone(armnn, tmp_path_factory):
    root = shutil.copytree(
        armnn, tmp_path_factory.mktemp("clone") / "armnn", ignore=shutil.ignore_patterns("docs")
    )
    commit(root, {f"{ODD}/odd.cpp": ""})
    git(root, "switch", "--create", "topic")
    text = (root / TYPES).read_text()
    commit(root, {TYPES: text.replace("#include <array>", "#include <array>\n#include <regex>")})
    return root


@pytest.fixture(scope="module")
def editor(shared_vscode, clone):
    with shared_vscode.window(clone) as window:
        window.open(TYPES)
        window.wait_until_indexed()
        yield window


def component(window, path):
    return window.webview.locator(f'.component[data-path="{path}"]')


def test_the_picture_is_readable_and_marks_the_tangle(window):
    window.run("includemap: Show Architecture")
    expect(component(window, "src/armnn")).to_have_class(re.compile("tangled"))
    expect(component(window, "samples")).not_to_have_class(re.compile("tangled"))
    expect(window.webview.locator(".component .name").get_by_text(ODD, exact=True)).to_be_visible()
    for shape in window.webview.locator(".component").all():
        expect(shape).to_be_in_viewport(ratio=1)
    assert (
        component(window, "src/backends/cl").bounding_box()["y"]
        < component(window, "src/armnn").bounding_box()["y"]
    )
    window.webview.locator("button.tangle").click()
    expect(window.picker).to_contain_text(re.compile(r"\d+ includes to cut: a good set, not proven least"))


def test_a_click_on_an_arrow_lists_its_lines(window):
    window.run("includemap: Show Architecture")
    component(window, "src/backends/aclCommon").hover()
    arrow = window.webview.locator(
        '.link.near[data-from="src/backends/aclCommon"][data-to="src/backends/neon"]'
    )
    arrow.locator(".head").click()
    expect(window.picker).to_contain_text("from src/backends/aclCommon to src/backends/neon")
    window.choose("ArmComputeUtils.hpp:17")
    window.expect_at("ArmComputeUtils.hpp", 17)


def test_a_click_opens_a_component_and_at_last_its_files(window):
    window.run("includemap: Show Architecture")
    component(window, "src/armnn").click()
    expect(window.webview.locator("#trail")).to_contain_text("src/armnn")
    window.webview.get_by_label("Tests").uncheck()
    expect(component(window, "src/armnn/test")).to_have_count(0)
    window.webview.get_by_label("Tests").check()
    component(window, "src/armnn/layers").click()
    expect(window.picker).to_contain_text("160 files in src/armnn/layers")
    window.keys.press("Escape")
    window.webview.get_by_role("button", name="Workspace").click()
    expect(component(window, "samples")).to_be_visible()


def test_a_review_leads_with_the_costliest_line_and_takes_another_base(window):
    window.run("includemap: Review Include Changes")
    expect(window.picker).to_contain_text("since the merge base with main", timeout=120_000)
    expect(window.picker).to_contain_text(re.compile(r"The build reads about \d+(\.\d)?% more"))
    window.choose("<regex>")
    window.expect_at("Types.hpp", 8)

    window.run("includemap: Review Include Changes")
    window.choices.filter(has_text="Compare with another").click(timeout=120_000)
    expect(window.picker).not_to_contain_text("Include changes since")
    window.type_in_picker("nope")
    window.keys.press("Enter")
    expect(window.toasts).to_contain_text("nope: no such revision")
    window.toasts.get_by_role("button", name="Choose Another Base").click()
    window.type_in_picker("HEAD")
    window.keys.press("Enter")
    expect(window.picker).to_contain_text("No include was added or removed", timeout=120_000)
