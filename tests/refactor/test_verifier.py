"""The verifier alone, on edits that no planner has proposed."""

import subprocess

import pytest

from includemap.cost.evaluation import commands_of
from includemap.refactor.job import Job, load_build
from includemap.refactor.verifier.compiler_pool import messages_in
from includemap.refactor.verifier.machine_code import differences, machine_code, readable
from includemap.refactor.verifier.private_copy import Check
from includemap.refactor.verifier.verifier import Fault, Verifier, new_finding
from includemap.vfs.messages import no_progress
from support.compilers import installed
from support.projects import load, needs_gxx
from support.trimming import project

pytestmark = needs_gxx


def failure(root, old, new, code="int a;", flags="", more="", alone=False, unit="a.cpp", compiler="g++"):
    """Of replacing the text of `x.h`, which the unit includes before its code."""
    project(root, f'-- x.h --\n{old}\n-- {unit} --\n#include "x.h"\n{code}\n{more}', flags, compiler)
    index = load(root)
    commands = commands_of(index)
    with load_build(Job(index, commands)) as build:
        verifier = Verifier(build.reader, build.pool, build.unit_files, no_progress)
        readers = [one for one in commands if f"{root}/x.h" in build.unit_files[one].sizes]
        assert not verifier.compile_unedited(readers)
        headers = [Check(readers[0], f"{root}/x.h")] if alone else []
        return verifier.first_failure({f"{root}/x.h": f"{new}\n"}, readers, headers)


@pytest.mark.parametrize(
    ("old", "new", "code", "flags", "fault"),
    [
        ("int f();\nint g();", "int f();", "int a() { return f(); }", "-O2 -g -Wall -Werror", None),
        ("int f();", "", "int a() { return f(); }", "", Fault.ERROR),
        ("int f();", "[[deprecated]] int f();", "int a() { return f(); }", "-w", Fault.WARNING),
        ("[[deprecated]] int f();", "\n[[deprecated]] int f();", "int a() { return f(); }", "-Werror", None),
        ("#define X", "", "#ifdef X\nint unused();\n#endif", "", Fault.BRANCH),
        ("int f(int);", "int f(long);", "int a() { return f(1); }", "", Fault.CODE),
        ("#define N 1", "#define N 2", "int a = N;", "-flto -O2", Fault.CODE),
    ],
)
def test_each_kind_of_fault(root, old, new, code, flags, fault):
    found = failure(root, old, new, code, flags)
    assert (found and (found.fault, found.check.flipped)) == (fault and (fault, ""))


@pytest.mark.parametrize(
    ("flags", "condition", "flipped"),
    [
        ("-O2 -DNDEBUG", "#ifndef NDEBUG", "-UNDEBUG"),
        ("-DNDEBUG=0", "#ifndef NDEBUG", "-UNDEBUG"),
        ("", "#ifdef NDEBUG", "-DNDEBUG"),
        ("", "#ifdef APP_DEBUG", "-DAPP_DEBUG -DNDEBUG"),
        ("-DAPP_DEBUG=0", "#if APP_DEBUG", "-DAPP_DEBUG -DNDEBUG"),
        ("-DAPP_DEBUG", "#ifndef APP_DEBUG", "-UAPP_DEBUG -DNDEBUG"),
        ("", "#ifndef APP_DEBUG\n#define APP_DEBUG 0\n#endif\n#if APP_DEBUG", "-DAPP_DEBUG -DNDEBUG"),
        ("", "#ifdef APP_DEBUG\n#error\n#endif\n#ifdef NDEBUG", "-DNDEBUG"),
        ("", "#ifndef DEBUG_H\n#define DEBUG_H\n#endif\n#ifdef NDEBUG", "-DNDEBUG"),
        ("-O2", "#ifndef __OPTIMIZE__\n#error\n#endif\n#ifdef NDEBUG", "-DNDEBUG"),
    ],
)
def test_debug_switches_are_flipped(root, flags, condition, flipped):
    found = failure(
        root, "int f(int);", "int f(long);", f"{condition}\nint a() {{ return f(1); }}\n#endif", flags
    )
    assert (found.fault, found.check.flipped) == (Fault.CODE, flipped)


def test_a_configuration_that_never_compiled_may_gain_no_error(root):
    code = "#ifdef NDEBUG\nint a = absent;\nint b = f();\n#endif"
    assert failure(root, "int f();\nint g();", "int f();", code) is None
    assert "'f' was not declared" in failure(root, "int f();", "", code).diagnostic.message


def test_a_header_must_compile_alone_if_it_did(root):
    unit = '-- a.cpp --\nstruct S;\n#include "x.h"\n'
    assert failure(root, "S f();", "S g();", more=unit, alone=True) is None
    found = failure(root, "struct S;\nS f();", "S f();", more=unit, alone=True)
    assert (found.fault, found.check.header) == (Fault.ERROR, f"{root}/x.h")


def test_an_undeclared_function_in_c_is_a_fault(root):
    found = failure(root, "int f(void);", "", "int a(void) { return f(); }", unit="a.c", compiler="gcc")
    assert "implicit declaration" in found.diagnostic.message


def test_assembly_is_compared_as_text(root):
    assert failure(root, "#define N 1", "\n#define N 1", ".long N", unit="a.S", compiler="gcc") is None
    assert (
        failure(root, "#define N 1", "#define N 2", ".long N", unit="a.S", compiler="gcc").fault is Fault.CODE
    )


@pytest.mark.parametrize("is_needed", [True, False])
def test_a_weak_symbol_stays_while_another_object_links_to_it(root, is_needed):
    old = "inline int one() { return 1; }\nstatic int unused() { return one(); }"
    user = "int one();\nint b() { return one(); }" if is_needed else "int b;"
    found = failure(root, old, "", more=f"-- b.cpp --\n{user}\n")
    assert (found and (found.fault, found.diagnostic.file)) == (
        (Fault.SYMBOL, f"{root}/b.cpp") if is_needed else None
    )


def test_dead_code_may_need_no_new_symbol(root):
    found = failure(root, "", "int absent();\nstatic int unused() { return absent(); }")
    assert (found.fault, found.diagnostic.message) == (Fault.SYMBOL, "it now needs absent")


def test_an_edit_may_add_no_finding(root):
    project(
        root,
        '-- x.h --\n#pragma once\nint x;\n-- a.cpp --\n#include "x.h"\n#include "x.h"\n-- b.cpp --\n#include "x.h"\n',
    )
    index, twice = load(root), '#include "x.h"\n#include "x.h"\n'
    assert new_finding(index, {f"{root}/a.cpp": f"\n{twice}"}) is None
    assert new_finding(index, {f"{root}/b.cpp": twice}).code == "duplicate-include"


def code_of(compiler, text, flags=""):
    words = [installed(compiler), "-xc++", "-S", "-o-", "-w", *flags.split(), "-"]
    return machine_code(subprocess.run(words, input=text, text=True, capture_output=True, check=True).stdout)


USER = """
int called(const char*);
static int helper(int n) { switch (n) { case 0: return called("a"); case 1: return 5; case 2: return called("b");
  case 3: return 9; case 4: return called("c"); } return 0; }
inline double scaled(double x) { return x * 1.5; }
double user(int n) { try { return scaled(helper(n)); } catch (int) { return 0; } }
"""
UNUSED = (
    'int called(const char*);\nstatic const int limit = 3;\nstatic int unused() { return called("z"); }\n'
)


@pytest.mark.parametrize("flags", ["-O0", "-O2 -ffunction-sections -fdata-sections -fPIC"])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_unused_code_and_new_labels_are_no_difference(compiler, flags):
    before = code_of(compiler, USER, flags)
    assert differences(before, code_of(compiler, UNUSED + USER, flags)) == []
    assert "_Z4useri" in before.defined and "_Z6calledPKc" in before.undefined - before.defined
    for old, new in [('"b"', '"x"'), ("1.5", "2.5"), ("return 9", "return 8"), ("(int) {", "(long) {")]:
        assert differences(before, code_of(compiler, USER.replace(old, new), flags)), old


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int a;", "alignas(64) int a;"),
        ("int a = 1;", '__attribute__((visibility("hidden"))) int a = 1;'),
        ("int a = 1;", '__attribute__((section(".data.early"))) int a = 1;'),
        ("int f(); int a() { return f(); }", "__attribute__((weak)) int f(); int a() { return f(); }"),
        ("", 'asm(".comm a,4,4");'),
        ("", "int f(); static int a = f();"),
        ("", 'static const int a __attribute__((used, section("table"))) = 1;'),
        ("", 'asm(".pushsection .notes\\n.long 1\\n.popsection");'),
        ("", "template <class T> T f(T x) { return x; } template int f(int);"),
        (
            'int a() { asm(".pushsection .notes\\n.long 1\\n.popsection\\nnop"); return 1; }',
            'int a() { asm(".pushsection .notes\\n.long 1\\n.popsection\\nnop"); return 2; }',
        ),
        (
            'int a() { asm(".section .notes\\n.long 1\\n.previous\\nnop"); return 1; }',
            'int a() { asm(".section .notes\\n.long 2\\n.previous\\nnop"); return 1; }',
        ),
    ],
)
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_what_the_linker_would_see_is_a_difference(compiler, old, new):
    assert differences(code_of(compiler, old), code_of(compiler, new))


@pytest.mark.parametrize("switch", [(".pushsection .notes", ".popsection"), (".section .notes", ".previous")])
def test_a_function_goes_on_after_an_excursion_to_another_section(switch):
    text = 'int a() {{ asm("{}\\n.long 1\\n{}"); return N; }}'.format(*switch)
    assert differences(code_of("g++", text, "-DN=1"), code_of("g++", text, "-DN=2")) == ["_Z1av"]


def test_mangled_names_are_made_readable():
    assert list(map(readable, ["_ZN2ui6Widget4drawEv", "_Z3one3Two", "__ZNK1A1bEv", "main"])) == [
        "ui::Widget::draw",
        "one",
        "A::b",
        "main",
    ]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_message_names_the_file_that_instantiated_the_template(root, compiler):
    project(
        root,
        '-- x.h --\ntemplate <class T> int f(T t) { return t.n; }\n-- a.cpp --\n#include "x.h"\n#warning w\nint a = f(1);\n',
    )
    run = subprocess.run(
        [installed(compiler), "-fsyntax-only", "a.cpp"], cwd=root, capture_output=True, text=True
    )
    [error], [warning] = (messages_in(run.stderr, str(root), severity) for severity in ("error", "warning"))
    assert (error.file, error.line, error.context) == (f"{root}/x.h", 1, (f"{root}/a.cpp",))
    assert (warning.file, warning.line, warning.context) == (f"{root}/a.cpp", 2, ())


def test_a_finding_in_a_file_that_the_edit_does_not_reach_counts_too(root):
    rule = '[[rules]]\nname = "no tangles"\nreason = "r"\nacyclic = ["*/"]\n'
    files = '-- a/a.h --\n#pragma once\n-- a/c.h --\n#pragma once\n-- a/uses.cpp --\n#include "../b/b.h"\n-- b/b.h --\n#pragma once\n-- b/b.cpp --\n'
    project(root, f"-- includemap.toml --\n{rule}{files}")
    found = new_finding(load(root), {f"{root}/b/b.cpp": '#include "../a/a.h"\n#include "../a/c.h"\n'})
    assert (found.code, found.place.file) == ("forbidden-include", f"{root}/a/uses.cpp")


def test_an_edit_may_include_a_header_outside_the_workspace(root):
    project(
        root,
        '-- ../sdk/s.h --\n#pragma once\n#include "t.h"\n-- ../sdk/t.h --\n-- a.cpp --\nint a;\n',
        "-I../sdk",
    )
    assert new_finding(load(root), {f"{root}/a.cpp": '#include "../sdk/s.h"\n'}) is None
    assert (
        new_finding(load(root), {f"{root}/a.cpp": '#include "../sdk/s.h"\n' * 2}).code == "duplicate-include"
    )


def test_a_forced_include_stays_when_the_debug_switches_are_flipped(root):
    code, forced = (
        "#if defined APP_DEBUG && FORCED\nint a() { return f(1); }\n#endif",
        "-- f.h --\n#define FORCED 1\n",
    )
    assert failure(root, "int f(int);", "int f(long);", code, "-include f.h", forced).fault is Fault.CODE


def test_the_text_of_a_precompiled_header_is_read_in_its_place(root):
    clang = installed("clang++")
    project(root, "-- p.h --\nint f(long);\n")
    subprocess.run([clang, "-xc++-header", "p.h", "-o", "p.h.pch"], cwd=root, check=True)
    code = "int a() { return f(1); }"
    assert failure(root, "int f(int);", "", code, "-include-pch p.h.pch", compiler=clang).fault is Fault.CODE


def test_iostream_can_go_only_from_a_unit_with_no_other_initialiser(root):
    assert failure(root, "#include <iostream>", "") is None
    assert failure(root, "#include <iostream>", "", "int f();\nint a = f();").fault in (
        Fault.STREAMS,
        Fault.CODE,
    )


@pytest.mark.parametrize("link", ["a_link", "z_link"])
def test_an_edit_is_seen_through_a_link(root, link):
    (root / link).symlink_to(root / "real")
    project(root, f'-- real/x.h --\n#define N 1\n-- a.cpp --\n#include "{link}/x.h"\nint a = N;\n')
    index = load(root)
    with load_build(Job(index, commands := commands_of(index))) as build:
        verifier = Verifier(build.reader, build.pool, build.unit_files, no_progress)
        assert not verifier.compile_unedited(commands)
        assert verifier.first_failure({f"{root}/real/x.h": "#define N 2\n"}, commands, []).fault is Fault.CODE
