import os
import random

import pytest

from includemap.vfs import cache, disk
from includemap.workspace.indexer import Indexer
from support.projects import edges, save, write_files

EDGE = {("a.cpp", "a.h")}


def load_and_save(root):
    workspace = Indexer([str(root)])
    save(workspace, index := workspace.load())
    return edges(index)


@pytest.fixture
def entry(root, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(disk, "_SETTLE_NS", 0)
    write_files(root, {"a.cpp": '#include "a.h"\n', "a.h": "", "b.h": ""})
    load_and_save(root)
    (path,) = tmp_path.glob("cache/includemap/*")
    return path


def test_an_unchanged_file_is_not_read_again(root, entry, monkeypatch):
    monkeypatch.setattr(disk.Disk, "contents", None)
    assert load_and_save(root) == EDGE
    assert sorted(path.name for path in root.iterdir()) == ["a.cpp", "a.h", "b.h"]


@pytest.mark.skipif(os.name == "nt", reason="Python tells no time of last change there")
def test_a_change_that_keeps_size_and_time_is_seen(root, entry):
    before = (root / "a.cpp").stat()
    while (root / "a.cpp").stat().st_ctime_ns == before.st_ctime_ns:
        (root / "a.cpp").write_text('#include "b.h"\n')
        os.utime(root / "a.cpp", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert load_and_save(root) == {("a.cpp", "b.h")}


def test_an_entry_that_is_cut_or_corrupt_is_a_miss(root, entry):
    whole, rng = entry.read_bytes(), random.Random(1)
    for at in [0, 5, *rng.sample(range(len(whole)), 20)]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            entry.write_bytes(damaged)
            assert load_and_save(root) == EDGE


def test_an_entry_of_other_code_is_a_miss(entry, monkeypatch):
    cache.store("name", "value")
    assert cache.load("name") == "value"
    monkeypatch.setattr(cache, "_code_digest", lambda: bytes(16))
    assert cache.load("name") is None


def test_a_cache_folder_that_cannot_be_written(root, entry, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(entry))
    assert load_and_save(root) == EDGE


def test_a_full_disk_leaves_the_old_entry_and_no_draft(root, entry):
    resource = pytest.importorskip("resource")
    whole, limits = entry.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    write_files(root, {"a.cpp": '#include "b.h"\n'})
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        found = load_and_save(root)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert found == {("a.cpp", "b.h")}
    assert [path.read_bytes() for path in entry.parent.iterdir()] == [whole]
