import random

import pytest

from includemap.cpp.dependency_directives import scan_directives
from includemap.cpp.lexer import DIRECTIVE, code_of, find_includes
from includemap.cpp.scanner import scan


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('a = STR"(x";\nb();', 'a = STR"";\nb();'),
        ('a = LOG_ERRO\\\nR"(x";\nb();', 'a = LOG_ERROR\n"";\nb();'),
        ('a = u8R"x(\n)" /*\n)x"; b();', 'a = u8R""\n\n; b();'),
        ("a = 1'000'0; /* ' */ b();", "a = 1'000'0;   b();"),
        ("if (a) b(); else'c'; /*\nd();*/", 'if (a) b(); else"";  \n'),
        ("a('\"'); b('\\''); // c\\\nd();\ne();", 'a(""); b("");  \n\ne();'),
        ("re\\\nset();", "reset\n();"),
        ("/\\\n* a *\\\n/ b", " \n\n b"),
        ("\ufeffa();\r\nb();\rc();", "a();\nb();\nc();"),
        ("#include <a//b.h>\n", "#include <a//b.h>\n"),
        ("#define A /*\n*/ 1 \\ \r\n+ 2\nb", "#define A  \\\n 1 \\\n+ 2\nb"),
    ],
)
def test_code_keeps_its_lines_and_loses_its_comments_and_literals(text, code):
    assert code_of(text) == code


def test_the_directives_of_code():
    text = '%:if A /*\n*/ && B\n/*\n*/ # \\\n def\\\nine C\nR"(\n#error\n)"\n%\\\n:endif\n'
    found = [(one[1], one[2].replace("\\\n", " ").split()) for one in DIRECTIVE.finditer(code_of(text))]
    assert found == [("if", ["A", "&&", "B"]), ("define", ["C"]), ("endif", [])]


def test_includes_come_with_their_places():
    text = (
        '\ufeff#include "a.h"\r\n#if 0\r%:import /* é */ <b.h>\n#endif\n// #include "no.h"\n'
        '#include_next \\\r\n <c\\\n.h>\n#include NO\n#embed "d.png" limit(4)\n#pragma "no.h"\n'
    )
    assert [(*one[:4], text[one.start : one.end]) for one in find_includes(text)] == [
        ("include", "a.h", True, 1, "a.h"),
        ("import", "b.h", False, 3, "b.h"),
        ("include_next", "c.h", False, 7, "c\\\n.h"),
        ("embed", "d.png", True, 10, "d.png"),
    ]


def test_no_false_comment_hides_an_include_in_another_language():
    text = 'files: src/*\n%{ #include "a.h" %}\n// #include <b.h>\n%include "c.i"\ncdef extern from "d.h":\n'
    assert find_includes(text) == []
    assert [one.spelling for one in find_includes(text, other_language=True)] == ["a.h", "b.h", "c.i", "d.h"]


PIECES = ["\n", "\n", " ", "/*", "*/", "//", '"', "'", "\\\n", ' R"(', ')"', ' XR"(', " 1'0 ", " 'a' ", ";"]


@pytest.mark.parametrize("seed", range(4))
def test_every_way_through_a_text_finds_the_same_includes(seed):
    chance = random.Random(seed)
    for _ in range(500):
        parts = ("".join(chance.choices(PIECES, k=3)) + f"\n#include <h{number}>\n" for number in range(5))
        text = "".join(parts)
        expected = [(one.line, one.spelling) for one in find_includes(text)]
        assert [(one.line, one.spelling) for one in scan(text).directives()] == expected, text
        assert [(one.line, one.name) for one in scan_directives(text).block.steps] == expected, text
        lines = enumerate(code_of(text).split("\n"), 1)
        assert [(at, line[10:-1]) for at, line in lines if line.startswith("#")] == expected, text
