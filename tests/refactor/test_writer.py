"""The one writer: what it keeps of a file, and what a crash leaves."""

import codecs
import contextlib
import errno
import itertools
import json
import os
import shutil
import sys

import pytest

from includemap.refactor import journal, writer
from includemap.vfs.disk import DISK
from includemap.vfs.programs import Output
from support.projects import write_files
from support.trimming import tree

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's owners and extended attributes")
OLD, NEW = b'#include "a.h"\nint a;\n', b'#include "other/b.h"\nint a;\n'


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def in_this_process(monkeypatch):
    """So that a test can put faults into the system calls of the journal's program."""

    def run(words, *_):
        return Output(0, json.dumps(journal.commit(*words[-2:])), "")

    monkeypatch.setattr(writer, "run_in_folder", run)


def edits(root, *names):
    texts = {str(root / name): DISK.read(str(root / name), 1000) for name in names}
    return {file: (text, text.replace("a.h", "other/b.h")) for file, text in texts.items()}


def write(root, texts, unchanged=()):
    with writer.locked(str(root)):
        writer.write(str(root), texts, unchanged)


@pytest.mark.parametrize(
    ("bom", "codec"),
    [(b"", "shift_jis"), (b"", "gbk"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_only_the_edit_changes(root, bom, codec):
    text = '#include "a.h"\r\n// 表示\n\rint a; \t'
    write_files(root, {"a.c": bom + text.encode(codec)})
    write(root, edits(root, "a.c"))
    assert tree(root) == {"a.c": bom + text.replace("a.h", "other/b.h").encode(codec)}


def test_links_stay_links(root):
    write_files(root, {"a.c": OLD, "b.c": OLD})
    os.link(root / "a.c", root / "hard.c")
    os.symlink("b.c", root / "soft.c")
    write(root, edits(root, "a.c", "soft.c"))
    assert tree(root) == dict.fromkeys(["a.c", "b.c", "hard.c", "soft.c"], NEW)
    assert (root / "a.c").samefile(root / "hard.c")
    assert (root / "soft.c").is_symlink()


def test_a_hard_link_does_not_change_a_file_that_must_stay(root):
    write_files(root, {"a.c": OLD})
    os.link(root / "a.c", root / "b.c")
    with pytest.raises(writer.WriteError, match="hard links"):
        write(root, edits(root, "a.c"), [str(root / "a.c"), str(root / "b.c")])
    assert (root / "a.c").read_bytes() == OLD
    write(root, edits(root, "a.c", "b.c"), [str(root / "a.c"), str(root / "b.c")])
    assert (root / "b.c").read_bytes() == NEW


@on_linux
@pytest.mark.parametrize("refused", [None, "chown", "setxattr", "chmod"])
def test_mode_owner_and_attributes_stay(root, in_this_process, monkeypatch, refused):
    write_files(root, {"a.c": OLD})
    file, owner = root / "a.c", (1234, 4321) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(file, *owner)
    file.chmod(0o2750)
    try:
        os.setxattr(file, "user.note", b"kept")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    os.utime(file, (0, 0))
    inode = file.stat().st_ino

    def refuse(*_):
        raise PermissionError

    if refused:
        monkeypatch.setattr(os, refused, refuse)
    write(root, edits(root, "a.c"))
    status = file.stat()
    assert (status.st_mode & 0o7777, (status.st_uid, status.st_gid)) == (0o2750, owner)
    assert (os.getxattr(file, "user.note"), tree(root)) == (b"kept", {"a.c": NEW})
    assert status.st_mtime > 0  # or a build would not see the change
    assert (status.st_ino == inode) == bool(refused)  # in place only if it must be


def test_a_file_that_has_the_new_text_already_is_another_writers_work(root):
    write_files(root, {"a.c": OLD, "b.c": OLD})
    texts = edits(root, "a.c", "b.c")
    write_files(root, {"b.c": NEW})
    with pytest.raises(writer.WriteError, match="changed after") as caught:
        write(root, texts)
    assert (caught.value.files, tree(root)) == ([str(root / "b.c")], {"a.c": OLD, "b.c": NEW})


def test_a_change_just_before_the_journal_is_carried_out_is_seen_too(root, monkeypatch, state):
    write_files(root, {"a.c": OLD, "b.c": OLD})
    save = journal.save
    monkeypatch.setattr(journal, "save", lambda *both: (save(*both), write_files(root, {"b.c": NEW})))
    with pytest.raises(writer.WriteError, match="changed after"):
        write(root, edits(root, "a.c", "b.c"))
    assert tree(root) == {"a.c": OLD, "b.c": NEW}
    assert {path.suffix for path in state.rglob("*.*")} == {".lock"}


def test_a_second_writer_refuses(root):
    with writer.locked(str(root)), pytest.raises(writer.WriteError, match="Another includemap"):
        write(root, {})
    write(root, {})


def with_a_fault(monkeypatch, number, fault):
    """In place of the numbered call that renames or syncs."""
    calls = itertools.count()
    for name in ("replace", "fsync"):
        real = getattr(os, name)
        monkeypatch.setattr(
            os, name, lambda *all, real=real: fault() if next(calls) == number else real(*all)
        )


def three_files(root):
    shutil.rmtree(root)
    write_files(root, dict.fromkeys(["a.c", "b.c", "sub/c.c"], OLD))
    (root.parent / "outside.c").unlink(missing_ok=True)
    os.link(root / "b.c", root.parent / "outside.c")
    return edits(root, "a.c", "b.c", "sub/c.c")


def test_a_full_disk_at_any_step_leaves_all_old_or_all_new(root, in_this_process, monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    outcomes = []
    for number in (0, *range(2, 14)):  # the second is the journal's own rename, which fails in its process
        texts, wanted = three_files(root), NEW
        with monkeypatch.context() as patching:
            with_a_fault(patching, number, full)
            try:
                write(root, texts)
            except writer.WriteError as error:
                assert "No space left" in str(error)
                wanted = OLD
        assert list(tree(root).values()) == [wanted] * 3
        assert not writer.was_cut_short(str(root))
        outcomes.append(wanted)
    assert outcomes.count(OLD) >= 4
    assert outcomes[-1] == NEW


def crash(root, monkeypatch, number, texts):
    def stop():
        raise KeyboardInterrupt

    with monkeypatch.context() as patching, contextlib.suppress(KeyboardInterrupt):
        with_a_fault(patching, number, stop)
        patching.setattr(os, "remove", lambda path: None)  # a machine that stops cleans nothing up
        write(root, texts)


def test_a_crash_at_any_step_leaves_whole_files_and_the_next_writer_finishes(
    root, in_this_process, monkeypatch, tmp_path
):
    halves = 0
    for number in range(2, 12):
        crash(root, monkeypatch, number, three_files(root))
        sources = {data for name, data in tree(root).items() if name.endswith(".c")}
        assert sources <= {OLD, NEW}
        halves += len(sources) == 2
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / f"another cache {number}"))
        write(root, {})
        assert list(tree(root).values()) == [NEW] * 3
    assert halves


@pytest.mark.parametrize(
    ("left", "others"),
    [
        (NEW[:14] + OLD[14:], NEW),
        (NEW[:5] + bytes(len(NEW) - 5), NEW),
        (OLD.replace(b"int", b"Foo"), OLD),
        (b"", OLD),
    ],
)
def test_a_torn_file_is_repaired_and_a_persons_edit_is_kept(root, in_this_process, monkeypatch, left, others):
    crash(root, monkeypatch, 2, three_files(root))
    write_files(root, {"a.c": NEW, "b.c": left})
    with contextlib.suppress(writer.WriteError):
        writer.resume(str(root))
    assert [(root / name).read_bytes() for name in ("a.c", "b.c", "sub/c.c")] == [
        others,
        NEW if others == NEW else left,
        others,
    ]
    assert not writer.was_cut_short(str(root))


@on_linux
def test_each_step_is_on_the_disk_before_the_next_rests_on_it(root, in_this_process, monkeypatch):
    write_files(root, {"a.c": OLD})
    steps, replace, remove = [], os.replace, os.remove

    def kind(path):
        return os.path.splitext(path)[1] or os.path.basename(path)

    monkeypatch.setattr(
        os, "fsync", lambda fd: steps.append(f"sync {kind(os.readlink(f'/proc/self/fd/{fd}'))}")
    )
    monkeypatch.setattr(
        os, "replace", lambda old, new: (replace(old, new), steps.append(f"make {kind(new)}"))
    )
    monkeypatch.setattr(os, "remove", lambda path: (remove(path), steps.append(f"remove {kind(path)}")))
    write(root, edits(root, "a.c"))
    assert steps == [
        *("sync .draft", "make .journal", "sync journals"),
        *("sync .tmp", "make .c", "sync project"),
        *("remove .journal", "sync journals"),
    ]
