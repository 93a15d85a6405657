"""unused-include and indirect-include: the findings, the fixes, and that the fixed project does what it did."""

import random
import textwrap

import pytest

from includemap.checks.runner import check_file
from includemap.workspace.name_store import with_names
from support import traps
from support.projects import MARKER, cli, load, needs_gxx, write, write_files
from support.trimming import compiles, tree

CODES = ("unused-include", "indirect-include")
PROJECTS = {
    "unused and indirect": """
        -- slice.h --
        #pragma once
        #include <cstddef>
        #include <map> //~ unused-include
        namespace db { class DB_EXPORT Slice { public: std::size_t size() const; }; }
        -- status.h --
        #pragma once
        #include "slice.h"
        namespace db { struct Status { Slice why; }; }
        -- spare.h --
        #pragma once
        int spare();
        -- main.cpp --
        #include <vector> //~ unused-include
        #include "spare.h" //~ unused-include
        #include "status.h"
        db::Status status;
        db::Slice first; //~ indirect-include
        db::Slice second;
        std::string name; //~ indirect-include
        """,
    "a use in any branch or macro counts, and asks for nothing": """
        -- a.h --
        #pragma once
        int a();
        -- b.h --
        #pragma once
        #define B 1
        -- main.cpp --
        #include <map>
        #include "a.h"
        #include "b.h"
        #define TABLE std::map<int, int>
        #if B
        int x = a();
        std::optional<int> y;
        #endif
        """,
    "what is not chance": """
        -- a.h --
        #pragma once
        struct A {};
        -- b.h --
        #pragma once
        struct B {};
        -- posix.h --
        #pragma once
        struct Lock {};
        -- facade.h --
        #pragma once
        #include "b.h"  // IWYU pragma: export
        #ifndef _WIN32
        #include "posix.h"
        #endif
        int facade();
        -- main.h --
        #pragma once
        #include <string>
        #include "a.h"
        A make(std::string);
        -- main.cpp --
        #include "main.h"
        #include <stdio.h>
        #include "facade.h"
        A a; B b; Lock lock; std::string s; size_t n; FILE* f;
        int remove(A);
        static int time = 0;
        """,
    "headers that act unseen": """
        -- config.h --
        #define _GNU_SOURCE
        -- plugin.h --
        #pragma once
        struct Enrol { Enrol(); };
        static Enrol enrol;
        -- wraps.h --
        #pragma once
        #include <some/library.h>
        int wrapped();
        -- table.inc --
        row()
        -- row.h --
        #pragma once
        int row();
        -- kept.h --
        #pragma once
        int kept();
        -- main.c --
        #include "config.h"
        #include "plugin.h"
        #include "wraps.h"
        #include "row.h"
        #include "kept.h"  // IWYU pragma: keep
        #include <other/library.h>
        int x =
        #include "table.inc"
        ;
        """,
    "a private header is reached by its public one": """
        -- lib/detail/core.h --
        #pragma once
        struct Core {};
        -- lib/lib.h --
        #pragma once
        #include "detail/core.h"
        int lib();
        -- main.cpp --
        #include "lib/lib.h"
        Core core;
        """,
    "where a standard header stands does not pass it on, but a choice of platform does": """
        -- api.h --
        #pragma once
        #ifdef __cplusplus
        extern "C" {
        #endif
        #include <stdio.h>
        #ifdef OLD
        #include <inttypes.h>
        #else
        #include <stdint.h>
        #endif
        int api(FILE*, uint8_t);
        #ifdef __cplusplus
        }
        #endif
        -- main.c --
        #include "api.h"
        uint8_t byte;
        int f(void) { return api(stdin, byte); } //~ indirect-include
        """,
    "size_t and NULL keep no header beside one that is needed anyway": """
        -- spare.c --
        #include <stdio.h> //~ unused-include
        #include <string.h>
        size_t f(const char* s) { return s == NULL ? 0 : strlen(s); }
        -- only.c --
        #include <stdio.h>
        size_t g;
        -- home.c --
        #include <stddef.h>
        #include <string.h>
        size_t h(const char* s) { return strlen(s); }
        -- branch.c --
        #include <stdio.h>
        #ifdef A
        #include <string.h>
        int i(const char* s) { return strlen(s); }
        #endif
        size_t j;
        """,
    "a name keeps no other header beside its home": """
        -- common.h --
        #pragma once
        #include <string>  // IWYU pragma: export
        int common();
        -- main.cpp --
        #include <atomic>
        #include <memory> //~ unused-include
        #include <string>
        #include "common.h" //~ unused-include
        std::atomic<int> count; std::string name;
        -- streams.cpp --
        #include <fstream> //~ unused-include
        #include <iostream>
        std::ostream& out = std::cout;
        -- print.h --
        #pragma once
        #include <iosfwd>
        #include <ostream>
        std::ostream& out();
        inline void print() { out() << 1; }
        """,
    "the pieces that a header is named in are reached by it": """
        -- clock_detail.h --
        #pragma once
        using year_t = long;
        -- clock_fwd.h --
        #pragma once
        using ClockId = int;
        -- clock.h --
        #pragma once
        #include "clock_detail.h"
        #include "clock_fwd.h"
        int now();
        -- zone.h --
        #pragma once
        #include "clock.h"
        inline int zone() { return now(); }
        -- main.cpp --
        #include "clock.h"
        year_t year; ClockId id;
        -- other.cpp --
        #include "zone.h"
        year_t other = zone(); //~ indirect-include
        """,
    "a constant of a number or an enumeration runs no code": """
        -- bounds.h --
        #pragma once
        #include <cstddef>
        enum Kind { first, last };
        static const Kind usual = first;
        typedef unsigned long Count;
        const Count most = (1 << 4) - 1;
        static const std::size_t least = most / 2;
        -- enrols.h --
        #pragma once
        struct Enrol { Enrol(int); };
        static const Enrol enrol = 1;
        -- calls.h --
        #pragma once
        unsigned add();
        static const unsigned added = add();
        -- main.cpp --
        #include "calls.h"
        #include "enrols.h"
        #include "bounds.h" //~ unused-include
        int main() {}
        """,
    "a member that is named like a function of the C library": """
        -- hooks.h --
        #pragma once
        struct hooks { int on_exit; };
        -- main.c --
        #include <stdlib.h> //~ unused-include
        #include "hooks.h"
        int f(struct hooks* h) { return h->on_exit; }
        """,
    "a standard header says which library it is of": """
        -- gnu.h --
        #pragma once
        #include <cstdlib>
        #ifdef __GLIBCXX__
        #define GNU 1
        #endif
        -- span.cpp --
        #include <span>
        #if __cpp_lib_span
        int has_span;
        #endif
        -- posix.c --
        #include <unistd.h>
        #ifdef _POSIX_FUTURE_OPTION
        int has_option;
        #endif
        -- compiler.cpp --
        #include <map> //~ unused-include
        #if defined(__GNUC__) && !defined(_WIN32)
        int is_gcc;
        #endif
        """,
    "a guard that is tested": """
        -- a.h --
        #ifndef A_H
        #define A_H
        int a();
        #endif
        -- main.c --
        #include "a.h"
        #ifdef A_H
        int has_a;
        #endif
        """,
    "code that does not compile": """
        -- a.h --
        #pragma once
        struct A { int f( };
        int g();
        -- main.cpp --
        #include "a.h"
        int main( { return g(
        """,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_findings_match_the_markers(root, name):
    files = write(root, PROJECTS[name])
    expected = [
        (file, number, mark)
        for file, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for mark in MARKER.findall(line)
    ]
    index = load(root)
    index = with_names(index, index.scans)
    found = (one for file in index.scans for one in check_file(index, file, CODES))
    assert sorted((index.relative(one.place.file), one.place.line, one.code) for one in found) == sorted(
        expected
    )


@pytest.mark.parametrize(("repeating", "asked"), [(2, 0), (7, 2)])
def test_a_common_header_passes_on_standard_headers_unless_most_sources_repeat_them(root, repeating, asked):
    (root / "common.h").write_text("#pragma once\n#include <string.h>\nint common(void);\n")
    for number in range(9):
        own = "#include <string.h>\n" * (number < repeating)
        code = f'int f{number}(void) {{ return common() + strlen(""); }}\n'
        (root / f"unit{number}.c").write_text(f'#include "common.h"\n{own}{code}')
    index = load(root)
    index = with_names(index, index.scans)
    assert len([one for file in index.scans for one in check_file(index, file, CODES)]) == asked


def fix(root, codes=CODES):
    cli(root, "check", "--fix", "--select", ",".join(codes))


LEANING = """
    -- a.h --
    #pragma once
    struct A {};
    -- hub.h --
    #pragma once
    #include <string>

    #include "a.h"
    int hub();
    -- main.cpp --
    #define _GNU_SOURCE 1
    #include <map>
    #include <vector>

    #include "hub.h"
    A a; std::string s; std::vector<int> v(hub());
    """


def test_a_line_that_another_file_leans_on_stays(root):
    files = write(root, LEANING)
    fix(root, ["unused-include"])
    assert (root / "hub.h").read_text() == files["hub.h"]


@needs_gxx
def test_both_fixes_move_the_lines_and_then_change_nothing(root):
    write(root, LEANING)
    fix(root)
    assert "#include" not in (root / "hub.h").read_text()
    assert (
        (root / "main.cpp")
        .read_text()
        .startswith(
            textwrap.dedent("""\
            #define _GNU_SOURCE 1
            #include <string>
            #include <vector>

            #include "a.h"
            #include "hub.h"
            """)
        )
    )
    assert compiles(root, "main.cpp")
    once = tree(root)
    fix(root)
    assert tree(root) == once


def test_a_line_can_be_added_at_the_very_top(root):
    write(root, "-- main.c --\n#include <stdio.h>\nint f(void) { assert(stdin); return 0; }\n")
    fix(root)
    assert (root / "main.c").read_text().startswith("#include <assert.h>\n#include <stdio.h>\n")


@pytest.mark.parametrize("macro", ["__USE_MINGW_ANSI_STDIO", "_DARWIN_UNLIMITED_STREAMS", "_LARGE_FILES"])
def test_no_line_is_added_ahead_of_another_platforms_feature_macro(root, macro):
    (root / "base.h").write_text(f"#pragma once\n#define {macro} 1\n#include <stdio.h>\nint base(void);\n")
    (root / "main.c").write_text(
        '#include "base.h"\n#include <time.h>\nint f() { return puts("") + base(); }\n'
    )
    (root / "other.c").write_text('#include <time.h>\n#include "base.h"\nint g() { return puts(""); }\n')
    fix(root, ["indirect-include"])
    for text in ((root / one).read_text() for one in ("main.c", "other.c")):
        assert text.index("base.h") < text.index("<stdio.h>")


def test_no_line_is_added_inside_a_linkage_block(root):
    rest = 'extern "C" {\n#include <stdio.h>\n}\nstd::string name = NAME;\n'
    write(root, f'-- name.h --\n#pragma once\n#define NAME ""\n-- main.cpp --\n#include "name.h"\n{rest}')
    fix(root)
    text = (root / "main.cpp").read_text()
    assert "#include <string>" in text and text.endswith(rest)


def test_a_line_stays_if_an_ambiguous_include_may_mean_its_header(root, monkeypatch):
    monkeypatch.setattr("includemap.cost.includes._QUICK_TO_SEARCH", 0)  # as in a large workspace
    text = "#pragma once\n#include <map>\nint f();\n"
    write_files(root, {"p/x.h": text, "q/x.h": "int f();", "p/user.cpp": '#include "x.h"\nint a = f();\n'})
    write_files(root, {"r/other.cpp": '#include "x.h"\nstd::map<int, int> b{{f(), 1}};\n'})
    fix(root, ["unused-include"])
    assert (root / "p/x.h").read_text() == text


def test_a_private_piece_is_never_named(root):
    write(root, PROJECTS["the pieces that a header is named in are reached by it"])
    fix(root, ["indirect-include"])
    assert (root / "other.cpp").read_text().startswith('#include "clock.h"\n#include "zone.h"\n')


def test_a_public_header_keeps_its_lines(root):
    text = "#pragma once\n#include <map>\nint f();\n"
    write(root, f'-- include/a.h --\n{text}-- a_user.cpp --\n#include "include/a.h"\nint x = f();\n')
    fix(root)
    assert (root / "include/a.h").read_text() == text


@pytest.mark.parametrize("is_indirect", [False, True])
@pytest.mark.parametrize("site", [one for one in traps.SITES if one != "nowhere"])
def test_no_header_that_acts_unseen_is_called_unused(root, site, is_indirect):
    traps.write_project(root, [traps.Use(trap, site, is_indirect) for trap in traps.TRAPS])
    index = load(root)
    index = with_names(index, index.scans)
    users = [one for one in index.scans if index.relative(one).startswith(("main", "check", "generic"))]
    unused = {one.subject for file in users for one in check_file(index, file, ["unused-include"])}
    assert not [one for one in unused if one.startswith(("extra", "mid"))]


@needs_gxx
@pytest.mark.parametrize("seed", range(3))
def test_the_fixes_change_the_output_of_no_configuration(root, seed):
    chance = random.Random(seed)
    uses = [
        traps.Use(trap, chance.choice(list(traps.SITES)), chance.random() < 0.5)
        for trap in chance.sample(list(traps.TRAPS), 8)
    ]
    traps.write_project(root, uses, shuffle=chance.shuffle)
    configurations = ("g++ -O0 -DPLATFORM_A", "g++ -O1 -DNDEBUG -DPLATFORM_B")
    before, old = [traps.output_of(root, one) for one in configurations], tree(root)
    fix(root)
    assert tree(root) != old
    assert [traps.output_of(root, one) for one in configurations] == before
