"""Small projects, with the line markers of `-E` as the truth."""

import os

import pytest

from support.compilers import command, installed, own_lines, read, truth
from support.projects import write, write_files

PROJECTS = {
    "search order": (
        "-Isys -Iuser -isystem sys -iquote quote -idirafter last -idirafter . a.cpp",
        """
        -- a.cpp --
        #include "x.h"
        #include <x.h>
        #include <stddef.h>
        #include "sub/../sub/y.h"
        -- quote/x.h --
        #include_next "x.h"
        -- user/x.h --
        #if __has_include_next(<x.h>)
        #include_next <x.h>
        #endif
        -- sys/x.h --
        #include_next <x.h>
        -- last/x.h --
        #if __has_include_next(<x.h>)
        #error
        #endif
        int last;
        -- last/stddef.h --
        -- sub/y.h --
        #include "x.h"
        -- sub/x.h --
        """,
    ),
    "macros": (
        """-I. -DNAME='"b.h"' '-DPICK(x)=<x.h>' -DGONE -UGONE -include first.h -imacros only.h a.cpp""",
        """
        -- a.cpp --
        #define TEXT(x) #x
        #define HEADER(x) TEXT(x.h)
        #include NAME
        #include PICK(c)
        #pragma push_macro("WHICH")
        #undef WHICH
        #define WHICH e
        #include HEADER(WHICH)
        #pragma pop_macro("WHICH")
        #include HEADER(WHICH)
        #ifdef GONE
        #error
        #elifdef FIRST
        #if __has_include(NAME) && !__has_include("none.h") && __has_cpp_attribute(nodiscard) > 201000
        int a;
        #endif
        #endif
        -- first.h --
        #define FIRST
        -- only.h --
        #define WHICH d
        int dropped;
        -- b.h --
        -- c.h --
        -- d.h --
        -- e.h --
        """,
    ),
    "repeats": (
        "a.c",
        """
        -- a.c --
        #include "guard.h"
        #include "guard.h"
        #undef GUARD
        #include "guard.h"
        #include "once.h"
        #include "once.h"
        #import "import.h"
        #include "import.h"
        #include "self.h"
        -- guard.h --
        #if !defined(GUARD)
        #define GUARD
        int guarded;
        #endif
        -- once.h --
        #pragma once
        int once;
        -- import.h --
        int imported;
        -- self.h --
        #if __INCLUDE_LEVEL__ < 5
        int again;
        #include "self.h"
        #endif
        """,
    ),
    "disguises": (
        "-I. a.cpp",
        r"""
        -- a.cpp --
        /*
        #include "no.h"
        */ # /* c */ inc\
        lude "b.h"
        auto s = R"x(
        #include "no.h" )"
        )x";
        int n = 1'000; /*
        #include "no.h"
        */
        auto t = "/*"; char q = '"';
        %:include "c.h"
        // \
        #include "no.h"
        #if 0
        don't /*
        #include
        #endif
        #def\
        ine LONG 1 /*
        */ + \
        1
        #if LONG == 2 && (1 || 1 / 0)
        #include <sub//d.h>
        #endif
        -- b.h --
        -- c.h --
        -- sub/d.h --
        """,
    ),
    "assembly": (
        "a.S",
        """
        -- a.S --
        #if defined __ASSEMBLER__ && !true
        #include "b.h"
        #endif
        -- b.h --
        nop
        """,
    ),
}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("name", PROJECTS)
def test_files_and_lines_are_the_compilers(root, name, compiler):
    flags, text = PROJECTS[name]
    write(root, text)
    line = f"{installed(compiler)} {flags}"
    result, expected = read(root, line), truth(command(root, line))
    assert not result.estimate_reasons
    assert set(result.files) == set(expected.files)
    if name not in ("search order", "disguises"):  # -P joins and keeps lines in its own way
        assert result.lines == expected.lines


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_standard_library(root, compiler):
    write_files(root, {"a.cpp": "#include <regex>\n#include <cmath>\n#include <thread>\n"})
    line = f"{installed(compiler)} -std=c++20 -O2 a.cpp"
    result, expected = read(root, line), truth(command(root, line))
    assert (list(result.files), result.estimate) == (expected.files, False)
    assert result.lines == pytest.approx(expected.lines, rel=0.1)
    assert [index for index in range(len(result.files)) if not result.is_system(index)] == [0]


def test_a_link_is_one_file_and_looks_beside_itself(root):
    files = {"a.c": '#include "view/x.h"\n#include "real/x.h"\n', "view/y.h": "int y;\n", "real/y.h": ""}
    write_files(root, {**files, "real/x.h": '#pragma once\n#include "y.h"\n'})
    (root / "view/x.h").symlink_to("../real/x.h")
    line = f"{installed('gcc')} a.c"
    assert list(read(root, line).files) == truth(command(root, line)).files


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("apart", [0, 5])
def test_copies_under_pragma_once(root, compiler, apart):
    write_files(
        root, {"a.c": '#include "x.h"\n#include "y.h"\n', "x.h": "#pragma once\n", "y.h": "#pragma once\n"}
    )
    os.utime(root / "x.h", (100, 100))
    os.utime(root / "y.h", (100, 100 + apart))
    line = f"{installed(compiler)} a.c"
    assert list(read(root, line).files) == truth(command(root, line)).files


def test_clang_cl_looks_beside_every_includer(root):
    write(
        root,
        """
        -- src/a.cpp --
        #if _MSC_VER && _MSVC_LANG == 201703 && _CPPUNWIND && FORCED && __has_builtin(__builtin_trap)
        #include <b.h>
        #endif
        -- src/c.h --
        -- src/forced.h --
        #define FORCED 1
        -- inc/b.h --
        #include "c.h"
        """,
    )
    line = f"{installed('clang-cl')} /std:c++17 /EHsc /imsvc inc /Isrc /FIforced.h src/a.cpp"
    assert list(read(root, line).files) == truth(command(root, line)).files
    assert not read(root, line.replace("/Isrc /FIforced.h", "/DFORCED")).estimate_reasons


def test_objective_c_imports_from_frameworks(root):
    files = {"a.m": "#if __OBJC__\n#import <Kit/Kit.h>\n#import <Kit/Kit.h>\n#endif\n"}
    write_files(root, {**files, "lib/Kit.framework/Headers/Kit.h": "@class Kit;\n"})
    result = read(root, f"{installed('clang')} -Flib a.m")
    assert own_lines(result, root) == {"a.m": 0, "lib/Kit.framework/Headers/Kit.h": 1}


def test_clang_reads_the_host_side_of_cuda(root):
    write_files(root, {"a.cu": "#if defined __CUDA__ && !defined __CUDA_ARCH__\nint host;\n#endif\n"})
    result = read(root, f"{installed('clang++')} -nocudainc a.cu")
    assert (result.lines, result.estimate_reasons) == (1, ())


def test_gcc_can_be_told_not_to_look_beside_the_includer(root):
    write_files(
        root, {"a.cpp": '#include "x.h"\n#include <x.h>\n', "x.h": "", "quote/x.h": "", "user/x.h": ""}
    )
    line = f"{installed('g++')} -Iquote -I- -Iuser a.cpp"
    assert list(read(root, line).files) == truth(command(root, line)).files
