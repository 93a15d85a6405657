import codecs
import itertools
import random
import re
import subprocess
import tracemalloc

import pytest

from includemap.cpp.scanner import scan, scan_file
from includemap.vfs.disk import DISK
from support.projects import needs_gxx


def conditions(text):
    return [one.condition and str(one.condition) for one in scan(text).directives()]


def spellings(text, header=True):
    return [directive.spelling for directive in scan(text, header).directives()]


@pytest.mark.parametrize(
    "text",
    [
        '/*\n#include "b.h"\n*/\n# include "a.h"\n',
        'auto s = R"x(\n)"\n#include "b.h"\n)x";\n#include "a.h"\n',
        'auto s = u8R"(\n#include "b.h"\n)";\n#include "a.h"\n',
        '#define S R"(" /* )"\n#include "a.h"\n',
        '#if 1\'000\n#include "a.h"\n#endif\n',
        'int n=1\'000; /*\n#include "b.h"\n*/\n#include "a.h"\n',
        '#if 0\n#include\n#endif\n#include "a.h"',
        '#include\n#include "a.h"',
        '#include "half\n#include <half\n#include "a.h"',
        '/* c */ # /* d */ include "a.h"\n',
        '/* c\n */ #include "a.h"\n',
        '%:include "a.h"\n',
        '#inc\\\nlude "a.h"\n',
        '#\\\ninclude "a.h"\n',
        '#include \\\n "a.h"\n',
        'int x;\r#include "a.h"\r',
        'int x;\r\n#include "a.h"\r\n',
        'const char *s = "/*";\n#include "a.h"\n',
        '#if 0\ndon\'t\n#endif\n#include "a.h"\n',
        '// comment \\\n#include "b.h"\n#include "a.h"\n',
        '// not /* open\n#include "a.h"\n',
        '#define X \\\n#include "b.h"\n#include "a.h"\n',
        'int x; #include "b.h"\n#include "a.h"\n',
        'printf("%#x #include <b.h>");\n#include "a.h"\n',
        '#pragma x /*/\n#include "b.h"\n*/\n#include "a.h"\n',
        '#include "a.h" /* one */ /*\n#include "b.h"\n*/\n',
        '#if 0\n#if 1\n#include "b.h"\n#endif\n#else\n#include "a.h"\n#endif\n',
        '#if 1\n#include "a.h"\n#else\n#include "b.h"\n#endif\n',
        '#if 0 && X\n#include "b.h"\n#elif 1\n#include "a.h"\n#endif\n',
        '\f\t#include"a.h"\n',
        '#import "a.h"\n',
        '#define H "a.h"\n#include H\n',
        "#define G <a.h>\n#define H G\n#include H\n",
        '#endif\n#else\n#include "a.h"\n',
    ],
)
def test_only_the_real_directive_counts(text):
    assert spellings(text) == spellings(text, header=False) == ["a.h"]


@pytest.mark.parametrize(
    "text",
    [
        "#include H\n",
        "#include NAME(x)\n",
        '#ifdef X\n#define H "a.h"\n#else\n#define H "b.h"\n#endif\n#include H\n',
        '#define H "a.h"\n#undef H\n#include H\n',
    ],
)
def test_a_macro_of_unsure_value_is_computed(text):
    assert [directive.request.form for directive in scan(text).directives()] == ["computed"]


CLEAN = '// café\n#ifndef A_H\n#define A_H\n#include "b.h" // IWYU pragma: keep\n#endif\n'


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        codecs.BOM_UTF16_LE + CLEAN.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("latin-1"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.rstrip().encode(),
    ],
)
def test_a_file_as_people_save_it_scans_like_the_clean_one(tmp_path, saved):
    (tmp_path / "a.h").write_bytes(saved)
    assert scan_file(DISK, str(tmp_path / "a.h"))[0] == scan(CLEAN)


def test_utf16_without_a_mark_names_the_cause(tmp_path):
    (tmp_path / "a.h").write_bytes(CLEAN.encode("utf-16-le"))
    assert "UTF-16" in scan_file(DISK, str(tmp_path / "a.h"))[0].problem


def test_columns_are_utf16_units_and_a_mark_does_not_shift_them():
    assert scan('\ufeff#include "a.h"').directives()[0][1:4] == (1, 9, 14)
    assert scan('\n/*😀*/#include "é.h"').directives()[0][1:4] == (2, 15, 20)


def test_a_condition_is_kept_and_a_guard_is_not_one():
    text = """#ifndef G
#define G
#include "always.h"
#ifdef _WIN32
#include "win.h"
#elif A || B // either
#include "ab.h"
#else
#include "rest.h"
#endif
#endif
"""
    assert conditions(text) == [
        None,
        "defined(_WIN32)",
        "!defined(_WIN32) && (A || B)",
        "!defined(_WIN32) && !(A || B)",
    ]


@pytest.mark.parametrize(
    ("test", "shown"),
    [
        ("!(A) || B", "C && (!(A) || B)"),
        ("A ? B : D", "C && (A ? B : D)"),
        ("A or B", "C && (A or B)"),
        ("!(A || B)", "C && !(A || B)"),
        ("F(a, b) && (A ? 1 : 0)", "C && F(a, b) && (A ? 1 : 0)"),
        ("A + " * 60 + "1", "C && (" + "A + " * 50 + "…)"),
    ],
    ids=itertools.count(),
)
def test_a_nested_test_keeps_its_meaning(test, shown):
    assert conditions(f"#if C\n#if {test}\n#include <a.h>\n#endif\n#endif\n") == [shown]


def test_terms_that_are_left_out_show():
    nested = "".join(f"#if A{number}\n" for number in range(12))
    assert conditions(f"{nested}#include <a.h>\n") == [" && ".join(["…", *(f"A{at}" for at in range(3, 12))])]
    chained = "".join(f"#elif A{number}\n" for number in range(12))
    assert conditions(f"#if B\n{chained}#include <a.h>\n")[0].startswith("… && !A3 && ")


@needs_gxx
@pytest.mark.parametrize("seed", range(2))
def test_a_condition_as_it_is_shown_holds_just_where_gxx_takes_the_branch(seed):
    rng = random.Random(seed)

    def expression(depth=2):
        forms = ["!({})", "!{}", "({})", "{} || {}", "{} && {}", "{} ? {} : {}", "{} or {}", "{} == {}"]
        if not depth or rng.random() < 0.2:
            return rng.choice(["ON", "OFF", "defined(ON)", "defined OFF"])
        return rng.choice(forms).format(*(expression(depth - 1) for _ in range(3)))

    shape = "#if {}\n#if {}\n@\n#elif {}\n@\n#else\n@\n#endif\n#endif\n"
    text = "".join(shape.format(*(expression() for _ in range(3))) for _ in range(200))
    shown = conditions(text.replace("@", "#include <a.h>"))
    numbers = itertools.count()
    as_written = re.sub("@", lambda _: str(next(numbers)), text)
    as_shown = "".join(f"#if {condition}\n{number}\n#endif\n" for number, condition in enumerate(shown))

    def taken(source):
        command = ["g++", "-E", "-P", "-xc++", "-DON", "-"]
        return subprocess.run(
            command, input=source, capture_output=True, text=True, check=True
        ).stdout.split()

    assert taken(as_shown) == taken(as_written) != []


@pytest.mark.parametrize("shape", ['auto s = "{}";', "char c = '{}';", "// {}"])
def test_a_long_token_full_of_escapes_takes_little_memory(shape):
    text = "%:pragma x\n" + shape.format("\\x41" * 500_000) + '\n#include "a.h"\n'
    tracemalloc.start()
    try:
        assert spellings(text) == ["a.h"]
        assert tracemalloc.get_traced_memory()[1] < 5 * len(text)
    finally:
        tracemalloc.stop()


def test_code_after_a_guard_does_not_make_it_a_condition():
    assert scan("#ifndef G\n#define G\n#include <a.h>\n#endif\nint x;\n").directives()[0].condition is None


@pytest.mark.parametrize(
    ("text", "guard", "idempotent"),
    [
        ("/* c */\n#ifndef G\n#define G\nint x;\n#endif // G\n", "G", True),
        ("#if !defined(G)\n#define G 1\n#endif\n", "G", True),
        ("#ifndef G\n#include <a.h>\n#define G\n#endif\n", "G", True),
        ("#pragma once\nint x;\n", "", True),
        ("#ifdef X\n#pragma once\n#endif\nint x;\n", "", False),
        ("#ifndef G\n#define G\n#endif\n#include <a.h>\n", "G", False),
        ("#ifndef G\n#define G\n#endif\n#define MORE\n", "G", False),
        ("#ifndef G\n#define G\n#endif\nint x;\n", "", False),
        ("int x;\n#ifndef G\n#define G\n#endif\n", "", False),
        ("#ifndef G\n#define OTHER\n#endif\n", "", False),
        ("#ifndef SIZE\n#define SIZE 64\n#endif\n", "", False),
        ("#ifndef G\n#define G\n#else\nint again;\n#endif\n", "", False),
        ("#ifndef G\n#define G\n#undef G\n#endif\n", "", False),
    ],
)
def test_guards(text, guard, idempotent):
    assert (getattr(scan(text).guard, "macro", ""), scan(text).idempotent) == (guard, idempotent)


@pytest.mark.parametrize(("text", "lines"), [("", 0), ("a", 1), ("a\n", 1), ("a\n\n#if 1\nb", 4)])
def test_line_count(text, lines):
    assert scan(text).lines == lines


LONG_COMMENT = "/*" + " Words.\n" * 900 + "*/\n"


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    ("text", "differs"),
    [
        ("import a;\n#include <b.h>\n", True),
        ("/** @file\n */\n import a;\n", True),
        (f"module;\n#include <b.h>\n{LONG_COMMENT}export module m;\n{LONG_COMMENT}export import a;\n", True),
        (f"{LONG_COMMENT}export module m;\n#if X\nimport :part;\n#endif\n", True),
        ("#include <b.h>\n" + "using T = int;\n" * 100 + "import a;\n", True),
        ("/// \\cond\n#include <b.h>\n/// \\endcond\n", True),
        ("#include <b.h>\n/// @cond\nint x;\n/// @endcond\n", False),
        ("#include <b.h>\n// import a;\nimportant x;\n", False),
    ],
    ids=itertools.count(),
)
def test_what_makes_doxygens_list_of_includes_differ(text, differs, header):
    assert scan(text, header).differs_for_doxygen == differs


@pytest.mark.parametrize(
    "inner",
    [
        "#ifdef A\n#else\n#endif",
        "#if A\n/*\n#endif\n*/\n#if B\n#elif C\n#endif\n#endif",
        "#if A\n# if B\n#en\\\ndif\n#endif",
    ],
)
def test_conditionals_without_includes_leave_the_rest_as_it_is(inner):
    found = scan(f"#ifndef G\n#define G\n{inner}\n#if D\n{inner}\n#include <a.h>\n#endif\n{inner}\n#endif\n")
    line = 2 * inner.count("\n") + 6
    assert (found.guard.macro, found.idempotent) == ("G", True)
    assert [(one.line, str(one.condition), one.scope_end) for one in found.directives()] == [
        (line, "D", line + 1)
    ]


# Each is whole: it closes whatever it opens. `@` stands for a new header name.
PIECES = [
    '#include "@"',
    "  #  include <@> // c",
    '/* a */ #include "@" /* b */',
    '/* a\n b */ #include "@"',
    '%:include "@"',
    '#include /* c\n */ "@"',
    '#include "@" /* c\n#include "@"\n*/',
    '#pragma p /*/\n#include "@"\n*/',
    '/*\n#include "@"\n*/',
    '/*/\n#include "@"\n/*/',
    '// c \\\n#include "@"',
    "// c /*",
    "// */",
    'auto s = "/*";',
    'auto s = "*/ \\" // #include <@>";',
    "char c = '\"', d = '\\'';",
    "int n = 1'000'0; /*\n#include <@>\n*/",
    'auto r = R"d(\n)"\n#include "@"\n)d";',
    'auto r = LR"(/*)";',
    'BAR"(";',
    '#define M \\\n  #include "@"',
    '#define N /*\n#include "@"\n*/',
    '#if 0\nit\'s\n#include "@"\n#else\n#include "@"\n#endif',
    '#if 1\n#include "@"\n#elif X\n#include "@"\n#endif',
    'printf("%#x");',
    '#ifndef U\n#ifdef V\n/*\n#endif\n*/\n#else\n#endif\n#include "@"\n#endif',
    "",
]


def random_source(rng):
    numbers = iter(range(1000))
    lines = []
    for piece in rng.choices(PIECES, k=rng.randint(1, 12)):
        piece = re.sub("@", lambda _: f"h{next(numbers)}.h", piece)
        if piece and 'R"' not in piece and "\\" not in piece and rng.random() < 0.2:
            at = rng.randrange(len(piece))
            piece = f"{piece[:at]}\\\n{piece[at:]}"
        lines.append(piece)
    return "\n".join(lines).replace("\n", rng.choice(["\n", "\n", "\r\n"])) + rng.choice(["", "\n"])


@needs_gxx
@pytest.mark.parametrize("seed", range(3))
def test_the_scanner_agrees_with_gxx(tmp_path, seed):
    rng = random.Random(seed)
    sources = {f"s{number}.cpp": random_source(rng) for number in range(120)}
    for name, text in sources.items():
        (tmp_path / name).write_bytes(text.encode())
    command = ["g++", "-std=c++17", "-nostdinc", "-I.", "-w", "-M", "-MG", *sources]
    rules = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    for rule in rules.replace("\\\n", "").splitlines():
        _, name, *headers = rule.split()
        for header in (True, False):
            assert spellings(sources[name], header) == headers, sources[name]


def test_any_text_scans_and_positions_lie_inside_it():
    tokens = (
        "# %: include if ifndef define else elif endif pragma once G H 0 1 R ( ) < > \" ' / * \\ é 😀 { \0"
    )
    tokens = [*tokens.split(" "), " ", "\n", "\n", "\n#", "\r", '"a.h"', "/*", "*/", "\ud800"]
    rng = random.Random(1)
    found = 0
    for _ in range(6000):
        text = "".join(rng.choices([*tokens, "\n#include "], k=rng.randint(0, 40)))
        lines = re.split(r"\r\n|\r|\n", text)
        for directive in scan(text).directives():
            found += 1
            assert directive in scan(text).directives({directive.request})
            line = lines[directive.line - 1].encode("utf-16-le", "surrogatepass")
            assert 0 <= directive.start <= directive.end <= len(line) // 2, repr(text)
    assert found > 100


# With a pattern that backtracks, each of these would take hours, and the run would never end.
@pytest.mark.parametrize(
    "unit",
    [
        *["/*", '"', "'", "\\\n", "\\ ", "#", "# ", 'R"(', 'R"x', "1'", "/\\\n", "%\\\n", "a#", "/**/#", " "],
        *["#if X\n", "#elif X\n", "#if (", "#include <", "#include H\n#define H H\n", "x #if\n", "NOLINT "],
        *["a b ", "#ifndef G\n#endif\n", "//\\\n", '"\\', "/* */ ", "#define A\n", "\\", "includemap: "],
        *["#if X\n#if Y\n#undef Z\n", "module ", "export ", "#abc", "/* */#"],
    ],
)
def test_repetitive_text_scans(unit):
    text = unit * (300_000 // len(unit))
    assert spellings(f'#include "a.h"\n{text}\n#include <z.h>\n')[0] == "a.h"
    assert scan(f"#if {text}").lines >= 1
