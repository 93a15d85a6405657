"""The four edits, and the repairs that go with them."""

import re
import subprocess

import pytest

from support.compilers import installed
from support.projects import cli, cli_json, needs_gxx, write_files
from support.trimming import compiles, edits, project, reason, tree, trimmed

pytestmark = needs_gxx

HEAVY = """
-- heavy.h --
#pragma once
#include "small.h"
namespace app {
class Heavy { public: int size() const; };
}
HEAVY
-- small.h --
#pragma once
struct Small { int value; };
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_an_unused_include_is_removed_by_a_patch_that_git_takes(root, compiler):
    project(
        root,
        HEAVY + '-- a.cpp --\n#include "heavy.h"\n\nint a() { return __LINE__; }\n',
        "",
        installed(compiler),
    )
    before = tree(root)
    code, patch, notes = cli(root, "trim")
    assert (code, tree(root)) == (0, before)
    assert 'a.cpp:1: remove "heavy.h", saving 104 lines' in notes
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=root, check=True)
    assert (root / "a.cpp").read_text() == "int a() { return __LINE__; }\n"


def test_the_figures_are_those_of_units(root):
    project(
        root, HEAVY + '-- a.cpp --\n#include "heavy.h"\nSmall a;\n-- b.cpp --\n#include "heavy.h"\nint b;\n'
    )

    def lines():
        return sum(unit["lines"] for unit in cli_json(root, "units")["units"])

    before, result = lines(), trimmed(root)
    assert (result["lines_before"], result["lines_after"]) == (before, lines())
    assert sum(edit["saved"] for edit in result["edits"]) == before - lines()
    assert edits(result) == [("a.cpp", '"heavy.h"', "narrow"), ("b.cpp", '"heavy.h"', "remove")]
    assert (root / "a.cpp").read_text() == '#include "small.h"\nSmall a;\n'
    assert trimmed(root)["edits"] == []


def test_a_pointer_gets_a_forward_declaration_and_its_user_the_header(root):
    text = """
-- api.h --
#pragma once

#include "heavy.h"

namespace app {

Heavy* make();

}
-- user.cpp --
#include "api.h"
int user() { return app::make()->size(); }
-- other.cpp --
#include "api.h"
bool other() { return app::make(); }
-- third.cpp --
#include "api.h"
int third;
"""
    project(root, HEAVY + text)
    result = trimmed(root)
    assert edits(result) == [("api.h", '"heavy.h"', "forward-declare")]
    assert (
        root / "api.h"
    ).read_text() == "#pragma once\n\nnamespace app {\n\nclass Heavy;\n\nHeavy* make();\n\n}\n"
    assert (root / "user.cpp").read_text().startswith('#include "api.h"\n#include "heavy.h"\n')
    assert "heavy" not in (root / "other.cpp").read_text()


def test_a_stream_that_is_only_referred_to_gets_iosfwd(root):
    text = """
-- api.h --
#pragma once
#include <iostream>
void print(std::ostream& out);
int answer();
-- a.cpp --
#include "api.h"
int a() { return answer(); }
-- api.cpp --
#include "api.h"
void print(std::ostream& out) { out << 1; }
"""
    project(root, text)
    assert edits(trimmed(root)) == [("api.h", "<iostream>", "forward-declare")]
    assert "#include <iosfwd>\n" in (root / "api.h").read_text()
    assert "#include <ostream>\n" in (root / "api.cpp").read_text()


def test_arithmetic_is_not_taken_for_a_reference(root):
    """<ios> has a `flags` too."""
    text = """
-- api.h --
#pragma once
#include <ios>
inline int low(int flags, int mask) { return flags & mask; }
-- a.cpp --
#include "api.h"
#ifdef _WIN32
int win(int mask) { return low(1, mask); }
#endif
int a = low(1, 1);
"""
    project(root, text)
    assert edits(trimmed(root)) == [("api.h", "<ios>", "remove")]


def test_two_routes_that_save_nothing_alone_go_together(root):
    text = """
-- one.h --
#pragma once
#include "heavy.h"
int one();
-- two.h --
#pragma once
#include "heavy.h"
int two();
-- a.cpp --
#include "one.h"
#include "two.h"
int a() { return one() + two(); }
"""
    project(root, HEAVY + text)
    assert edits(trimmed(root)) == [("one.h", '"heavy.h"', "remove"), ("two.h", '"heavy.h"', "remove")]


def test_what_saves_little_or_nothing_is_not_proposed(root):
    project(
        root,
        HEAVY
        + '-- a.cpp --\n#include "small.h"\n#include "heavy.h"\napp::Heavy a;\n-- b.cpp --\n#include "small.h"\n',
    )
    assert trimmed(root)["edits"] == []


def test_a_repair_follows_the_projects_spelling_order_and_line_ends(root):
    text = """
-- src/lib/heavy.h --
#pragma once
struct Heavy {};
HEAVY
-- src/lib/api.h --
#pragma once
#include <lib/heavy.h>
int api();
-- src/lib/zeta.h --
#pragma once
int zeta();
-- src/b.cpp --
#include <lib/api.h>
int b() { return api(); }
-- src/c.cpp --
#include <lib/api.h>
int c() { return api(); }
-- src/a.cpp --
"""
    project(root, text, "-Isrc")
    old = b"\xef\xbb\xbf#include <lib/api.h>\r\n#include <lib/zeta.h>\r\n// caf\xe9\r\nHeavy a; int b = api() + zeta();"
    write_files(root, {"src/a.cpp": old})
    patch = cli(root, "trim")[1]
    subprocess.run(["git", "apply"], input=patch.encode(errors="surrogateescape"), cwd=root, check=True)
    by_patch = (root / "src/a.cpp").read_bytes()
    assert by_patch == old.replace(b"api.h>\r\n", b"api.h>\r\n#include <lib/heavy.h>\r\n")
    assert compiles(root, "-Isrc", "src/a.cpp")


def test_a_name_that_only_the_compiler_can_trace_moves_the_line(root):
    text = """
-- ops.h --
#pragma once
#include "small.h"
bool operator<(Small, Small);
HEAVY
-- api.h --
#pragma once
#include "ops.h"
#include "small.h"
Small api();
-- a.cpp --
#include "api.h"
bool a() { return api() < api(); }
-- b.cpp --
#include "api.h"
int b() { return api().value; }
"""
    project(root, HEAVY + text)
    assert edits(trimmed(root)) == [("api.h", '"ops.h"', "move")]
    assert '"ops.h"' in (root / "a.cpp").read_text()


def test_a_header_must_still_compile_alone(root):
    text = """
-- made.h --
#pragma once
#define DECLARE(name) struct name##Type {};
DECLARE(Made)
HEAVY
-- api.h --
#pragma once
#include "made.h"
inline MadeType api() { return {}; }
-- a.cpp --
#include "made.h"
#include "api.h"
int a() { api(); return 1; }
"""
    project(root, text)
    trimmed(root, "api.h:2")
    assert compiles(root, "-xc++", "-Wno-error", "api.h")


def test_c_structs_are_declared_ahead_and_an_implicit_declaration_is_no_proof(root):
    text = """
-- heavy.h --
#pragma once
struct heavy { int x; };
#define PROTO(name) int do_##name(void);
PROTO(work)
HEAVY
-- api.h --
#pragma once
#include "heavy.h"
int api(struct heavy *one);
-- a.c --
#include "api.h"
int a(void) { return api(0) + do_work(); }
-- b.c --
#include "api.h"
int b(void) { return api(0); }
"""
    project(root, text, "-std=gnu11", "gcc")
    assert edits(trimmed(root)) == [("api.h", '"heavy.h"', "forward-declare")]
    assert compiles(root, "a.c", "b.c", compiler="gcc")


def test_a_platforms_header_is_reached_through_the_one_that_chooses_it(root):
    text = """
-- port.h --
#pragma once
#ifdef _WIN32
#include "port_win.h"
#else
#include "port_posix.h"
#endif
-- port_win.h --
struct Lock {};
-- port_posix.h --
struct Lock {};
HEAVY
-- api.h --
#pragma once
#include "port.h"
int api();
-- a.cpp --
#include "api.h"
Lock lock; int a = api();
-- b.cpp --
#include "api.h"
int b = api();
"""
    project(root, text)
    assert trimmed(root)["repairs"] == [{"path": "a.cpp", "adds": '#include "port.h"'}]


def test_headers_in_a_cycle_are_trimmed(root):
    text = """
-- one.h --
#pragma once
#include "heavy.h"
struct One {};
#include "two.h"
-- two.h --
#pragma once
#include "one.h"
int two(One*);
-- a.cpp --
#include "one.h"
int a() { One one; return two(&one); }
"""
    project(root, HEAVY + text)
    assert edits(trimmed(root)) == [("one.h", '"heavy.h"', "remove")]


def test_a_librarys_umbrella_is_narrowed_to_its_class_headers(root):
    library = root.parent / "library"
    parts = ("Button", "Label", "Window")
    padding = "".join(f"int padding{line}();\n" for line in range(200))
    scope = "#ifdef K_SPACE\n#define K_BEGIN namespace K_SPACE {\n#define K_END }\n#else\n#define K_BEGIN\n#define K_END\n#endif\n"
    files = {"kglobal.h": scope, "KWidgets": "".join(f'#include "k{one.lower()}.h"\n' for one in parts)}
    for one in parts:
        files[f"K{one}"] = f'#include "k{one.lower()}.h"\n'
        files[f"k{one.lower()}.h"] = (
            f'#pragma once\n#include "kglobal.h"\nK_BEGIN\nclass K{one} {{}};\nK_END\n{padding}'
        )
    files |= {"QtMath": '#include "qmath.h"\n', "qmath.h": "int qFloor();\n"}
    files["KWidgets"] += '#include "qmath.h"\n'
    write_files(library, files)
    code = "KLabel label;\nint n = qFloor();\n"
    project(root, f"-- main.cpp --\n#include <KWidgets>\n{code}", f"-isystem {library}")
    assert edits(trimmed(root)) == [("main.cpp", "<KWidgets>", "narrow")]
    assert (root / "main.cpp").read_text() == f"#include <KLabel>\n#include <QtMath>\n{code}"


def test_narrowing_is_not_misled_by_the_inside_of_a_library(root):
    """Each part has something that Boost or Qt has."""
    library = root.parent / "library"
    padding = "".join(f"int padding{line}();\n" for line in range(200))
    parts = {
        "traits": "struct Text {}; template <class T> struct Fast { enum { value }; };\n",
        "trim": '#include "traits.h"\ntemplate <class T> T trim(T text) { return Fast<T>::value ? text : T(); }\n',
        "find": f'#include "detail/fast.h"\n#if 0\nstruct text {{}};\n#endif\n{padding}',
        "detail/fast": '#include "../traits.h"\ntemplate <> struct Fast<Text*> {};\nText operator%(Text, Text);\n',
        "app": '#include "base.h"\nclass CoreApplication {};\n',
        "base": "#define K_OPEN {\nclass Base K_OPEN int f(); friend class CoreApplication; };\n",
    }
    files = {f"k/{name}.h": f"#pragma once\n{text}" for name, text in parts.items()}
    files["k/all.h"] = "".join(f"#include <k/{name}.h>\n" for name in parts if "/" not in name)
    write_files(library, files)
    project(
        root,
        """
        -- tidy.h --
        #pragma once
        #include <k/all.h>
        inline Text tidy(Text text) { return trim(text); }
        -- joined.h --
        #pragma once
        #include <k/all.h>
        inline Text joined(Text text) { return text % text; }
        -- main.cpp --
        #include "tidy.h"
        CoreApplication app;
        Text tidied = tidy({});
        -- other.cpp --
        #include "joined.h"
        Text both = joined({});
        """,
        f"-isystem {library}",
    )
    assert "joined.h may need it for `operator%`" in reason(root, "joined.h:2")
    assert edits(trimmed(root, "tidy.h:2")) == [("tidy.h", "<k/all.h>", "narrow")]
    includes = [re.findall("<k/(.*).h>", (root / name).read_text()) for name in ("tidy.h", "main.cpp")]
    assert includes == [["traits", "trim"], ["app"]]


def test_a_parameter_of_a_skipped_macro_is_no_unknown_name(root):
    skipped = "#include <string.h>\n#ifdef _WIN32\n#define TWICE(b) ((b) + \\\n  b)\n{}#endif\n"
    plain, calling = skipped.format(""), skipped.format("int c = b();\n")
    project(root, f"-- a.c --\n{plain}int a;\n-- b.c --\n{calling}int d;\n", compiler="gcc")
    assert edits(trimmed(root, "a.c:1")) == [("a.c", "<string.h>", "remove")]
    assert "may need it for `b`" in reason(root, "b.c:1")
