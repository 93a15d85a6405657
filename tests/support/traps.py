"""Small C++ projects in which a header is needed in a way that its names, or one build, do not show."""

import random
import subprocess
from itertools import product
from typing import NamedTuple

from support.compilers import installed
from support.trimming import project, write_database


class Trap(NamedTuple):
    """`@` stands for a number that keeps the names of several apart."""

    base: str  # the header that is plainly needed
    extra: str  # the one that seems not to be
    value: str  # an int that changes, or no longer compiles or links, without it
    library: str = ""  # definitions in a unit of their own
    local: str = ""  # declarations just before the use


_VALUE = "struct V@ { int n; };\ninline V@ make@(int n) { V@ v = {n}; return v; }"
_OPAQUE = "struct W@;\nW@* open@();"
_OPEN = '#include "extra@.h"\nW@* open@() { static W@ one; one.id = 7; return &one; }'
TRAPS = {
    "operator": Trap(_VALUE, "inline int operator-(V@ a, V@ b) { return a.n - b.n; }", "make@(5) - make@(2)"),
    "operator template": Trap(
        _VALUE, "template <class N> int operator*(V@ a, N b) { return a.n * b; }", "make@(5) * 2"
    ),
    "operator or conversion": Trap(
        "struct V@ { operator int() const { return 1; } };\ninline V@ make@() { return V@(); }",
        "inline int operator+(V@, V@) { return 9; }",
        "make@() + make@()",
    ),
    "operator by conversion": Trap(
        _VALUE,
        "struct C@ { C@(V@ v) : n(v.n) {} int n; };\ninline int operator%(C@ a, C@ b) { return a.n % b.n; }",
        "make@(7) % make@(4)",
    ),
    "operator from a macro": Trap(
        _VALUE + "\n#define ORDER@(T) inline bool operator<(T a, T b) { return a.n < b.n; }",
        "ORDER@(V@)",
        "int(make@(1) < make@(2))",
    ),
    "member": Trap(_OPAQUE, "struct W@ { int id; };", "open@()->id", _OPEN),
    "member of a result": Trap(
        "struct W@;\ntypedef W@* Handle@;\nstruct Pool@ { Handle@ first(); };\nW@* open@();\nPool@ pool@();",
        "struct W@ { int id; };",
        "pool@().first()->id",
        _OPEN + "\nHandle@ Pool@::first() { return open@(); }\nPool@ pool@() { return Pool@(); }",
    ),
    "size": Trap(_OPAQUE, "struct W@ { int id, more[3]; };", "int(sizeof *open@())", _OPEN),
    "conversion to a base": Trap(
        _OPAQUE
        + "\nstruct B@ { int id; };\ninline int kind@(B@*) { return 1; }\ninline int kind@(void*) { return 2; }",
        "struct W@ : B@ {};",
        "kind@(open@())",
        _OPEN,
    ),
    "overload": Trap(
        "inline int pick@(long) { return 1; }", "inline int pick@(int) { return 2; }", "pick@(0)"
    ),
    "specialisation": Trap(
        "template <class T> struct Trait@ { enum { n = 1 }; };\ntemplate <class T> int rank@(T) { return Trait@<T>::n; }",
        "template <> struct Trait@<char> { enum { n = 2 }; };",
        "rank@('a')",
    ),
    "function found by its argument": Trap(
        "namespace n@ { struct V { int n; }; inline V make() { V v = {4}; return v; } }\n"
        "template <class T> int show@(T one) { return describe(one); }",
        "namespace n@ { inline int describe(V v) { return v.n; } }",
        "show@(n@::make())",
    ),
    "range": Trap(
        "struct R@ { int at[2]; };\ninline R@& all@() { static R@ r = {{3, 4}}; return r; }",
        "inline int* begin(R@& r) { return r.at; }\ninline int* end(R@& r) { return r.at + 2; }",
        "[] { int sum = 0; for (int one : all@()) sum += one; return sum; }()",
    ),
    "literal": Trap("", 'inline int operator""_u@(unsigned long long n) { return int(n) * 2; }', "21_u@"),
    "using-directive": Trap(
        "namespace n@ { inline int deep@() { return 3; } }", "using namespace n@;", "deep@()"
    ),
    "inline definition": Trap(
        "struct S@ { inline int get(); };\ninline S@ make@() { return S@(); }",
        "inline int S@::get() { return 6; }",
        "make@().get()",
    ),
    "pasted name": Trap(
        "#define CALL@(what) what##_device@()", "inline int reset_device@() { return 8; }", "CALL@(reset)"
    ),
    "tested macro": Trap(
        "",
        "#define WIDE@ 1",
        "width@",
        local="#if WIDE@\nconst int width@ = 2;\n#else\nconst int width@ = 1;\n#endif",
    ),
    "renaming macro": Trap(
        "inline int slow@() { return 1; }\ninline int fast@() { return 2; }",
        "#ifdef PLATFORM_A\n#define slow@ fast@\n#endif",
        "slow@()",
    ),
    "type of another platform": Trap(
        "#ifdef PLATFORM_A\nstruct H@ { int n; };\n#else\ntypedef int H@;\n#endif\ninline H@ get@() { H@ h = {3}; return h; }",
        "#ifdef PLATFORM_A\ninline bool operator==(H@ a, H@ b) { return a.n == b.n; }\n#endif",
        "int(get@() == get@())",
    ),
    "packing": Trap(
        "",
        "#ifdef PLATFORM_B\n#pragma pack(2)\n#endif",
        "int(sizeof(Record@))",
        local="struct Record@ { char tag; long value; };",
    ),
    "registration": Trap(
        "extern int enrolled@;\nstruct Enrol@ { Enrol@() { enrolled@ = 1; } };",
        "#ifndef NDEBUG\nstatic Enrol@ enrol@;\n#endif",
        "enrolled@",
        "int enrolled@;",
    ),
    "registration by a macro": Trap(
        "extern int enrolled@;\n#ifdef PLATFORM_A\n#define ENROL@(n) static int id@ = enrolled@ = n;\n#else\n#define ENROL@(n)\n#endif",
        "ENROL@(5)",
        "enrolled@",
        "int enrolled@;",
    ),
    "weak reference": Trap(
        'extern "C" int plugin@();',
        "#pragma weak plugin@",
        "[] { int (*volatile start)() = plugin@; return int(!start); }()",
    ),
    "explicit instantiation": Trap(
        "template <class T> struct Box@ { T get(); };",
        "template <class T> T Box@<T>::get() { return 5; }\ntemplate struct Box@<int>;",
        "unbox@()",
        "int unbox@() { return Box@<int>().get(); }",
        "int unbox@();",
    ),
}
# Where the value is used, in a function that gives `got`.
SITES = {
    "always": "got = VALUE;",
    "assertion": "assert((got = VALUE, true));",
    "debug": "#ifndef NDEBUG\ngot = VALUE;\n#endif",
    "release": "#ifdef NDEBUG\ngot = VALUE;\n#endif",
    "platform": "#ifdef PLATFORM_A\ngot = VALUE;\n#endif",
    "compiler": "#ifdef __clang__\ngot = VALUE;\n#endif",
    "logging macro": "TRACE(got = VALUE);",
    "half a statement": "got = 1\n#ifdef PLATFORM_B\n+ (VALUE)\n#endif\n;",
    "template": "got = VALUE;",  # in a header's template, which only the program outside the database uses
    "outside": "got = VALUE;",  # in that program
    "nowhere": "",
}
_COMMON = """#pragma once
#include <assert.h>
extern "C" int printf(const char*, ...);
#ifdef PLATFORM_B
#define TRACE(what) (what)
#else
#define TRACE(what) ((void)0)
#endif
"""
BUILD_TYPES = ("-O0", "-O2 -DNDEBUG")
PLATFORMS = ("", "-DPLATFORM_A", "-DPLATFORM_B")


class Use(NamedTuple):
    trap: str
    site: str
    is_indirect: bool = False  # the header comes through another, which does not need it


def write_project(root, uses, flags="", compiler="g++", shuffle=lambda lines: None):
    """`main.cpp` and `library.cpp` are in the database, and `check.cpp` is a second program that is not."""
    files = {"common.h": _COMMON, "spare.h": "#pragma once\nHEAVY\n"}
    includes = {name: ["common.h"] for name in ("main.cpp", "check.cpp", "library.cpp")}
    includes["main.cpp"].append("spare.h")
    code = dict.fromkeys(includes, "")
    calls = dict.fromkeys(("main.cpp", "check.cpp"), "")
    for number, use in enumerate(uses):
        base, extra, value, library, local = (part.replace("@", str(number)) for part in TRAPS[use.trap])
        files[f"base{number}.h"] = f"#pragma once\n{base}\nint in_base{number}();\n"
        files[f"extra{number}.h"] = f'#pragma once\n#include "base{number}.h"\n{extra}\nHEAVY\n'
        files[f"mid{number}.h"] = (
            f'#pragma once\n#include "extra{number}.h"\ninline int mid{number}() {{ return 0; }}\n'
        )
        headers = [f"base{number}.h", f"{'mid' if use.is_indirect else 'extra'}{number}.h"]
        body = SITES[use.site].replace("VALUE", value)
        function = f"int use{number}() {{\nint got = {f'mid{number}()' if use.is_indirect else 0};\n{body}\nreturn got;\n}}\n"
        user = "check.cpp" if use.site in ("template", "outside") else "main.cpp"
        if use.site == "template":
            lines = "".join(f'#include "{one}"\n' for one in headers)
            files[f"generic{number}.h"] = (
                f"#pragma once\n{lines}{local}\ntemplate <class T = int> {function}inline int plain{number}() {{ return 0; }}\n"
            )
            headers, function, local = [f"generic{number}.h"], "", ""
            includes["main.cpp"] += headers
            calls["main.cpp"] += f"plain{number}();\n"
        includes[user] += headers
        code[user] += f"{local}\n{function}"
        calls[user] += f'printf("{use.trap}: %d\\n", use{number}());\n'
        if use.trap == "explicit instantiation":  # each program links to its own
            includes["main.cpp" if user == "check.cpp" else "check.cpp"] += headers
        includes["library.cpp"].append(f"base{number}.h")
        code["library.cpp"] += f"{library}\n"
    for name, headers in includes.items():
        headers = list(dict.fromkeys(headers))
        shuffle(headers)
        main = f"int main() {{\n{calls[name]}}}\n" if name in calls else "int library;\n"
        files[name] = "".join(f'#include "{one}"\n' for one in headers) + code[name] + main
    project(root, "".join(f"-- {name} --\n{text}" for name, text in files.items()))
    write_database(root, ["main.cpp", "library.cpp"], flags, compiler)


def write_random_project(root, seed):
    chance = random.Random(seed)
    uses = [
        Use(trap, chance.choice(list(SITES)), chance.random() < 0.5)
        for trap in chance.sample(list(TRAPS), chance.randint(2, 4))
    ]
    flags = f"{chance.choice(BUILD_TYPES)} {chance.choice(PLATFORMS)}"
    write_project(root, uses, flags, installed(chance.choice(["g++", "clang++"])), chance.shuffle)
    return uses


def configurations(compilers=("g++", "clang++")):
    return [" ".join(one) for one in product(map(installed, compilers), BUILD_TYPES, PLATFORMS)]


def output_of(root, configuration):
    """What both programs print, or why they were not built."""
    build = f"{configuration} -w -fno-exceptions -fno-rtti -fno-threadsafe-statics -c {root}/*.cpp"
    programs = (f"cc {name}.o library.o -o {name} && ./{name}" for name in ("main", "check"))
    (root.parent / "objects").mkdir(exist_ok=True)
    run = subprocess.run(
        " && ".join([build, *programs]),
        shell=True,
        cwd=root.parent / "objects",
        capture_output=True,
        text=True,
    )
    return run.stdout + run.stderr + f"status {run.returncode}"
