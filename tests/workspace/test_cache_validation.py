"""A cached result is used exactly as long as its inputs are unchanged: no stale answer, and no needless work."""

import os
import shutil
import time

import pytest

from includemap.build.trust import Trust
from includemap.cost.unit_store import UnitStore
from includemap.cpp.scanner import scan
from includemap.index.build_costs import UnitSavings
from includemap.vfs import cache, disk
from includemap.vfs.changes import Changes, Recheck
from includemap.vfs.disk import DISK
from includemap.vfs.record import Memos
from includemap.workspace.indexer import Indexer
from support.compilers import command
from support.projects import edges, needs_gxx, save, write_files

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


def test_an_entry_is_a_miss_once_any_module_has_changed(tmp_path, monkeypatch):
    write_files(tmp_path, {"package/vfs/cache.py": "", "package/cpp/lexer.py": "old"})
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "package/vfs/cache.py"))
    monkeypatch.setattr(cache, "_code_digest", cache._code_digest.__wrapped__)  # noqa: SLF001
    cache.store("name", "value")
    assert cache.load("name") == "value"
    write_files(tmp_path, {"package/cpp/lexer.py": "new"})
    assert cache.load("name") is None


@needs_gxx
def test_a_saved_unit_serves_only_the_same_toolchain(root):
    trust, a = Trust((str(root),)), command(root, "g++ a.cpp")
    store = UnitStore(DISK, trust, "units")
    store.preprocessed(a)
    store.save()
    assert UnitStore(DISK, trust, "units").cached(a).lines == 1
    assert UnitStore(DISK, Trust((str(root),), (), True), "units").cached(a) is None


def test_a_unit_from_a_worker_is_dropped_when_its_header_changes(root):
    store, a, b = store_for(root)
    list(store.preprocess_in_workers([a, b], with_savings=True))
    assert store.cached(a).lines == 1
    write_files(root, {"a.h": TWO_LINES})
    assert store.renew(Changes({f"{root}/a.h"}))
    assert (store.cached(a), store.cached(b).lines) == (None, 1)


def test_a_memo_is_reused_by_the_next_read_until_its_file_changes(root):
    reads, stored = [], {}

    def read(source):
        reads.append(text := source.read(f"{root}/a.h", 100))
        return text

    for text in ("one", None, None, "three"):
        write_files(root, {"a.h": text} if text else {})
        memos = Memos(stored)
        assert memos.get("key", DISK, read) == memos.get("key", DISK, read) == (text or "one")
        assert memos.any_new == bool(text)
        stored = memos.stored
    assert reads == ["one", "three"]


def test_a_check_outside_the_roots_looks_only_there(root):
    write_files(root, {"a.cpp": '#include "../sdk/x.h"\n', "../sdk/x.h": "", "../sdk/y.h": ""})
    indexer = Indexer([str(root)])
    index = indexer.load()
    write_files(root, {"../sdk/x.h": '#include "y.h"\n', "b.cpp": '#include "a.h"\n'})
    found = edges(indexer.apply(index, Changes(outside=True)))
    assert {target.rpartition("/")[2] for _, target in found} == {"x.h", "y.h"}


def test_buffers_are_linked_only_when_they_differ(root):
    indexer, buffers = Indexer([str(root)]), {f"{root}/b.cpp": scan('#include "a.h"\n')}
    index = indexer.with_buffers(indexer.load(), buffers)
    assert ("b.cpp", "a.h") in edges(index)
    assert indexer.with_buffers(index, buffers) is index


def test_a_check_of_the_disk_that_fails_halfway_loses_no_change(root, monkeypatch):
    indexer, renew = Indexer([str(root)]), Recheck.renew
    index = indexer.load()
    write_files(root, {"b.cpp": '#include "a.h"\n'})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Recheck, "renew", lambda *arguments: (renew(*arguments), 1 / 0))
        indexer.apply(index, Changes({f"{root}/b.cpp"}))
    assert ("b.cpp", "a.h") in edges(indexer.apply(index, Changes()))


def test_a_new_header_drops_the_units_and_a_new_object_file_does_not(root):
    write_files(root, {"a.cpp": "#include <x.h>\n", "far/x.h": "int x;\n", "near/other.h": ""})
    store, a = store_for(root)[0], command(root, "g++ -Inear -Ifar a.cpp")
    store.preprocessed(a)
    write_files(root, {"near/a.o": ""})
    assert not store.renew(Changes({f"{root}/near/a.o"}))
    write_files(root, {"near/x.h": TWO_LINES})
    assert store.renew(Changes({f"{root}/near/x.h"}))
    assert store.preprocessed(a).lines == 2


def test_a_new_header_is_seen_where_search_folders_are_listed(root):
    """With many folders, header search lists each one instead of trying the name in it."""
    write_files(root, {"a.cpp": "#include <x.h>\n"} | {f"d{n}/other.h": "" for n in range(60)})
    store, a = store_for(root)[0], command(root, f"g++ {' '.join(f'-Id{n}' for n in range(60))} a.cpp")
    assert store.preprocessed(a).lines == 0
    write_files(root, {"d30/x.h": TWO_LINES})
    assert store.renew(Changes({f"{root}/d30/x.h"}))
    assert store.preprocessed(a).lines == 2


@needs_gxx
@pytest.mark.skipif(os.name == "nt", reason="the compiler is a shell script")
def test_units_are_dropped_when_the_compiler_is_replaced(root):
    def install(flags):
        write_files(root, {"../tools/g++": f'#!/bin/sh\nexec {shutil.which("g++")} {flags} "$@"\n'})
        compiler.chmod(0o755)

    compiler = root.parent / "tools/g++"
    write_files(root, {"a.cpp": "#ifdef NEWER\nint a;\n#endif\n"})
    install("")
    store = UnitStore(DISK, Trust((str(root),), (str(compiler),)), "units")
    assert store.preprocessed(a := command(root, f"{compiler} a.cpp")).lines == 0
    assert not store.renew(Changes(outside=True))
    assert store.cached(a)
    install("-DNEWER")
    assert store.renew(Changes(outside=True))
    assert store.preprocessed(a).lines == 1


@needs_gxx
@pytest.mark.skipif(os.name == "nt", reason="the compiler is a shell script")
def test_a_compilers_failure_is_not_saved(root):
    compiler, licence = root.parent / "tools/g++", root.parent / "licence"
    write_files(root, {"../tools/g++": f'#!/bin/sh\ntest -e {licence} && exec {shutil.which("g++")} "$@"\n'})
    compiler.chmod(0o755)
    trust, a = Trust((str(root),), (str(compiler),)), command(root, f"{compiler} a.cpp")
    for is_estimate in (True, False):
        store = UnitStore(DISK, trust, "units")
        assert store.preprocessed(a).estimate == is_estimate
        store.save()
        licence.touch()


def test_savings_from_a_worker_are_saved_and_not_computed_again(root, monkeypatch):
    store, a, _ = store_for(root)
    list(store.preprocess_in_workers([a], with_savings=True))
    store.save()
    monkeypatch.setattr(UnitSavings, "of", None)
    assert store_for(root)[0].savings(a).freed[-1] == 1


def test_a_write_just_after_a_file_is_read_is_seen(root):
    class RacingDisk(disk.Disk):
        def contents(self, path, limit):
            contents = super().contents(path, limit)
            if contents.text == "int b;\n":
                write_files(root, {"src/b.cpp": '#include "a.h"\n'})
            return contents

    root = root / "inner"  # with only `src` in it, no source is read before the scan
    write_files(root, {"src/b.cpp": "int b;\n", "src/a.h": ""})
    indexer = Indexer([str(root)], disk=RacingDisk())
    assert ("src/b.cpp", "src/a.h") in edges(indexer.apply(indexer.load(), Changes(anywhere=True)))


def test_a_file_that_is_no_source_matters_only_as_the_first_in_an_included_folder(root):
    write_files(root, {"a.cpp": '#include "gen/x.h"\n'})
    for folder in ("gen", "logs"):
        (root / folder).mkdir()
    indexer = Indexer([str(root)])
    index = indexer.load()
    for name, matters in (("logs/1.txt", False), ("gen/1.txt", True), ("gen/2.txt", False)):
        write_files(root, {name: ""})
        before, index = index, indexer.apply(index, Changes({f"{root}/{name}"}))
        assert (index is not before) == matters, name


def test_an_open_file_that_is_not_on_disk_counts_until_it_is_closed(root):
    (root / "a.h").unlink()
    store, a, _ = store_for(root)
    for texts, lines in (({f"{root}/a.h": TWO_LINES}, 2), ({}, 0)):
        assert store.set_texts(texts)
        assert store.preprocessed(a).lines == lines
