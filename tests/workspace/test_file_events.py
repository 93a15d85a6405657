"""Which events change an index, and what each asks of the disk."""

import shutil
import subprocess

import pytest

from includemap.vfs import disk
from includemap.vfs.changes import Changes
from includemap.workspace.indexer import Indexer
from support.projects import cli, cli_json, database, edges, needs_git, write_files


class CountingDisk(disk.Disk):
    def __init__(self):
        self.listed, self.texts_read = [], []

    def entries(self, folder):
        self.listed.append(folder)
        return super().entries(folder)

    def contents(self, path, limit):
        self.texts_read.append(path)
        return super().contents(path, limit)


class Live:
    def __init__(self, root):
        self.disk = CountingDisk()
        self.indexer = Indexer([str(root)], disk=self.disk)
        self.index = self.indexer.load()

    def told(self, *paths):
        self.disk.listed, self.disk.texts_read = [], []
        self.index = self.indexer.apply(self.index, Changes(set(map(str, paths))))
        return self.index


@pytest.fixture(autouse=True)
def trust_new_stamps(monkeypatch):
    monkeypatch.setattr(disk, "_SETTLE_NS", 0)


def relink(link, target):
    link.unlink()
    link.symlink_to(target)


@pytest.mark.parametrize("name", ["build.log", "src/a.o", "src/a-3f2a.o.tmp", "src/notes.txt", "out/a.o.d"])
@needs_git
def test_an_event_that_touches_nothing_recorded_costs_nothing(root, name):
    write_files(root, {"src/a.cpp": '#include "a.h"\n', "src/a.h": "", "out/x.o": "", ".gitignore": "*.log"})
    subprocess.run(["git", "init", "-q", root], check=True)
    live = Live(root)
    first = live.index
    for change in (lambda: write_files(root, {name: "1"}), (root / name).touch, (root / name).unlink):
        change()
        assert live.told(root / name) is first
        assert live.disk.listed == live.disk.texts_read == []


def test_a_new_source_costs_its_folder_and_no_crawl(root):
    write_files(root, {f"d{number}/f{number}.cpp": '#include "new.h"\n' for number in range(20)})
    live = Live(root)
    write_files(root, {"d3/new.h": ""})
    assert len(edges(live.told(root / "d3/new.h"))) == 20
    assert live.disk.listed == [f"{root}/d3"]
    assert live.disk.texts_read == [f"{root}/d3/new.h"]


def test_a_search_folder_whose_link_is_retargeted(root):
    write_files(root, {"m.cpp": "#include <x.h>\n", "v1/x.h": "", "v2/x.h": ""})
    (root / "cur").symlink_to("v1")
    database(root, "-Icur", "m.cpp")
    live = Live(root)
    relink(root / "cur", "v2")
    assert edges(live.told(root / "cur")) == {("m.cpp", "v2/x.h")}


def test_the_cached_command_line_follows_a_link_outside_the_root(root):
    settings = 'include_paths = ["../current"]'
    write_files(root, {"m.cpp": "#include <x.h>\n", "v1/x.h": "", "v2/x.h": "", "includemap.toml": settings})
    (link := root.parent / "current").symlink_to(root / "v1")
    assert cli_json(root, "includes", "m.cpp")["includes"][0]["path"] == "v1/x.h"
    relink(link, root / "v2")
    assert cli_json(root, "includes", "m.cpp")["includes"][0]["path"] == "v2/x.h"


def test_a_forced_include_that_is_made_later(root):
    write_files(root, {"src/m.cpp": ""})
    database(root, "-include made.h", "src/m.cpp")
    live = Live(root)
    write_files(root, {"made.h": ""})
    assert edges(live.told(root / "made.h")) == {("src/m.cpp", "made.h")}


def test_a_deleted_folder_that_is_named_like_an_artefact(root):
    write_files(root, {"m.cpp": '#include "conf.d/a.h"\n', "conf.d/a.h": ""})
    live = Live(root)
    shutil.rmtree(root / "conf.d")
    assert set(live.told(root / "conf.d").graph.includes) == {f"{root}/m.cpp"}


def test_an_outside_header_is_one_file_by_path_and_by_search_folder(root):
    write_files(root, {"a.cpp": '#include "../sdk/x.h"\n', "b.cpp": "#include <x.h>\n", "../sdk/x.h": ""})
    database(root, "-I../sdk", "a.cpp", "b.cpp")
    assert cli(root, "impact", "../sdk/x.h")[1].split() == ["a.cpp", "b.cpp"]


def test_outside_folders_that_the_index_rests_on_are_listed_for_watching(root):
    write_files(root, {"a.cpp": "#include <x.h>\n", "../sdk/x.h": "", "../unused/y.h": ""})
    database(root, "-I../sdk", "a.cpp")
    live = Live(root)
    watched = live.indexer.watch_list(live.index)
    assert f"{root.parent}/sdk" in watched
    assert f"{root.parent}/unused" not in watched
