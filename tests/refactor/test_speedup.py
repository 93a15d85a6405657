"""`speedup` on real builds. The programs that the patched projects make are the oracle."""

import json
import math
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from includemap.refactor import writer
from includemap.refactor.speedup import optimiser
from includemap.vfs.programs import ProgramError, is_running, run_in_folder
from support.client import Client, ResponseError, uri
from support.compilers import installed
from support.projects import cli, cli_json, database, needs_git, write, write_files
from support.speedups import configure, contents, library, needs_cmake, parts, plain_project, run

pytestmark = needs_cmake

TRAPS = """
    -- CMakeLists.txt --
    cmake_minimum_required(VERSION 3.5)
    project(traps C CXX)
    option(EXTRA "" OFF)
    include_directories("${LIBRARY}")
    add_library(traps STATIC early.cpp one.cpp two.cpp overload.cpp captured.cpp leaks.cpp leaked.cpp flagged.cpp
                in_c.c counts.cpp counts_too.cpp using.cpp unqualified.cpp packs.cpp registers.cpp debug.cpp)
    set_source_files_properties(flagged.cpp PROPERTIES COMPILE_DEFINITIONS LIBRARY_WIDE)
    if(EXTRA)
      target_sources(traps PRIVATE $<1:extra.cpp>)
      target_compile_definitions(traps PUBLIC EXTRA)
    endif()
    add_executable(program main.cpp)
    target_link_libraries(program traps)
    -- shared.h --
    #pragma once
    #include <library.h>
    inline int pick(double) { return 1; }
    inline int choose(double) { return 1; }
    inline int check(double) { return 1; }
    namespace other { inline int choose(int) { return 2; } }
    namespace checks { inline int check(int) { return 2; } }
    -- counter.h --
    #pragma once
    static int counter;
    -- early.cpp --
    #define LIBRARY_WIDE
    #include <library.h>
    int early() { return library_width; }
    -- extra.cpp --
    #define LIBRARY_WIDE
    #include <library.h>
    int extra() { return library_width; }
    -- one.cpp --
    #include "shared.h"
    static int helper() { return 1; }
    int one() { return helper(); }
    -- two.cpp --
    #include "shared.h"
    static int helper() { return 2; }
    int two() { return helper(); }
    -- overload.cpp --
    #include "shared.h"
    static int pick(int) { return 2; }
    int overload() { return pick(0); }
    -- captured.cpp --
    #include "shared.h"
    static int inner() { return pick(0); }
    int captured() { return inner(); }
    -- leaks.cpp --
    #include "shared.h"
    #define LIMIT 5
    int leaks() { return LIMIT; }
    -- leaked.cpp --
    #include "shared.h"
    #ifndef LIMIT
    #define LIMIT 7
    #endif
    int leaked() { return LIMIT; }
    -- flagged.cpp --
    #include "shared.h"
    int flagged() { return library_width; }
    -- in_c.c --
    #include <library.h>
    int in_c(void) { return sizeof 'a'; }
    -- counts.cpp --
    #include "shared.h"
    #include "counter.h"
    int counts() { return ++counter; }
    -- counts_too.cpp --
    #include "shared.h"
    #include "counter.h"
    int counts_too() { return ++counter; }
    -- using.cpp --
    #include "shared.h"
    using namespace other;
    using namespace checks;
    int uses() { return choose(0); }
    -- unqualified.cpp --
    #include "shared.h"
    static int chosen = choose(0);
    int unqualified() { return chosen; }
    -- packs.cpp --
    #include "shared.h"
    #pragma pack(1)
    struct Packed { char a; int b; };
    int packs() { return sizeof(Packed); }
    -- registers.cpp --
    #include "shared.h"
    extern "C" int puts(const char*);
    int registered = puts("nothing links this object");
    -- debug.cpp --
    #include "shared.h"
    int debug() {
    #ifndef NDEBUG
      return check(0);
    #endif
      return 1;
    }
    -- main.cpp --
    extern "C" int printf(const char*, ...), in_c();
    int early(), one(), two(), overload(), captured(), leaks(), leaked(), flagged(), counts(), counts_too(), uses(),
        unqualified(), packs(), debug(), extra();
    int main() {
      int (*calls[])() = {early, one, two, overload, captured, leaks, leaked, flagged, in_c, counts, counts_too,
                          uses, unqualified, packs, debug};
      for (auto call : calls) printf("%d ", call());
    #ifdef EXTRA
      printf("%d ", extra());
    #endif
    }
    """
PRINTED = "64 1 2 2 1 5 7 64 4 1 1 2 1 5 1 "


@pytest.fixture(scope="module", autouse=True)
def every_proven_step_pays():
    """On a busy machine a short build's time varies twofold, which would drop steps at random."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(optimiser, "_LEAST_SAVING", -math.inf)
        yield


@pytest.fixture(scope="module")
def traps(tmp_path_factory):
    """(the patched project, the JSON, its files before the run)"""
    root = tmp_path_factory.mktemp("traps").resolve() / "my project"
    write(root, TRAPS)
    configure(root, "build", f"-DLIBRARY={library(root, 4000)}", "-DCMAKE_CXX_FLAGS=-DNDEBUG")
    before = contents(root)
    return root, cli_json(root, "speedup", "--apply"), before


def step_of(answer, kind):
    steps = [one for one in answer["steps"] if one["kind"] == kind]
    assert len(steps) == 1, "\n".join(answer["advice"])
    step = steps[0]
    return step, {one["path"]: one["reason"] for one in step["excluded"]}


def test_the_patch_is_one_file_and_one_line_and_the_build_folder_is_untouched(traps):
    root, answer, before = traps
    after = contents(root)
    assert after.pop(root / "speedup.cmake")
    line = b'include("${CMAKE_CURRENT_LIST_DIR}/speedup.cmake")\n'
    assert after == before | {root / "CMakeLists.txt": before[root / "CMakeLists.txt"] + line}
    assert answer["applied"]
    assert answer["complete"]
    assert answer["seconds"]["before"] > max(answer["seconds"]["with_pch"], answer["seconds"]["with_unity"])


def test_units_that_a_precompiled_header_would_change_do_without_it(traps):
    step, excluded = step_of(traps[1], "pch")
    assert (step["targets"], step["headers"]) == (["traps"], ["<library.h>"])
    assert excluded == {
        "early.cpp": "it defines LIBRARY_WIDE before library.h, which tests it",
        "flagged.cpp": "it has flags of its own",
        "in_c.c": "it is in another language",
    }


def test_sources_that_would_change_each_other_share_no_unit(traps):
    step, excluded = step_of(traps[1], "unity")
    for pair in (
        "one two",
        "overload captured",
        "leaks leaked",
        "counts counts_too",
        "using unqualified",
        "using debug",
    ):
        assert not any({f"{name}.cpp" for name in pair.split()} <= set(batch) for batch in step["batches"])
    assert "#pragma pack(1)" in excluded["packs.cpp"]
    assert "a static initialiser uses puts" in excluded["registers.cpp"]
    assert "LIBRARY_WIDE" in excluded["early.cpp"]
    assert sum(map(len, step["batches"])) >= 9


@pytest.mark.parametrize("compiler, unity", [("g++", "ON"), ("clang++", "OFF")])
def test_the_program_does_the_same_as_a_subproject_with_other_options(traps, tmp_path, compiler, unity):
    root = traps[0]
    lists = f'cmake_minimum_required(VERSION 3.16)\nproject(outer CXX)\nadd_subdirectory("{root}" inner)\n'
    write_files(tmp_path, {"CMakeLists.txt": lists})
    options = (
        f"-DLIBRARY={root.parent}/library",
        f"-DCMAKE_CXX_COMPILER={installed(compiler)}",
        "-DEXTRA=ON",
    )
    configure(tmp_path, "build", *options, f"-DCMAKE_UNITY_BUILD={unity}")
    built = run(tmp_path, "ninja", "-C", "build")
    assert ("unity_batch1" if unity == "ON" else "cmake_pch") in built
    assert run(tmp_path, "build/inner/program") == PRINTED + "64 "


@pytest.mark.parametrize("option", ["-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON", "-DCMAKE_SYSTEM_NAME=FreeBSD"])
def test_the_patch_does_nothing_when_it_is_turned_off_or_on_another_system(traps, tmp_path, option):
    configure(traps[0], tmp_path, option, "-DLIBRARY=/nowhere")
    assert "cmake_pch" not in (tmp_path / "compile_commands.json").read_text()


def test_programs_share_a_header_under_make_and_repeated_work_is_named(root):
    if not shutil.which("make"):
        pytest.skip("needs make on PATH")
    write_files(root, {"main.c": "#include <library.h>\nint main(void) { return 0; }\n"})
    programs = "".join(f"add_executable(p{at} main.c {name})\n" for at, name in enumerate(parts(root, 4)))
    lists = (
        f'cmake_minimum_required(VERSION 3.5)\nproject(p C)\ninclude_directories("{library(root, 6000)}")\n'
    )
    other = "if(OTHER)\n  target_compile_definitions(p2 PRIVATE LIBRARY_WIDE)\nendif()"
    write_files(root, {"CMakeLists.txt": (lists + programs + other).replace("\n", "\r\n")})
    configure(root, "build", generator="Unix Makefiles")
    before = contents(root)
    code, patch, printed = cli(root, "speedup")
    assert (code, contents(root)) == (0, before)
    assert "p0, p1, p2, p3: precompile 1 header" in printed
    assert "main.c is compiled 4 times with equal flags" in printed
    assert "one-file edit" in printed
    subprocess.run(["git", "apply"], cwd=root, input=patch.encode(), check=True)
    configure(root, "build", "-DOTHER=ON", generator="Unix Makefiles")
    commands = json.loads((root / "build/compile_commands.json").read_text())
    users = {
        one["command"].partition("-o CMakeFiles/")[2][:2]
        for one in commands
        if "p0.dir/cmake_pch.h" in one["command"]
    }
    assert users == {"p0", "p1", "p3"}


@needs_git
def test_a_precompiled_header_gains_the_projects_own_header_that_never_changes(root):
    names = parts(root, 8)
    shutil.move(library(root, 6000) / "library.h", root)
    busy = "#pragma once\n" + "".join(f"int busy_{at}(int);\n" for at in range(4000))
    write_files(
        root, {name: '#include "busy.h"\n' + (root / name).read_text() for name in names} | {"busy.h": busy}
    )
    lists = f"cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_library(p {' '.join(names)})\n"
    lists += "target_include_directories(p PRIVATE .)\ntarget_precompile_headers(p PRIVATE <stddef.h>)\n"
    write_files(root, {"CMakeLists.txt": lists})
    run(root, "git", "init", "-q", "-b", "main")
    run(root, "git", "add", ".")
    commit = "commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\nM 644 inline busy.h\ndata {}\n{}\n"
    history = "".join(commit.format(len(str(at)), at) for at in range(60))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=history.encode(), check=True)
    answer = cli_json(root, "speedup")
    assert step_of(answer, "pch")[0]["headers"] == ["library.h"]
    assert "speedup_precompile(C EXTEND" in answer["patch"]


def test_meson_gets_c_pch_but_not_where_an_option_adds_a_source_that_needs_its_macro_first(root):
    installed("meson")
    sources = ", ".join(f"'own/{name}'" for name in parts(root / "own", 7))
    others = ", ".join(f"'{name}'" for name in parts(root / "other", 7))
    write(
        root,
        f"""
        -- meson.build --
        project('p', 'c')
        static_library(meson.project_name(), {sources},
          install: false,  # not 'executable(
        )
        subdir('other')
        -- other/meson.build --
        static_library('other', {others}, get_option('debug') ? [] : 'wide.c')
        -- other/wide.c --
        #define LIBRARY_WIDE
        #include <library.h>
        """,
    )
    run(root, "meson", "setup", "build", CFLAGS=f"-I{library(root, 6000)}", CC="gcc")
    answer = cli_json(root, "speedup", "--apply")
    assert answer["seconds"]["with_unity"] is None
    assert answer["steps"][0]["targets"] == ["p"]
    assert "false,  # not 'executable(\n  c_pch: 'pch/p_pch.h',\n)" in (root / "meson.build").read_text()
    assert any("other gets no precompiled header: other/wide.c" in one for one in answer["advice"])
    assert "p_pch.h" in run(root, "ninja", "-C", "build", "libp.a")


def test_another_build_gets_the_header_and_the_flags(root):
    database(root, f"-x c -I{library(root, 6000)} -MD -MF x.d -o x.o", *parts(root, 7))
    before = contents(root)
    answer = cli_json(root, "speedup")
    assert contents(root) == before
    assert "+++ b/pch/sources_pch.h\n" in answer["patch"]
    assert f"-include {root}/pch/sources_pch.h" in answer["advice"][0]


def test_a_step_that_saves_too_little_is_dropped(root, monkeypatch):
    monkeypatch.setattr(optimiser, "_LEAST_SAVING", 0.99)
    plain_project(root)
    answer = cli_json(root, "speedup")
    assert (answer["steps"], answer["patch"]) == ([], "")
    for step in ("A precompiled header", "A unity build"):
        assert any(one.startswith(f"{step} does not pay for parts") for one in answer["advice"])


def test_a_project_that_does_not_configure_or_build_gets_the_first_error(root):
    plain_project(root)
    assert "There is no target nothing that compiles. There are parts" in cli(root, "speedup", "nothing")[2]
    write_files(root, {"part_0.c": "\nint broken = missing;\n"})
    code, patch, printed = cli(root, "speedup", "-j1")
    assert (code, patch) == (2, "")
    assert f"does not build: {root}/part_0.c:2: 'missing' undeclared" in printed
    write_files(root, {"CMakeLists.txt": 'project(p NONE)\nmessage(FATAL_ERROR "No widgets")\n'})
    assert (
        "does not configure: CMake Error at CMakeLists.txt:2 (message): No widgets" in cli(root, "speedup")[2]
    )


def test_the_time_limit_and_ctrl_c_change_nothing_and_leave_nothing(root, tmp_path):
    plain_project(root)
    before = contents(root)
    answer = cli_json(root, "speedup", "--time", "0", "--apply")
    assert (answer["complete"], answer["applied"], answer["patch"]) == (False, False, "")
    (temporary := tmp_path / "temporary").mkdir()
    words = [sys.executable, "-m", "includemap", "speedup", "--apply"]
    with subprocess.Popen(words, cwd=root, env=os.environ | {"TMPDIR": str(temporary)}) as process:
        while process.poll() is None and not any(temporary.glob("*/times/*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, contents(root), list(temporary.iterdir())) == (130, before, [])


def test_stopping_ninja_stops_its_compilers(root):
    rule = "rule slow\n  command = echo $$$$ > draft && mv draft process && exec sleep 60\nbuild a: slow\n"
    write_files(root, {"build.ninja": rule})
    with pytest.raises(ProgramError, match="stopped"):
        run_in_folder([installed("ninja")], str(root), os.environ, (root / "process").exists)
    assert not is_running(int((root / "process").read_text()))


def test_an_editor_needs_trust_and_applies_a_patch_only_to_the_files_that_were_proven(root):
    plain_project(root)
    with Client(root, options={"trusted": False}) as client, pytest.raises(ResponseError, match="trusted"):
        client.request("includemap/speedup", {})
    with Client(root) as client:
        answer = client.request("includemap/speedup", {"targets": ["parts"]})
        assert answer["files"] == [uri(root / "CMakeLists.txt"), uri(root / "speedup.cmake")]
        text = (root / "part_0.c").read_text()
        write_files(root, {"part_0.c": f"#define LIBRARY_WIDE\n{text}"})
        with pytest.raises(ResponseError, match=r"part_0\.c changed after the check"):
            client.request("includemap/applySpeedup", {})
        write_files(root, {"part_0.c": text})
        client.request("includemap/applySpeedup", {})
    # The server applies the real threshold. Either step names the source, and a batch alone saves seven eighths.
    assert "part_0.c" in (root / "speedup.cmake").read_text()


def test_the_writer_creates_a_file_only_if_there_is_none(root):
    write_files(root, {"old": "1"})
    texts = {f"{root}/old": ("1", "2"), f"{root}/folder/new": (None, "3")}
    with writer.locked(str(root)):
        writer.write(str(root), texts)
        with pytest.raises(writer.WriteError, match="changed"):
            writer.write(str(root), {f"{root}/old": ("2", "4"), f"{root}/folder/new": (None, "5")})
    assert contents(root) == {root / "old": b"2", root / "folder/new": b"3"}
