"""Quick fixes, applied and then compiled."""

import subprocess

import pytest

from includemap.checks.runner import fixes_for
from support.projects import database, doxygen, findings, load, needs_doxygen, needs_gxx, write_files


def apply_fix(root, title):
    index = load(root)
    (finding,) = (one for one in findings(index) if one.code != "stale-docs")
    path = root / index.relative(finding.place.file)
    lines = path.read_text().split("\n")
    (edit,) = (fix.edit for fix in fixes_for(index, finding, path.read_text()) if title in fix.title)
    line = lines[edit.line - 1]
    lines[edit.line - 1] = line[: edit.start] + edit.text + line[edit.end :]
    path.write_text("\n".join(lines))
    return lines[edit.line - 1]


def compile_strictly(root, *words):
    subprocess.run(["gcc", "-fsyntax-only", "-pedantic-errors", *words], cwd=root, check=True)


@needs_gxx
@pytest.mark.parametrize("file", ["main.c", "b.h"])
@pytest.mark.parametrize("end", ["", " /* a comment\nthat goes on */"])
def test_the_silencing_comment_is_valid_c89(root, file, end):
    files = {"a.h": "#ifndef A\n#define A\n#endif\n", "b.h": "", "main.c": '#include "b.h"\nint x;\n'}
    write_files(root, files | {file: f'#include "a.h"\n#include "a.h"{end}\n{files[file]}'})
    apply_fix(root, "Silence")
    compile_strictly(root, "-std=c89", "main.c")
    assert findings(load(root)) == []


@needs_gxx
@needs_doxygen
@pytest.mark.parametrize("evidence", ["docs", "database", "both"])
def test_a_moved_header_that_is_included_with_angle_brackets(root, evidence):
    write_files(root, {"include/lib/old.h": "", "include/lib/stays.h": ""})
    write_files(root, {"src/main.c": "#include <lib/old.h>\n#include <lib/stays.h>\nint x;\n"})
    if evidence != "database":
        doxygen(root, HAVE_DOT="NO", FILE_PATTERNS="*.c *.h")
    if evidence != "docs":
        database(root, "-Iinclude", "src/main.c")
    (root / "include/lib/core").mkdir()
    (root / "include/lib/old.h").rename(root / "include/lib/core/old.h")
    assert apply_fix(root, "Change to") == "#include <lib/core/old.h>"
    compile_strictly(root, "-Iinclude", "src/main.c")
