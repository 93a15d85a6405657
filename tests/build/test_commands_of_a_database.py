import json
import os
import random
import shlex

import pytest

from includemap.build.database import read_database
from includemap.build.flags import split_command
from includemap.vfs.disk import DISK
from support.compilers import installed
from support.projects import cli, cli_json, write_files


def commands(root, *lines):
    entries = [{"directory": str(root), "file": "a.cpp", "command": line} for line in lines]
    write_files(root, {"compile_commands.json": json.dumps(entries), "a.cpp": ""})
    return read_database(DISK, f"{root}/compile_commands.json", str(root)).commands


def test_a_command_is_kept_whole(root):
    write_files(root, {"more.rsp": "-UB -std=c++20"})
    line = """ccache /opt/bin/g++ -DA -D B=2 '-DNAME="a b.h"' -Wp,-DF(x)=x -std=c++17 @more.rsp -x c++ -c a.cpp"""
    (command,) = commands(root, line)
    assert (command.unit, command.launcher, command.driver) == (f"{root}/a.cpp", ("ccache",), "/opt/bin/g++")
    assert command.macros == (("A", "1"), ("B", "2"), ("NAME", '"a b.h"'), ("B", None), ("F(x)", "x"))
    assert (command.dialect, command.standard, command.language) == ("gcc", "c++20", "c++")
    assert command.arguments[-6:] == ("-UB", "-std=c++20", "-x", "c++", "-c", "a.cpp")


@pytest.mark.parametrize(
    ("start", "launcher", "driver"),
    [
        ("env A=1 ccache g++", ("env", "A=1", "ccache"), "g++"),
        ("A=1 g++", ("env", "A=1"), "g++"),
        ("env CPATH=x g++", ("env",), "CPATH=x"),
    ],
)
def test_a_command_may_set_its_environment(root, start, launcher, driver):
    (command,) = commands(root, f"{start} -c a.cpp")
    assert (command.launcher, command.driver) == (launcher, driver)


def test_the_flags_of_cl(root):
    (command,) = commands(root, "cl.exe /DA=1 -DEMPTY= /U B /std:c++latest /TP /c a.cpp")
    assert command.macros == (("A", "1"), ("EMPTY", ""), ("B", None))
    assert (command.dialect, command.standard, command.language) == ("msvc", "c++latest", "c++")


def test_a_file_that_is_compiled_twice_has_two_commands(root):
    assert [one.macros for one in commands(root, "cc -DA", "cc")] == [(("A", "1"),), ()]


@pytest.mark.parametrize("seed", range(3))
def test_words_are_split_as_shlex_splits_them(seed):
    def outcome(split, line):
        try:
            return split(line)
        except ValueError:
            return "unclosed"

    rng = random.Random(seed)
    for _ in range(2000):
        line = "".join(rng.choices(["-D", "a", " ", " ", "\n", '"', "'", "\\", "="], k=rng.randint(0, 12)))
        assert outcome(split_command, line) == outcome(shlex.split, line), line


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"""gcc '-DA="Options:\n"' '-DB'""", ["gcc", r'-DA="Options:\n"', "-DB"]),
        (r"gcc -DA=\"c:\\\\a\" -Ia\ b", ["gcc", r'-DA="c:\\a"', "-Ia b"]),
        ("clang-cl '-DA B'", ["clang-cl", "-DA B"]),
        ("gcc `a --b` $(c -d) -I$e", ["gcc", "`a --b`", "$(c -d)", "-I$e"]),
        (r'C:\bin\cc "-Ia b\\" -DA=\"c\"', [r"C:\bin\cc", "-Ia b\\", '-DA="c"']),
        (r"cl /Ia\b", ["cl", r"/Ia\b"]),
        (r"gcc.exe -Ia\b", ["gcc.exe", r"-Ia\b"]),
    ],
)
@pytest.mark.skipif(os.name == "nt", reason="Windows has one way to split a command")
def test_the_driver_tells_which_shell_a_command_was_written_for(line, words):
    assert split_command(line) == words


@pytest.mark.parametrize(
    "again",
    [
        "/usr/lib/llvm/bin/clang -cc1 -emit-obj a.cpp",
        "clang -cc1as a.s",
        "/usr/lib/gcc/cc1plus -quiet a.cpp",
        "ccache /usr/bin/g++ -c a.cpp",
    ],
)
def test_a_compile_that_was_recorded_twice_counts_once(root, again):
    assert [one.arguments for one in commands(root, again, "g++ -c a.cpp")] == [("-c", "a.cpp")]
    assert len(commands(root, again)) == 1


def test_two_compilers_with_the_same_flags_are_two_compiles(root):
    assert len(commands(root, "g++ -c a.cpp", "clang++ -c a.cpp")) == 2


@pytest.mark.parametrize(("default", "built"), [("", "Debug"), ("Release", "Release"), ("Gone", "Debug")])
def test_one_configuration_of_several_is_built(root, default, built):
    write_files(root, {"CMakeCache.txt": f"CMAKE_DEFAULT_BUILD_TYPE:STRING={default}\n"} if default else {})
    lines = [f'cc -DCMAKE_INTDIR=\\"{name}\\"' for name in ("Debug", "Release")]
    both = commands(root, *lines, "cc -DOTHER")
    database = read_database(DISK, f"{root}/compile_commands.json", str(root))
    assert [one.macros[0].value for one in database.default_commands] == [f'"{built}"', "1"]
    assert len(both) == 3 and f"costs are those of {built}" in cli(root, "doctor", "--no-compiler")[1]


def test_doctor_names_each_unknown_flag_once(root):
    commands(root, f"{installed('g++')} -trigraphs -DA", f"{installed('g++')} -trigraphs `a --b`")
    write_files(root, {"a.cpp": "int a;\n"})
    report = cli_json(root, "doctor")
    (database,) = report["databases"]
    assert (database["unknown_flags"], database["not_understood"]) == (["-trigraphs"], ["`a --b`"])
    assert report["build"]["unknown"][0] == {"what": "the effect of -trigraphs is not known", "units": 2}
    assert "so costs are estimates: -trigraphs" in cli(root, "doctor")[1]


@pytest.mark.parametrize(("line", "compiles"), [("g++ -c a.cpp", 2), ("g++ -o a.o -c a.cpp", 1)])
def test_equal_entries_are_two_compiles_unless_they_name_one_output(root, line, compiles):
    assert len(commands(root, line, line)) == compiles


@pytest.mark.parametrize("again", [[], ["clang -cc1 -emit-obj {}"]])
def test_one_command_for_several_sources_is_a_compile_of_each(root, again):
    lines = [f"{installed('g++')} -o app sum.cpp main.cpp -lm", *again]
    sources = {"sum.cpp": '#include "big.h"\nint sum() { return 0; }\n', "main.cpp": "int main() {}\n"}
    entries = [
        {"directory": str(root), "file": unit, "command": line.format(unit)}
        for unit in sources
        for line in lines
    ]
    big = "#pragma once\n" + "".join(f"int f{at}();\n" for at in range(2000))
    write_files(root, sources | {"compile_commands.json": json.dumps(entries), "big.h": big})
    assert sorted(one["path"] for one in cli_json(root, "units")["units"]) == sorted(sources)
    assert cli(root, "trim", "--apply")[0] == 0 and "big.h" not in (root / "sum.cpp").read_text()
