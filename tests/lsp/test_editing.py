"""The standard requests, through a real server process."""

import json
import re
import shutil
from urllib.parse import unquote

import pytest

from support.client import CHANGED, CREATED, DELETED, Client, uri
from support.corpora import EXAMPLE
from support.projects import database, doxygen, needs_doxygen, write, write_files

PROJECT = """
    -- main.cpp --
    #include "lib/a.h"
    #include "lib/c.h"
    #ifdef DEBUG
    #include "lib/log.h"
    #endif
    #include "x.h"
    #include <vector>
    int main() {}
    -- other.cpp --
    /* 😀 */ #include "lib/a.h"
    -- lib/a.h --
    #pragma once
    #include "b.h"
    #include "c.h"
    -- lib/b.h --
    #pragma once
    int b;
    -- lib/c.h --
    #pragma once
    -- lib/log.h --
    -- one/x.h --
    -- two/x.h --
    """


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project").resolve()
    write(folder, PROJECT)
    with Client(folder, options={"commands": True, "inlayHintLines": 1, "noCompiler": True}) as client:
        client.ready()
        yield folder, client


def document(path):
    return {"textDocument": {"uri": uri(path)}}


def lines(first, last):
    return {"start": {"line": first - 1, "character": 0}, "end": {"line": last - 1, "character": 0}}


def applied(text, edits):
    parts = re.split(r"(?<=\n)", text)
    for edit in sorted(edits, key=lambda edit: -edit["range"]["start"]["line"]):
        start, end = (sum(map(len, parts[: at["line"]])) + at["character"] for at in edit["range"].values())
        text = text[: min(start, end)] + edit["newText"] + text[max(start, end) :]
    return text


def test_hover(shared):
    root, client = shared
    facts, caveats, links = client.hover(root / "main.cpp", 1).split("\n\n")
    assert facts.split("  \n") == [
        "**`lib/a.h`**",
        "Costs the build about 33%: 1 line in 1 unit",
        "Pulls in 3 files (1 line); 2 files (1 line) only through this line",
        "Included by 2 files · an edit rebuilds 2 of 2 translation units",
    ]
    assert "no compilation database" in caveats and "No compiler may be run" in caveats
    argument = re.search(r"\[Includers\]\(command:includemap.goToIncluder\?(.*?)\)", links)[1]
    assert json.loads(unquote(argument)) == [uri(root / "lib/a.h")]


@pytest.mark.parametrize(
    ("name", "line", "words"),
    [
        ("main.cpp", 2, "also comes through other lines"),
        ("main.cpp", 4, "Only if `defined(DEBUG)`"),
        ("main.cpp", 6, "- `one/x.h`\n- `two/x.h`"),
        ("main.cpp", 7, "system or external"),
        ("lib/b.h", 1, "Included by 1 file · an edit rebuilds 2 of 2"),
    ],
)
def test_other_hovers(shared, name, line, words):
    root, client = shared
    assert words in client.hover(root / name, line)


def test_other_lines_and_definitions_are_left_to_clangd(shared):
    root, client = shared
    assert client.hover(root / "main.cpp", 8) is client.references(root / "main.cpp", 8) is None
    assert client.at("prepareCallHierarchy", root / "main.cpp", 8) is None
    assert "definitionProvider" not in client.capabilities


def test_references_are_the_include_lines(shared):
    root, client = shared
    expected = [(uri(root / "lib/a.h"), 3), (uri(root / "main.cpp"), 2)]
    assert client.references(root / "main.cpp", 2) == client.references(root / "lib/c.h", 1) == expected


def test_links_have_utf16_columns(shared):
    root, client = shared
    (link,) = client.request("textDocument/documentLink", document(root / "other.cpp"))
    assert (link["target"], link["range"]["start"]["character"]) == (uri(root / "lib/a.h"), 18)


def test_lens_and_hints_are_quiet_where_there_is_little_to_say_and_can_be_turned_off(shared):
    root, client = shared

    def lenses(name):
        return [
            one["command"]["title"] for one in client.request("textDocument/codeLens", document(root / name))
        ]

    def hints():
        found = client.request("textDocument/inlayHint", document(root / "main.cpp") | {"range": lines(1, 9)})
        return [(one["position"]["line"], one["label"]) for one in found]

    def turn(on):
        client.notify("workspace/didChangeConfiguration", {"settings": {"codeLens": on, "inlayHints": on}})

    assert (lenses("lib/b.h"), lenses("lib/log.h")) == (["1 includer", "3 dependents"], [])
    assert hints() == [(0, "about 33% of the build · +1 line")]
    turn(False)
    assert lenses("lib/b.h") == hints() == []
    turn(True)


def test_call_hierarchy(shared):
    root, client = shared
    (item,) = client.at("prepareCallHierarchy", root / "main.cpp", 1)
    incoming = client.request("callHierarchy/incomingCalls", {"item": item})
    outgoing = client.request("callHierarchy/outgoingCalls", {"item": item})
    assert [call["from"]["name"] for call in incoming] == ["main.cpp", "other.cpp"]
    assert [(call["to"]["name"], call["fromRanges"][0]["start"]["line"]) for call in outgoing] == [
        ("b.h", 1),
        ("c.h", 2),
    ]


def test_our_own_requests(shared):
    root, client = shared
    main, header = uri(root / "main.cpp"), uri(root / "lib/b.h")
    dependents = client.request("includemap/dependents", {"file": header})
    assert [(one["file"]["path"], one["distance"], one["file"]["unit"]) for one in dependents] == [
        ("lib/a.h", 1, False),
        ("main.cpp", 2, True),
        ("other.cpp", 2, True),
    ]
    chain = client.request("includemap/why", {"file": main, "header": header})["chain"]
    assert [(one["file"]["path"], one["line"]) for one in chain] == [
        ("main.cpp", 1),
        ("lib/a.h", 2),
        ("lib/b.h", None),
    ]
    assert client.request("includemap/costliest", {"view": "all"})["headers"][0]["saved"] == 2
    graph = client.request("includemap/graph", {"file": header, "direction": "includers", "depth": 2})
    assert (len(graph["nodes"]), len(graph["links"])) == (4, 3)


def test_a_client_without_markdown_gets_clean_text():
    with Client(EXAMPLE, capabilities={}) as client:
        client.ready()
        text = client.hover(EXAMPLE / "app/main.cpp", 9)
    assert "Pulls in" in text
    assert not re.search(r"[*`\[]|command:", text)


def test_a_brief_stays_text_and_docs_alone_say_at_least(root):
    brief = "[x](command:evil) &lt;img src=x&gt; **b** https://e.example"
    for path in EXAMPLE.glob("docs/html/*.map"):
        write_files(root, {path.name: re.sub(r'title="[^"]*"', f'title="{brief}"', path.read_text())})
    with Client(root) as client:
        client.open(root / "new.cpp", '#include "bus.hpp"\n#include "sensors/sensor.hpp"\n')
        client.ready()
        hover = client.hover(root / "new.cpp", 2)
    assert r"\[x\](command\:evil) \<img src=x\> \*\*b\*\* https\://e.example" in hover
    assert re.search(r"Pulls in at least \d+ files;", hover)


def test_typing_a_cycle_warns_in_every_open_file_and_undoing_clears_it(root):
    write(root, PROJECT)
    a, b = root / "lib/a.h", root / "lib/b.h"
    with Client(root) as client:
        client.open(a)
        text = client.open(b)
        client.expect(b)
        # Ahead of the declaration. After it, the cycle works in either order and is not reported.
        client.edit(b, text.replace("int b;", '#include "a.h"\nint b;'))
        (warning,) = client.expect(b, "include-cycle")
        assert [one["location"]["uri"] for one in warning["relatedInformation"]] == [uri(b), uri(a)]
        client.expect(a, "include-cycle")
        client.close(b)
        client.expect(a)
        client.expect(b)


FIXES = [
    ('#include "a.h"\n#include "a.h" /* x\ny */\n// end\n', 2, "Remove", '#include "a.h"\n// end\n'),
    ('#include "A.H" // c\n', 1, 'Change to "a.h"', '#include "a.h" // c\n'),
    ('#include "x.h"\n', 1, 'Change to "two/x.h"', '#include "two/x.h"\n'),
    ('#include "lib/moved.h"\n', 1, 'Change to "new/moved.h"', '#include "new/moved.h"\n'),
    ("// Licence\n\nstruct S {};\n", 1, "Add #pragma once", "// Licence\n\n#pragma once\n\nstruct S {};\n"),
    ('#include "A.H"\n', 1, "Silence", '#include "A.H"  // includemap: ignore[include-case]\n'),
]


@pytest.mark.parametrize(("before", "line", "title", "after"), FIXES, ids=[fix[2] for fix in FIXES])
def test_a_quick_fix_mends_the_fault_and_keeps_line_endings(root, before, line, title, after):
    before, after = (text.replace("\n", "\r\n") for text in (before, after))
    write_files(root, dict.fromkeys(["a.h", "one/x.h", "two/x.h", "new/moved.h"], "#pragma once\n"))
    write_files(root, {"f.h": before, "g.h": '#include "f.h"\n', "m.cpp": '#include "f.h"\n#include "g.h"\n'})
    database(root, "", "m.cpp")
    with Client(root) as client:
        client.open(file := root / "f.h")
        client.until(lambda: client.diagnostics.get(uri(file)))
        request = document(file) | {"range": lines(line, line), "context": {"diagnostics": []}}
        (action,) = (
            one for one in client.request("textDocument/codeAction", request) if title in one["title"]
        )
        assert applied(before, action["edit"]["changes"][uri(file)]) == after
        client.edit(file, after)
        client.expect(file)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("lib/c.h", "lib/d.h", {"main.cpp": '"lib/d.h"', "lib/a.h": '"d.h"'}),
        ("lib/b.h", "base/b.h", {"lib/a.h": '"../base/b.h"'}),
        ("lib/a.h", "a.h", {"main.cpp": '"a.h"', "other.cpp": '"a.h"', "lib/a.h": '"lib/b.h" "lib/c.h"'}),
        ("lib", "core", {"main.cpp": '"core/a.h" "core/c.h" "core/log.h"', "other.cpp": '"core/a.h"'}),
    ],
)
def test_renaming_updates_the_includes(shared, old, new, expected):
    root, client = shared
    files = [{"oldUri": uri(root / old), "newUri": uri(root / new)}]
    changes = client.request("workspace/willRenameFiles", {"files": files})["changes"]
    assert {file: " ".join(edit["newText"] for edit in edits) for file, edits in changes.items()} == {
        uri(root / name): texts for name, texts in expected.items()
    }


def test_changes_on_disk_are_picked_up(root):
    write(root, PROJECT)
    with Client(root) as client:

        def includers():
            return [
                one["file"]["path"]
                for one in client.request("includemap/includers", {"file": uri(root / "one/x.h")})
            ]

        assert includers() == []
        database(root, "-Ione", "main.cpp")
        client.changed(CREATED, root / "compile_commands.json")
        assert includers() == ["main.cpp"]
        write_files(root, {"other.cpp": '#include "one/x.h"\n'})
        client.changed(CHANGED, root / "other.cpp")
        assert includers() == ["main.cpp", "other.cpp"]
        (root / "main.cpp").unlink()
        client.changed(DELETED, root / "main.cpp")
        assert includers() == ["other.cpp"]


def test_without_a_watcher_a_save_finds_new_files(root):
    write(root, PROJECT)
    with Client(root, capabilities={}) as client:
        client.open(root / "main.cpp")
        client.settle()
        write_files(root, {"new.cpp": '#include "lib/log.h"\n'})
        client.notify("textDocument/didSave", document(root / "main.cpp"))
        assert len(client.references(root / "main.cpp", 4)) == 2


@needs_doxygen
def test_regenerated_docs_are_picked_up_and_a_release_can_be_chosen(root):
    write_files(root, {"m.cpp": '#include "a.h"\n', "a.h": "/** @file\n@brief Old. */"})
    docs = doxygen(root)
    shutil.copytree(docs, root / "old")
    with Client(root) as client:
        client.settle()
        assert "Old." in client.hover(root / "m.cpp", 1)
        write_files(root, {"a.h": "/** @file\n@brief New. */"})
        client.changed(CHANGED, doxygen(root) / "a_8h.html")
        client.ready()
        assert "New." in client.hover(root / "m.cpp", 1)
        client.notify("workspace/didChangeConfiguration", {"settings": {"docSet": uri(root / "old")}})
        assert [one["path"] for one in client.ready()["docSets"] if one["used"]] == ["old"]
        assert "Old." in client.hover(root / "m.cpp", 1)


def test_the_whole_workspace_on_a_command():
    with Client(EXAMPLE) as client:
        assert client.request("includemap/checkWorkspace", {}) == {"findings": 4}
        assert len(client.diagnostics) == 4


def test_a_rename_says_which_includes_it_left_and_moves_a_link_and_not_its_target(root):
    write_files(
        root, {"a.c": '#include "x.h"\n#include "alias.h"\n', "one/x.h": "", "two/x.h": "", "real.h": ""}
    )
    (root / "alias.h").symlink_to("real.h")
    with Client(root) as client:

        def rename(old, new):
            files = [{"oldUri": uri(root / old), "newUri": uri(root / new)}]
            return client.request("workspace/willRenameFiles", {"files": files})

        assert rename("one/x.h", "one/y.h") is None
        assert rename("real.h", "other.h") is None
        assert [one["message"] for one in client.told("window/showMessage")] == [
            'includemap: Left "x.h" in a.c:1: which file it means is not certain.',
            "includemap: Left the includes that pass through the link alias.h: point it at the new place.",
        ]
        assert list(rename("alias.h", "second.h")["changes"]) == [uri(root / "a.c")]
