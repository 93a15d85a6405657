"""`review` as a gate: changes of flags, and units that come and go."""

import json
import shutil
import subprocess

import pytest

from support.histories import commit, git
from support.projects import cli, cli_json, database, needs_git, needs_gxx, write, write_files

pytestmark = needs_git
PROJECT = """
    -- .gitignore --
    build/
    -- src/a.cpp --
    #include <lib/api.h>
    int a;
    -- src/b.cpp --
    #include <lib/api.h>
    int b;
    -- include/lib/api.h --
    #pragma once
    #include "made.h"
    #ifdef TRACE
    #include "trace.h"
    #endif
    int api;
    -- CMakeLists.txt --
    cmake_minimum_required(VERSION 3.20)
    project(p CXX)
    file(WRITE ${CMAKE_BINARY_DIR}/made.h "int made;\\n")
    file(WRITE ${CMAKE_BINARY_DIR}/made.cpp "#include <lib/api.h>\\n")
    add_library(p src/a.cpp src/b.cpp ${CMAKE_BINARY_DIR}/made.cpp)
    target_include_directories(p PRIVATE include ${CMAKE_BINARY_DIR})
    """
TRACE = "".join(f"int trace{number};\n" for number in range(10))
WITH_TRACE = "add_compile_definitions(TRACE)\n"


@pytest.fixture
def project(root):
    write(root, PROJECT)
    commit(root, {"include/lib/trace.h": TRACE})
    return root


def append(root, path, text):
    (root / path).write_text((root / path).read_text() + text)


def configure(tree, build, flags="", is_relative=False):
    """As CMake would, or with relative paths as Meson would."""
    top = ".." if is_relative else tree
    entries = [
        {"directory": str(build), "file": unit, "command": f'g++ {flags} "-I{top}/include" -I. -c "{unit}"'}
        for unit in (f"{top}/src/a.cpp", f"{top}/src/b.cpp", "made.cpp")
    ]
    made = {"made.h": "int made;\n", "made.cpp": "#include <lib/api.h>\n"}
    write_files(build, made | {"compile_commands.json": json.dumps(entries)})


def figures(review):
    keys = ("lines_before", "lines_after", "estimate", "added", "removed", "new_units", "new_findings")
    return [review[key] for key in keys]


@needs_gxx
@pytest.mark.parametrize("place", ["beside", "second checkout", "relative paths", "sources gone"])
def test_each_side_is_priced_with_its_own_flags(project, tmp_path, place):
    tree = project if place == "beside" else tmp_path / "the base"
    if tree != project:
        git(project, "worktree", "add", "--detach", tree)
    base = tree / ("build-base" if tree == project else "build")  # the first would be found before `build`
    configure(tree, base, is_relative=place == "relative paths")
    if place == "sources gone":
        shutil.rmtree(tree / "src")
        shutil.rmtree(tree / "include")
    append(project, "CMakeLists.txt", WITH_TRACE)
    append(project, "src/a.cpp", "int more;\n")
    configure(project, project / "build", "-DTRACE")
    review = cli_json(project, "review", "HEAD", "--base-database", base)
    assert figures(review) == [8, 39, False, [], [], [], []]
    assert cli(project, "review", "HEAD", "--base-database", base, "--max-growth", 100)[0] == 1


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake on PATH")
def test_the_recipe_for_ci_sees_a_change_of_flags(project, tmp_path):
    git(project, "worktree", "add", "--detach", tmp_path / "base")
    append(project, "CMakeLists.txt", WITH_TRACE)
    for tree in (project, tmp_path / "base"):
        words = ["cmake", "-S", tree, "-B", tree / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
        subprocess.run([*words, "-DCMAKE_CXX_COMPILER_WORKS=ON"], check=True, capture_output=True)
    review = cli_json(project, "review", "HEAD", "--base-database", tmp_path / "base/build")
    assert figures(review) == [8, 38, False, [], [], [], []]


@needs_gxx
@pytest.mark.parametrize("name", ["CMakeLists.txt", "CMakePresets.json", "src/made.h.in"])
def test_a_changed_build_file_makes_an_estimate(project, name):
    configure(project, project / "build", "-DTRACE")
    commit(project, {"notes.txt": "Nothing that a build reads.\n"})
    assert not cli_json(project, "review", "HEAD~")["estimate"]
    commit(project, {name: "changed\n"})
    review = cli_json(project, "review", "HEAD~")
    assert (review["estimate"], review["build_files"]) == (True, [name])
    assert "as much as before" not in review["summary"]
    assert "only --base-database shows" in review["summary"]


@needs_gxx
def test_tracked_flags_are_each_sides_own(project):
    commit(project, {"compile_flags.txt": "-Iinclude\n", "include/made.h": ""})
    append(project, "CMakeLists.txt", WITH_TRACE)
    append(project, "compile_flags.txt", "-DTRACE\n")
    assert figures(cli_json(project, "review", "HEAD"))[:3] == [4, 24, False]


def test_a_base_database_that_cannot_be_used_is_refused(project, tmp_path):
    def refusal():
        code, out, err = cli(project, "review", "HEAD", "--base-database", tmp_path / "base")
        assert (code, out) == (2, "")
        return err

    assert "no such compilation database" in refusal()
    configure(project, tmp_path / "base")
    assert "the head has no compilation database of its own" in refusal()
    configure(project, project / "build")
    for text, cause in (
        ("[{", "invalid JSON"),
        ("[1]", "expected an object"),
        ("[]", "no source of the base"),
    ):
        write_files(tmp_path, {"base/compile_commands.json": text})
        assert cause in refusal()


@pytest.mark.parametrize("has_database", [False, True])
def test_a_new_unit_is_no_growth_and_a_removed_one_hides_none(root, has_database):
    commit(root, {"a.cpp": '#include "a.h"\n', "a.h": TRACE, "old.cpp": TRACE.replace("trace", "old")})
    write_files(root, {"new.cpp": '#include "a.h"\nint fresh;\n'})
    if has_database:
        database(root, "", "a.cpp", "old.cpp", "new.cpp")
    code, out, _ = cli(root, "review", "HEAD", "--max-growth", 2)
    assert (code, "New units:\n  new.cpp: 11 lines" in out, "The other units read no more." in out) == (
        0,
        True,
        True,
    )
    (root / "new.cpp").unlink()
    (root / "old.cpp").unlink()
    append(root, "a.h", "int more;\n")
    review = cli_json(root, "review", "HEAD")
    assert (review["growth"], review["removed_units"]) == (0.1, [{"path": "old.cpp", "lines": 10}])
    assert cli(root, "review", "HEAD", "--max-growth", 2)[0] == 1
