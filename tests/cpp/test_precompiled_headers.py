import subprocess

import pytest

from includemap.build.database import precompiled_headers, read_database
from includemap.cpp.preprocessor import Preprocessor
from includemap.vfs.disk import DISK
from support.compilers import installed, own_lines, read, toolchains
from support.projects import write_files

FILES = {
    "a.cpp": '#include "pch.h"\n#include "big.h"\n#if BIG\n#include "own.h"\n#endif\nint a;\n',
    "pch.h": '#pragma once\n#include "big.h"\nint pch;\n',
    "big.h": "#pragma once\n#define BIG 1\nint big;\n",
    "own.h": "int own;\n",
}
FREE = {"a.cpp": 1, "pch.h": 0, "big.h": 0, "own.h": 1}
CHARGED = dict.fromkeys(FILES, 1)


@pytest.mark.parametrize(
    ("compiler", "flags", "beside", "others", "lines"),
    [
        ("g++", "-include pch.h", "", [], CHARGED),
        ("g++", "-include pch.h", "pch.h.gch", [], FREE),
        ("g++", "", "pch.h.gch", [], FREE),
        ("g++", "", "big.h.gch", [], CHARGED),
        ("g++", "-include pch.h", "", ["g++ pch.h"], FREE),
        ("g++", "-Iout -include made.h", "", ["g++ -o out/made.h.gch pch.h"], FREE),  # as Meson does
        ("clang++", "-include pch.h", "pch.h.pch", [], FREE),
        ("clang++", "", "pch.h.gch", [], CHARGED),
        ("clang++", "-include-pch pch.h.pch", "", [], FREE),
        ("clang++", "-include-pch out/p.pch", "", ["clang++ -x c++-header -o out/p.pch pch.h"], FREE),
        ("clang-cl", "/Yupch.h", "", [], FREE),
        ("clang-cl", "/Yupch.h /FIpch.h", "", [], FREE),
        ("clang-cl", "/Ycpch.h", "", [], CHARGED),
    ],
)
def test_its_lines_are_not_charged_again(root, compiler, flags, beside, others, lines):
    write_files(root, {**FILES, beside or "other": ""})
    result = read(root, f"{installed(compiler)} {flags} a.cpp", others)
    assert (own_lines(result, root), result.estimate_reasons) == (lines, ())


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_as_cmake_sets_it_up(root, compiler):
    project = "project(p CXX)\nadd_library(a a.cpp)\ntarget_precompile_headers(a PRIVATE pch.h)\n"
    write_files(root, {**FILES, "CMakeLists.txt": f"cmake_minimum_required(VERSION 3.16)\n{project}"})
    options = [f"-DCMAKE_CXX_COMPILER={installed(compiler)}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    subprocess.run([installed("cmake"), "-Bbuild", *options], cwd=root, check=True, capture_output=True)
    commands = read_database(DISK, f"{root}/build/compile_commands.json", str(root)).commands
    made, preprocessor = precompiled_headers(DISK, commands), Preprocessor(DISK)
    maker, user = (own_lines(preprocessor.read(one, toolchains().of(one), made), root) for one in commands)
    assert (maker["pch.h"], maker["big.h"]) == (1, 1)
    assert user.items() >= FREE.items()
