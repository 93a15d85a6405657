import importlib
import os
import subprocess
import sys

import psutil
import pytest

from includemap.vfs import limits
from includemap.vfs.paths import name_of
from includemap.vfs.workers import Workers
from includemap.workspace.indexer import Indexer
from support.projects import cli, cli_json, edges, findings, load, needs_odd_names, write_files

SOUND = {"main.cpp": '#include "a.h"\n', "a.h": ""}
EDGE = ("main.cpp", "a.h")


@pytest.mark.skipif(os.name == "nt", reason="needs named pipes among files")
def test_odd_files_cost_nothing_else(root):
    write_files(root, SOUND | {"binary.h": bytes(range(8)) * 99, "folder.h/x": ""})
    write_files(
        root, {"odd.cpp": "".join(f'#include "{name}.h"\n' for name in ("pipe", "loop", "folder", "binary"))}
    )
    write_files(root, {"far.cpp": f'#include "/dev/zero"\n#include "{"x" * 5000}"\n#include "/\0"\n'})
    os.mkfifo(root / "pipe.h")
    os.mkfifo(root / "a_8h__incl.map")
    (root / "loop.h").symlink_to("loop.h")
    (root / "up").symlink_to(".")
    (root / "dangling.h").symlink_to("nowhere")
    index = load(root)
    assert edges(index) == {EDGE, ("odd.cpp", "binary.h")}
    assert [problem.path for problem in index.problems()] == [f"{root}/binary.h"]
    assert findings(index) == []


@needs_odd_names
def test_a_name_that_is_not_utf8(root):
    write_files(
        root, SOUND | {os.fsdecode(b"caf\xe9.cpp"): '#include "a.h"\n#include "a.h"\n', "a.h": "#pragma once"}
    )
    assert cli(root, "includers", "a.h")[1].splitlines() == [
        "caf\ufffd.cpp:1",
        "caf\ufffd.cpp:2",
        "main.cpp:1",
    ]
    assert "caf%E9.cpp" in cli(root, "check", "--format", "sarif")[1]


def test_a_file_that_vanishes_between_the_crawl_and_the_scan(root):
    write_files(root, SOUND | {"gone.cpp": ""})
    index = Indexer([str(root)]).load(on_partial=lambda _: (root / "gone.cpp").unlink())
    assert edges(index) == {EDGE}
    assert [name_of(problem.path) for problem in index.problems()] == ["gone.cpp"]


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="a mode does not stop Windows or root")
def test_unreadable_files_and_folders(root):
    write_files(root, SOUND | {"secret.h": "", "closed/x.h": ""})
    for name in ("secret.h", "closed"):
        (root / name).chmod(0)
    index = load(root)
    (root / "closed").chmod(0o700)
    assert (edges(index), len(list(index.problems()))) == ({EDGE}, 2)


def test_a_chain_of_10000(root):
    write_files(root, {f"h{at}.h": f'#pragma once\n#include "h{at + 1}.h"\nint x;\n' for at in range(10_000)})
    write_files(root, {"main.cpp": '#include "h0.h"\n'})
    assert len(cli_json(root, "why", "main.cpp", "h9999.h")["chain"]) == 10_001
    assert cli_json(root, "top")["headers"][0] == {"path": "h0.h", "saved": 10_000, "units": 1, "share": 1}
    assert cli(root, "check")[:2] == (0, "")


def test_a_cycle_of_5000(root):
    write_files(root, {f"h{at}.h": f'#pragma once\n#include "h{(at + 1) % 5000}.h"\n' for at in range(5000)})
    found = cli_json(root, "check")["diagnostics"]
    assert len(found) == 5000
    assert "(4,994 more)" in found[0]["message"]


def test_input_past_a_limit_is_refused_under_a_cap_on_memory(root):
    resource = pytest.importorskip("resource")
    write_files(root, SOUND)
    names = ["huge.h", "huge_8h__incl.map", "compile_commands.json"]
    for name in names:
        with open(root / name, "wb") as file:
            file.truncate(20 << 30)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-m", "includemap", "includers", "a.h"]
    result = subprocess.run(command, cwd=root, preexec_fn=cap, capture_output=True, text=True, check=True)
    assert result.stdout == "main.cpp:1\n"
    assert sorted(line.split(": ")[1] for line in result.stderr.splitlines() if "limit" in line) == sorted(
        names
    )


def test_a_header_of_over_20_mb_is_read(root):
    write_files(
        root, SOUND | {"a.h": "#define REGISTER_MASK 0x1\n" * 900_000 + '#include "b.h"\n', "b.h": ""}
    )
    assert edges(load(root)) == {EDGE, ("a.h", "b.h")}


def test_too_many_files_are_refused(root, monkeypatch):
    write_files(root, SOUND)
    monkeypatch.setattr(limits, "FILES_PER_ROOT", 1)
    code, _, err = cli(root, "graph")
    assert (code, "more than the limit" in err) == (2, True)


def test_a_home_folder_is_not_crawled(root, monkeypatch):
    write_files(root, SOUND)
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(root))
    index = load(root)
    assert not index.scans
    assert ["home folder" in problem.message for problem in index.problems()] == [True]


def test_the_work_of_a_killed_worker_still_gets_done(root):
    write_files(root, SOUND | {f"u{number}.cpp": '#include "a.h"\n' * 50 for number in range(2000)})
    others = set(psutil.Process().children())

    def kill_workers(*_):
        for worker in set(psutil.Process().children()) - others:
            worker.kill()

    assert len(edges(Indexer([str(root)]).load(progress=kill_workers))) == 2001


def test_a_worker_killed_halfway_through_a_result_blocks_nothing(tmp_path, monkeypatch):
    job = f"""
import os, pickle

def job(number):
    if os.getpid() != {os.getpid()}:
        os.write(1, pickle.dumps(list(range(99)))[:30])
        os._exit(1)
    return number
"""
    write_files(tmp_path, {"dying_job.py": job})
    monkeypatch.syspath_prepend(tmp_path)
    with Workers() as workers:
        assert sum(workers.map(importlib.import_module("dying_job").job, range(1000))) == 499_500


def test_an_oversized_doxyfile_is_named(root):
    write_files(root, {"Doxyfile": "#" * (17 << 20)})
    assert [one.message for one in load(root).problems()] == ["skipped: larger than the limit of 16 MB"]
