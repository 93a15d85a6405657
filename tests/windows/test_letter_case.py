"""Renames and fixes on a disk that ignores case, in the URIs that VS Code sends. Wine gives both."""

import os
import re
import subprocess

import pytest

from support.client import CHANGED, CREATED, DELETED, Client
from support.projects import cli_json, database, once_free, write_files

FILES = {
    "App/main.cpp": '#include "../Lib/Widget.h"\n',
    "App/sloppy.cpp": '#include "../lib/WIDGET.h"\n',
    "Lib/Widget.h": "#pragma once\n",
}
on_windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


@pytest.fixture
def project(root):
    (project := root / "My Prøject").mkdir()
    if not (root / "MY Prøject").exists():
        pytest.skip("needs a disk that ignores case")
    write_files(project, FILES)
    return project


def uri(path):
    """With the drive as `c%3A`."""
    return re.sub(r"^file:///(\w):", lambda drive: f"file:///{drive[1].lower()}%3A", path.as_uri())


def edits_for_rename(client, old, new):
    files = [{"oldUri": uri(old), "newUri": uri(new)}]
    changes = client.request("workspace/willRenameFiles", {"files": files})["changes"]
    return {file: [edit["newText"] for edit in edits] for file, edits in changes.items()}


@pytest.mark.parametrize(
    ("old", "new", "written"),
    [
        ("Lib/Widget.h", "Lib/Gadget.h", '"../Lib/Gadget.h"'),
        ("Lib/Widget.h", "Lib/widget.h", '"../Lib/widget.h"'),
        ("Lib", "LIB", '"../LIB/Widget.h"'),
        ("lib/widget.H", "app/Widget.h", None),
    ],
)
def test_a_rename_rewrites_each_spelling(project, old, new, written):
    with Client(uri(project)) as client:
        edits = edits_for_rename(client, project / old, project / new)
    written = written or '"Widget.h"'
    assert edits == {uri(project / "App" / name): [written] for name in ("main.cpp", "sloppy.cpp")}


def test_the_wrong_case_is_reported_and_mended_though_the_disk_opens_it(project):
    file = uri(project / "App/sloppy.cpp")
    with Client(uri(project)) as client:
        client.open(file, FILES["App/sloppy.cpp"])
        (warning,) = client.expect(file, "include-case")
        request = {"textDocument": {"uri": file}, "range": warning["range"], "context": {"diagnostics": []}}
        fix, *_ = client.request("textDocument/codeAction", request)
        (edit,) = fix["edit"]["changes"][file]
        assert edit["newText"] == '"../Lib/Widget.h"'
        client.edit(file, FILES["App/main.cpp"])
        client.expect(file)


@pytest.mark.parametrize("as_one_change", [False, True])
def test_a_rename_of_case_alone_is_followed(project, as_one_change):
    file, old, new = uri(project / "App/main.cpp"), project / "Lib/Widget.h", project / "Lib/widget.h"
    with Client(uri(project)) as client:
        client.open(file, FILES["App/main.cpp"])
        client.settle()
        once_free(old.rename, project / "aside")  # Wine 8 takes the direct rename as nothing to do
        (project / "aside").rename(new)
        if as_one_change:
            client.changed(CHANGED, uri(old))
        else:
            client.changed(DELETED, uri(old))
            client.changed(CREATED, uri(new))
        (warning,) = client.expect(file, "include-case")
        assert '"../Lib/widget.h"' in warning["message"]
        assert client.ready()["files"] == 3


def test_a_file_opened_in_another_case_is_the_same_file(project):
    with Client(uri(project)) as client:
        client.open(file := uri(project / "LIB/widget.H"), "#pragma once\n")
        assert len(client.references(file, 1)) == 2
        assert client.ready()["files"] == 3


def test_a_database_in_another_case_names_the_same_files(project):
    write_files(project, {"App/main.cpp": "#include <Widget.h>\n", "Other/Widget.h": ""})
    database(project, "-ILIB", "app/MAIN.cpp")
    assert cli_json(project, "impact", project / "lib/widget.h")["translation_units"] == [
        "App/main.cpp",
        "App/sloppy.cpp",
    ]


@on_windows
def test_a_junction_is_a_link_and_not_a_second_folder(project):
    command = ["cmd", "/c", "mklink", "/J", project / "Again", project / "Lib"]
    if subprocess.run(command, capture_output=True).returncode or not (project / "Again/Widget.h").exists():
        pytest.skip("this system cannot make a junction")
    with Client(uri(project)) as client:
        assert client.ready()["files"] == 3
