"""A cached result is used exactly as long as its inputs are unchanged: no stale answer, and no needless work."""

import os
import time

import pytest

from includemap.build.trust import Trust
from includemap.cost.unit_store import UnitStore
from includemap.vfs import cache, disk
from includemap.vfs.changes import Changes
from includemap.vfs.disk import DISK
from includemap.workspace.indexer import Indexer
from support.compilers import command
from support.projects import edges, save, write_files

FILES = {"a.cpp": '#include "a.h"\n', "a.h": "int a;\n", "b.cpp": "int b;\n"}
TWO_LINES = "int a;\nint b;\n"


@pytest.fixture(autouse=True)
def project(root, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(disk, "_SETTLE_NS", 0)
    write_files(root, FILES)


def store_for(root):
    """With the commands of a.cpp and b.cpp."""
    store = UnitStore(DISK, Trust((str(root),), (), True), "units")
    commands = [command(root, f"g++ {name}") for name in ("a.cpp", "b.cpp")]
    store.set_commands(commands)
    return store, *commands


def test_a_change_drops_only_the_units_that_read_the_file(root):
    store, a, b = store_for(root)
    assert (store.cached(a), store.preprocessed(a).lines, store.code_lines(f"{root}/a.h")) == (None, 1, 1)
    other = store.preprocessed(b)
    assert not store.renew(Changes(anywhere=True))
    write_files(root, {"a.h": TWO_LINES})
    assert store.renew(Changes({f"{root}/a.h"}))
    assert (store.cached(a), store.cached(b)) == (None, other)
    assert (store.preprocessed(a).lines, store.code_lines(f"{root}/a.h")) == (2, 2)


def test_a_file_that_is_opened_before_its_event_arrives(root):
    store, a, _ = store_for(root)
    store.preprocessed(a)
    write_files(root, {"a.h": TWO_LINES})
    store.set_texts({f"{root}/a.h": TWO_LINES})
    store.renew(Changes({f"{root}/a.h"}))
    assert store.preprocessed(a).lines == 2


def test_only_an_edit_that_changes_a_figure_drops_a_unit(root):
    store, a, _ = store_for(root)
    store.preprocessed(a)
    steps = [("int a;\n", False, 1), ("int typed;\n", False, 1), (TWO_LINES, True, 2), (None, True, 1)]
    for text, is_changed, lines in steps:
        assert store.set_texts({f"{root}/a.h": text} if text else {}) == is_changed
        assert (store.cached(a) is None, store.preprocessed(a).lines) == (is_changed, lines)
        assert store.code_lines(f"{root}/a.h") == lines


def test_units_are_saved_unless_an_unsaved_text_is_in_them(root):
    store, a, _ = store_for(root)
    store.set_texts({f"{root}/a.h": TWO_LINES})
    store.preprocessed(a)
    store.save()
    assert store_for(root)[0].cached(a) is None
    store.set_texts({f"{root}/a.h": FILES["a.h"]})
    store.preprocessed(a)
    store.save()
    assert store_for(root)[0].cached(a).lines == 1
    write_files(root, {"a.h": TWO_LINES})
    assert store_for(root)[0].cached(a) is None


def test_an_entry_goes_after_30_days():
    for name, days in (("young", 29.9), ("old", 30.1)):
        cache.store(name, name)
        os.utime(cache.entry_path(name), (time.time() - days * 24 * 3600,) * 2)
    cache.store("new", "new")
    assert [cache.load(name) for name in ("old", "young", "new")] == [None, "young", "new"]
    assert [cache.holds(name) for name in ("old", "young")] == [False, True]


def test_an_event_may_name_a_file_through_a_link(root):
    (root.parent / "link").symlink_to(root)
    indexer = Indexer([str(root)])
    index = indexer.load()
    write_files(root, {"b.cpp": '#include "a.h"\n'})
    assert ("b.cpp", "a.h") in edges(indexer.apply(index, Changes({(root.parent / "link/b.cpp").as_posix()})))


def test_the_index_is_written_only_when_there_is_something_new(root):
    indexer = Indexer([str(root)])
    assert not indexer.has_cache()
    save(indexer, index := indexer.load())
    assert (indexer.has_cache(), indexer.checkpoint(index)) == (True, None)
    indexer = Indexer([str(root)])
    index = indexer.load()
    assert indexer.checkpoint(index) is None
    write_files(root, {"b.cpp": '#include "a.h"\n'})
    index = indexer.apply(index, Changes({f"{root}/b.cpp"}))
    assert (len(edges(index)), indexer.checkpoint(index) is None) == (2, False)
