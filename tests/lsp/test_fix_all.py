"""Fix All and the quick fixes that go with it, through a real server."""

import pytest

from includemap.vfs.text import replace_spans
from support.client import Client, uri
from support.projects import write_files

INVOKED, AUTOMATIC = 1, 2
ON_SAVE = {"only": ["source.fixAll"], "triggerKind": AUTOMATIC}
HINTS_TOO = {"only": ["source.fixIncludes"], "triggerKind": INVOKED}
FILES = {
    "net/socket.h": "#pragma once\nstruct Socket {};\n",
    "main.cpp": "",
    "latin.cpp": '#include "net\\socket.h" // é\n#include "net/socket.h"\nSocket é;\n'.encode("latin-1"),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("fix").resolve()
    write_files(root, FILES)
    return root


@pytest.fixture(scope="module")
def client(root):
    with Client(root) as client:
        client.settle()
        yield client


def actions(client, path, line=1, **context):
    at = {"line": line - 1, "character": 0}
    params = {"textDocument": {"uri": uri(path)}, "range": {"start": at, "end": at}}
    return client.request("textDocument/codeAction", params | {"context": {"diagnostics": [], **context}})


def after(text, action):
    (edits,) = action["edit"]["changes"].values()
    places = (
        [one["range"][end][key] for end in ("start", "end") for key in ("line", "character")] for one in edits
    )
    return replace_spans(text, [(tuple(at), one["newText"]) for at, one in zip(places, edits, strict=True)])


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_on_save_the_unsaved_text_gets_every_safe_fix_at_once(client, root, end):
    text = '/*😀*/ #include "NET\\socket.h"\n#include <map>\n#include <map>\nSocket s;\n#include <map>'
    text = client.open(root / "main.cpp", text.replace("\n", end))
    (action,) = actions(client, root / "main.cpp", **ON_SAVE)
    assert action["kind"] == "source.fixAll.includemap"
    assert action["kind"] in client.capabilities["codeActionProvider"]["codeActionKinds"]
    fixed = after(text, action)
    assert fixed == '/*😀*/ #include "net/socket.h"\n#include <map>\nSocket s;\n'.replace("\n", end)
    client.edit(root / "main.cpp", fixed)
    assert actions(client, root / "main.cpp", **ON_SAVE) == []
    assert (root / "main.cpp").read_text() == ""


def test_a_hint_is_fixed_only_by_the_action_that_says_so(client, root):
    text = client.open(root / "main.cpp", '#ifdef _WIN32\n#include "net\\socket.h"\nSocket s;\n#endif\n')
    assert actions(client, root / "main.cpp", **ON_SAVE) == []
    (action,) = actions(client, root / "main.cpp", **HINTS_TOO)
    assert after(text, action) == text.replace("\\", "/")


def test_a_menu_of_all_kinds_has_it_and_a_move_of_the_cursor_does_not(client, root):
    client.open(root / "main.cpp", "#include <map>\n#include <map>\nstd::map<int, int> m;\n")
    assert actions(client, root / "main.cpp", 3, triggerKind=AUTOMATIC) == []
    assert (
        actions(client, root / "main.cpp", 3, triggerKind=INVOKED)[0]["title"] == "Fix all include problems"
    )


def test_a_file_that_the_editor_would_damage_is_written_by_the_server(client, root):
    client.open(root / "latin.cpp")
    assert actions(client, root / "latin.cpp", **ON_SAVE) == []
    (action,) = actions(client, root / "latin.cpp", **HINTS_TOO)
    client.request("workspace/executeCommand", action["command"])
    assert (root / "latin.cpp").read_bytes() == '#include "net/socket.h" // é\nSocket é;\n'.encode("latin-1")
