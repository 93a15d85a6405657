"""A real clang build runs in the workspace, and its file events pour in."""

import os
import subprocess
import threading
import time

from support.client import CREATED, DELETED, Client, uri
from support.compilers import installed
from support.projects import write_files

BUILD = 'while [ ! -e stop ]; do for unit in *.cpp; do "$0" -MD -c $unit -o $unit.o; echo $unit >> build.log; done; done'


def test_links_references_and_renames_are_answered_and_nothing_is_indexed_again(root):
    units = {f"u{number}.cpp": f'#include "a.h"\nint f{number}() {{ return 0; }}\n' for number in range(8)}
    write_files(root, units | {"a.h": "#pragma once\n"})
    for path in root.iterdir():
        os.utime(path, (1e9, 1e9))
    clang, names, reported = installed("clang++"), set(os.listdir(root)), set()

    def report_events(client):
        """As a watcher would. clang's temporary files live for only a moment."""
        now = set(os.listdir(root))
        client.changed(CREATED, *(root / name for name in now - names), root / "build.log")
        client.changed(DELETED, *(root / name for name in names - now))
        reported.update(now)
        names.symmetric_difference_update(names ^ now)

    rename = {"files": [{"oldUri": uri(root / "a.h"), "newUri": uri(root / "b.h")}]}
    with Client(root, options={"commands": True}) as client:
        client.request("includemap/costliest", {})
        time.sleep(1)  # for the notification of the first costs, which waits for a pause
        client.ready()
        client.seen.clear()
        build = subprocess.Popen(["sh", "-c", BUILD, clang], cwd=root)
        watchdog = threading.Timer(60, (root / "stop").touch)
        watchdog.start()
        try:
            while not ("u7.cpp.o" in reported and any(name.endswith(".tmp") for name in reported)):
                report_events(client)
                document = {"textDocument": {"uri": uri(root / "u0.cpp")}}
                assert len(client.request("textDocument/documentLink", document)) == 1
                assert len(client.references(root / "u0.cpp", 1)) == 8
                assert len(client.request("workspace/willRenameFiles", rename)["changes"]) == 8
                assert build.poll() is None
        finally:
            watchdog.cancel()
            (root / "stop").touch()
            build.wait()
        assert client.told("includemap/graphChanged") == []
