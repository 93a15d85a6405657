"""The self-contained program, unpacked from its download, against the checkout that it was built from."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from includemap.lsp.uris import path_of
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.workers import WORKER_FLAG
from support.client import Client
from support.corpora import EXAMPLE, REPOSITORY
from support.histories import commit
from support.projects import database, needs_git, needs_gxx, write_files

pytestmark = pytest.mark.program
COMMANDS = [
    "--version",
    "check --format sarif",
    "components",
    "diff docs/html",
    "doctor",
    "graph --format dot",
    "impact include/station/core/units.hpp",
    "includers bus.hpp",
    "includes app/main.cpp",
    "orphans",
    "report -o -",
    "top",
    "units",
    "why app/main.cpp units.hpp",
]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    (archive,) = (REPOSITORY / "build").glob("includemap-*.zip" if os.name == "nt" else "includemap-*.tar.gz")
    shutil.unpack_archive(archive, folder := tmp_path_factory.mktemp("a download"))
    return folder / "includemap" / ("includemap.exe" if os.name == "nt" else "includemap")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("user") / "station")
    database(project, "-Iinclude", "app/main.cpp", "src/sensors/bus.cpp")
    return project


@pytest.fixture
def bare(tmp_path):
    """No Python on PATH, and variables that would mislead one."""
    write_files(tmp_path, {"argparse.py": "raise SystemExit(9)"})
    return os.environ | dict.fromkeys(("PATH", "PYTHONHOME", "PYTHONPATH"), str(tmp_path))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_answers_as_the_checkout_does(program, project, tmp_path, command):
    def run(name, *words):
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / name)}
        result = subprocess.run([*words, *command.split()], cwd=project, env=env, capture_output=True)
        return result.returncode, result.stdout.decode()

    code, output = run("frozen", program)
    assert code in (0, 1)
    assert (code, output) == run("checkout", sys.executable, "-m", "includemap")


@needs_gxx
def test_it_carries_the_parser_that_trimming_needs(program, root):
    header = '#pragma once\n#include "big.h"\nvoid use(Big&);\n'
    big = "#pragma once\nclass Big {};\n" + "".join(f"int f{at}();\n" for at in range(3000))
    write_files(root, {"a.h": header, "big.h": big, "a.cpp": '#include "a.h"\nvoid use(Big&) {}\n'})
    database(root, "", "a.cpp")
    patch = subprocess.run([program, "trim", "a.h"], cwd=root, capture_output=True, text=True).stdout
    assert "+class Big;" in patch


@needs_git
def test_it_reviews(program, root):
    commit(root, {"a.cpp": "", "a.h": ""})
    write_files(root, {"a.cpp": '#include "a.h"\n'})
    review = subprocess.run([program, "review", "HEAD"], cwd=root, capture_output=True, text=True).stdout
    assert review.startswith('+ a.cpp:1: "a.h"')


def test_it_serves_with_no_python_and_carries_the_manual(program, project, bare):
    with Client(project, command=(program, "serve"), env=bare) as client:
        client.open(file := project / "app/main.cpp")
        (warning,) = client.expect(file, "duplicate-include")
        client.ready()
        assert "Pulls in" in client.hover(file, 7)
    manual = Path(path_of(warning["codeDescription"]["href"]))
    assert manual.is_relative_to(program.parent.resolve())
    assert "## duplicate-include" in manual.read_text("utf-8")


@pytest.mark.skipif(psutil.cpu_count() < 2, reason="one core starts no workers")
def test_its_workers_work(program, root, bare):
    write_files(root, {f"d{at % 30}/f{at}.cpp": '#include "../a.h"\n' for at in range(2100)} | {"a.h": ""})
    with Client(root, command=(program, "serve"), env=bare) as client:
        assert len(client.references(root / "d0/f0.cpp", 1)) == 2100
    # The server would do a dead worker's jobs itself, so one is also asked directly.
    job = pickle.dumps((is_unit, ["a.cpp", "a.h"]))
    reply = subprocess.run([program, WORKER_FLAG], input=job, env=bare, capture_output=True, check=True)
    assert pickle.loads(reply.stdout) == [True, False]


@pytest.mark.skipif(sys.platform != "linux", reason="only there is the loader's path changed")
def test_the_programs_that_it_runs_do_not_load_its_libraries(program, root, bare, tmp_path):
    write_files(root, {"a.cpp": "", ".git/HEAD": "", ".gitignore": "b.cpp"})
    write_files(tmp_path, {"git": f'#!/bin/sh\necho "$LD_LIBRARY_PATH" >{tmp_path}/seen\n'})
    (tmp_path / "git").chmod(0o755)
    subprocess.run([program, "check"], cwd=root, env=bare | {"LD_LIBRARY_PATH": "/ours"}, capture_output=True)
    assert (tmp_path / "seen").read_text() == "/ours\n"
