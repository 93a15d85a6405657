"""A figure that is called exact equals the compiler's, and an unknown directive makes it an estimate."""

import pytest

from includemap.cpp.preprocessed_unit import ReasonKind
from support.compilers import command, installed, read, truth
from support.projects import cli_json, database, write_files

HEADERS = {
    "big.h": "int a;\nint b;\nint c;\n",
    "once.h": '_Pragma("once")\nint once;\n',
    "first/table.h": "int first;\n",
    "last/table.h": "int last;\nint more;\n",
    "wrappers/all.h": '#include "wrap.h"\n',
    "wrappers/wrap.h": "#include_next <table.h>\n",
}
ELIFDEF = '#ifdef WINDOWS\n#elifdef POSIX\n#else\n#include "big.h"\n#endif\n'


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("flags", "text"),
    [
        ("-Ifirst -Iwrappers -Ilast", "#include <all.h>\n"),
        ("-std=c11 -DPOSIX", ELIFDEF),
        ("-std=gnu11 -DPOSIX", ELIFDEF),
        ("", '#ifndef __FILE_NAME__\n#include "big.h"\n#endif\n'),
        ("", '#include "once.h"\n#include "once.h"\n'),
        (
            "",
            '#define A\n_Pragma("push_macro(\\"A\\")")\n#undef A\n#pragma pop_macro("A")\n#ifdef A\nint a;\n#endif\n',
        ),
        ("""'-DHEADING="Options:\\n"' '-DON'""", '#ifdef ON\n#include "big.h"\n#endif\n'),
    ],
)
def test_the_files_and_lines_are_the_compilers(root, compiler, flags, text):
    write_files(root, HEADERS | {"a.c": text})
    line = f"{installed(compiler)} {flags} a.c"
    result, expected = read(root, line), truth(command(root, line))
    assert (list(result.files), result.estimate) == (expected.files, False)
    assert result.lines - expected.lines == (text + HEADERS["once.h"] * ("once" in text)).count("_Pragma")


@pytest.mark.parametrize(
    "text",
    [
        '#pragma include_alias("a.h", "big.h")',
        "#pragma clang module import geo",
        '#pragma GCC target("avx2")',
        '#embed "big.h"',
        "#using <system.dll>",
        '??=include "big.h"',
        '#define ONCE _Pragma("once")',
        'import "big.h";',
    ],
)
def test_an_unknown_directive_makes_an_estimate_that_doctor_names(root, text):
    write_files(root, HEADERS | {"a.cpp": f"{text}\nint a;\n"})
    reasons = read(root, f"{installed('g++')} a.cpp").estimate_reasons
    assert [one.kind for one in reasons] == [ReasonKind.UNKNOWN_DIRECTIVE]
    database(root, "", "a.cpp")
    (unknown,) = cli_json(root, "doctor")["build"]["unknown"]
    assert reasons[0].message() in unknown["what"]


@pytest.mark.parametrize("flags", ["", "-finput-charset=cp932"])
def test_the_second_byte_of_a_shift_jis_character_is_no_line_splice(root, flags):
    write_files(root, HEADERS | {"a.c": '// 表\n#include "big.h"\n'.encode("cp932")})
    database(root, flags, "a.c")
    assert cli_json(root, "impact", "big.h")["translation_units"] == ["a.c"]
    line = f"{installed('gcc')} {flags} a.c"
    assert list(read(root, line).files) == truth(command(root, line)).files
