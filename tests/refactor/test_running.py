"""The private copy, the build's own commands, stopping, and applying."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from support.compilers import installed
from support.projects import cli, cli_json, needs_gxx, write_files
from support.trimming import edits, launcher, project, reason, tree, trimmed, wait_for, write_database

pytestmark = needs_gxx

HEAVY = "-- heavy.h --\n#pragma once\nstruct Heavy {};\nHEAVY\n"
ONE = HEAVY + '-- a.cpp --\n#include "heavy.h"\nint a;\n'
REMOVED = [("a.cpp", '"heavy.h"', "remove")]


def units(number):
    return HEAVY + "".join(f'-- u{at}.cpp --\n#include "heavy.h"\nint u{at};\n' for at in range(number))


def start(root, *options):
    words = [sys.executable, "-m", "includemap", "trim", "--format", "json", *options]
    return subprocess.Popen(
        words, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
    )


def test_the_launcher_is_used_and_a_second_run_compiles_nothing(root, tmp_path):
    project(root, ONE, compiler=launcher(tmp_path, f"echo run >> {tmp_path}/log"))
    first, second = cli_json(root, "trim"), cli_json(root, "trim")
    assert (first["compiles"], second["compiles"]) == (4, 0)  # before and after, with and without NDEBUG
    assert (tmp_path / "log").read_text() == "run\n" * 4
    assert second["patch"] == first["patch"] != ""


def test_a_verdict_is_not_reused_once_a_header_has_changed(root):
    project(root, ONE)
    assert edits(cli_json(root, "trim")) == REMOVED
    write_files(
        root, {"heavy.h": (root / "heavy.h").read_text() + "\nint f();\nstatic int enrolled = f();\n"}
    )
    assert cli_json(root, "trim")["edits"] == []


@pytest.mark.parametrize(
    "flags",
    [
        "-MD -MF a.d -MT a.o -g -gsplit-dwarf -save-temps --coverage -fstack-usage",
        "-Wp,-MMD,a.d -flto -O2 -fsanitize=address -fdiagnostics-format=json -Wall -Werror",
        "-O2 -include needs_optimising.h",
    ],
)
def test_the_builds_flags_write_nothing_and_hide_nothing(root, flags):
    extra = '-- needs_optimising.h --\n#ifndef __OPTIMIZE__\n#error\n#endif\n-- r.h --\nint f();\nstatic int r = f();\nHEAVY\n-- b.cpp --\n#include "r.h"\nint b;\n'
    project(root, ONE + extra, flags)
    before = tree(root)
    assert edits(cli_json(root, "trim")) == REMOVED
    assert tree(root) == before


def test_a_module_is_not_compiled_since_that_would_write_into_the_build(root):
    project(
        root, ONE + '-- m.cpp --\nmodule;\n#include "heavy.h"\nexport module m;\n', "-std=c++20 -fmodules-ts"
    )
    before, result = tree(root), cli_json(root, "trim")
    assert (edits(result), tree(root)) == (REMOVED, before)
    assert "(m.cpp): C++20 modules are not supported" in result["not_proven"][0]


@pytest.mark.parametrize("way", ["link", "absolute", "system", "forced", "above"])
def test_the_copy_is_read_however_a_header_is_reached(root, way):
    """The edit changes the code, which only a compiler that reads the edited header can tell."""
    text = '-- lib/r.h --\n#pragma once\nint f();\nstatic int r = f();\nHEAVY\n-- lib/api.h --\n#pragma once\n#include "r.h"\nint api();\n'
    flags, include = {
        "link": ("-Ibuild/include", "#include <linked/api.h>"),
        "absolute": ("", f'#include "{root}/lib/api.h"'),
        "system": ("-isystem lib", "#include <api.h>"),
        "forced": ("-include first.h", ""),
        "above": ("-I build/include/../..", '#include "build/../lib/api.h"'),
    }[way]
    project(
        root,
        f'{text}-- first.h --\n#include "lib/api.h"\n-- a.cpp --\n{include}\nint a() {{ return api(); }}\n',
        flags,
    )
    (root / "build/include").mkdir(parents=True)
    (root / "build/include/linked").symlink_to(root / "lib")
    assert "compiles to other code (in static initialisers)" in reason(root, "lib/api.h:2")


def test_a_compiler_that_finds_the_original_proves_nothing(root, tmp_path):
    text = '-- lib/api.h --\n#pragma once\n#include "../heavy.h"\nint api();\n-- a.cpp --\n#include <api.h>\nint a = api();\n'
    adds_a_folder = f'driver=$1; shift; set -- "$driver" -I{root}/lib "$@"'
    project(root, HEAVY + text, "-Ilib", launcher(tmp_path, adds_a_folder))
    result = cli_json(root, "trim")
    assert result["edits"] == []
    assert "in place of an edited copy" in result["broken"][0]["message"]


def test_one_line_is_tried_and_the_compiler_says_why_it_stays(root):
    project(
        root, ONE + '-- b.cpp --\n#include "heavy.h"\nHeavy b;\n-- c.cpp --\n#include "heavy.h"\nint c;\n'
    )
    assert "b.cpp no longer compiles (b.cpp:2: 'Heavy' does not name a type)" in reason(root, "b.cpp:1")
    assert "no include on that line" in reason(root, "b.cpp:2")
    assert edits(trimmed(root, "a.cpp:1")) == REMOVED


def test_the_first_error_of_a_broken_unit_is_reported(root):
    project(root, ONE + "#error first\n#error second\n")
    assert cli_json(root, "trim")["broken"] == [{"path": "a.cpp", "message": "a.cpp:3: #error first"}]


def test_paths_limit_the_lines_that_are_cut(root):
    project(root, ONE + '-- sub dir/b.cpp --\n#include "../heavy.h"\nint b;\n', outside=["sub dir/b.cpp"])
    entries = [
        {"directory": str(root), "file": one, "arguments": ["g++", "-c", one]}
        for one in ("a.cpp", "sub dir/b.cpp")
    ]
    write_files(root, {"compile_commands.json": json.dumps(entries)})
    result = cli_json(root, "trim", "sub dir")
    assert [one["path"] for one in result["edits"]] == ["sub dir/b.cpp"]
    subprocess.run(["git", "apply"], input=result["patch"].encode(), cwd=root, check=True)


def test_refusals(root):
    project(root, ONE)
    assert cli(root, "trim", "--no-compiler")[0] == cli(root, "trim", "nowhere")[0] == 2
    write_database(root, ["a.cpp"], compiler="cl.exe")
    assert "cl and clang-cl are not supported" in cli(root, "trim")[2]
    write_database(root, ["a.cpp"], compiler="/no/such/g++")
    assert "/no/such/g++ was not found" in cli(root, "trim")[2]
    write_database(root, ["a.cpp"], "-fmodule-file=m=m.pcm", installed("clang++"))
    assert "C++20 modules are not supported" in cli(root, "trim")[2]
    (root / "compile_commands.json").unlink()
    for command in ("trim", "standalone"):
        code, _, notes = cli(root, command)
        assert (code, "CMAKE_EXPORT_COMPILE_COMMANDS" in notes) == (2, True)


def test_no_time_gives_an_empty_patch(root):
    project(root, ONE)
    result = trimmed(root, "--time", "0")
    assert (result["patch"], result["complete"]) == ("", False)


def test_ctrl_c_gives_what_is_proven_and_ends_the_compiler(root, tmp_path):
    # The first batch is three lines, each compiled before and after, with and without NDEBUG.
    hang = f"echo >> {tmp_path}/log; [ $(wc -l < {tmp_path}/log) = 13 ] && echo $$ > {tmp_path}/pid && exec sleep 100"
    project(root, units(5), compiler=launcher(tmp_path, hang))
    before, process = tree(root), start(root, "--jobs", "1", "--apply")
    wait_for(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    process.send_signal(signal.SIGINT)
    result = json.loads(process.communicate()[0])
    assert (process.returncode, len(result["edits"]), result["complete"], tree(root)) == (
        130,
        3,
        False,
        before,
    )
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))
    resumed = cli_json(root, "trim")
    assert (len(resumed["edits"]), resumed["compiles"]) == (5, 8)


@pytest.mark.parametrize("changed", ["u1.cpp", "heavy.h"])
def test_nothing_is_applied_if_a_file_changed_meanwhile(root, tmp_path, changed):
    project(root, units(2), compiler=launcher(tmp_path, f"echo // >> {root}/{changed}"))
    code, patch, notes = cli(root, "trim", "--apply")
    assert (code, bool(patch)) == (2, True)
    assert f"nothing was applied. {changed}: changed after the edit was worked out" in notes
    assert all("heavy.h" in (root / name).read_text() for name in ("u0.cpp", "u1.cpp"))


def test_applying_keeps_modes_and_refuses_read_only_files(root):
    project(root, units(2))
    (root / "u0.cpp").chmod(0o750)
    (root / "u1.cpp").chmod(0o444)
    before = tree(root)
    assert (cli(root, "trim", "--apply")[0], tree(root)) == (2, before)
    (root / "u1.cpp").chmod(0o644)
    assert trimmed(root)["applied"]
    assert (root / "u0.cpp").stat().st_mode & 0o777 == 0o750


def test_a_kill_at_any_moment_leaves_all_or_nothing(root):
    project(root, units(12))
    old = tree(root)
    began = time.monotonic()
    start(root, "--apply").communicate()
    new, longest, chance = tree(root), time.monotonic() - began, random.Random(1)
    assert sum(old[name] != new[name] for name in old) == 12
    for attempt in range(8):
        write_files(root, old)
        process = start(root, "--apply")
        if attempt % 2:  # just as the first file is written
            wait_for(
                lambda process=process: (
                    len(os.listdir(root)) > len(old)
                    or (root / "u0.cpp").read_bytes() != old["u0.cpp"]
                    or process.poll() is not None
                )
            )
        else:
            time.sleep(chance.uniform(0, longest / 2))
        children = psutil.Process(process.pid).children() if process.poll() is None else []
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        wait_for(
            lambda children=children: (
                not any(one.is_running() and one.status() != "zombie" for one in children)
            )
        )
        assert tree(root) in (old, new)


def test_a_change_that_the_machine_cut_short_is_finished(root, monkeypatch, tmp_path):
    project(root, units(3))

    def crash(words, *_):
        os.replace(*words[-2:])
        journal = json.loads(Path(words[-1]).read_text())
        path, (_, text) = next(iter(journal.items()))
        write_files(root, {path: text})
        raise KeyboardInterrupt

    with monkeypatch.context() as patching:
        patching.setattr("includemap.refactor.writer.run_in_folder", crash)
        cli(root, "trim", "--apply")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "an empty cache"))
    assert "was cut short" in cli(root, "trim")[2]
    assert cli(root, "trim", "--apply")[0] == 0
    assert not any("heavy.h" in (root / f"u{at}.cpp").read_text() for at in range(3))


def test_of_two_runs_that_apply_at_once_one_refuses(root, tmp_path):
    hold = f"touch {tmp_path}/began; while [ ! -e {tmp_path}/go ]; do sleep 0.05; done"
    project(root, ONE, compiler=launcher(tmp_path, hold))
    first = start(root, "--apply")
    try:
        wait_for((tmp_path / "began").exists)
        code, patch, notes = cli(root, "trim", "--apply")
    finally:
        (tmp_path / "go").touch()
    assert (code, patch, "Another includemap is editing" in notes) == (2, "", True)
    assert json.loads(first.communicate()[0])["applied"]


def test_applying_keeps_a_hard_link(root, tmp_path):
    project(root, ONE)
    os.link(root / "a.cpp", tmp_path / "linked.cpp")
    assert trimmed(root)["applied"]
    assert (tmp_path / "linked.cpp").read_text().strip() == "int a;"


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_standalone(root, compiler):
    text = """
-- base.h --
#pragma once
struct Base {};
static int unused() { return 1; }
-- leaky.h --
#pragma once
struct Leaky : Base {};
#include "leaky.inl"
-- leaky.inl --
Leaky leaky();
-- unread.h --
Base unread();
-- win.h --
#include <windows.h>
-- third_party/theirs.h --
Base theirs();
-- a.cpp --
#include "base.h"
#include "leaky.h"
#include "third_party/theirs.h"
#ifdef _WIN32
#include "win.h"
#endif
int a = unused();
"""
    project(root, text, "-Wall -Werror", installed(compiler))
    code, out, notes = cli(root, "standalone")
    assert (code, [line.split(": ")[:2] for line in out.splitlines()]) == (
        1,
        [["leaky.h", "leaky.h:2"], ["unread.h", "unread.h:1"]],
    )
    assert "1 header not tried, as only other builds read them (win.h)" in notes
    assert cli(root, "standalone", "base.h")[0] == 0
    assert [one["path"] for one in cli_json(root, "standalone", "leaky.h")["failures"]] == ["leaky.h"]


def test_a_full_disk_stops_the_run_and_leaves_no_verdict(root, tmp_path):
    full = f'[ -e {tmp_path}/full ] && echo "a.cpp:2:1: fatal error: error writing to a.s: No space left on device" >&2 && exit 1'
    project(root, ONE, compiler=launcher(tmp_path, full))
    (tmp_path / "full").touch()
    code, _, notes = cli(root, "trim")
    assert (code, "no space left on device" in notes) == (2, True)
    (tmp_path / "full").unlink()
    assert edits(cli_json(root, "trim")) == REMOVED


def test_a_compiler_that_crashed_is_run_again(root, tmp_path):
    project(root, ONE, compiler=launcher(tmp_path, f"[ -e {tmp_path}/crash ] && exit 4"))
    (tmp_path / "crash").touch()
    assert cli_json(root, "trim")["broken"] == [
        {"path": "a.cpp", "message": "the compiler ended with status 4"}
    ]
    (tmp_path / "crash").unlink()
    assert edits(cli_json(root, "trim")) == REMOVED


def test_several_lines_are_tried_at_once(root):
    project(root, units(3))
    assert [path for path, _, _ in edits(trimmed(root, "u0.cpp:1", "u2.cpp:1"))] == ["u0.cpp", "u2.cpp"]


def test_two_names_of_one_file_are_left_alone(root):
    project(root, ONE)
    os.link(root / "a.cpp", root / "b.cpp")
    write_database(root, ["a.cpp", "b.cpp"])
    assert "it is a hard link of b.cpp" in reason(root, "a.cpp:1")


def test_a_line_that_is_asked_about_goes_if_the_file_writes_none_of_its_names(root):
    project(
        root,
        """
        -- count.h --
        #pragma once
        typedef long Count;
        -- run.h --
        #pragma once
        #include <chrono>
        #include "count.h"
        struct Run { Count times; };
        -- main.cpp --
        #include <cstdlib>
        #include <mutex>
        #include <thread>
        #include "count.h"
        #include "run.h"
        long f(Run run) { return std::abs(run.times) + std::chrono::system_clock::now().time_since_epoch().count(); }
        #ifdef OTHER
        long g(Run run) { return run.times; }
        #endif
        """,
    )
    result = cli_json(root, "trim", *(f"main.cpp:{line}" for line in range(1, 6)))
    assert [one["line"] for one in result["kept"]] == [1, 5]
    assert result["repairs"] == []
