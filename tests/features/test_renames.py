"""What a rename does beyond the sources: other texts with includes, build files, and the system's headers."""

import pytest

from support.edits import move
from support.projects import database, write_files

SOURCES = {"src/main.c": '#include "lib/a.h"\n', "include/lib/a.h": "", "include/other/b.h": ""}
RENAME = {"include/lib/a.h": "include/lib/z.h"}


@pytest.mark.parametrize("has_database", [False, True])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("src/config.h.in", '#cmakedefine X @X@\n#  include "lib/a.h"\n'),
        ("src/parse.y", "%{\n#include <lib/a.h>\n%}\n%%\nx: 'a' '\"' ;\n"),
        ("src/scan.l", '%top{\n#include "../include/lib/a.h"\n}\n'),
        (
            "gen/table.cpp.j2",
            '{% if x %}\n#if __has_include("lib/a.h")\n#include "lib/a.h"\n#endif\n{% endif %}\n',
        ),
        ("src/stars.l", '%%\n[/*] ;\n%%\n#include "lib/a.h"\n'),
        ("bind.pyx", 'cdef extern from "lib/a.h":\n'),
        ("bind.i", '/* é */ %include "lib/a.h"\n'),
        ("include/lib/version.h.cmake", '#include "a.h"\n'),
    ],
)
def test_includes_in_any_text_are_updated(root, name, text, has_database):
    write_files(root, SOURCES | {name: text})
    if has_database:
        database(root, "-Iinclude", "src/main.c")
    assert move(root, RENAME) == []
    assert (root / name).read_text() == text.replace("a.h", "z.h")


def test_a_grammar_that_moves_keeps_its_relative_includes_working(root):
    write_files(root, {"src/parse.y": '%{\n#include "tokens.h"\n%}\n', "src/tokens.h": ""})
    assert move(root, {"src/parse.y": "src/grammar/parse.y"}) == []
    assert '"../tokens.h"' in (root / "src/grammar/parse.y").read_text()


def test_prose_patches_and_namesakes_are_left(root):
    others = dict.fromkeys(["README.md", "NEWS", "notes.txt", "fix.patch"], ' #include "lib/a.h"\n')
    others |= {"tool/x.y": '#include "a.h"\n', "tool/a.h": "", "tool/CMakeLists.txt": "add_library(t a.h)\n"}
    others |= {"Makefile": "HEADERS = data.h a.hpp a.h.in other/a.h\n"}
    write_files(root, SOURCES | others)
    assert move(root, RENAME) == []
    assert {name: (root / name).read_text() for name in others} == others


@pytest.mark.parametrize(
    ("name", "line", "moves"),
    [
        ("CMakeLists.txt", "add_library(x include/lib/a.h)", RENAME),
        ("src/CMakeLists.txt", 'install(FILES "${PROJECT_SOURCE_DIR}/include/lib/a.h")', RENAME),
        ("src/CMakeLists.txt", "set(H ../include/lib/a.h)", {"include/lib/a.h": "include/a.h"}),
        ("include/lib/meson.build", "install_headers('a.h')", RENAME),
        ("include/lib/meson.build", "install_headers('a.h')", {"include/lib/a.h": "include/other/a.h"}),
        ("Makefile.am", "HEADERS = $(top_srcdir)/include/lib/a.h", RENAME),
        ("x.vcxproj", r'<ClInclude Include="include\lib\a.h" />', RENAME),
        ("BUILD.bazel", 'hdrs = ["include/lib/a.h"]', {"include/lib": "include/core"}),
        ("setup.py", 'depends = ["include/lib/a.h"]', RENAME),
        ("Makefile", "OBJECTS = src/main.o", {"src/main.c": "src/app.c"}),
        ("Makefile", "CFLAGS = -Iinclude/other", {"include/other": "include/more"}),
        ("CMakeLists.txt", "add_subdirectory(src)", {"src": "source"}),
    ],
)
def test_a_file_that_still_holds_the_old_path_is_named(root, name, line, moves):
    write_files(root, SOURCES | {name: f"# first\n{line}\n"})
    assert move(root, moves) == [f"Correct the old path in {name}:2."]


def test_a_build_file_that_moves_with_its_folder_is_not_named(root):
    files = {"src/CMakeLists.txt": "add_executable(src main.c)\n", "run.sh": "echo src\n"}
    write_files(root, SOURCES | files)
    assert move(root, {"src": "source"}) == []


@pytest.mark.parametrize("has_database", [False, True])
@pytest.mark.parametrize(
    ("moves", "hidden"),
    [
        ({"include/other/b.h": "include/string.h"}, "<string.h>,"),
        ({"include/other/b.h": "include/sys/time.h"}, "<sys/time.h>,"),
        ({"include/other/b.h": "include/Time.h"}, "<time.h> on macOS and Windows,"),
        ({"include/own": "include/sys"}, "<sys/types.h>,"),
        ({"include/other/b.h": "include/other/string.h"}, None),
        ({"include/other/b.h": "src/time.h"}, None),
        ({"include": "api"}, None),
    ],
)
def test_a_rename_that_hides_a_system_header_is_warned_of(root, moves, hidden, has_database):
    write_files(root, SOURCES | {"include/own/types.h": "", "include/math.h": ""})
    if has_database:
        database(root, "-Iinclude", "src/main.c")
    warnings = [one for one in move(root, moves) if "will hide" in one]
    assert [hidden in one for one in warnings] == ([True] if hidden else [])
