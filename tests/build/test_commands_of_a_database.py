import json
import random
import shlex

import pytest

from includemap.base.disk import DISK
from includemap.build.database import read_database
from includemap.build.shell_words import split_command
from support.projects import write_files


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
