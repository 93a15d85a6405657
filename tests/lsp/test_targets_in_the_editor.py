"""The hover, the dependents and the check follow a build that is configured, and configured again."""

import pytest

from support.client import CHANGED, CREATED, Client, uri
from support.projects import write
from support.relinks import configure

PROJECT = """
    -- CMakeLists.txt --
    cmake_minimum_required(VERSION 3.20)
    project(p C)
    add_library(my_log STATIC log.c)
    add_executable(app app.c)
    -- log.h --
    #pragma once
    -- log.c --
    #include "log.h"
    -- app.c --
    #include "log.h"
    """


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_targets_stay_current(root, generator):
    write(root, PROJECT)

    def configure_and_report():
        before = {path: path.stat().st_mtime_ns for path in root.rglob("*")}
        configure(root, generator=generator)
        now = {path: path.stat().st_mtime_ns for path in root.rglob("*") if path.is_file()}
        client.changed(CREATED, *(path for path in now if path not in before))
        client.changed(CHANGED, *(path for path in now if before.get(path, now[path]) != now[path]))
        client.ready()

    with Client(root) as client:
        client.open(root / "app.c")
        client.settle()
        assert "target" not in client.hover(root / "app.c", 1)
        configure_and_report()
        client.expect(root / "app.c", "undeclared-dependency")
        assert "Rebuilds the targets `app`, `my_log`" in client.hover(root / "app.c", 1)
        sites = client.request("includemap/dependents", {"file": uri(root / "log.h")})
        assert [one["targets"] for one in sites] == [["app"], ["my_log"]]

        # The compilation database stays the same.
        with (root / "CMakeLists.txt").open("a") as file:
            file.write("target_link_libraries(app my_log)\n")
        configure_and_report()
        client.expect(root / "app.c")
        assert "Rebuilds the targets `my_log`, `app`" in client.hover(root / "app.c", 1)
