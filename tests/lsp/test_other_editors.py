"""What clients other than our own may rely on."""

import json
import subprocess

import pytest

from support.client import CAPABILITIES, CHANGED, SERVER, Client, ResponseError, uri
from support.projects import write_files

PAIR = {"main.cpp": '#include "a.h"\n', "a.h": "#pragma once\n"}


def framed(*messages):
    bodies = (json.dumps({"jsonrpc": "2.0", **one}).encode() for one in messages)
    return b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)


@pytest.mark.parametrize(
    ("name", "options", "is_told"),
    [
        ("emacs", {}, False),
        ("emacs", {"status": True}, True),
        ("any", {"status": False}, False),
        ("any", {}, True),
    ],
)
def test_our_notifications_spare_a_client_that_would_warn_of_them(root, name, options, is_told):
    write_files(root, PAIR)
    with Client(root, name=name, options=options) as client:
        client.references(root / "a.h", 1)
        client.ready()
        assert any(one["method"].startswith("includemap/") for one in client.seen) == is_told


def test_a_request_after_shutdown_is_refused(root):
    with Client(root) as client:
        client.request("shutdown", None)
        for method in ("includemap/status", "shutdown"):
            with pytest.raises(ResponseError, match="-32600"):
                client.request(method, None)
        client.notify("exit", None)
        assert client.process.wait(20) == 0


def test_a_request_before_initialize_is_refused_and_the_input_may_be_a_file(tmp_path):
    (tmp_path / "input").write_bytes(framed({"id": 1, "method": "includemap/status"}, {"method": "exit"}))
    with open(tmp_path / "input", "rb") as messages:
        result = subprocess.run(SERVER, stdin=messages, capture_output=True, timeout=60)
    assert json.loads(result.stdout.split(b"\r\n\r\n")[1])["error"]["code"] == -32002
    assert result.returncode == 1


def test_a_client_without_code_action_literals_gets_commands_that_edit(root):
    write_files(root, PAIR | {"main.cpp": '#include "a.h"\n#include "a.h"\n'})
    with Client(root, capabilities={"workspace": {"applyEdit": True}}) as client:
        assert client.capabilities["codeActionProvider"] is True
        client.open(file := root / "main.cpp")
        (warning,) = client.expect(file, "duplicate-include")
        request = {"textDocument": {"uri": uri(file)}, "range": warning["range"]}
        remove, *_ = client.request("textDocument/codeAction", request | {"context": {"diagnostics": []}})
        assert remove.keys() == {"title", "command", "arguments"}
        assert remove["command"] in client.capabilities["executeCommandProvider"]["commands"]
        client.request("workspace/executeCommand", remove)
        (applied,) = client.told("workspace/applyEdit")
    line = {"start": {"line": 1, "character": 0}, "end": {"line": 2, "character": 0}}
    assert applied["edit"]["changes"] == {uri(file): [{"range": line, "newText": ""}]}


# An editor knows of its own writes without watching, so a report of the open file proves nothing.
@pytest.mark.parametrize(("reported", "includers"), [("main.cpp", 2), ("a.h", 1)])
def test_a_save_searches_the_disk_until_the_watcher_has_proved_itself(root, reported, includers):
    write_files(root, PAIR | {"other/old.cpp": ""})
    with Client(root) as client:
        client.open(root / "main.cpp")
        client.changed(CHANGED, root / reported)
        client.settle()
        write_files(root, {"other/new.cpp": '#include "../a.h"\n'})
        client.notify("textDocument/didSave", {"textDocument": {"uri": uri(root / "main.cpp")}})
        assert len(client.references(root / "a.h", 1)) == includers


@pytest.mark.parametrize(("name", "capabilities"), [("helix", CAPABILITIES), ("plain", {})])
def test_where_the_editor_does_not_watch_a_change_is_found_with_no_save(root, name, capabilities):
    write_files(root, PAIR | {"b.h": "#pragma once\n", "a.h": '#pragma once\n#include "b.h"\n'})
    with Client(root, name=name, capabilities=capabilities) as client:
        client.open(root / "a.h")
        client.expect(root / "a.h")
        client.settle()
        write_files(root, {"b.h": '#pragma once\n#include "a.h"\n'})
        client.expect(root / "a.h", "include-cycle")
