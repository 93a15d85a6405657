"""Lines that must stay, though the build would compile without them."""

import subprocess

import pytest

from support.compilers import installed
from support.projects import cli_json, needs_gxx, write_files
from support.trimming import compiles, edits, project, reason, trimmed, write_database

pytestmark = needs_gxx

# For each, what `base.h` and `extra.h` hold, and the code that relies on `extra.h`.
SILENT = {
    "tested macro": (
        "",
        "#define FAST 1",
        "#if FAST\nint a() { return 1; }\n#else\nint a() { return 2; }\n#endif",
    ),
    "tested macro, with no code": (
        "",
        "#define FAST 1",
        "#ifdef FAST\ninline int unused() { return 1; }\n#endif",
    ),
    "overload": ("int pick(long);", "int pick(int);", "int a() { return pick(1); }"),
    "operator": (
        "struct S { operator int() const; };",
        "int operator+(S, S);",
        "int a() { return S() + S(); }",
    ),
    "specialisation": (
        "template <class T> struct Trait { static const int n = 1; };\ntemplate <class T> int size() { return Trait<T>::n; }",
        "template <> struct Trait<int> { static const int n = 2; };",
        "int a() { return size<int>(); }",
    ),
    "inline definition": (
        "struct S { int get(); };\nS& make();",
        "inline int S::get() { return 1; }",
        "int a() { return make().get(); }",
    ),
    "registration": ("int enrol();", "static int enrolled = enrol();", "int a;"),
    "constructor": (
        "int enrol();",
        "__attribute__((constructor)) static void start() { enrol(); }",
        "int a;",
    ),
    "table entry": ("", 'static const int entry __attribute__((used, section("table"))) = 1;', "int a;"),
    "instantiation": (
        "template <class T> T twice(T x) { return x + x; }",
        "template int twice(int);",
        "int a;",
    ),
    "constant": ("", "#undef LIMIT\n#define LIMIT 2", "#define SHOW(x) x##IMIT\nint a = SHOW(L);"),
    "_WIN32": ("", "struct Window {};", "#ifdef _WIN32\nWindow window;\n#endif\nint a;"),
    "_WIN32, a member": (
        "struct W;\nW* open();",
        "struct W { int id; };",
        "#ifdef _WIN32\nint id = open()->id;\n#endif\nint a;",
    ),
    "_WIN32, a base class": (
        "struct Shape {}; struct Circle; Circle* circle(); int draw(Shape*);",
        "struct Circle : Shape {};",
        "#ifdef _WIN32\nint drawn = draw(circle());\n#endif\nint a;",
    ),
    "_WIN32, a registration": (
        "int enrol();",
        "#ifdef _WIN32\nstatic int enrolled = enrol();\n#endif",
        "int a;",
    ),
    "_WIN32, a library": ("", '#ifdef _MSC_VER\n#pragma comment(lib, "ws2_32")\n#endif', "int a;"),
    "_WIN32, an #undef": ("", "#ifdef _WIN32\n#undef DeleteFile\n#endif", "int DeleteFile() { return 1; }"),
    "_WIN32, a system name": (
        "",
        "#ifdef _WIN32\n#include <windows.h>\n#endif",
        "#ifdef _WIN32\nHANDLE h;\n#endif\nint a;",
    ),
}


def silent_project(case, through=""):
    base, extra, user = SILENT[case]
    return f"""
-- base.h --
#pragma once
#define LIMIT 1
{base}
-- extra.h --
#pragma once
#include "base.h"
{extra}
HEAVY
-- mid.h --
#pragma once
#include "extra.h"
int mid();
-- spare.h --
#pragma once
HEAVY
-- a.cpp --
#include "base.h"
#include "{through or "extra.h"}"
#include "spare.h"
{user}
{"int b() { return mid(); }" if through else ""}
"""


@pytest.mark.parametrize("case", SILENT)
def test_an_include_stays_that_supplies_only(root, case):
    project(root, silent_project(case))
    assert edits(trimmed(root)) == [("a.cpp", '"spare.h"', "remove")]


@pytest.mark.parametrize("case", SILENT)
def test_a_unit_goes_on_reading_a_header_that_another_supplies_it_only_for(root, case):
    project(root, silent_project(case, "mid.h"))
    assert edits(trimmed(root)) == [("a.cpp", '"spare.h"', "remove")]


@pytest.mark.parametrize(
    "case", ["operator", "specialisation", "inline definition", "registration", "table entry"]
)
def test_clangs_code_is_compared_too(root, case):
    project(root, silent_project(case), compiler=installed("clang++"))
    assert edits(trimmed(root)) == [("a.cpp", '"spare.h"', "remove")]


HEAVY = "-- heavy.h --\n#pragma once\nstruct Heavy {};\nHEAVY\n"
API = (
    HEAVY
    + '-- api.h --\n#pragma once\n#include "heavy.h"\nint api();\n-- a.cpp --\n#include "api.h"\nint a = api();\n'
)


def test_a_unit_outside_the_build_keeps_what_it_needs(root):
    project(root, API + '-- win.cpp --\n#include "api.h"\nHeavy heavy;\n', outside=["win.cpp"])
    assert trimmed(root)["edits"] == []
    assert "win.cpp is not compiled in this build, and may need it for `Heavy`" in reason(root, "api.h:2")


@pytest.mark.parametrize("name", ["parser.y", "version.cpp.in", "third_party/glue.cpp"])
def test_so_does_a_file_that_the_index_leaves_out(root, name):
    project(root, API + f'-- {name} --\n#include "api.h"\nHeavy heavy;\n', outside=[name])
    assert f"{name} is not compiled in this build" in reason(root, "api.h:2")
    write_files(root, {name: '#include "api.h"\nint other = api();\n'})
    assert edits(trimmed(root)) == [("api.h", '"heavy.h"', "remove")]


def test_a_stream_that_a_skipped_branch_writes_to_stays_whole(root):
    text = """
-- api.h --
#pragma once
#include <ostream>
std::ostream& out();
-- a.cpp --
#include "api.h"
#ifdef TRACE
void trace() { out() << 1; }
#endif
void* a = &out();
"""
    project(root, text)
    trimmed(root)
    assert compiles(root, "-DTRACE", "a.cpp")


SHAPES = """
-- shape.h --
#pragma once
struct Shape {};
int draw(Shape*);
-- circle.h --
#pragma once
#include "shape.h"
struct Circle : Shape {};
HEAVY
-- api.h --
#pragma once
#include "circle.h"
#include "shape.h"
"""


@pytest.mark.parametrize(
    ("flag", "macro"), [("-O2", "__OPTIMIZE__"), ("-fsanitize=address", "__SANITIZE_ADDRESS__")]
)
def test_a_branch_that_only_the_builds_own_flags_take_is_not_held_proven(root, flag, macro):
    user = f'#include "api.h"\n#ifdef {macro}\nint drawn = draw(circle());\n#endif\nvoid* a = circle();\n'
    project(root, f"{SHAPES}Circle* circle();\n-- a.cpp --\n{user}", flag)
    trimmed(root)
    assert compiles(root, flag, "a.cpp")


def test_inline_code_that_no_unit_calls_keeps_its_overload(root):
    code = "int draw(void*);\ninline int show(Circle* one) { return draw(one); }\nint api();\n"
    project(root, f'{SHAPES}{code}-- a.cpp --\n#include "api.h"\nint a = api();\n')
    assert trimmed(root)["edits"] == []


@pytest.mark.parametrize("line", ["#define _FILE_OFFSET_BITS 64", "/* #undef _FILE_OFFSET_BITS */"])
def test_a_configured_header_stays_for_what_it_tells_the_system(root, line):
    user = '#include "config.h"\n#include <stdio.h>\nint a() { return getchar(); }\n'
    project(root, f"-- config.h --\n/* Generated by configure. DO NOT EDIT. */\n{line}\n-- a.cpp --\n{user}")
    assert "_FILE_OFFSET_BITS" in reason(root, "a.cpp:1")


def test_a_source_of_a_unity_build_still_compiles_by_itself(root):
    text = """
Circle* circle();
-- a.cpp --
#include "api.h"
Circle a;
-- b.cpp --
#include "api.h"
int b = draw(circle());
-- c.cpp --
#include "api.h"
void* c = circle();
-- unity.cpp --
#include "a.cpp"
#include "b.cpp"
"""
    project(root, SHAPES + text, outside=["a.cpp", "b.cpp"])
    assert trimmed(root)["edits"]
    assert compiles(root, "b.cpp")


def test_a_stream_is_not_left_to_come_with_another_standard_header(root):
    """libstdc++'s <complex> brings <ostream>, but another library's need not."""
    text = """
-- api.h --
#pragma once
#include <ostream>
std::ostream& out(int level);
-- a.cpp --
#include <complex>
#include "api.h"
void a() { out(int(2)) << std::complex<float>().real(); }
-- b.cpp --
#include "api.h"
void* b = &out(1);
"""
    project(root, text)
    assert {"path": "a.cpp", "adds": "#include <ostream>"} in trimmed(root)["repairs"]


def test_a_precompiled_header_stays(root):
    project(root, '-- stdafx.h --\nHEAVY\n-- a.cpp --\n#include "stdafx.h"\nint a;\n')
    assert "precompiled header" in reason(root, "a.cpp:1")


def test_one_that_needs_nothing_is_named_as_not_proven(root):
    project(root, API + '-- win.cpp --\n#include "api.h"\nint win = api();\n', outside=["win.cpp"])
    result = trimmed(root)
    assert edits(result) == [("api.h", '"heavy.h"', "remove")]
    assert "win.cpp" in result["not_proven"][0]


def test_a_header_that_relies_on_its_includer_is_still_supplied(root):
    text = '-- win.h --\nHeavy heavy;\n-- a.cpp --\n#include "heavy.h"\n#ifdef _WIN32\n#include "win.h"\n#endif\nint a;\n'
    project(root, HEAVY + text)
    assert trimmed(root)["edits"] == []


def test_an_assertion_that_this_build_drops_still_compiles(root):
    text = """
-- heavy.h --
#pragma once
struct Heavy { bool ok; };
HEAVY
-- api.h --
#pragma once
#include "heavy.h"
Heavy* api();
-- a.cpp --
#include <assert.h>
#include "api.h"
void a() { assert(api()->ok); }
-- b.cpp --
#include "api.h"
bool b = api();
"""
    project(root, text, "-DNDEBUG")
    assert trimmed(root)["edits"]
    assert compiles(root, "a.cpp")


def test_every_database_is_proven(root):
    text = """
-- ops.h --
#pragma once
struct S;
int operator+(const S&, const S&);
HEAVY
-- a.cpp --
struct S { operator int() const; };
#include "ops.h"
int a(S s) { return ADD; }
"""
    project(root, text, "-DADD=1")
    write_database(root, ["a.cpp"], "-DADD=s+s", name="other.json")
    assert cli_json(root, "trim")["edits"]
    assert trimmed(root, "--database", "compile_commands.json", "--database", "other.json")["edits"] == []


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("heavy.cpp", '#include "heavy.h"\nint x;', "own header"),
        ("a.cpp", '#include "heavy.h"  // IWYU pragma: keep\nint x;', "a comment says"),
        ("a.h", '#include "heavy.h"  // IWYU pragma: export\nint f();', "a comment says"),
        (
            "a.h",
            '// IWYU pragma: begin_exports\n#include "heavy.h"\n// IWYU pragma: end_exports\nint f();',
            "a comment says",
        ),
        ("all.h", '#pragma once\n#include "heavy.h"', "umbrella"),
        ("third_party/a.h", '#include "heavy.h"\nint f();', "vendored"),
        ("a.h", '// Generated by a tool. DO NOT EDIT.\n#include "heavy.h"\nint f();', "generated"),
        ("include/a.h", '#include "heavy.h"\nint f();', "public header"),
    ],
)
def test_left_alone(root, name, text, why):
    user = f'-- user.cpp --\n#include "{name}"  // IWYU pragma: keep\nint user;\n' * name.endswith(".h")
    project(root, f"{HEAVY}-- {name} --\n{text}\n{user}", "-I.")
    assert trimmed(root)["edits"] == []
    assert why in reason(root, f"{name}:{text[: text.index('#include')].count(chr(10)) + 1}")


def test_public_headers_are_trimmed_when_asked_and_cmake_may_say_which_they_are(root):
    project(root, API)
    write_files(
        root, {"cmake_install.cmake": f'file(INSTALL DESTINATION "x" TYPE FILE FILES\n  "{root}/api.h"\n)'}
    )
    result = trimmed(root)
    assert (result["edits"], result["public"]) == ([], ["api.h"])
    assert edits(trimmed(root, "--public")) == [("api.h", '"heavy.h"', "remove")]


def test_a_standard_header_stays_while_its_names_are_used(root):
    """libstdc++ declares std::max for <string> too, but another library need not."""
    project(
        root,
        "-- a.cpp --\n#include <algorithm>\n#include <map>\n#include <string>\nstd::string a(std::max(1, 2), 'x');\n",
    )
    assert edits(trimmed(root)) == [("a.cpp", "<map>", "remove")]
    assert "a.cpp uses `max` from it" in reason(root, "a.cpp:1")


def test_iostream_stays_for_a_unit_with_static_initialisers(root):
    project(root, "-- a.cpp --\n#include <iostream>\nint greet();\nint a = greet();\n")
    emitted = cli_json(root, "trim")
    sets_up_in_header = b"__ioinit" in subprocess.check_output(["g++", "-S", "-o-", "a.cpp"], cwd=root)
    assert bool(emitted["edits"]) != sets_up_in_header


def test_a_unit_that_fails_already_is_named_and_what_it_reads_is_left(root):
    project(
        root,
        API + '-- bad.cpp --\n#include "api.h"\nint bad = oops;\n-- c.cpp --\n#include "heavy.h"\nint c;\n',
    )
    result = trimmed(root)
    assert edits(result) == [("c.cpp", '"heavy.h"', "remove")]
    assert [one["path"] for one in result["broken"]] == ["bad.cpp"]
    assert "oops" in result["broken"][0]["message"]
