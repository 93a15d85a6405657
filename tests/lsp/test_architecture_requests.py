from support.client import Client, uri
from support.histories import commit
from support.projects import cli_json, write, write_files

PROJECT = """
    -- app/a.cpp --
    #include "../core/c.h"
    -- app/b.cpp --
    #include "../core/c.h"
    -- app/app.h --
    -- core/c.h --
    #pragma once
    """
BACK = '#pragma once\n#include "../app/app.h"\n'


def test_the_architecture_follows_an_unsaved_edit(root):
    write(root, PROJECT)
    with Client(root) as client:
        client.open(root / "core/c.h")
        assert client.request("includemap/architecture", {})["tangles"] == []
        client.edit(root / "core/c.h", BACK)
        found = client.request("includemap/architecture", {"inside": ["gone"]})
        assert (found["inside"], found["tangles"]) == ([], [["app", "core"]])
        assert [(one["from"], one["cut"]) for one in found["dependencies"]] == [
            ("app", False),
            ("core", True),
        ]
        (line,) = client.request("includemap/includesBetween", {"includers": ["core"], "included": ["app"]})
        assert (line["file"]["path"], line["line"], line["to"]) == ("core/c.h", 2, "app/app.h")


def test_a_review_gives_places_that_exist_today(root):
    write(root, PROJECT)
    commit(root)
    write_files(root, {"core/c.h": BACK})
    (root / "app/b.cpp").unlink()
    with Client(root) as client:
        review = client.request("includemap/review", {"folder": uri(root)})
    assert review["base"] == "main"
    assert [(one["site"]["file"]["id"], one["site"]["line"]) for one in review["added"]] == [
        (uri(root / "core/c.h"), 2)
    ]
    assert [(one["path"], one["site"]) for one in review["removed"]] == [("app/b.cpp", None)]
    assert [one["cycle"] for one in review["dependencies"]] == [["core", "app", "core"]]
    printed = cli_json(root, "review", "main")
    assert review["estimate"] is True
    for key in ("lines_before", "lines_after", "estimate", "summary", "edited"):
        assert review[key] == printed[key]
    for ours, theirs in zip(printed["new_findings"], review["newFindings"], strict=True):
        assert ours.items() <= theirs.items()
    assert printed["added"][0].items() <= review["added"][0].items()
