"""Fix All and the quick fixes that go with it, through a real server."""

import pytest

from includemap.vfs.text import replace_spans
from support.client import Client, uri
from support.projects import database, write_files
from support.trimming import wait_for

INVOKED, AUTOMATIC = 1, 2
ON_SAVE = {"only": ["source.fixAll"], "triggerKind": AUTOMATIC}
HINTS_TOO = {"only": ["source.fixIncludes"], "triggerKind": INVOKED}
FILES = {
    "net/socket.h": "#pragma once\nstruct Socket {};\n",
    "main.cpp": "",
    "pixel.h": "#pragma once\nstruct Pixel {};\n",
    "clock.h": "#pragma once\nstruct Clock {};\n",
    "frame.h": '#pragma once\n#include "pixel.h"\n#include "clock.h"\nstruct Frame {};\n',
    "draw.cpp": '#include "frame.h"\nFrame frame;\nPixel pixel;\n',
    "window.cpp": "#include <Widgets>\nButton button;\n",
    "../sdk/Widgets": '#include "button.h"\n#include "label.h"\n#include "menu.h"\n',
    **{f"../sdk/{name.lower()}.h": f"struct {name} {{}};\n" for name in ("Button", "Label", "Menu")},
    "latin.cpp": '#include "net\\socket.h" // é\n#include "net/socket.h"\nSocket é;\n'.encode("latin-1"),
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("fix").resolve() / "project"
    write_files(root, FILES)
    database(root, "-isystem ../sdk", "main.cpp", "draw.cpp", "window.cpp", "latin.cpp")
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


def titles(client, path, line):
    return [one["title"] for one in actions(client, path, line, only=["quickfix"])]


def test_an_unused_line_is_faded_and_is_removed_or_left_to_the_compiler(client, root):
    client.open(root / "frame.h")
    hints = client.expect(root / "frame.h", "unused-include", "unused-include")
    assert [(one["severity"], one["tags"]) for one in hints] == [(4, [1])] * 2
    assert titles(client, root / "frame.h", 2)[:-1] == ["Try to Remove This Include"]
    assert titles(client, root / "frame.h", 3)[:-1] == ["Remove the unused include"]
    client.close(root / "frame.h")


def test_fix_all_names_what_the_file_takes_and_then_removes_what_brought_it(client, root):
    text = client.open(root / "main.cpp", '#include "frame.h"\n\nPixel pixel;\n')
    assert actions(client, root / "main.cpp", **ON_SAVE) == []
    (action,) = actions(client, root / "main.cpp", **HINTS_TOO)
    assert after(text, action) == '#include "pixel.h"\n\nPixel pixel;\n'
    client.close(root / "main.cpp")


def test_a_librarys_umbrella_is_offered_to_be_narrowed(client, root):
    client.open(root / "window.cpp")
    wait_for(lambda: titles(client, root / "window.cpp", 1) == ["Try to Narrow This Include"], 30)


def test_what_an_includer_takes(client, root):
    sites = [
        {"file": uri(root / name), "line": line}
        for name, line in (("draw.cpp", 1), ("frame.h", 2), ("draw.cpp", 2))
    ]
    assert client.request("includemap/uses", {"sites": sites}) == [["Frame"], [], None]
    (item,) = client.at("prepareCallHierarchy", root / "frame.h", 1)
    (call,) = client.request("callHierarchy/incomingCalls", {"item": item})
    assert call["from"]["detail"] == "uses Frame"
