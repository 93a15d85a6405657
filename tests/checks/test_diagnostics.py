"""Each project's findings must match its `//~` markers one to one."""

import subprocess

import pytest

from support.projects import assert_marked, database, findings, load, write, write_files

PROJECTS = {
    "a cycle is shown on every directive of it": """
        -- all.h --
        #pragma once
        #include "d/x.h" //~ include-cycle:warning
        #include "leaf.h"
        -- d/x.h --
        #pragma once
        #include "../all.h" //~ include-cycle:warning
        -- leaf.h --
        -- main.cpp --
        #include "all.h"
        """,
    "a header that begins with its forward declarations may close a cycle": """
        -- fwd/a.h --
        -- a.h --
        #include "fwd/a.h"
        #include "b.h"
        -- b.h --
        #include "a.h"
        -- C.h --
        #include "CFwd.h"
        #include "d.h"
        -- d.h --
        #include "C.h"
        -- e.h --
        #include "CFwd.h"
        #include "f.h" //~ include-cycle:warning
        -- f.h --
        #include "e.h" //~ include-cycle:warning
        """,
    "self-inclusion in either form is one finding": """
        -- z.h --
        #ifndef Z
        #define Z
        #include <z.h> //~ include-cycle:warning
        #endif
        -- a.h --
        #include "a.h" //~ include-cycle:warning
        -- main.cpp --
        #include "z.h"
        #include "a.h"
        """,
    "inline bodies ahead of the declarations that they need are no idiom": """
        -- widget.h --
        #pragma once
        #include "widget_impl.h" //~ include-cycle:warning
        struct Widget { WidgetImpl *impl; };
        -- widget_impl.h --
        #pragma once
        #include "widget.h" //~ include-cycle:warning
        struct WidgetImpl { Widget owner; };
        -- list.h --
        #pragma once
        struct List { int size() const; };
        #include "list_impl.h"
        -- list_impl.h --
        #pragma once
        #include "list.h"
        inline int List::size() const { return 0; }
        """,
    "a cycle that needs several conditions, as in a vendor's HAL": """
        -- chip.h --
        #ifdef USE_HAL
        #include "hal.h"
        #endif
        -- hal.h --
        #ifdef HAL_UART_ENABLED
        #include "uart.h"
        #endif
        -- uart.h --
        #include "chip.h"
        """,
    "a part that includes its umbrella misses the parts after it, unless it is the last": """
        -- all.h --
        #pragma once
        #include "a.h" //~ include-cycle:warning
        #include "b.h"
        #include "c.h"
        #include "d.h"
        #include "last.h"
        -- a.h --
        #pragma once
        #include "all.h" //~ include-cycle:warning
        struct A { B b; };
        -- b.h --
        #pragma once
        struct B {};
        -- c.h --
        -- d.h --
        -- last.h --
        #pragma once
        #include "all.h"
        struct Last { B b; };
        """,
    "a misspelt header of the project in `to`, but not a library that its wrapper is named after": """
        -- includemap.toml --
        [[rules]]
        name = "a"
        reason = "b"
        from = "core/"
        to = [
          "ui/windwo.h", # //~ unmatched-pattern:warning
          "iu/window.h", # //~ unmatched-pattern:warning
          "ui/window.hpp", # //~ unmatched-pattern:warning
          "ui/gone*.h", # //~ unmatched-pattern:warning
          "windw.h", # //~ unmatched-pattern:warning
          "lib/api.h", # //~ unmatched-pattern:warning
          "UI/window.h", # //~ unmatched-pattern:warning
          "./ui/window.h", # //~ unmatched-pattern:warning
          "../ui/", # //~ unmatched-pattern:warning
          "<regex>", # //~ unmatched-pattern:warning
          '"ui/window.h"', # //~ unmatched-pattern:warning
          'ui\\window.h', # //~ unmatched-pattern:warning
          "DB/",
          "windows.h", "sqlite3.h", "gtk/window.h", "sys/socket.h", "net/lwip.h", "Window.h", "xwindow.h",
        ]
        -- core/a.cpp --
        #include <net/other_library.h>
        -- ui/window.h --
        -- include/lib/api.h --
        -- db/sqlite.h --
        -- sys/clock.h --
        -- net/link.h --
        """,
    "the inline idiom is not reported": """
        -- a.h --
        #pragma once
        #include "a.inl"
        -- a.inl --
        #include "a.h"
        """,
    "a conditional cycle is a hint, and silent in vendored code": """
        -- base.h --
        #pragma once
        #if HEADER_ONLY
        #include "format.h" //~ include-cycle:hint
        #endif
        #include "third_party/x.h"
        -- format.h --
        #pragma once
        #include "base.h" //~ include-cycle:hint
        -- third_party/x.h --
        #include "x.h"
        """,
    "an include after declarations is in its place on purpose, and one after forward declarations is not": """
        -- lib.h --
        #pragma once
        typedef int code;
        #include "multi.h"
        -- multi.h --
        #pragma once
        #include "lib.h"
        -- a.h --
        #pragma once
        /* one; two */
        #define END ;
        class B;
        #include "b.h" //~ include-cycle:warning
        -- b.h --
        #pragma once
        #include "a.h" //~ include-cycle:warning
        """,
    "an umbrella or a precompiled header and its parts, but not two of the parts": """
        -- all.h --
        #pragma once
        #include "a.h"
        #include "b.h"
        -- a.h --
        #pragma once
        #include "all.h"
        #include "b.h" //~ include-cycle:warning
        struct A {};
        -- b.h --
        #pragma once
        #include "all.h"
        #include "a.h" //~ include-cycle:warning
        struct B {};
        -- pch.h --
        #pragma once
        #include "help.h"
        -- help.h --
        #pragma once
        #include "pch.h"
        """,
    "a guess closes no cycle": """
        -- net/zip.h --
        #pragma once
        #include "../util/u.h"
        -- util/u.h --
        #pragma once
        #include <zip.h>
        """,
    "an optional block that ends the file lists its own includes, and repeats within it count": """
        -- a.c --
        #include <map>
        int f();
        #ifdef TEST
        #include <map>
        #include <set>
        #include <set> //~ duplicate-include
        int g();
        #endif
        """,
    "a statement does not end a list of includes that goes on": """
        -- a.c --
        #include <map>
        static_assert(true);
        #include <set>

        #ifndef SMALL
        #include <map> //~ duplicate-include
        #endif
        """,
    "headers for targets are alternatives, and those of libraries are ambiguous": """
        -- src/linux/os.h --
        -- src/win32/os.h --
        -- src/stm32f4/regs.h --
        -- src/stm32h7/regs.h --
        -- src/host/uart/include/uart.h --
        -- src/real/uart/include/uart.h --
        -- libs/a/include/util.h --
        -- libs/b/include/util.h --
        -- src/main/a.c --
        #include "os.h"
        #include "regs.h"
        #include "uart.h"
        #include "util.h" //~ ambiguous-include
        """,
    "backslashes": """
        -- drv/m.h --
        -- app.rc --
        #include "drv\\m.h"
        -- a.c --
        #include "drv\\m.h" //~ include-backslash:information
        #ifdef _WIN32
        #include <sys\\stat.h> //~ include-backslash:hint
        #endif
        """,
    "a mistyped guard, but no switch or default": """
        -- pen.h --
        #include <map>
        #ifndef PEN_H //~ guard-mismatch:information
        #define PENN_H 1
        #endif
        -- log.h --
        #ifndef NO_LOGGING
        #define LOGGING
        #endif
        -- late.h --
        #ifndef LATE_H
        #define LATER_H
        #define LATE_H
        #endif
        -- part.h --
        #ifndef HAVE_A_H
        #define HAVE_B_H
        #endif
        int f();
        """,
    "a library's header is no misspelling of its wrapper": """
        -- include/Zip.h --
        #pragma once
        #include <zip.h>
        -- src/a.cpp --
        #include <zip.h>
        """,
    "patterns that fit no file, but not a library that is rightly unused": """
        -- includemap.toml --
        [[rules]]
        name = "a"
        reason = "b"
        from = ["/core/", "!/core/old/"]
        to = [
          "regex", "boost/", "/net/",
          "/gui/", # //~ unmatched-pattern:warning
          "nett/", # //~ unmatched-pattern:warning
        ]
        [[rules]]
        name = "c"
        reason = "d"
        private = "/net/*.hpp" # //~ unmatched-pattern:warning
        allowed = "/plugins/" # //~ unmatched-pattern:hint
        -- core/a.h --
        -- net/b.h --
        """,
    "dead code closes no cycle": """
        -- a.h --
        #if 0
        #include "a.h"
        #endif
        """,
    "include_next is no self-inclusion": """
        -- i1/n.h --
        #include_next <n.h>
        -- i2/n.h --
        """,
    "duplicates under any spelling, and standard headers": """
        -- lib/a.h --
        #pragma once
        -- lib/main.cpp --
        #include "a.h"
        #include <vector>
        #include <lib/a.h> //~ duplicate-include
        #include <vector> //~ duplicate-include
        #ifdef X
        #include "../lib/a.h" //~ duplicate-include
        #endif
        """,
    "a repeat is fine where the first may be inactive": """
        -- a.h --
        #pragma once
        -- main.cpp --
        #ifdef X
        #include "a.h"
        #elif Y
        #include "a.h"
        #endif
        #include "a.h"
        """,
    "repeats that do something": """
        -- begin.h --
        #pragma pack(push, 1)
        -- redo.h --
        #ifndef REDO
        #define REDO
        #endif
        -- main.cpp --
        #include "begin.h"
        #include "begin.h"
        #include <cassert>
        #include <cassert>
        #include <unknown/lib.h>
        #include <unknown/lib.h>
        #include NAME(x)
        #include NAME(x)
        #include "redo.h"
        #undef REDO
        #include "redo.h"
        #include <stddef.h>
        #define __need_wint_t
        #include <stddef.h>
        """,
    "a transitive arrival is no duplicate": """
        -- a.h --
        #pragma once
        -- b.h --
        #include "a.h"
        -- main.cpp --
        #include "b.h"
        #include "a.h"
        """,
    "a wrapper of a library's header is neither a cycle nor a duplicate of it": """
        -- ui/gtk/gtk.h --
        #pragma once
        #include <gtk/gtk.h>
        -- ui/gtk/window.c --
        #include "gtk.h"
        #include <gtk/gtk.h>
        """,
    "silencing": """
        -- a.h --
        #pragma once
        -- main.cpp --
        #include "a.h"
        #include "a.h" // NOLINT
        #include "a.h" // IWYU pragma: keep
        #include "a.h" // includemap: ignore[include-cycle, duplicate-include]
        #include "a.h" /* includemap: ignore[include-cycle] */ //~ duplicate-include
        """,
    "wrong letter case": """
        -- include/Lib/Foo.h --
        -- src/Bar.h --
        -- src/main.cpp --
        #include <lib/foo.h> //~ include-case
        #include "bar.h" //~ include-case
        #include <string.h>
        -- src/String.h --
        """,
    "a library's header is no misspelling or duplicate of a namesake deep in the project": """
        -- include/App/Data/MySQL/MySQL.h --
        #pragma once
        -- include/App/Data/engine.h --
        #pragma once
        -- far/Dir/Header.h --
        -- src/main.cpp --
        #include <mysql/mysql.h>
        #include "dir/header.h"
        #include "App/Data/engine.h"
        #include <engine.h>
        """,
    "ambiguity": """
        -- one/x.h --
        -- two/x.h --
        -- app/main.cpp --
        #include "x.h" //~ ambiguous-include:hint
        """,
    "nothing is missing without evidence": """
        -- main.cpp --
        #include "gone.h"
        """,
    "a shared guard matters only where one unit reaches both": """
        -- a.h --
        #ifndef UTIL_H //~ duplicate-guard
        #define UTIL_H
        #endif
        -- b.h --
        #ifndef UTIL_H //~ duplicate-guard
        #define UTIL_H
        #endif
        -- c.h --
        #ifndef UTIL_H
        #define UTIL_H
        #endif
        -- main.cpp --
        #include "a.h"
        #include "b.h"
        #ifdef OTHER
        #include "c.h"
        #endif
        """,
    "a missing guard, but not on X-macro or inline files": """
        -- point.h --
        struct Point {}; //~ missing-guard:information
        -- once.h --
        struct Once {};
        -- colours.h --
        COLOUR(red)
        -- body.inl --
        int f() { return 1; }
        -- a.h --
        #pragma once
        #include "point.h"
        #include "colours.h"
        #include "body.inl"
        -- main.cpp --
        #include "a.h"
        #include "point.h"
        #include "colours.h"
        #include "body.inl"
        #include "once.h"
        """,
    "a heavy include, and a severity from the settings": """
        -- includemap.toml --
        heavy_include_threshold = 4
        [severity]
        heavy-include = "error"
        duplicate-include = "off"
        -- big.h --
        #pragma once
        int one;
        int two;
        -- small.h --
        -- hub.h --
        #include "big.h" //~ heavy-include:error
        #include "small.h"
        -- a.cpp --
        #include "hub.h"
        #include <map>
        #include <map>
        -- b.cpp --
        #include "hub.h"
        """,
    "no include is heavy for units that read its target anyway": """
        -- includemap.toml --
        heavy_include_threshold = 1
        -- big.h --
        #pragma once
        int one;
        -- hub.h --
        #include "big.h"
        -- a.cpp --
        #include "hub.h"
        #include "big.h"
        """,
    "a guess among namesakes makes no duplicate and no shared guard": """
        -- include/lib/a.h --
        #ifndef A_H
        #define A_H
        #endif
        -- include/lib/all.h --
        #include <lib/a.h>
        -- tools/include/lib/a.h --
        #ifndef A_H
        #define A_H
        #endif
        -- tools/main.cpp --
        #include <lib/a.h>
        #include <lib/all.h>
        #include "include/lib/a.h"
        #include <lib/a.h> //~ duplicate-include
        """,
    "the settings say what is vendored and excluded": """
        -- includemap.toml --
        vendored = ["libs/", "!external/"]
        exclude = ["*.gen.h"]
        -- libs/a.h --
        #include "a.h"
        -- b.gen.h --
        #include "b.gen.h"
        -- external/c.h --
        #include "c.h" //~ include-cycle
        """,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_findings_match_the_markers(root, name):
    assert_marked(root, PROJECTS[name])


def test_a_cycle_has_one_related_place_for_each_hop(root):
    first, _ = assert_marked(root, PROJECTS["a cycle is shown on every directive of it"])
    assert "all.h → x.h → all.h" in first.message
    assert [one.place[:2] for one in first.related] == [(f"{root}/all.h", 2), (f"{root}/d/x.h", 2)]


def test_missing_from_a_full_search_path(root):
    database(root, "-Iinclude -include pch.h", "src/main.cpp")
    assert_marked(
        root,
        """
        -- include/lib/here.h --
        -- pch.h --
        #pragma once
        -- src/settings.h.in --
        -- src/main.cpp --
        #include "pch.h"
        #include "lib/gone.h" //~ missing-include
        #include "gone.h" //~ missing-include
        #include <gone.h>
        #include "stdio.h"
        #include "otherlib/x.h"
        #include "msg.pb.h"
        #include "config.h"
        #include "settings.h"
        #ifdef _WIN32
        #include "win.h"
        #endif
        """,
    )


def test_nothing_is_missing_before_the_build_has_made_its_folders(root):
    database(root, "-Ibuild/made", "main.cpp")
    assert_marked(root, '-- main.cpp --\n#include "table.h"\n')


def test_gitignore_counts_only_in_a_repository_and_never_for_tracked_files(root):
    write(root, '-- .gitignore --\n*\n-- a.h --\n#include "a.h"\n-- b.h --\n#include "b.h"\n')
    assert len(findings(load(root))) == 2
    write_files(root, {"main.cpp": '#include "b.h"\n'})
    subprocess.run("git init -q . && git add -f a.h main.cpp", shell=True, cwd=root, check=True)
    index = load(root)
    assert [one.place.file for one in findings(index)] == [f"{root}/a.h"]
    assert f"{root}/b.h" in index.scans
