"""Trimming through a real server process."""

import psutil
import pytest

from support import client as protocol
from support.client import Client, ResponseError, uri
from support.projects import needs_gxx, write_files
from support.trimming import launcher, project, tree, wait_for

pytestmark = needs_gxx

TEXT = """
-- heavy.h --
#pragma once
struct Heavy {};
HEAVY
-- api.h --
#pragma once
#include "heavy.h"
int api();
-- a.cpp --
#include "api.h"
Heavy a; int n = api();
-- b.cpp --
#include "api.h"
int b = api();
"""


def actions(client, path, line, **context):
    spot = {"line": line - 1, "character": 3}
    params = {"textDocument": {"uri": uri(path)}, "range": {"start": spot, "end": spot}}
    return client.request("textDocument/codeAction", params | {"context": {"diagnostics": [], **context}})


def lines_changed(changes):
    return {
        file.rpartition("/")[2]: [
            (one["range"]["start"]["line"], one["range"]["end"]["line"], one["newText"]) for one in own
        ]
        for file, own in changes.items()
    }


EXPECTED = {"api.h": [(1, 2, "")], "a.cpp": [(1, 1, '#include "heavy.h"\n')]}


def test_a_line_ends_in_edits_or_in_the_compilers_reason(root):
    project(root, TEXT)
    before = tree(root)
    with Client(root, options={"commands": True}) as client:
        client.open(root / "api.h")
        client.ready()
        (action,) = actions(client, root / "api.h", 2)
        assert (action["title"], action["command"]["command"]) == (
            "Try to Remove This Include",
            "includemap.tryToRemove",
        )
        assert (
            actions(client, root / "api.h", 3) == actions(client, root / "api.h", 2, only=["quickfix"]) == []
        )
        heavy = {
            "code": "heavy-include",
            "message": "",
            "range": {end: {"line": 1, "character": 0} for end in ("start", "end")},
        }
        assert (
            actions(client, root / "api.h", 2, only=["quickfix"], diagnostics=[heavy])[0]["kind"]
            == "quickfix"
        )

        result = client.request("includemap/trim", action["command"]["arguments"][0] | {"workDoneToken": "t"})
        assert lines_changed(result["changes"]) == EXPECTED
        assert result["linesBefore"] - result["linesAfter"] == 101
        assert any("Proving" in one["value"].get("message", "") for one in client.told("$/progress"))
        client.request("includemap/confirmTrim", {})
        client.edit(root / "api.h", "// more\n" + (root / "api.h").read_text())
        with pytest.raises(ResponseError, match=r"api\.h changed after the check"):
            client.request("includemap/confirmTrim", {})
        with pytest.raises(ResponseError, match=r"Save api\.h"):
            client.request("includemap/trim", {"file": uri(root)})
        client.close(root / "api.h")

        (kept,) = client.request("includemap/trim", {"file": uri(root / "b.cpp"), "line": 1})["kept"]
        assert "'api' was not declared" in kept["reason"]
        assert (kept["file"], kept["line"]) == (uri(root / "b.cpp"), 2)
    assert tree(root) == before


def test_a_line_is_added_after_a_last_line_that_has_no_end(root):
    """win.cpp is outside the build, so the header that it includes takes the line on."""
    text = TEXT + '-- win.cpp --\n#include "all.h"\nHeavy win;\n'
    project(root, text + '-- c.cpp --\n#include "all.h"\nint c = api();\n', outside=["win.cpp"])
    write_files(root, {"all.h": '#include "api.h"'})
    with Client(root) as client:
        client.ready()
        changes = client.request("includemap/trim", {"file": uri(root / "api.h"), "line": 2})["changes"]
    assert lines_changed(changes)["all.h"] == [(0, 1, '#include "api.h"\n#include "heavy.h"')]


def test_another_editor_is_asked_in_a_message(root, monkeypatch):
    project(root, TEXT)
    monkeypatch.setitem(protocol.ANSWERS, "window/showMessageRequest", {"title": "Apply"})
    with Client(root) as client:
        client.open(root / "api.h")
        client.ready()
        client.request("workspace/executeCommand", actions(client, root / "api.h", 2)[0]["command"])
        assert "saves the build 101 lines" in client.told("window/showMessageRequest")[0]["message"]
        assert lines_changed(client.told("workspace/applyEdit")[0]["edit"]["changes"]) == EXPECTED


@pytest.mark.parametrize("is_our_client", [False, True])
def test_no_edit_goes_to_an_editor_that_would_damage_one_of_the_files(root, monkeypatch, is_our_client):
    project(root, TEXT)
    write_files(root, {"a.cpp": (root / "a.cpp").read_bytes() + b"// caf\xe9"})
    old = (root / "a.cpp").read_bytes()
    monkeypatch.setitem(protocol.ANSWERS, "window/showMessageRequest", {"title": "Apply"})
    with Client(root) as client:
        client.open(root / "api.h")
        client.open(root / "a.cpp")
        client.ready()
        if is_our_client:
            result = client.request("includemap/trim", {"file": uri(root / "api.h"), "line": 2})
            assert (result["changes"], lines_changed(result["preview"])) == ({}, EXPECTED)
            client.request("includemap/applyTrim", {})
            with pytest.raises(ResponseError, match="changed after the check"):
                client.request("includemap/applyTrim", {})
        else:
            client.request("workspace/executeCommand", actions(client, root / "api.h", 2)[0]["command"])
        assert client.told("workspace/applyEdit") == []
    assert (root / "a.cpp").read_bytes() == old.replace(b"\n", b'\n#include "heavy.h"\n', 1)
    assert "heavy.h" not in (root / "api.h").read_text()


@pytest.mark.parametrize("options", [{"trusted": False}, {"noCompiler": True}])
def test_nothing_is_run_in_an_untrusted_workspace(root, tmp_path, options):
    project(root, TEXT, compiler=launcher(tmp_path, f"touch {tmp_path}/ran"))
    with Client(root, options=options) as client:
        client.open(root / "api.h")
        client.ready()
        assert actions(client, root / "api.h", 2) == []
        with pytest.raises(ResponseError, match="trusted workspace"):
            client.request("includemap/trim", {"file": uri(root)})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("how", ["stop", "cancel", "quit"])
def test_the_server_answers_meanwhile_and_the_compiler_ends_with_the_job(root, tmp_path, how):
    project(root, TEXT, compiler=launcher(tmp_path, f"echo $$ >> {tmp_path}/pids; exec sleep 100"))
    write_files(tmp_path, {"pids": ""})
    with Client(root) as client:
        client.open(root / "api.h")
        number = client.begin("includemap/trim", {"file": uri(root)})
        wait_for((tmp_path / "pids").read_text)
        assert "heavy.h" in client.hover(root / "api.h", 2)
        with pytest.raises(ResponseError, match="already"):
            client.request("includemap/trim", {"file": uri(root)})
        if how == "stop":
            client.request("includemap/stopTrim", {})
            assert "Stopped early" in client.finish(number)["remarks"][0]
        elif how == "cancel":
            client.notify("$/cancelRequest", {"id": number})
            with pytest.raises(ResponseError):
                client.finish(number)
        else:
            client.process.stdin.close()
        pids = (tmp_path / "pids").read_text().split()
        wait_for(lambda: not any(psutil.pid_exists(int(pid)) for pid in pids), seconds=20)
