"""Targets in the hover, in Go to Dependents and in Problems, in real VS Code."""

import pytest
from playwright.sync_api import expect

from support.projects import write
from support.relinks import configure

pytestmark = pytest.mark.editor
PROJECT = """
    -- CMakeLists.txt --
    cmake_minimum_required(VERSION 3.20)
    project(p C)
    add_library(logging STATIC log.c)
    add_executable(app app.c)
    -- log.h --
    #pragma once
    -- log.c --
    #include "log.h"
    -- app.c --
    #include "log.h"
    """


@pytest.fixture(scope="module")
def editor(shared_vscode, tmp_path_factory):
    root = tmp_path_factory.mktemp("targets").resolve()
    write(root, PROJECT)
    configure(root)
    with shared_vscode.window(root) as window:
        window.open("app.c")
        window.wait_until_indexed()
        yield window


def test_the_hover_and_the_dependents_name_targets(window):
    window.open("app.c", 1, 12)
    window.expect_hover("Rebuilds the targets app, logging")
    window.expect_hover("belongs to logging, which app does not depend on")
    window.shoot_if_asked("targets-hover")
    window.open("log.h")
    window.run("includemap: Go to Dependents")
    expect(window.picker).to_contain_text("In target logging")
    window.shoot_if_asked("targets-dependents")
