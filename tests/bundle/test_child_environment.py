"""What the self-contained program leaves to the compilers and the git that it starts."""

import ctypes
import os
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture
def restore(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    return runpy.run_path(str(Path(__file__).parents[2] / "server/bundle/program.py"))["_restore_environment"]


def test_on_linux_children_get_the_users_library_path(restore, monkeypatch):
    os.environ.update(LD_LIBRARY_PATH="/bundle:/mine", LD_LIBRARY_PATH_ORIG="/mine")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "linux")
        restore()
    assert os.environ["LD_LIBRARY_PATH"] == "/mine"


def test_on_windows_only_we_keep_the_dll_folder(restore, monkeypatch):
    folders = {"inherited": "bundle"}
    kernel = SimpleNamespace(SetDllDirectoryW=lambda folder: folders.update(inherited=folder))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "_MEIPASS", "bundle", raising=False)
        patch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
        patch.setattr(os, "add_dll_directory", lambda folder: folders.update(own=folder), raising=False)
        restore()
    assert folders == {"inherited": None, "own": "bundle"}
