"""`targets`, and the targets and tests of `impact`, for each way in which a build describes itself."""

import json
import os
import re
import shutil

import pytest

from includemap.build.targets import BuildSystem
from includemap.build.tests import runner_arguments
from support.projects import cli, cli_json, write, write_files
from support.relinks import configure, run

PROJECT = """
    -- CMakeLists.txt --
    cmake_minimum_required(VERSION 3.20)
    project(p C)
    enable_testing()
    add_subdirectory(lib)
    add_executable(gen gen.c)
    add_custom_command(OUTPUT made.h COMMAND gen > made.h DEPENDS gen)
    add_executable(app app.c made.h $<TARGET_OBJECTS:parts>)
    target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})
    target_link_libraries(app shared)
    add_executable(unit unit.c)
    target_link_libraries(unit upper)
    add_custom_target(docs)
    add_test(NAME "unit (c++)" COMMAND unit)
    add_test(NAME driven COMMAND sh -c "exec '$<TARGET_FILE:app>'")
    add_test(NAME script COMMAND sh -c true)
    -- lib/CMakeLists.txt --
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
    add_library(core STATIC core.c)
    add_library(upper STATIC upper.c)
    target_link_libraries(upper core)
    add_library(shared SHARED "sha red.c" upper.c)
    set_target_properties(shared PROPERTIES VERSION 1.2 OUTPUT_NAME other DEFINE_SYMBOL SHARED)
    target_link_libraries(shared PRIVATE core)
    add_library(parts OBJECT part.c)
    -- meson.build --
    project('p', 'c')
    subdir('lib')
    gen = executable('gen', 'gen.c')
    made = custom_target('made', output: 'made.h', command: gen, capture: true)
    app = executable('app', 'app.c', made, objects: parts.extract_objects('part.c'), link_with: shared)
    test('unit (c++)', executable('unit', 'unit.c', link_with: upper))
    test('driven', find_program('env'), args: app.full_path(), depends: app)
    test('script', find_program('true'))
    -- lib/meson.build --
    core = static_library('core', 'core.c')
    upper = static_library('upper', 'upper.c', link_with: core)
    shared = shared_library('shared', 'sha red.c', 'upper.c', c_args: '-DSHARED', link_with: core, version: '1.2')
    parts = static_library('parts', 'part.c')
    -- README.md --
    -- gen.c --
    #include "gen.h"
    int main(void) { return 0; }
    -- app.c --
    #include "made.h"
    int main(void) { return 0; }
    -- unit.c --
    #ifdef NOT_IN_THIS_BUILD
    #include "never.h"
    #endif
    int main(void) { return 0; }
    -- lib/core.c --
    #include "core.h"
    -- lib/upper.c --
    #ifdef SHARED
    #include "export.h"
    #endif
    -- lib/sha red.c --
    int shared;
    -- lib/part.c --
    #include "part.h"
    -- gen.h --
    -- never.h --
    -- lib/core.h --
    -- lib/export.h --
    -- lib/part.h --
    """
TARGETS = ["app", "core", "gen", "parts", "shared", "unit", "upper"]
TESTS = ["driven", "script", "unit (c++)"]
EFFECTS = {
    "lib/core.h": (["app", "core", "shared", "unit"], TESTS),
    "lib/export.h": (["app", "shared"], ["driven", "script"]),
    "lib/part.h": (["app", "parts"], ["driven", "script"]),
    "gen.h": (["app", "gen"], ["driven", "script"]),
    "unit.c": (["unit"], ["script", "unit (c++)"]),
    "never.h": ([], ["script"]),
    "README.md": ([], []),
    "lib/CMakeLists.txt": (TARGETS, TESTS),
}


def effect(root, *arguments):
    answer = cli_json(root, "impact", *arguments)
    return answer["targets"], answer["tests"]


def selected(build, printed):
    """The tests that the runner itself takes from what `--tests` prints."""
    if (build / "meson-info").exists():
        names = run("meson", "test", "-C", build, "--no-rebuild", "--list", *printed.splitlines())
        return sorted(line.removeprefix("p:") for line in names.splitlines())
    listed = run("ctest", "--show-only=json-v1", "-C", "Debug", "-R", printed.rstrip("\n"), cwd=build)
    return sorted(test["name"] for test in json.loads(listed)["tests"])


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles", "Ninja Multi-Config", "Meson"])
def test_each_generator_gives_the_same(tmp_path, generator):
    root = tmp_path.resolve() / "a b"
    write(root, PROJECT)
    build = configure(root, generator=generator)
    run(
        *(("make",) if "Make" in generator else ("ninja",)),
        "-C",
        build,
        "made.h" if generator == "Meson" else "app",
    )
    targets = {one["name"]: one for one in cli_json(root, "targets")["targets"]}
    assert sorted(targets) == TARGETS
    assert targets["shared"] | {"lines": 0} == {
        "name": "shared",
        "full_name": "shared",
        "kind": "shared library",
        "folder": "lib",
        "units": ["lib/sha red.c", "lib/upper.c"],
        "depends_on": ["core"],
        "lines": 0,
    }
    assert targets["shared"]["lines"] > targets["upper"]["lines"]
    assert {"gen", "parts", "shared"} <= set(targets["app"]["depends_on"])
    assert {path: effect(root, path) for path in EFFECTS} == EFFECTS
    for path in ("unit.c", "lib/CMakeLists.txt"):
        assert selected(build, cli(root, "impact", path, "--tests")[1]) == EFFECTS[path][1]
    assert cli(root, "impact", "gen.h", "--targets")[1] == "app\ngen\n"

    # A build file that is newer than the build may have added anything.
    for name in ("CMakeLists.txt", "meson.build"):
        os.utime(root / name)
    code, printed, notes = cli(root, "impact", "unit.c", "--tests")
    assert (code, selected(build, printed), "was configured" in notes) == (0, TESTS, True)


def test_with_less_and_less_to_read(root):
    write(root, PROJECT)
    assert effect(root, "lib/core.h") == (None, None)
    assert cli(root, "impact", "lib/core.h", "--tests")[:2] == (2, "")
    build = configure(root, with_reply=True)
    expected = EFFECTS["lib/core.h"]

    shutil.move(build / "compile_commands.json", root)
    assert effect(root, "lib/core.h") == expected
    (root / "compile_commands.json").unlink()
    assert effect(root, "lib/core.h") == expected
    assert cli_json(root, "targets")["estimate"]
    (build / "build.ninja").unlink()
    assert effect(root, "lib/core.h") == expected
    assert effect(root, "gen.h") == EFFECTS["gen.h"]

    for file in build.glob(".cmake/api/v1/reply/target-app*"):
        file.write_text('{"name": ')
    assert effect(root, "lib/core.h") == (None, None)


def test_a_build_that_was_moved_says_so(root):
    write(root, PROJECT)
    configure(root).rename(root / "out")
    code, out, err = cli(root, "targets")
    assert (code, out) == (0, "")
    assert f"it was configured at {root}/build" in err


def test_tests_that_need_more_than_their_own_program(root):
    write(
        root,
        """
        -- CMakeLists.txt --
        cmake_minimum_required(VERSION 3.20)
        project(p C)
        add_subdirectory(tests)
        -- tests/CMakeLists.txt --
        enable_testing()
        foreach(name setup user host found other)
          add_executable(${name} ${name}.c)
        endforeach()
        add_library(plugin MODULE plugin.c)
        add_dependencies(host plugin)
        add_test(setup setup)
        add_test(NAME user COMMAND user)
        add_test(NAME host COMMAND host)
        add_test(NAME other COMMAND other)
        set_tests_properties(setup PROPERTIES FIXTURES_SETUP data)
        set_tests_properties(user PROPERTIES FIXTURES_REQUIRED data)
        add_test(NAME lists COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_LIST_DIR}/lists.cmake)
        include(GoogleTest)
        gtest_discover_tests(found)
        -- tests/found.c --
        #include <stdio.h>
        #include "found.h"
        int main(void) { puts("Suite.\\n  Case"); /* TEST(Suite, Case) */ }
        -- tests/lists.cmake --
        file(GLOB sources *.c)
        -- tests/found.h --
        -- tests/plugin.c --
        -- tests/input.md --
        """,
    )
    write_files(root, {f"tests/{name}.c": "int main(void) {}" for name in ("setup", "user", "host", "other")})
    build = configure(root)
    assert effect(root, "tests/setup.c") == (["setup"], ["setup", "user"])
    assert effect(root, "tests/plugin.c") == (["plugin"], ["host"])
    # Its tests have no names until it is built.
    assert effect(root, "tests/found.h") == (["found"], None)
    assert cli(root, "impact", "tests/found.h", "--tests")[1] == ".*\n"
    run("ninja", "-C", build, "found")
    assert effect(root, "tests/found.c") == (["found"], ["Suite.Case"])
    assert effect(root, "tests/input.md") == ([], ["Suite.Case", "host", "lists", "other", "setup", "user"])
    assert effect(root, "tests/deleted.c") == ([], ["lists"])
    os.utime(root / "tests/found.h")
    assert effect(root, "tests/found.h") == (["found"], ["Suite.Case"])
    os.utime(root / "tests/found.c")  # it may have a new test
    assert effect(root, "tests/found.c") == (["found"], None)


def test_a_pattern_stays_short_and_never_selects_all_by_being_empty():
    every = [f"Suite{suite}.Case{case}" for suite in range(40) for case in range(50)] + ["Suite1"]
    chosen = {name for name in every if name.startswith("Suite2") or name in ("Suite1", "Suite3.Case1")}
    (pattern,) = runner_arguments(BuildSystem.CMAKE, chosen, every)
    assert len(pattern) < 100
    assert {name for name in every if re.search(pattern, name)} == chosen
    assert runner_arguments(BuildSystem.CMAKE, set(), every) == ["^$"]
