"""Renames and quick fixes through a real server, in files that an editor would damage."""

import pytest

from support.client import CAPABILITIES, Client, uri
from support.encodings import SAFE_IN_AN_EDITOR, SAVED, in_each_form
from support.projects import write_files
from support.trimming import tree

OLD, NEW = '#include "old.h"\n', '#include "new.h"\n'
UNSAFE = [f"{form}.c" for form in SAVED if form not in SAFE_IN_AN_EDITOR]


def files(root, old="old.h", new="new.h"):
    return {"files": [{"oldUri": uri(root / old), "newUri": uri(root / new)}]}


def handed(client, params, method="workspace/willRenameFiles"):
    edit = client.request(method, params) or {"changes": {}}
    return {file.rpartition("/")[2] for file in edit["changes"]}


def rename(client, root, old="old.h", new="new.h"):
    (root / old).rename(root / new)
    client.notify("workspace/didRenameFiles", files(root, old, new))
    client.ready()


def messages(client):
    return " ".join(one["message"] for one in client.told("window/showMessage"))


def as_vs_code_shows(data):
    text = data.decode("utf-16" if data[0] >= 0xFE else "utf-8-sig", "replace")
    return text.replace("\r\n", "\n")


@pytest.mark.parametrize("is_open", [False, True])
def test_the_editor_gets_only_what_it_can_save_and_we_write_the_rest_after_the_rename(root, is_open):
    before = in_each_form("{}.c", OLD) | {"old.h": b""}
    write_files(root, before)
    with Client(root) as client:
        for name, data in in_each_form("{}.c", OLD).items() if is_open else ():
            client.open(root / name, as_vs_code_shows(data))
        assert handed(client, files(root)) == {"bom.c", "plain.c"}
        assert tree(root) == before  # it may still be cancelled
        rename(client, root)
        after = in_each_form("{}.c", NEW)
        assert [name for name in UNSAFE if tree(root)[name] != after[name]] == []
        assert "in 6 files on disk" in messages(client)
        rename(client, root, "new.h", "old.h")  # an undo, which is not announced
        assert tree(root) == before


def test_a_rename_that_fails_or_whose_edits_are_skipped_changes_nothing(root):
    write_files(root, {"a.c": SAVED["latin1"](OLD), "old.h": ""})
    with Client(root) as client:
        handed(client, files(root))
        client.notify("workspace/didRenameFiles", files(root))
        handed(client, files(root))
        client.request("includemap/skipRename", files(root))
        rename(client, root)
    assert (root / "a.c").read_bytes() == SAVED["latin1"](OLD)


def test_a_file_that_moves_is_written_at_its_new_place_and_a_read_only_one_holds_up_no_other(root):
    text = '/* é */ #include "../{}/old.h"\n'
    write_files(
        root, {name: text.format("lib").encode("latin-1") for name in ("lib/a.c", "app/b.y", "app/c.c")}
    )
    write_files(root, {"lib/old.h": ""})
    (root / "app/c.c").chmod(0o444)
    with Client(root) as client:
        assert handed(client, files(root, "lib", "core")) == set()
        rename(client, root, "lib", "core")
        assert "app/c.c: read-only" in messages(client)
    assert (root / "app/b.y").read_bytes() == text.format("core").encode("latin-1")
    assert (root / "core/a.c").read_bytes() == '/* é */ #include "old.h"\n'.encode("latin-1")


def test_unsaved_text_is_edited_in_the_editor_unless_the_editor_has_lost_bytes_of_it(root):
    data = SAVED["latin1"](OLD)
    write_files(root, {"lost.c": data, "read.c": data, "old.h": ""})
    with Client(root) as client:
        client.open(root / "lost.c", "int more;\n" + data.decode(errors="replace"))
        client.open(root / "read.c", "int more;\n" + data.decode("latin-1"))
        assert handed(client, files(root)) == {"read.c"}
        assert "unsaved text of lost.c keeps the old includes" in messages(client)
        rename(client, root)
    assert tree(root) == {"lost.c": SAVED["latin1"](NEW), "read.c": data, "new.h": b""}


def test_utf8_that_the_editor_reads_as_something_else_is_not_given_to_it(root):
    write_files(root, {"a.c": SAVED["plain"](OLD), "old.h": ""})
    with Client(root) as client:
        client.open(root / "a.c", SAVED["plain"](OLD).decode("cp932"))
        assert handed(client, files(root)) == set()


def test_a_client_can_say_that_it_alters_what_it_saves_and_what_else_is_unsaved(root):
    write_files(root, {"a.c": OLD, "b.y": OLD, "old.h": ""})
    more = {"altersOnSave": True, "unsaved": [{"uri": uri(root / "b.y"), "text": f"%{{\n{OLD}"}]}
    with Client(root) as client:
        changes = client.request("includemap/willRename", files(root) | more)["changes"]
        assert {file: edit["range"]["start"]["line"] for file, (edit,) in changes.items()} == {
            uri(root / "b.y"): 1
        }
        rename(client, root)
    assert tree(root) == {"a.c": NEW.encode(), "b.y": OLD.encode(), "new.h": b""}


def test_a_client_that_will_not_report_the_rename_is_told_what_is_left(root):
    write_files(root, {"a.c": SAVED["gbk"](OLD), "old.h": ""})
    able = CAPABILITIES | {"workspace": {"fileOperations": {"willRename": True}}}
    with Client(root, capabilities=able) as client:
        assert handed(client, files(root)) == set()
        assert "Did not update the includes in a.c" in messages(client)


def fixes(client, path, line):
    spot = {"line": line - 1, "character": 0}
    params = {"textDocument": {"uri": uri(path)}, "range": {"start": spot, "end": spot}}
    return client.request("textDocument/codeAction", params | {"context": {"diagnostics": []}})


def test_a_quick_fix_is_written_where_the_editor_would_damage_the_file(root):
    write_files(root, in_each_form("{}.c", OLD * 2) | {"old.h": "#pragma once\n"})
    with Client(root) as client:
        client.ready()
        for form, save in SAVED.items():
            client.open(root / f"{form}.c", as_vs_code_shows(save(OLD * 2)))
            fix = fixes(client, root / f"{form}.c", 2)[0]
            assert ("edit" in fix) == (form in SAFE_IN_AN_EDITOR)
            if "edit" not in fix:
                client.request("workspace/executeCommand", fix["command"])
                assert (root / f"{form}.c").read_bytes() == save(OLD)
        assert client.told("workspace/applyEdit") == []


def test_a_fix_lands_in_the_right_column_of_a_line_in_another_encoding(root):
    text = '/* 日本語 */ #include "sub{}old.h"\n'
    write_files(root, {"a.c": text.format("\\").encode("cp932"), "sub/old.h": "#pragma once\n"})
    with Client(root) as client:
        client.open(root / "a.c", text.format("\\"))
        client.ready()
        client.request("workspace/executeCommand", fixes(client, root / "a.c", 1)[0]["command"])
    assert (root / "a.c").read_bytes() == text.format("/").encode("cp932")
