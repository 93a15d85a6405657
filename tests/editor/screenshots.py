"""Takes the screenshots of the docs, on Arm NN. Arguments: the folder, then some scenes, or `all` for each in both themes."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from support.corpora import unpack
from support.vscode import CHECKOUT_SERVER, chromium, code_server, retry

SUPPORT = "src/backends/cl/ClLayerSupport.hpp"
TENSOR = "src/armnn/Tensor.cpp"


def hover(window):
    window.open("include/armnn/backends/Workload.hpp", 15, 10)
    window.expect_hover("Costs the build")


def uses(window):
    window.open(TENSOR, 11, 20)
    window.expect_hover("Uses ARMNN_ASSERT")


def unused(window):
    window.open(TENSOR, 7, 12)
    fixes = window.page.locator(".action-widget").first

    def attempt(timeout):
        window.keys.press("Escape")
        window.run("Quick Fix...")
        expect(fixes).to_contain_text("Remove the unused include", timeout=timeout)

    retry(attempt)


def indirect(window):
    window.open("src/armnn/layers/ConcatLayer.cpp", 18, 33)  # VS Code draws a hint on two letters only
    window.expect_hover("indirect-include")


def includers(window):
    window.open(SUPPORT)
    window.run("includemap: Go to Includer")
    expect(window.picker).to_contain_text("includers")


def why(window):
    window.open(SUPPORT)
    window.run("includemap: Why Is This Included?")
    expect(window.picker).to_contain_text("Why does")
    window.type_in_picker("Logging")
    window.choose("Logging.hpp")
    expect(window.picker).to_contain_text("shortest chain")


def graph(window):
    window.open("include/armnn/backends/IBackendInternal.hpp")
    window.run("includemap: Show Include Graph")
    expect(window.webview.locator(".node.centre")).to_be_visible()
    window.run("View: Close Editors in Other Groups")
    window.run("View: Toggle Primary Side Bar Visibility")


def architecture(window):
    window.run("includemap: Show Architecture")
    expect(window.webview.locator(".component.tangled").first).to_be_visible()


def costliest(window):
    window.open(SUPPORT)
    window.run("includemap: Costliest Includes")
    expect(window.picker).to_contain_text("stop reading", timeout=900_000)


def page(window):
    window.open(SUPPORT)
    window.run("includemap: Open Doxygen Page")
    expect(window.webview.locator(".title")).to_be_visible()


def hierarchy(window):
    window.open("include/armnnUtils/TensorUtils.hpp", 11, 12)
    window.problems()
    window.run("includemap: Show Include Hierarchy")
    for name in ("Types.hpp", "TypesUtils.hpp", "Tensor.hpp"):
        if (row := window.tree.filter(has=window.page.get_by_text(name, exact=True))).count():
            row.first.locator(".monaco-tl-twistie").click()
        window.page.wait_for_timeout(500)


def main(folder, *names):
    # The first scene waits for the build's costs, which the others show.
    wanted = {"Dark": [costliest, hover, uses, unused, why, hierarchy], "Light": [graph, architecture]}
    every = [costliest, hover, uses, unused, indirect, includers, why, page, graph, hierarchy, architecture]
    everything = "all" in names
    if names and not everything:
        wanted = {"Dark": [scene for scene in every if scene.__name__ in names]}
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser, code_server(browser) as editor:
        armnn = unpack("armnn-23.08.tar.xz", scratch) / "armnn"
        shutil.copy(armnn.with_name("armnn-truth") / "compile_commands.json", armnn)
        for theme, scenes in wanted.items():
            with editor.window(
                armnn, CHECKOUT_SERVER | {"workbench.colorTheme": f"Default {theme} Modern"}
            ) as window:
                window.open(SUPPORT)
                window.wait_until_indexed()
                for scene in every if everything else scenes:
                    scene(window)
                    window.shoot(
                        Path(
                            folder, f"{scene.__name__}-{theme}.png" if everything else f"{scene.__name__}.png"
                        )
                    )
                    window.reset()


if __name__ == "__main__":
    main(*sys.argv[1:])
