"""Speed Up Build, in real VS Code."""

import pytest
from playwright.sync_api import expect

from support.speedups import needs_cmake, plain_project

pytestmark = [pytest.mark.editor, needs_cmake]


def test_it_ends_in_a_chart_and_a_preview_that_can_be_applied(shared_vscode, root):
    plain_project(root)
    with shared_vscode.window(root) as window:
        window.open("part_0.c")
        window.wait_until_indexed()
        window.run("includemap: Speed Up Build")
        page = window.webview
        expect(page.locator(".chart .name")).to_contain_text(["Whole build", "parts"], timeout=180_000)
        expect(page.locator("pre")).to_contain_text("speedup_precompile(C")
        window.shoot_if_asked("speedup")
        assert not (root / "speedup.cmake").exists()
        page.get_by_role("button", name="Apply").click()
        expect(page.locator("header")).to_contain_text("Applied")
    assert "speedup_precompile(C" in (root / "speedup.cmake").read_text()
    assert "speedup.cmake" in (root / "CMakeLists.txt").read_text()
