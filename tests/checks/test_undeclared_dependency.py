"""undeclared-dependency in configured projects. The markers match the findings one to one."""

from support.projects import MARKER, findings, load, write, write_files
from support.relinks import configure


def assert_marked_once_configured(root, text, parts, generator):
    """Each of `parts` that the text lacks is a header, and a source that includes it."""
    for part in parts.split():
        name = part.rpartition("/")[2]
        write_files(root, {f"{part}.h": "#pragma once\n", f"{part}.c": f'#include "{name}.h"\n'})
    expected = [
        (name, number)
        for name, content in write(root, text).items()
        for number, line in enumerate(content.split("\n"), 1)
        if MARKER.search(line)
    ]
    configure(root, generator=generator)
    index = load(root)
    found = [one for one in findings(index) if one.code == "undeclared-dependency"]
    assert sorted((index.relative(one.place.file), one.place.line) for one in found) == sorted(expected)
    return {index.relative(one.place.file): one.message for one in found}


CMAKE = """
    -- CMakeLists.txt --
    cmake_minimum_required(VERSION 3.20)
    project(p C)
    include_directories(.)
    foreach(name core net log ping pong lent both optional)
      add_library(${name} STATIC ${name}/${name}.c)
    endforeach()
    add_subdirectory(math)
    target_link_libraries(net PRIVATE core)
    set(other pong)
    target_link_libraries(ping ${other})
    set(other ping)
    target_link_libraries(pong ${other})
    if(BUILD_SHARED_LIBS)
      target_link_libraries(optional log)
    endif()
    add_executable(client app/client.c)
    add_library(both_headers INTERFACE)
    target_include_directories(both_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/both>)
    add_library(left OBJECT whole/left.c)
    add_library(right OBJECT whole/right.c)
    add_library(right_small OBJECT whole/right.c)
    add_library(whole STATIC $<TARGET_OBJECTS:left> $<TARGET_OBJECTS:right>)
    add_library(small STATIC $<TARGET_OBJECTS:left> $<TARGET_OBJECTS:right_small>)
    add_library(plugin MODULE plugin/plugin.c)
    add_executable(app app/app.c)
    target_link_libraries(app net ping both_headers)
    target_include_directories(app PRIVATE $<TARGET_PROPERTY:lent,INTERFACE_INCLUDE_DIRECTORIES>)
    add_executable(checks tests/helper.c tests/fake_log.c)
    target_link_libraries(checks whole)
    -- math/CMakeLists.txt --
    add_library(math STATIC solve.c)
    -- math/solve.c --
    #include "vector.h"
    -- math/vector.h --
    -- app/app.c --
    #include "app.h"
    #include "net/net.h"
    #include "core/core.h"
    #include "log/log.h" //~ undeclared-dependency
    #include "math/vector.h" //~ undeclared-dependency
    #include "lent/lent.h"
    #include "both.h"
    #include "plugin/plugin.h"
    #ifdef WITH_WHOLE
    #include "whole/left.h"
    #endif
    -- app/client.c --
    #include "app.h"
    -- optional/optional.c --
    #include "log/log.h"
    -- core/core.c --
    #include "core.h"
    #include "net/net.h" //~ undeclared-dependency
    -- net/net.h --
    #include "../log/log.h" //~ undeclared-dependency
    -- ping/ping.c --
    #include "ping.h"
    #include "pong/pong.h"
    -- pong/pong.c --
    #include "pong.h"
    #include "ping/ping.h"
    -- whole/left.c --
    #include "left.h"
    #include "right.h"
    #include "tests/helper.h" //~ undeclared-dependency
    -- plugin/plugin.c --
    #include "plugin.h"
    #include "app/app.h"
    -- tests/fake_log.c --
    #include "log/log.h"
    #include "math/vector.h"
    """
PARTS = "app/app core/core net/net log/log ping/ping pong/pong lent/lent both/both whole/left whole/right"


def test_with_cmake(tmp_path):
    for generator in ("Ninja", "Unix Makefiles"):
        root = tmp_path.resolve() / generator
        messages = assert_marked_once_configured(
            root, CMAKE, f"{PARTS} plugin/plugin tests/helper", generator
        )
    assert messages["net/net.h"] == (
        '"../log/log.h" belongs to log, which net does not depend on. '
        "Link net with it and configure again, or remove the include."
    )
    assert "Move what they share" in messages["core/core.c"]


def test_meson_shows_what_a_static_library_needs_only_in_its_users(root):
    text = """
        -- meson.build --
        project('p', 'c')
        core = static_library('core', 'core/core.c')
        log = static_library('log', 'log/log.c')
        net = static_library('net', 'net/net.c', link_with: core)
        executable('app', 'app/app.c', link_with: net)
        -- net/net.c --
        #include "net.h"
        #include "core/core.h"
        #include "log/log.h" //~ undeclared-dependency
        -- app/app.c --
        #include "core/core.h"
        #include "log/log.h" //~ undeclared-dependency
        """
    assert_marked_once_configured(root, text, "core/core log/log net/net", "Meson")
