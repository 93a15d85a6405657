import subprocess

import pytest

from support.compilers import installed
from support.projects import cli, cli_json, database, write

# Each header named `orphan…` is one, and no other is.
PROJECTS = {
    "chains and conditions": """
        -- src/main.cpp --
        #ifdef _WIN32
        #include "win.h"
        #endif
        #if 0
        #include "orphan_old.h"
        #endif
        -- src/win.h --
        #include "win.inl"
        -- src/win.inl --
        -- src/orphan_old.h --
        #include "orphan_below.h"
        -- src/orphan_below.h --
        #include "orphan_old.h"
        -- third_party/z/unused.h --
        """,
    "public headers": """
        -- include/lib/api.h --
        #include "../../src/detail.h"
        -- include/lib/test/mock.h --
        -- src/detail.h --
        -- src/lib.cpp --
        -- src/orphan.h --
        -- samples/app/include/orphan_sample.h --
        """,
    "an umbrella for the library's users": """
        -- src/lib.cpp --
        -- src/all.h --
        #include "a.h"
        #include "b.h"
        #include "c.h"
        -- src/a.h --
        -- src/b.h --
        -- src/c.h --
        -- src/orphan.h --
        """,
    "a library of headers alone": """
        -- lib/a.hpp --
        -- tests/t.cpp --
        -- tests/orphan.hpp --
        """,
    "ambiguous and guessed": """
        -- app/main.cpp --
        #include "port.h"
        -- linux/port.h --
        #include "epoll.h"
        -- linux/epoll.h --
        -- mac/port.h --
        -- mac/orphan.h --
        """,
    "named by a macro": """
        -- main.c --
        #include "choice.h"
        #include PORT
        #include HEADER_OF(BOARD)
        -- choice.h --
        #ifdef A
        #  define PORT "ports/a.h"
        #else
        #  define PORT \\
            <ports/b.h>
        #endif
        #define BOARD boards/uno
        -- ports/a.h --
        -- ports/b.h --
        -- boards/uno.h --
        -- boards/orphan.h --
        """,
    "included by what is not indexed": """
        -- main.c --
        -- parse.y --
        #include "tokens.h"
        -- app.rc --
        #include "resource.h"
        -- third_party/lua/lua.c --
        #include <user_hooks.h>
        -- tokens.h --
        -- resource.h --
        -- user_hooks.h --
        -- orphan.h --
        """,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_orphans(root, name):
    files = write(root, PROJECTS[name])
    assert cli_json(root, "orphans") == {"headers": sorted(path for path in files if "orphan" in path)}


def test_flags_reach_headers_too(root):
    write(root, "-- a.c --\n#include USER\n-- forced.h --\n-- user.h --\n-- orphan.h --\n")
    assert "no compilation database" in cli(root, "orphans")[2]
    database(root, "-include forced.h '-DUSER=\"user.h\"'", "a.c")
    assert cli(root, "orphans")[:2] == (0, "orphan.h\n")


def test_what_cmake_installs_is_public(root):
    write(root, "-- a.c --\n-- api.h --\n-- sdk/more.h --\n-- orphan.h --\n")
    installs = "install(FILES api.h DESTINATION x)\ninstall(DIRECTORY sdk DESTINATION x)\n"
    (root / "CMakeLists.txt").write_text(f"project(p C)\nadd_library(a a.c)\n{installs}")
    configure = [
        installed("cmake"),
        "-S",
        root,
        "-B",
        root / "build",
        "-GNinja",
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=1",
    ]
    subprocess.run(configure, check=True, capture_output=True)
    assert cli_json(root, "orphans") == {"headers": ["orphan.h"]}


def test_patterns_say_what_is_public(root):
    write(root, "-- main.c --\n-- include/unused.h --\n-- sdk/api.h --\n")
    assert cli_json(root, "orphans", "--public", "sdk/", "--public", "!include/")["headers"] == [
        "include/unused.h"
    ]
    assert cli(root, "orphans", "--public", "\\")[0] == 2
