import compileall
import contextlib
import os

import pytest

import includemap
from support.corpora import unpack


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def has_links(tmp_path_factory):
    """Windows lets few users make a symbolic link, and Wine only pretends to."""
    link = tmp_path_factory.mktemp("link") / "link"
    with contextlib.suppress(OSError):
        link.symlink_to(link.parent)
    return link.is_symlink()


@pytest.fixture(autouse=True)
def skip_at_a_link_that_cannot_be_made(has_links, tmp_path, monkeypatch):
    """After `tmp_path`, for which pytest tries to make one."""
    if not has_links:
        monkeypatch.setattr(os, "symlink", lambda *_, **__: pytest.skip("needs symbolic links"))


@pytest.fixture(scope="session", autouse=True)
def bytecode():
    """Under PYTHONDONTWRITEBYTECODE, each server process would otherwise compile the whole package."""
    compileall.compile_dir(os.path.dirname(includemap.__file__), quiet=1)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return (tmp_path / "project").resolve()


@pytest.fixture(scope="session")
def armnn(tmp_path_factory):
    return unpack("armnn-23.08.tar.xz", tmp_path_factory.mktemp("armnn").resolve()) / "armnn"


@pytest.fixture(scope="session")
def doxygen_cases(tmp_path_factory):
    return unpack("doxygen-cases.tar.xz", tmp_path_factory.mktemp("cases").resolve()) / "doxygen-cases"
