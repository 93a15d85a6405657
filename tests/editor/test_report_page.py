"""The page of `report` in Chromium."""

import contextlib
import json
import shutil

import pytest
from playwright.sync_api import expect

from support.corpora import EXAMPLE
from support.histories import commit
from support.projects import cli, write_files

pytestmark = pytest.mark.editor


@contextlib.contextmanager
def opened(browser, root, file, **options):
    """Fails if the page has an error, or asks for anything but itself."""
    assert cli(root, "report", "-o", file)[0] == 0
    page, faults = browser.new_page(**options), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
    page.goto(file.as_uri())
    yield page
    page.close()
    assert faults == []


def test_its_parts_open_and_follow_the_search(browser, tmp_path):
    root = shutil.copytree(EXAMPLE, tmp_path / "station")
    with opened(browser, root, tmp_path / "report.html") as page:
        expect(page.locator("summary")).to_contain_text("With no compilation database")
        page.locator("#groups").locator("button", has_text="src/sensors").click()
        expect(page.locator(".tab.on")).to_have_text("src/sensors")
        tile = page.locator(".tile.own").first
        tile.hover()
        path = page.locator(".tip b").inner_text()
        tile.click()
        expect(page.get_by_label("Search")).to_have_value(path)
        expect(page.locator(".tile:not(.unmatched)")).to_have_count(1)
        expect(page.locator("#headers td.path")).to_have_text([path])

        page.get_by_label("Search").fill("MAIN.cpp duplicate")
        expect(page.locator("#findings td.code")).to_have_text(["duplicate-include"])
        expect(page.locator('nav [href="#findings"]')).to_have_text("Findings 1")
        expect(page.locator("#headers")).to_contain_text("Nothing here matches")

        page.get_by_role("button", name="Tangle of 2").click()
        expect(page.locator("dialog")).to_contain_text("src/storage/history.cpp:7 includes")
        page.keyboard.press("Escape")
        page.locator('.component[data-path="app"]').click()
        expect(page.locator("#list-lines p")).to_have_text(["app/main.cpp"])


CONTRAST = """(element) => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((one) => (colour.startsWith("rgb") ? one / 255 : one) ** 2.2)
    .reduce((sum, one, at) => sum + one * [0.2126, 0.7152, 0.0722][at], 0.05);
  const style = getComputedStyle(element);
  return light(style.color) / light(style.backgroundColor);
}"""


def test_it_reads_in_light_and_dark(browser, tmp_path):
    root = shutil.copytree(EXAMPLE, tmp_path / "station")
    busy = root / "include/station/sensors/bus.hpp"
    for _ in range(3):
        commit(root, {busy: busy.read_text() + "\n"})
    with opened(browser, root, tmp_path / "report.html") as page:
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            for part in (
                "body",
                ".tile.own",
                ".tile.hot",
                ".tile.other",
                ".tile.rest",
                "#summary a",
                ".component",
            ):
                ratio = page.locator(part).first.evaluate(CONTRAST)
                assert (ratio if scheme == "dark" else 1 / ratio) >= 4.5, (scheme, part)


def test_a_path_or_target_stays_text(browser, tmp_path):
    root, odd = tmp_path / "<script>$name", "<!--<script>a</script><img src=x>"
    header = f"{odd}/<script>.h"
    commit(
        root,
        {header: "#pragma once\nint a;\n", f"{odd}/a.c": '#include "<script>.h"\n'}
        | {"b/b.c": f'#include "../{header}"\n' * 2},
    )
    unit = {"directory": str(root / "build"), "file": f"../{odd}/a.c"}
    target = {"name": "<script>", "id": "odd@exe", "type": "executable", "filename": [f"{root}/build/odd"]}
    target |= {"defined_in": f"{root}/meson.build", "target_sources": [{"sources": [f"{root}/{odd}/a.c"]}]}
    files = {
        "compile_commands.json": [unit | {"arguments": ["cc", "-c", unit["file"]]}],
        "meson-info/meson-info.json": {"directories": {"source": str(root), "build": f"{root}/build"}},
        "meson-info/intro-targets.json": [target],
    }
    write_files(root / "build", {name: json.dumps(value) for name, value in files.items()})
    with opened(browser, root, tmp_path / "report.html") as page:
        expect(page).to_have_title("<script>$name · includemap report")
        for part in (".title .name", "#groups td.path"):
            expect(page.locator(part)).to_have_text(["<script>"])
        for part in ("#hotspots", "#headers", "#includes"):
            expect(page.locator(part)).to_contain_text(header)
        expect(page.locator("#findings")).to_contain_text(f'{header}" is already included')
        page.locator(".component", has_text="<!--<script>").click()
        expect(page.locator("dialog")).to_contain_text(header)
        expect(page.locator("script")).to_have_count(2)
        expect(page.locator("img")).to_have_count(0)
