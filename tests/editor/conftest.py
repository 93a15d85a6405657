import pytest

from support.vscode import BUILD, chromium, code_server


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def shared_vscode(browser):
    """For the modules that need no PATH, package or trust setting of their own. Each opens a window in it."""
    with code_server(browser) as editor:
        yield editor


@pytest.fixture
def window(editor):
    """The module's own `editor`, put back in order after each test."""
    yield editor
    editor.reset()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Leaves a picture of the editor as it was when a test failed."""
    try:
        return (yield)
    except Exception:
        if window := item.funcargs.get("window"):
            window.page.screenshot(path=BUILD / f"failed-{item.name}.png")
        raise
