import random

import pytest

from includemap.cpp.preprocessed_unit import ReasonKind
from support.compilers import own_lines, read
from support.projects import needs_gxx, write_files

pytestmark = needs_gxx

EITHER = "#if {}\nint yes;\n#else\nint no;\nint no;\n#endif\n"
YES, NO, BOTH = 1, 2, 3


def preprocess(root, text, line="g++ a.cpp", **headers):
    write_files(root, {"a.cpp": text, **{f"{name}.h": body for name, body in headers.items()}})
    return read(root, line)


def kinds(result):
    return [reason.kind for reason in result.estimate_reasons]


@pytest.mark.parametrize(
    ("test", "lines"),
    [
        ("HAVE_X", BOTH),
        ("defined HAVE_X", BOTH),
        ("VERSION(1, 2) > 3", BOTH),
        ("HAVE_X && 0", NO),
        ("HAVE_X || SET", YES),
        ("HAVE_X ? 1 : 1", YES),
        ("defined UNSET", NO),
        ("defined _WIN32", NO),
    ],
)
def test_after_a_missing_configuration_header(root, test, lines):
    result = preprocess(root, '#define SET 1\n#include "config.h"\n#undef UNSET\n' + EITHER.format(test))
    assert (result.lines, result.estimate) == (lines, True)
    assert result.estimate_reasons[0] == (ReasonKind.MISSING_HEADER, result.unit, 2, '"config.h"')
    assert result.estimate_reasons[0].message() == '"config.h" was not found'
    assert (result.unit, 2, None) in result.includes()


def test_any_other_missing_header_is_taken_as_empty(root):
    result = preprocess(root, "#include <library/tensor.h>\n" + EITHER.format("defined NDEBUG"))
    assert (result.lines, kinds(result)) == (NO, [ReasonKind.MISSING_HEADER])


def test_a_missing_header_leaves_guards_and_system_headers_alone(root):
    text = '#include "b.h"\n#include "b.h"\n#include <cstdio>\n'
    whole = preprocess(root, text, b="#ifndef B\n#define B 1\nint b;\n#endif\n")
    broken = preprocess(root, f'#include "config.h"\n{text}')
    assert (broken.files, broken.lines, kinds(broken)) == (
        whole.files,
        whole.lines,
        [ReasonKind.MISSING_HEADER],
    )


@pytest.mark.parametrize(
    ("test", "lines"), [("SAME", YES), ("defined OTHER", YES), ("OTHER", BOTH), ("ONE", BOTH)]
)
def test_macros_from_unknown_branches(root, test, lines):
    first, second = "#define SAME 1\n#define OTHER 1\n#define ONE 1\n", "#define SAME 1\n#define OTHER 0\n"
    assert preprocess(root, f"#if 1 +\n{first}#else\n{second}#endif\n{EITHER.format(test)}").lines == lines


@pytest.mark.parametrize(
    ("test", "lines"),
    [("__GNUC__", BOTH), ("__has_include(<vector>)", BOTH), ("__cplusplus == 201703L", YES), ("MINE", NO)],
)
def test_with_no_compiler(root, test, lines):
    result = preprocess(root, EITHER.format(test), "absent-g++ -std=c++17 a.cpp")
    assert (result.lines, kinds(result)[0]) == (lines, ReasonKind.COMPILER)


@pytest.mark.parametrize("twice", ["M{0}(x) M{0}(x)", "M{0}(M{0}(x))", "PASTE(M{0}(x))"])
def test_a_macro_that_expands_without_end(root, twice):
    text = "#define PASTE(x) JOIN(x)\n#define JOIN(x) x ## x\n#define M0(x) x + x\n"
    text += "".join(f"#define M{at + 1}(x) {twice.format(at)}\n" for at in range(40))
    result = preprocess(root, text + "".join(EITHER.format(f"M40({at})") for at in range(50)))
    assert (result.lines, kinds(result)) == (50 * BOTH, [ReasonKind.ENDLESS_MACRO])


def test_includes_nested_past_the_limit(root):
    result = preprocess(
        root, '#include "b.h"\nint a;\n', b='#if 1\nint b;\n#include "b.h"\n#include "b.h"\n#endif\n'
    )
    assert (result.lines, kinds(result)) == (200, [ReasonKind.TOO_DEEP])


def test_includes_that_double_at_every_level(root):
    headers = {f"h{at}": f'#include "h{at + 1}.h"\n' * 2 for at in range(60)}
    assert kinds(preprocess(root, '#include "h0.h"\n', h60="", **headers)) == [ReasonKind.TOO_MANY]


def test_a_unit_that_is_not_there(root):
    result = read(root, "g++ none.cpp")
    assert (own_lines(result, root), kinds(result)) == ({"none.cpp": 0}, [ReasonKind.UNREADABLE])


def test_deep_nesting(root):
    result = preprocess(root, "#if 1\n" * 5000 + EITHER.format("(" * 5000 + "1" + ")" * 5000))
    assert result.lines == BOTH


@pytest.mark.parametrize("seed", range(3))
def test_nonsense_never_raises(root, seed):
    starts = [
        "#if ",
        "#if ",
        "#elif ",
        "#else",
        "#endif",
        "#ifdef ",
        "#define A",
        "#define B(",
        "#include ",
        "#",
    ]
    words = r"""
        A B x ( ( ) ) , ... # ## 1 0x 1.5 ² '' ' " "a.cpp" < > / /* */ \ ? : - defined __has_include __VA_OPT__
        __VA_ARGS__ __has_builtin __FILE__ R"( '\xfffffffff' '\Uffffffff' é pragma undef import ../ ""
    """
    pieces = [*words.split(), " ", " ", "\0", "\r", "9" * 5000]
    rng = random.Random(seed)
    for _ in range(300):
        lines = (rng.choice(starts) + "".join(rng.choices(pieces, k=rng.randint(0, 6))) for _ in range(15))
        assert preprocess(root, "\n".join(lines)).lines >= 0
