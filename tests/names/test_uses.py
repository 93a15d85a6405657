"""What an include is for, as the commands, the hover, the lens and heavy-include say it."""

import os

from includemap.features.hover import hover
from includemap.features.split import split_lens
from includemap.features.uses import uses_of
from includemap.lsp.markdown import as_markdown
from includemap.workspace.name_store import NameStore, with_names
from support.client import CHANGED, Client, uri
from support.projects import cli_json, database, load, load_with_costs, needs_gxx, write, write_files
from support.trimming import wait_for

PROJECT = """
    -- db.h --
    #pragma once
    // A Status is returned.
    class Status {};
    struct Slice {};
    int open(), shut(), sync_all();
    -- holder.h --
    #pragma once
    #include "db.h"
    struct Holder { Status* last; };
    -- getter.h --
    #pragma once
    #include "db.h"
    inline int size(Status* one) { return sizeof *one; }
    -- main.cpp --
    #include "db.h"
    #include <map>
    #include <string>
    #include <some/library.h>
    Status a; Slice b; int c = open() + shut() + sync_all(); std::string d;
    """


def test_the_commands_give_the_names(root):
    write(root, PROJECT)
    rows = cli_json(root, "includes", "main.cpp")["includes"]
    assert [one["uses"] for one in rows] == [
        ["Slice", "Status", "open", "shut", "sync_all"],
        [],
        ["std::string"],
        None,
    ]
    rows = cli_json(root, "includers", "db.h")["includers"]
    assert {one["path"]: len(one["uses"]) for one in rows} == {"getter.h": 1, "holder.h": 1, "main.cpp": 5}


def test_the_hover(root):
    write(root, PROJECT)
    bare = load(root)
    index = with_names(bare, bare.scans)

    def said(file, line, index=index):
        found = hover(index, f"{root}/{file}", line)
        found = found._replace(uses=uses_of(index, found.inclusion, with_lines=True))
        paragraphs = as_markdown(found, [], [], os.path.basename).split("\n\n")
        return next((one for one in paragraphs if one.startswith("Uses ")), None)

    assert said("main.cpp", 1) == "Uses [`Slice`](db.h#L4), [`Status`](db.h#L3) and 3 more"
    assert said("main.cpp", 2) == "Uses nothing from it"
    assert said("holder.h", 2).endswith("Only by pointer: a forward declaration would do")
    assert said("getter.h", 2) == "Uses [`Status`](db.h#L3)"
    assert said("main.cpp", 4) is said("main.cpp", 1, bare) is None


def test_names_follow_the_disk_and_the_buffers(root):
    write(root, PROJECT)
    index, store, file = load(root), NameStore(), f"{root}/main.cpp"

    def declared(texts):
        return set(store.with_names(index, [file], texts).names.files[f"{root}/db.h"].declared)

    assert "Status" in declared({})
    assert declared({f"{root}/db.h": "int typed();"}) == {"typed"}
    write_files(root, {"db.h": b"\xef\xbb\xbfint saved();\r\n// \xe9\r\n"})
    assert declared({}) == {"saved"}


BIG = "#pragma once\nstruct Big {};\n" + "int filler();\n" * 10_000


@needs_gxx
def test_the_lens_names_what_most_includers_want(root):
    users = {f"user{number}.cpp": '#include "db.h"\nStatus s;\n' for number in range(4)}
    header = '#pragma once\n#include "big.h"\nstruct Status {};\nstruct Db { Big big; };\n'
    write_files(root, users | {"big.h": BIG, "db.h": header, "all.cpp": '#include "db.h"\nDb db;\n'})
    database(root, "", *users, "all.cpp")

    def lens():
        index = load_with_costs(root)
        return split_lens(with_names(index, index.scans), f"{root}/db.h")

    assert lens().startswith("4 of 5 includers use only Status: a split saves up to 40,0")
    with Client(root) as client:
        client.open(root / "db.h")
        document = {"textDocument": {"uri": uri(root / "db.h")}}
        wait_for(lambda: "use only Status" in str(client.request("textDocument/codeLens", document)), 60)
    write_files(root, {"db.h": header.replace("Status {}", "Status { Big big; }")})
    assert lens() == ""


@needs_gxx
def test_a_heavy_line_is_marked_only_with_something_to_do(root):
    write_files(root, {"big.h": BIG} | {f"{name}.cpp": '#include "hub.h"\n' for name in "abc"})
    database(root, "", "a.cpp", "b.cpp", "c.cpp")

    def advice(code):
        write_files(root, {"hub.h": f'#pragma once\n#include "big.h"\n{code}\n'})
        return "".join(one["message"] for one in cli_json(root, "check")["diagnostics"])

    assert advice("struct Hub { Big big; };") == ""
    assert "only by pointer" in advice("struct Hub { Big* big; };")
    assert "uses nothing" in advice("struct Hub {};")


@needs_gxx
def test_a_plain_check_parses_no_large_part_of_a_project_for_a_hint(root):
    parts = {f"parts/p{number}.h": f"#pragma once\nint part{number}();\n" for number in range(300)}
    hub = {"hub.h": '#pragma once\n#include "big.h"\nstruct Hub {};\n'}
    write_files(root, parts | hub | {"big.h": BIG} | {f"{name}.cpp": '#include "hub.h"\n' for name in "abc"})

    def codes(*options):
        return [one["code"] for one in cli_json(root, "check", *options)["diagnostics"]]

    assert codes() == ["heavy-include"]
    write_files(root, {"big.h": BIG + "".join(f'#include "{name}"\n' for name in parts)})
    assert codes() == []
    assert codes("--select", "heavy-include") == ["heavy-include"]


def test_names_follow_the_first_hover_and_each_edit(root):
    files, main = write(root, PROJECT), root / "main.cpp"
    with Client(root) as client:
        client.open(main)
        client.expect(main, "unused-include")
        assert "and 3 more" in client.hover(main, 1)
        client.edit(main, files["main.cpp"] + "std::map<int, int> table;\n")
        client.until(lambda: not client.diagnostics[uri(main)])
        wait_for(lambda: "Uses `std::map`" in client.hover(main, 2))


def test_a_hint_stays_while_its_line_does_and_is_never_left_on_another(root):
    text = '#include "a.h"\nint main() {}\n'
    write_files(root, {"a.h": "#pragma once\nstruct A {};\n", "main.cpp": text})
    main = root / "main.cpp"

    def lines_after(edited):
        del client.diagnostics[uri(main)]
        client.edit(main, edited)
        client.until(lambda: uri(main) in client.diagnostics)
        return [one["range"]["start"]["line"] for one in client.diagnostics[uri(main)]]

    with Client(root) as client:
        client.open(main)
        client.expect(main, "unused-include")
        assert lines_after(f"{text}// typed\n") == [0]
        assert 0 not in lines_after(f"\n{text}")
        client.expect(main, "unused-include")
        assert client.diagnostics[uri(main)][0]["range"]["start"]["line"] == 1


def test_a_hover_follows_a_saved_header_whose_includes_and_size_are_the_same(root):
    write_files(root, {"a.h": "#pragma once\nstruct A {};\n", "main.cpp": '#include "a.h"\nA a;\nB b;\n'})
    main = root / "main.cpp"
    with Client(root) as client:
        client.open(main)
        wait_for(lambda: "Uses [`A`]" in client.hover(main, 1))
        write_files(root, {"a.h": "#pragma once\nstruct B {};\n"})
        client.changed(CHANGED, root / "a.h")
        client.ready()
        assert "Uses [`A`]" not in client.hover(main, 1)
        wait_for(lambda: "Uses [`B`]" in client.hover(main, 1))


def test_a_hint_follows_an_unsaved_edit_of_a_header_and_its_closing(root):
    write_files(root, {"a.h": "#pragma once\nstruct A {};\n", "main.cpp": '#include "a.h"\nA a;\n'})
    main, header = root / "main.cpp", root / "a.h"
    with Client(root) as client:
        client.open(main)
        client.open(header)
        wait_for(lambda: "Uses [`A`]" in client.hover(main, 1), 20)
        client.edit(header, "#pragma once\nstruct B {};\n")
        client.expect(main, "unused-include")
        client.close(header)
        client.until(lambda: not client.diagnostics[uri(main)])
