"""The flag table and its parser, held against real compilers where one can tell."""

import os
import random
import re
import shlex
import subprocess

import pytest

from includemap.build.flag_table import GCC_ROWS, MSVC_ROWS, Effect, Kind
from includemap.build.flags import GCC, MSVC, FlagReader, options_of
from includemap.build.toolchain import Toolchains
from includemap.build.trust import Trust
from includemap.vfs.disk import DISK
from support.compilers import code_lines, command, installed, preprocessed, read
from support.projects import write_files


def parsed(line, driver=GCC):
    return [(one.kind.name, one.name, one.value, one.via) for one in driver.parse(shlex.split(line))]


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("a.c", ("INPUT", "", "a.c", "")),
        ("/src/a.o", ("INPUT", "", "/src/a.o", "")),
        ("/a.c", ("INPUT", "", "/a.c", "")),
        ("-", ("INPUT", "", "-", "")),
        ("-o a.o", ("OUTPUT", "-o", "a.o", "")),
        ("-oa.o", ("OUTPUT", "-o", "a.o", "")),
        ("--output=a.o", ("OUTPUT", "--output", "a.o", "")),
        ("-MF a.d", ("SIDE_FILE", "-MF", "a.d", "")),
        ("-MD", ("SIDE_FILE", "-MD", "", "")),
        ("-Wp,-MD,a.d", ("SIDE_FILE", "-MD", "a.d", "-Wp,")),
        ("-Xpreprocessor -MMD -Xpreprocessor a.d", ("SIDE_FILE", "-MMD", "a.d", "-Xpreprocessor")),
        ("-save-temps=obj", ("SIDE_FILE", "-save-temps", "obj", "")),
        ("-fprofile-use=a.data", ("PROFILE", "-fprofile", "-use=a.data", "")),
        ("-fno-diagnostics-color", ("DIAGNOSTIC_FORMAT", "-fno-diagnostics-", "color", "")),
        ("-gdwarf-4", ("DEBUG_INFO", "-g", "dwarf-4", "")),
        ("-l m", ("LINK", "-l", "m", "")),
        ("-Wl,-z,now", ("LINK", "-Wl,", "-z,now", "")),
        ("-Xlinker -m32", ("LINK", "-Xlinker", "-m32", "")),
        ("-link", ("LINK", "-l", "ink", "")),
        ("-I=inc", ("USER_FOLDER", "-I", "=inc", "")),
        ("-isysroot=sdk", ("HEADER_SYSROOT", "-isysroot", "sdk", "")),
        ("-isystem-after inc", ("LAST_FOLDER", "-isystem-after", "inc", "")),
        ("-Wp,-isystem,inc", ("SYSTEM_FOLDER", "-isystem", "inc", "-Wp,")),
        ("-Wp,-isystem -Wp,inc", ("SYSTEM_FOLDER", "-isystem", "inc", "-Wp,")),
        ("-Wp,-isystem inc", ("SYSTEM_FOLDER", "-isystem", "inc", "-Wp,")),
        ("--imacros=a.h", ("MACROS_ONLY", "--imacros", "a.h", "")),
        ("-Xclang -include -Xclang a.h", ("FORCED", "-include", "a.h", "-Xclang")),
        ("-Xclang=-DA,B", ("DEFINE", "-D", "A,B", "-Xclang")),
        ("-Xclang -include-pch -Xclang a.pch", ("PRECOMPILED_FILE", "-include-pch", "a.pch", "-Xclang")),
        ("--compiler-options -fPIC", ("OTHER", "-fPIC", "", "-Xcompiler")),
        ("-mno-avx2", ("OTHER", "-mno-avx", "2", "")),
        ("-fno-rtti", ("OTHER", "-fno-rtti", "", "")),
        ("-fno-no-rtti", ("UNKNOWN", "-fno-no-rtti", "", "")),
        ("-mno-llvm", ("UNKNOWN", "-mno-llvm", "", "")),
        ("-ObjC", ("UNKNOWN", "-ObjC", "", "")),
        ("-I", ("UNKNOWN", "-I", "", "")),
        ("-Wp,-I", ("UNKNOWN", "-I", "", "-Wp,")),
    ],
)
def test_one_option(line, option):
    assert parsed(line) == parsed(line) == [option]


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("-Fo:a.obj", ("OUTPUT", "/Fo:", "a.obj", "")),
        ("/I inc", ("USER_FOLDER", "/I", "inc", "")),
        ("-MD", ("OTHER", "/MD", "", "")),
        ("-clang:-MD", ("SIDE_FILE", "-MD", "", "-clang:")),
        ("-fno-rtti", ("OTHER", "-fno-rtti", "", "")),
        ("/link /DEBUG -Ia", ("LINK", "/link", "", "")),
        ("-link /DEBUG", ("LINK", "/link", "", "")),
        ("/src/a.c", ("INPUT", "", "/src/a.c", "")),
        ("xc", ("INPUT", "", "xc", "")),
        ("/Za", ("UNKNOWN", "/Za", "", "")),
        ("-isystemx", ("UNKNOWN", "-isystemx", "", "")),
    ],
)
def test_one_option_of_cl(line, option):
    assert parsed(line, MSVC) == [option]


def test_after_two_dashes_all_are_files():
    assert [one[0] for one in parsed("/c -- /Users/a.c /Ib.c", MSVC)] == ["ACTION", "INPUT", "INPUT", "INPUT"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-Iold", "-I new"),
        ("-Xclang -include -Xclang old", "-Xclang -include -Xclang new"),
        ("-Wp,-Iold", "-Wp,-I,new"),
        ("-Wp,-Iold", "-Xpreprocessor -I -Xpreprocessor a,b"),
        ("/clang:-Iold", "/clang:-I /clang:new"),
    ],
)
def test_an_option_with_another_value(line, words):
    (option,) = GCC.parse(line.split())
    assert option.with_value("a,b" if "a,b" in words else "new") == tuple(words.split())


@pytest.mark.parametrize("seed", range(3))
def test_the_options_hold_all_the_words(seed):
    rng = random.Random(seed)
    pieces = ["-I a", "-Ib", "-o c", "-Xclang -I -Xclang d", "-Wp,-MD,e", "-fnew", "f.c", "-O2", "-Xclang -g"]
    words = " ".join([*rng.choices(pieces, k=50), "-- -g"]).split()
    assert [word for option in GCC.parse(words) for word in option.words] == words
    words = ["/c", "/link", "/DEBUG"]
    assert [word for option in MSVC.parse(words) for word in option.words] == words


@pytest.mark.parametrize("rows", [GCC_ROWS, MSVC_ROWS])
def test_no_spelling_is_in_two_rows(rows):
    names = [name for row in rows for column in row[2:] for name in column.split()]
    assert sorted(name for name in set(names) if names.count(name) > 1) == []


def macros(compiler, flags):
    words = [compiler, "-O2", *flags, "-dM", "-E", "-x", "c++", os.devnull]
    run = subprocess.run(words, capture_output=True, text=True)
    return set(run.stdout.splitlines()), run.stderr


@pytest.mark.parametrize("name", ["gcc", "clang"])
@pytest.mark.parametrize("negated", [False, True])
def test_a_flag_that_is_called_harmless_sets_no_macro(name, negated):
    compiler = installed(name)
    listing = ["--completion=-"] if name == "gcc" else ["--autocomplete=-"]
    listed = subprocess.check_output([compiler, *listing], text=True).split()
    flags = {
        one for one in listed if re.fullmatch(r"-f[\w+-]*\w", one) and one.startswith("-fno-") == negated
    }
    options = (GCC.parse([flag])[0] for flag in sorted(flags))
    flags = [one.text for one in options if (one.kind, one.effect) == (Kind.OTHER, Effect.NONE)]
    found, errors = macros(compiler, flags)
    while not found:  # it names those that it refuses, alone or together
        refused = [flag for flag in flags if flag in errors]
        assert refused, errors
        flags = [flag for flag in flags if flag not in refused]
        found, errors = macros(compiler, flags)
    assert len(flags) > 50 and found == macros(compiler, [])[0]


ORDINARY = [
    # CMake
    "g++ -DA -Iinc -isystem sdk -O3 -DNDEBUG -std=gnu++17 -flto=auto -fno-fat-lto-objects -fPIC -fvisibility=hidden "
    "-fvisibility-inlines-hidden -Winvalid-pch -pthread -MD -MT a.o -MF a.d -fmodules-ts -fmodule-mapper=a.modmap",
    "clang++ -g -fcolor-diagnostics -Xclang -fno-pch-timestamp -fpch-instantiate-templates -stdlib=libstdc++ "
    "-fsanitize=address,undefined -fno-omit-frame-pointer -flto=thin -ftime-trace --coverage",
    "clang-cl /nologo -TP -DA -imsvcsdk /EHsc /W3 /O2 /Ob2 -MD -std:c++17 /showIncludes /Foa.obj /Fda.pdb /utf-8 -Zi",
    # Meson
    "g++ -fdiagnostics-color=always -D_FILE_OFFSET_BITS=64 -Wall -Wextra -Wpedantic -O0 -g -pipe -fpch-preprocess -MQ a.o",
    # Debian and Fedora
    "gcc -g -O2 -ffile-prefix-map=/b=. -fstack-protector-strong -fstack-clash-protection -Werror=format-security "
    "-Wdate-time -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=2 -grecord-gcc-switches -fexceptions --param=ssp-buffer-size=4",
    # Linux
    "gcc -Wp,-MMD,.a.o.d -nostdinc -fmacro-prefix-map=./= -fno-strict-aliasing -fno-common -fshort-wchar -fno-PIE -m64 "
    "-mno-sse -mno-mmx -mno-sse2 -mno-3dnow -mno-avx -fcf-protection=none -falign-jumps=1 -mno-80387 -mno-fp-ret-in-387 "
    "-mpreferred-stack-boundary=3 -mskip-rax-setup -mtune=generic -mno-red-zone -mcmodel=kernel -fno-jump-tables -pg "
    "-fno-asynchronous-unwind-tables -mindirect-branch=thunk-extern -mindirect-branch-register -mharden-sls=all "
    "-mindirect-branch-cs-prefix -mfunction-return=thunk-extern -fno-delete-null-pointer-checks -mrecord-mcount "
    "-fno-allow-store-data-races -ftrivial-auto-var-init=zero -fno-strict-overflow -fno-stack-check -fconserve-stack "
    "-mfentry -fno-builtin-wcslen -fzero-call-used-regs=used-gpr -fpatchable-function-entry=16,16 -Wa,--noexecstack",
    "clang --target=aarch64-linux-gnu -fintegrated-as -mlittle-endian -mgeneral-regs-only -mbranch-protection=pac-ret+leaf "
    "-fsanitize=shadow-call-stack -ffixed-x18 -mstack-protector-guard=sysreg -fstrict-flex-arrays=3 -Qunused-arguments",
]


@pytest.mark.parametrize("line", ORDINARY)
def test_ordinary_commands_are_exact(root, line):
    name, flags = line.split(" ", 1)
    if "-mcmodel=kernel" in line and "#define __x86_64__ 1" not in macros(installed("gcc"), [])[0]:
        pytest.skip("needs a GCC for x86-64")
    write_files(root, {"a.cpp": "int a;\n"})
    assert read(root, f"{installed(name)} {flags} -c a.cpp").estimate_reasons == ()


FILES = {
    "first/x.h": "int first;\n",
    "second/x.h": "int second;\nint more;\n",
    "first/stdbool.h": "int own;\n",
    "macros.h": "#define ON 1\nint dropped;\n",
}


@pytest.mark.parametrize(
    ("line", "test"),
    [
        ("clang -Xclang -Ifirst -Isecond", "1"),
        ("clang -Xclang -Ifirst -Wp,-Isecond", "1"),
        ("clang -Xclang -Ifirst -Xpreprocessor -Isecond", "1"),
        ("gcc -Wp,-Ifirst -Isecond", "1"),
        ("gcc -Xpreprocessor -Ifirst -Isecond", "1"),
        ("gcc -Wp,-isystem,first -Isecond", "1"),
        ("gcc -Wp,-idirafter,first", "1"),
        ("gcc -idirafter second -isystem first -Ifirst", "1"),
        ("clang-cl /clang:-Ifirst /Isecond", "1"),
        ("gcc -Wp,-DON -UON", "ON"),
        ("clang -Xclang -UON -DON", "ON"),
        ("gcc --imacros=macros.h", "ON"),
        ("gcc -Wp,-imacros,macros.h", "ON"),
        ("clang-cl /DON#2", "ON == 2"),
        ("clang-cl /clang:-std=c17", "__STDC_VERSION__ == 201710"),
        ("clang-cl /clang:--target=aarch64-windows", "defined __aarch64__"),
        ("clang -Xclang -std=c99", "__STDC_VERSION__ == 199901"),
        ("gcc --std c99", "__STDC_VERSION__ == 199901"),
        ("clang -fopenmp=libomp", "defined _OPENMP"),
        ("clang -Xpreprocessor -fopenmp", "defined _OPENMP"),
        ("clang -Xclang -O2", "defined __OPTIMIZE__"),
        ("clang --driver-mode=g++", "defined __cplusplus"),
        ("g++ -Wno-deprecated", "defined __DEPRECATED"),
        ("clang -std=c99 -pedantic-errors", "__has_extension(c_alignas)"),
        ("gcc -fno-builtin-memcpy", "__has_builtin(memcpy)"),
    ],
)
def test_a_unit_is_read_as_its_compiler_reads_it(root, line, test):
    text = f"#if {test}\nint taken;\n#endif\n"
    text += "#include <x.h>\n#include <stdbool.h>\n" if "first" in line else ""
    write_files(root, FILES | {"a.c": text})
    name, flags = line.split(" ", 1)
    line = f"{installed(name)} {flags} a.c"
    result, printed = read(root, line), preprocessed(command(root, line))
    assert (result.estimate, result.lines) == (False, code_lines(printed))
    assert (f"{root}/first/x.h" in result.files) == ("int first" in printed)


@pytest.mark.parametrize(
    ("flags", "hides_headers"),
    [
        ("-trigraphs", False),
        ("-fmodules", False),
        ("-Xclang -fnew-idea", False),
        ("-cxx-isystem inc", False),
        ("-x hip", False),
        ("'-DV=`git describe`'", False),
        ("-specs=board.specs", True),
        ("--config=board.cfg", True),
        ("-Bbin", True),
        ("--include-all", True),
        ("-Xclang -ivfsoverlay -Xclang all.yaml", True),
        ("'`gui-config'", True),
        ("'-I$(top)/inc'", True),
        ("'${FLAGS}'", True),
        ("-isystem ~/inc", True),
        ("'&&'", True),
    ],
)
def test_a_flag_of_unknown_effect_is_named(root, flags, hides_headers):
    write_files(root, {"a.c": ""})
    line, text = f"{installed('clang')} {flags} a.c", " ".join(shlex.split(flags))
    one = command(root, line)
    assert (one.unknown_flags, one.search_path.not_understood) == ((text,), (text,) * hides_headers)
    assert [reason.message() for reason in read(root, line).estimate_reasons] == [
        f"the effect of {text} is not known"
    ]


@pytest.mark.parametrize(
    "flags", ["'-I$odd'", "'-I$SYSROOT/a'", "'-DV=\"`a`\"'", "'-Wl,-rpath,$ORIGIN'", "-o '$a'", "-x none"]
)
def test_what_only_looks_like_shell_syntax(root, flags):
    (root / "$odd").mkdir()
    assert command(root, f"gcc {flags} a.c").unknown_flags == ()


def test_a_variable_that_the_compiler_reads_is_named(root):
    assert command(root, "env CCACHE_DIR=a SDKROOT=b ccache gcc a.c").unknown_flags == (
        "the variable SDKROOT",
    )


def test_the_parts_of_a_search_path(root):
    write_files(root, {"sdk/usr/include/a.h": "", "sdk/usr/local/include/a.h": "", "f.h": ""})
    line = (
        "gcc --sysroot=sdk -iquote q -iquote s -Iu -Is -isystem s -idirafter z -idirafter s -I=/usr/local/include -Fw "
        "-include f.h -imacros m.h -include-pch p.pch -iwithsysroot /in a.c"
    )
    path = command(root, line).search_path
    parts = {
        "quoted": "q",
        "angled": "u s sdk/in sdk/usr/local/include sdk/usr/include z",
        "system": "s sdk/in",
        "after": "z",
        "guessed": "sdk/usr/include",
        "frameworks": "w",
        "precompiled": "p.pch",
    }
    assert {name: " ".join(getattr(path, name)).replace(f"{root}/", "") for name in parts} == parts
    assert (path.forced, path.macros_only) == (("m.h", f"{root}/f.h"), ("m.h",))
    assert (path.looks_beside, path.unit_folder) == (True, "")
    assert command(root, "gcc --sysroot=sdk -nostdinc a.c").search_path.angled == ()


def test_options_for_another_architecture_do_not_count(root):
    line = "clang -arch arm64 -Xarch_arm64 -DA -Xarch_x86_64 -DB -Xarch_host -DC -Xarch_device -DD a.c"
    assert [name for name, _ in command(root, line).macros] == ["A", "C"]


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("gcc -finput-charset=cp932", "charset", "cp932"),
        ("gcc -finput-charset=gbk -finput-charset=UTF-8", "charset", ""),
        ("cl /source-charset:.932", "charset", ".932"),
        ("gcc", "makes_precompiled", False),
        ("gcc -x c-header", "makes_precompiled", True),
        ("clang -Xclang -emit-pch", "makes_precompiled", True),
        ("cl /Ycpch.h", "makes_precompiled", True),
        (r"cl '/Yusrc\pch.h'", "precompiled_through", "src/pch.h"),
        ("cl /Tp", "language", "c++"),
        ("cl /clang:-DA#B", "macros", (("A#B", "1"),)),
        ("gcc -DA=B=C", "macros", (("A", "B=C"),)),
        ("wrapper cl", "dialect", "msvc"),
    ],
)
def test_a_field_of_the_command(root, line, field, value):
    assert getattr(command(root, f"{line} a.c"), field) == value


def test_commands_that_share_a_reader_keep_their_own_settings(root):
    reader = FlagReader(DISK)
    lines = [
        ("a", "cl /Ix"),
        ("b", "cl /Ix"),
        ("b", "cl /Iy"),
        ("b", "gcc -Iy"),
        ("b", "odd -Iy"),
        ("b", "gcc -Iy -DA"),
    ]
    for folder, line in lines:
        for directory in (f"{root}/one", f"{root}/two"):
            words = (f"{root}/{folder}/u.c", directory, line.split())
            assert reader.command(*words) == FlagReader(DISK).command(*words)


def test_a_command_is_parsed_again_as_its_own_driver_parses_it(root):
    lines = ["nvcc -ccbin g++ a.cu", "clang --driver-mode=cl /c a.c", "odd -c a.c"]
    kinds = [options_of(command(root, line))[-2].kind for line in lines]
    assert kinds == [Kind.HOST_COMPILER, Kind.ACTION, Kind.ACTION]


def test_nvcc_hands_flags_to_its_host_compiler(root):
    line = f"nvcc -ccbin {installed('g++')} -O2 -Xcompiler=-fno-rtti,-Wall -gencode arch=compute_80,code=sm_80 a.cu"
    one = command(root, line)
    assert Toolchains(Trust()).of(one).invocation.flags == ("-O2", "-fno-rtti") and not one.unknown_flags


@pytest.mark.parametrize(
    ("line", "language"),
    [("gcc a.c -x c++", ""), ("gcc -x c a.c -x c++ b.c", "c"), ("gcc -x c b.c -x c++ a.c -x none", "c++")],
)
def test_a_language_applies_only_to_the_inputs_after_it(root, line, language):
    assert FlagReader(DISK).command(f"{root}/a.c", str(root), line.split()).language == language


def test_a_response_file_may_be_named_twice_or_name_itself(root):
    write_files(root, {"on": "-DA", "loop": "-DB @loop"})
    assert command(root, "gcc @on -UA @on a.c").macros[-1] == ("A", "1")
    assert set(command(root, "gcc @loop a.c").macros) == {("B", "1")}


@pytest.mark.skipif(os.name == "nt", reason="Windows has one way to split a command")
@pytest.mark.parametrize(("driver", "value"), [("gcc", "ab"), ("cl", r"a\b")])
def test_a_response_file_is_quoted_as_its_driver_expects(root, driver, value):
    write_files(root, {"more": r"-DA=a\b"})
    assert command(root, f"{driver} @more a.c").macros == (("A", value),)


@pytest.mark.parametrize(
    ("driver", "folders"), [("armcc", ["a", "b"]), ("nvcc", ["a", "b"]), ("gcc", ["a,b"])]
)
def test_some_drivers_take_a_list_of_folders(root, driver, folders):
    assert command(root, f"{driver} -Ia,b a.c").search_path.angled == tuple(
        f"{root}/{one}" for one in folders
    )
