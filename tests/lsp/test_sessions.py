"""Start-up, roots, failures and the end of the server."""

import os
import subprocess

import psutil
import pytest

from includemap.lsp.uris import path_of, uri_of
from support.client import CHANGED, Client, ResponseError, uri
from support.projects import database, write_files

PAIR = {"main.cpp": '#include "a.h"\n', "a.h": "#pragma once\n"}


def many(root, text='#include "a.h"\n'):
    files = {f"d{number % 30}/f{number}.cpp": text * 20 for number in range(3000)}
    write_files(root, PAIR | files)
    return [root / name for name in files]


def test_progress_begins_and_ends_and_a_clean_exit_is_0(root):
    write_files(root, PAIR)
    with Client(root) as client:
        client.until(lambda: [one for one in client.told("$/progress") if one["value"]["kind"] == "end"])
        assert client.told("$/progress")[0]["value"]["kind"] == "begin"
        assert client.told("includemap/status")[-1]["files"] == 2
        client.request("shutdown", None)
        client.notify("exit", None)
        assert client.process.wait(20) == 0


def test_a_failed_request_is_answered_and_the_next_works(root):
    write_files(root, PAIR)
    with Client(root, stderr=subprocess.DEVNULL) as client:
        for method, params in [
            ("textDocument/hover", {"position": "nowhere"}),
            ("includemap/includers", {"file": 7}),
            ("includemap/includers", None),
            ("includemap/graph", {"file": uri(root / "a.h"), "opened": [[]], "depth": "deep"}),
            ("no/such/method", {}),
        ]:
            with pytest.raises(ResponseError):
                client.request(method, params)
        assert "a.h" in client.hover(root / "main.cpp", 1)


def test_a_cancelled_request_is_answered_as_such(root):
    many(root)
    with Client(root) as client:
        number = client.begin("includemap/costliest", {})
        client.notify("$/cancelRequest", {"id": number})
        with pytest.raises(ResponseError, match="-32800"):
            client.finish(number)
        assert client.ready()["files"] == 3002


def test_problems_are_told_once(root):
    write_files(root, PAIR | {"compile_commands.json": "[", "a_8h__incl.map": "", "includemap.toml": "x = 1"})
    with Client(root) as client:
        client.ready()
        client.changed(CHANGED, root / "compile_commands.json")
        assert len(client.ready()["errors"]) == 2
        (aloud,) = client.told("window/showMessage")
        assert "invalid JSON" in aloud["message"]
        assert sum("incl.map" in one["message"] for one in client.told("window/logMessage")) == 1
        client.expect(root / "includemap.toml", "invalid-settings")


def test_a_buffer_without_a_file(root):
    with Client(root) as client:
        client.open("untitled:x", '#include "a.h"\n')
        assert client.hover("untitled:x", 1) is None
        assert client.ready()["files"] == 0


def test_one_file_with_no_folder_crawls_nothing(root):
    write_files(root, PAIR | {"unrelated.cpp": '#include "a.h"\n'})
    with Client() as client:
        client.open(root / "main.cpp")
        assert client.ready()["files"] == 2
        assert "Pulls in 1 file" in client.hover(root / "main.cpp", 1)


def test_a_root_behind_a_link_is_answered_in_the_clients_spelling(root):
    write_files(root, PAIR)
    (link := root.parent / "li nk+#").symlink_to(root)
    with Client(link) as client:
        assert client.references(link / "a.h", 1) == [(uri(link / "main.cpp"), 1)]


def test_each_root_has_its_own_database_and_roots_come_and_go(root):
    one, two, nested = root / "one", root / "two", root / "one/nested"
    for folder, winner in ((one, "p"), (two, "q"), (nested, "q")):
        write_files(folder, {"m.cpp": "#include <x.h>\n", "p/x.h": "", "q/x.h": ""})
        database(folder, f"-I{winner}", "m.cpp", name="build/compile_commands.json")

    with Client(one, nested) as client:

        def change(added, removed):
            event = {"added": added, "removed": removed}
            event = {key: [{"uri": uri(path), "name": "r"} for path in paths] for key, paths in event.items()}
            client.notify("workspace/didChangeWorkspaceFolders", {"event": event})
            return client.ready()["files"]

        assert change([two], []) == 9
        assert "one/p/x.h" in client.hover(one / "m.cpp", 1)
        assert "two/q/x.h" in client.hover(two / "m.cpp", 1)
        assert "nested/q/x.h" in client.hover(nested / "m.cpp", 1)
        assert change([], [one]) == 6
        assert client.hover(one / "m.cpp", 1) is None


def test_windows_uris():
    spellings = ["file:///c%3A/p%20q/a.h", "file:///C:/p%20q/a.h", "file://localhost/c:/p q/a.h"]
    assert {path_of(one, windows=True) for one in spellings} == {"C:/p q/a.h"}
    assert uri_of("C:/p q/a.h") == spellings[1]
    assert uri_of(path_of("file://host/share/a.h", windows=True)) == "file://host/share/a.h"


def test_hovers_answer_during_a_branch_switch(root):
    many(root)
    with Client(root, options={"commands": True}) as client:
        client.settle()
        switched = many(root, '#include "main.cpp"\n')
        for start in range(0, len(switched), 500):
            client.changed(CHANGED, *switched[start : start + 500])
        assert "Included by 3,001 files" in client.hover(root / "main.cpp", 1)
        client.ready()
        assert "Included by 1 file " in client.hover(root / "main.cpp", 1)


def test_two_servers_share_a_workspace(root):
    many(root)
    with Client(root) as one, Client(root) as other:
        assert one.ready() == other.ready()
    with Client(root) as third:
        assert third.ready()["files"] == 3002


def test_a_cache_is_left_though_the_editor_closes_at_once(root, tmp_path):
    many(root)
    with Client(root, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}) as client:
        client.ready()
    assert list(tmp_path.glob("cache/includemap/*.cache"))


def test_a_client_that_can_is_asked_to_watch_outside_folders(root):
    write_files(root, {"m.cpp": "#include <x.h>\n", "../sdk/x.h": ""})
    database(root, "-I../sdk", "m.cpp")
    able = {"dynamicRegistration": True, "relativePatternSupport": True}
    with Client(root, capabilities={"workspace": {"didChangeWatchedFiles": able}}) as client:
        assert client.until(lambda: uri(root.parent / "sdk") in str(client.told("client/registerCapability")))


@pytest.mark.skipif(psutil.cpu_count() < 2, reason="one core starts no workers")
@pytest.mark.parametrize("ending", ["killed", "editor gone"])
def test_workers_end_with_the_server(root, ending):
    many(root)
    with Client(root, stderr=subprocess.DEVNULL) as client:
        server = psutil.Process(client.process.pid)
        # Until two have begun. Windows leaves a child suspended if its parent dies while creating it.
        while len(workers := [one for one in server.children() if one.cpu_times().user]) < 2:
            assert client.process.poll() is None
        client.process.kill() if ending == "killed" else client.process.stdin.close()
        client.process.wait(20)

    def alive(worker):
        return worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE

    for _ in range(100):
        workers = list(filter(alive, psutil.wait_procs(workers, 0.2)[1]))
    assert workers == []
