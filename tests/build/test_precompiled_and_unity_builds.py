"""What CMake and Meson really write for precompiled headers and unity builds."""

import os
import subprocess

import pytest

from includemap.build.database import read_database
from includemap.build.trust import Trust
from includemap.features.hover import hover
from includemap.index.inputs import Options
from includemap.vfs.disk import DISK
from includemap.workspace.batch_costs import BatchCosts
from includemap.workspace.indexer import Indexer
from support.compilers import installed
from support.projects import cli, cli_json, write

PROJECT = """
    -- CMakeLists.txt --
    cmake_minimum_required(VERSION 3.16)
    set(CMAKE_CXX_COMPILER_WORKS ON)
    project(p CXX)
    add_library(l a.cpp b.cpp)
    add_library(m main.cpp)
    target_precompile_headers(l PRIVATE one/pch.h)
    target_precompile_headers(m REUSE_FROM l)
    -- meson.build --
    project('p', 'cpp')
    static_library('l', 'a.cpp', 'b.cpp', cpp_pch: 'one/pch.h')
    static_library('m', 'main.cpp', cpp_pch: 'two/pch.h')
    -- one/pch.h --
    #pragma once
    #include "../stable.h"
    #include "../unwanted.h"
    -- two/pch.h --
    #pragma once
    #include "../stable.h"
    -- stable.h --
    #pragma once
    struct Stable {};
    struct Stabler {};
    -- unwanted.h --
    #pragma once
    struct Unwanted {};
    -- extra.h --
    #pragma once
    struct Extra {};
    @MANY@
    -- a.cpp --
    #include "stable.h"
    #include "extra.h"
    Stable a;
    -- b.cpp --
    #include "extra.h"
    Extra b;
    -- main.cpp --
    int m;
""".replace("@MANY@", "\n    ".join(["extern int extra;"] * 1000))


def cmake(root, folder, *options, compiler="g++"):
    options = (f"-DCMAKE_CXX_COMPILER={installed(compiler)}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)
    subprocess.run([installed("cmake"), "-B", folder, *options], cwd=root, check=True, capture_output=True)


def meson(root, folder, *options, compiler="g++"):
    installed("ninja")
    command, variables = [installed("meson"), "setup", folder, *options], {"CXX": installed(compiler)}
    subprocess.run(command, cwd=root, check=True, capture_output=True, env=os.environ | variables)


def hover_on(root, file, line, database=None):
    indexer = Indexer([str(root)], Options(databases=(str(database),) if database else ()))
    index = BatchCosts(indexer, indexer.load(), Trust((str(root),))).with_totals([f"{root}/{file}"])
    found = hover(index, f"{root}/{file}", line)
    return "\n".join((*found.facts, *found.caveats))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("configure", [cmake, meson])
def test_precompiled_headers(root, configure, compiler):
    write(root, PROJECT)
    configure(root, "build", compiler=compiler)
    text = hover_on(root, "a.cpp", 1)
    assert "Costs the build nothing: the header is precompiled" in text
    assert "Estimate" not in text
    top = cli_json(root, "top")
    lines = {(one["path"], one["to"]) for one in top["includes"]}
    assert ("one/pch.h", "unwanted.h") in lines
    assert ("one/pch.h", "stable.h") not in lines  # a.cpp would parse it instead
    assert not any("cmake_pch" in one["path"] for one in top["headers"])
    for view in ("all", "build"):
        rebuilt = set(cli_json(root, "impact", "unwanted.h", "--view", view)["translation_units"])
        assert rebuilt & {"a.cpp", "b.cpp", "main.cpp"} == (
            {"a.cpp", "b.cpp", "main.cpp"} if configure is cmake else {"a.cpp", "b.cpp"}
        )
    assert "no findings" in cli(root, "check")[2]
    assert '-#include "extra.h"' in cli(root, "trim", "a.cpp")[1]


@pytest.mark.parametrize(("configure", "unity"), [(cmake, "-DCMAKE_UNITY_BUILD=ON"), (meson, "-Dunity=on")])
def test_a_unity_build(root, configure, unity):
    write(root, PROJECT)
    configure(root, "build-unity", unity)
    units = len(cli_json(root, "units")["units"])
    assert f"an edit rebuilds 1 of {units} translation units\n" in hover_on(root, "b.cpp", 1) + "\n"
    assert "precompiled\nPulls in 1 file; all of it also comes through other lines" in hover_on(
        root, "a.cpp", 1
    )
    # a.cpp brings the header to b.cpp here, but not in a build without unity sources.
    assert "b/b.cpp" not in cli(root, "trim")[1]

    configure(root, "build")
    plain, joined = (
        read_database(DISK, f"{root}/{name}/compile_commands.json", str(root))
        for name in ("build", "build-unity")
    )
    assert plain.sources() == joined.sources() == {f"{root}/{name}.cpp" for name in ("a", "b", "main")}


def test_a_unity_build_outside_the_workspace(root):
    write(root, PROJECT)
    cmake(root, root.parent / "build", "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON")
    text = hover_on(root, "a.cpp", 1, root.parent / "build")
    assert "2 lines in 1 unit" in text
    assert "Estimate" not in text
