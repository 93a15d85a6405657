"""Projects that a careless trim would break, from `builds.txt`.

In the head of each, `$` begins a command of the database, `?` a shell command that must succeed before and
after the trim, and `-` the one include that must go, which by default is "spare.h".
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.projects import needs_gxx, write_files
from support.trimming import edits, project, trimmed, write_database

pytestmark = needs_gxx

_PARTS = re.split(r"(?m)^=== (.+) ===\n", Path(__file__).with_name("builds.txt").read_text())
CASES = dict(zip(_PARTS[1::2], _PARTS[2::2], strict=True))
SPARE = "-- spare.h --\n#pragma once\nHEAVY\n"


def assert_succeeds(root, commands):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    for command in commands:
        run = subprocess.run(
            command, shell=True, cwd=root, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize("name", CASES)
def test_the_project_is_trimmed_and_still_builds(root, name):
    head, _, files = CASES[name].replace("ROOT", str(root)).partition("\n-- ")
    commands, checks, goes = (re.findall(rf"(?m)^[{sign}] (.*)", head) for sign in "$?-")
    if missing := [tool for tool in ("meson", "clang++-19") if tool in head and not shutil.which(tool)]:
        pytest.skip(f"needs {missing[0]} on PATH")
    project(root, f"{SPARE}-- {files}")
    (root / "compile_commands.json").unlink()
    if entries := [{"directory": str(root), "file": one.split()[-1], "command": one} for one in commands]:
        write_files(root, {"compile_commands.json": json.dumps(entries)})
    assert_succeeds(root, checks)
    result = trimmed(root)
    assert_succeeds(root, checks)
    assert result["broken"] == []
    assert (goes or ['"spare.h"'])[0] in [include for _, include, _ in edits(result)]


def test_a_line_goes_under_two_databases_that_each_have_a_configured_header(root):
    config = (
        "#ifndef CONFIG_H\n#define CONFIG_H\n#if !defined(HAVE_SYNC)\n#define HAVE_SYNC 1\n#endif\n#endif\n"
    )
    project(
        root,
        """
-- port.h --
#pragma once
#if __has_include("port_config.h")
#include "port_config.h"
#endif
int sync_file(void);
HEAVY
-- coding.h --
#pragma once
#include "port.h"
int encode(int value);
-- coding.c --
#include "coding.h"
int encode(int value) { return value; }
-- env.c --
#include "coding.h"
#include "port.h"
int sync_file(void) { return encode(HAVE_SYNC); }
""",
    )
    for build in ("debug", "release"):
        write_files(root, {f"{build}/port_config.h": config, f"{build}/CMakeCache.txt": ""})
        write_database(root, ["env.c", "coding.c"], f"-I{build}", "gcc", f"{build}/compile_commands.json")
    result = trimmed(root, "--database", "debug", "--database", "release")
    assert edits(result) == [("coding.h", '"port.h"', "remove")]


PROGRAM = "add_executable(app a.cpp)\n"


@pytest.mark.parametrize(
    ("name", "text", "is_public"),
    [
        ("Makefile.am", "bin_PROGRAMS = app\ninclude_HEADERS = \\\n  api.h\n", True),
        ("Makefile.am", "bin_PROGRAMS = app\nnoinst_HEADERS = api.h\n", False),
        ("Makefile.am", "pkginclude_HEADERS = $(api_headers)\n", True),
        ("CMakeLists.txt", PROGRAM + "if(WIN32)\ninstall(FILES api.h DESTINATION sdk)\nendif()\n", True),
        ("CMakeLists.txt", PROGRAM + "install(FILES ${HEADERS} DESTINATION sdk)\n", True),
        ("CMakeLists.txt", PROGRAM + 'install(FILES "a (old).h" "b #2.h" api.h DESTINATION sdk)\n', True),
        ("CMakeLists.txt", "#[[\nadd_executable(a a.cpp)\n]]\nadd_library(a a.cpp)\n", True),
        ("CMakeLists.txt", PROGRAM + "# install(FILES api.h DESTINATION sdk)\n", False),
        ("CMakeLists.txt", "add_library(lib a.cpp)\n", True),
        ("Makefile", "lib.a: a.o\n\t$(AR) rcs $@ $^\n", True),
        ("Makefile", "app: a.o\n\t$(CXX) -o $@ $^\n", False),
    ],
)
def test_the_build_files_say_which_headers_are_public(root, name, text, is_public):
    api = '-- api.h --\n#pragma once\n#include "spare.h"\nint api();\n-- a.cpp --\n#include "api.h"\nint a = api();\n'
    project(root, f"{SPARE}{api}-- {name} --\n{text}")
    result = trimmed(root)
    assert (result["public"], len(result["edits"])) == ((["api.h"], 0) if is_public else ([], 1))
