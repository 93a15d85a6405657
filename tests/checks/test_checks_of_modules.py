"""The checks on C++20 imports."""

from support.projects import assert_marked


def test_imports_that_look_like_faults_of_includes(root):
    assert_marked(
        root,
        """
        -- plain.h --
        struct Plain {};
        -- one/same.h --
        #ifndef SAME_H
        #define SAME_H
        #endif
        -- two/same.h --
        #ifndef SAME_H
        #define SAME_H
        #endif
        -- dual.h --
        #pragma once
        #ifdef USE_MODULES
        import memory;
        #endif
        -- memory.cppm --
        module;
        #include "plain.h"
        #include "one/same.h"
        #include "dual.h"
        export module memory;
        import <vector>;
        export import <vector>;
        -- main.cpp --
        #include <memory>
        #include "plain.h"
        #include "two/same.h"
        import memory;
        import twice;
        import absent.library;
        -- a/twice.cppm --
        export module twice;
        -- b/twice.cppm --
        export module twice;
        -- unit.h --
        struct Unit {};
        -- first.h --
        #pragma once
        import "unit.h";
        -- second.cpp --
        #include "first.h"
        import "unit.h";
        """,
    )


def test_cycles_and_rules(root):
    found = assert_marked(
        root,
        """
        -- includemap.toml --
        [[rules]]
        name = "headless"
        reason = "It runs with no screen."
        from = "core/**"
        to = "ui/**"
        -- a.cppm --
        export module a;
        import b; //~ include-cycle
        -- b.cppm --
        module;
        #include "b.h" //~ include-cycle
        export module b;
        -- b.h --
        #pragma once
        struct B {};
        import a; //~ include-cycle
        -- ui/ui.cppm --
        export module ui;
        -- core/core.cppm --
        export module core;
        import ui; //~ forbidden-include
        -- core/excused.cpp --
        import ui; // includemap: ignore[forbidden-include]
        """,
    )
    assert found[0].message.startswith("Import cycle: a.cppm → b.cppm → b.h → a.cppm. Modules cannot")
