"""`check --fix`, `--diff` and `--select`."""

import json
import subprocess

import pytest

from includemap.refactor import writer
from support.projects import cli, cli_json, database, needs_git, needs_gxx, write, write_files

TWICE = "#include <map>\n#include <map>\n"
ONCE = "#include <map>\n"


def contents(root):
    files = (one for one in root.rglob("*") if one.is_file() and ".git" not in one.parts)
    return {one.relative_to(root).as_posix(): one.read_bytes() for one in files}


def git(root, *words, **options):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "core.autocrlf=false"]
    subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True, **options)


def codes(root, *arguments):
    return [one["code"] for one in cli_json(root, "check", *arguments)["diagnostics"]]


@needs_gxx
def test_fixes_that_overlap_give_code_that_builds_and_a_second_run_changes_nothing(root):
    write_files(
        root,
        {
            "net/socket.h": "#pragma once\nstruct Socket {};\n",
            "main.cpp": '#include "NET\\Socket.h"\n#include "NET\\Socket.h" // again\n'
            + TWICE * 3
            + "Socket s; std::map<int, int> m;\n",
        },
    )
    code, out, err = cli(root, "check", "--fix")
    assert (code, out) == (0, "")
    assert "in 1 file" in err
    fixed = contents(root)
    assert fixed["main.cpp"] == b'#include "net/socket.h"\n#include <map>\nSocket s; std::map<int, int> m;\n'
    subprocess.run(["g++", "-fsyntax-only", "main.cpp"], cwd=root, check=True)
    assert cli_json(root, "check", "--fix") == {"diagnostics": [], "fixes": [], "patch": "", "applied": False}
    assert contents(root) == fixed


SAVED_FORMS = {
    "crlf.c": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed.c": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "bom.c": lambda text: text.encode("utf-8-sig"),
    "latin 1.c": lambda text: text.encode("latin-1"),
    "utf16.c": lambda text: text.encode("utf-16"),
    "utf16be.c": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-be"),
}


@pytest.mark.parametrize("way", ["--fix", pytest.param("--diff", marks=needs_git)])
def test_no_other_byte_changes(root, way):
    before = '#include <map>\n/* é */ #include "sub\\a.h"\n#include <map>\nint x; // é'
    after = '#include <map>\n/* é */ #include "sub/a.h"\nint x; // é'
    header = {"sub/a.h": b""}
    write_files(root, header | {name: save(before) for name, save in SAVED_FORMS.items()})
    original = contents(root)
    code, patch, _ = cli(root, "check", way)
    if way == "--diff":
        assert (code, contents(root)) == (1, original)
        git(root, "init")
        git(root, "apply", input=patch.encode(errors="surrogateescape"))
    assert contents(root) == header | {name: save(after) for name, save in SAVED_FORMS.items()}
    assert cli(root, "check", "--diff")[:2] == (0, "")


def test_a_shift_jis_comment_does_not_take_the_next_line_with_it(root):
    write_files(root, {"a.c": "#include <map>\n#include <map> // 表\nint x;\n".encode("cp932")})
    cli(root, "check", "--fix")
    assert (root / "a.c").read_bytes() == b"#include <map>\nint x;\n"


UNSAFE = {
    "missing-guard": """
        -- a.h --
        struct A;
        -- b.h --
        #pragma once
        #include "a.h"
        -- main.cpp --
        #include "a.h"
        #include "b.h"
        """,
    "guard-mismatch": """
        -- alpha.h --
        #ifndef ALPHA_H
        #define ALHPA_H
        #endif
        """,
    "ambiguous-include": """
        -- src/one/a.h --
        -- src/two/a.h --
        -- src/main.cpp --
        #include "a.h"
        """,
    "missing-include": """
        -- sub/inner/a.h --
        -- main.cpp --
        #include "sub/a.h"
        """,
    "duplicate-include": """
        -- a.h --
        #include <map>
        #include <map> // IWYU pragma: export
        #include <map> /* Of all that
        follows. */
        -- Json.h --
        #pragma once
        -- main.cpp --
        #include "Json.h"
        #include "json.h"
        """,
    "include-case": """
        -- Zip.h --
        #pragma once
        #include "zip.h"
        -- main.cpp --
        #include "zip.h"
        """,
}


@pytest.mark.parametrize("code", UNSAFE)
def test_a_fix_that_may_change_a_build_is_not_applied(root, code):
    write(root, UNSAFE[code])
    if code == "missing-include":
        database(root, "", "main.cpp")
    before = contents(root)
    assert code in codes(root, "--fix", "--select", code)
    assert contents(root) == before


def test_a_standard_header_is_not_respelled_as_the_projects_own(root):
    write_files(root, {"Time.h": "", "main.c": '#include "time.h"\n'})
    assert cli(root, "check", "--diff")[:2] == (0, "")


def test_what_stands_above_a_precompiled_header_makes_no_duplicate(root):
    write_files(root, {"stdafx.h": "", "a.cpp": '#include <map>\n#include "stdafx.h"\n#include <map>\n'})
    assert codes(root) == []


def test_a_network_path_keeps_its_two_slashes(root):
    write_files(root, {"a.c": '#include "\\\\server\\sdk\\a.h"\n'})
    cli(root, "check", "--fix")
    assert (root / "a.c").read_text() == '#include "//server/sdk/a.h"\n'


def test_only_the_paths_are_fixed_and_never_other_peoples_code(root):
    write_files(root, dict.fromkeys(["a/x.cpp", "b/x.cpp", "a/third_party/x.cpp"], TWICE))
    answer = cli_json(root, "check", "--fix", "a")
    assert answer["fixes"] == [
        {"path": "a/x.cpp", "code": "duplicate-include", "title": "Remove the duplicate include"}
    ]
    assert answer["applied"]
    assert answer["patch"].startswith("--- a/a/x.cpp\n")
    assert [name for name, data in contents(root).items() if data == ONCE.encode()] == ["a/x.cpp"]


def test_what_is_left_is_reported_at_its_new_line(root):
    write_files(root, {"a.h": f'#pragma once\n{TWICE}#include "a.h"\n'})
    assert cli(root, "check", "--fix")[:2] == (
        1,
        "a.h:3:10: warning: This file includes itself. Remove this include. [include-cycle]\n",
    )


def test_a_finding_in_the_baseline_is_not_fixed(root):
    write_files(root, {"old.cpp": TWICE})
    cli(root, "check", "--write-baseline", "known.json")
    write_files(root, {"old.cpp": TWICE + ONCE, "new.cpp": TWICE})
    assert cli(root, "check", "--fix", "--baseline", "known.json", "--fail-on-stale")[:2] == (0, "")
    assert [(root / name).read_text() for name in ("old.cpp", "new.cpp")] == [TWICE, ONCE]
    assert cli(root, "check", "--fix", "--write-baseline", "known.json")[0] == 0
    assert (root / "old.cpp").read_text() == ONCE
    assert json.loads((root / "known.json").read_text())["findings"] == []


@pytest.mark.parametrize("way", ["--write-baseline", "--prune-baseline"])
def test_a_baseline_keeps_the_codes_that_were_not_selected(root, way):
    write_files(root, {"old.cpp": TWICE})
    cli(root, "check", "--write-baseline", "known.json")
    before = contents(root)
    assert cli(root, "check", "--select", "include-case", way, "known.json", "--fail-on-stale")[0] == 0
    assert contents(root) == before


@needs_git
def test_with_uncommitted_only_new_findings_are_fixed(root):
    write_files(root, {"old.cpp": TWICE, "new.cpp": ONCE})
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(root, *words)
    write_files(root, {"new.cpp": TWICE})
    assert cli(root, "check", "--fix", "--uncommitted")[:2] == (0, "")
    assert contents(root) == {"old.cpp": TWICE.encode(), "new.cpp": ONCE.encode()}


@pytest.mark.parametrize("severity", ["hint", "off"])
def test_a_hint_or_a_code_that_is_off_is_fixed_only_when_selected(root, severity):
    write_files(
        root, {"a.cpp": TWICE * 2, "includemap.toml": f'[severity]\nduplicate-include = "{severity}"'}
    )
    assert len(codes(root, "--fix")) == (3 if severity == "hint" else 0)
    assert len(codes(root, "--select", "duplicate-include")) == 3
    assert codes(root, "--fix", "--select", "duplicate-include") == []
    assert (root / "a.cpp").read_text() == ONCE


def test_select_takes_lists_and_names_a_mistyped_code(root):
    write_files(root, {"a.h": "", "main.cpp": f'{TWICE}#include "A.h"\n#include "x\\y.h"\n'})
    assert codes(root, "--select", "include-case") == ["include-case"]
    assert (
        len(codes(root, "--select", "include-case,duplicate-include", "--select", "include-backslash")) == 3
    )
    assert set(codes(root, "--select", "all")) >= set(codes(root))
    code, _, err = cli(root, "check", "--select", "duplicate-includes")
    assert (code, "did you mean duplicate-include?" in err) == (2, True)


def test_a_read_only_file_does_not_stop_the_others(root):
    write_files(root, {"a.cpp": TWICE, "b.cpp": TWICE})
    (root / "a.cpp").chmod(0o444)
    code, _, err = cli(root, "check", "--fix")
    assert (code, "a.cpp: not fixed: read-only" in err) == (1, True)
    assert contents(root) == {"a.cpp": TWICE.encode(), "b.cpp": ONCE.encode()}


def test_a_second_writer_is_refused(root):
    write_files(root, {"a.cpp": TWICE})
    with writer.locked(root.as_posix()):
        code, _, err = cli(root, "check", "--fix")
    assert (code, "Another includemap is editing" in err, (root / "a.cpp").read_text()) == (2, True, TWICE)


def test_diff_writes_no_baseline(root):
    assert cli(root, "check", "--diff", "--write-baseline", "known.json")[0] == 2
    assert contents(root) == {}


NAMES = ("--select", "unused-include,indirect-include")
LEANING = """
    -- pixel.h --
    #pragma once
    struct Pixel { int value; };
    -- frame.h --
    #pragma once
    #include "pixel.h"
    #include <string>
    #include <vector>
    struct Frame { int number; };
    -- clock.h --
    #pragma once
    #include "pixel.h"
    #include <vector>
    struct Clock { int ticks; };
    -- draw.cpp --
    #include "frame.h"
    std::string title;
    Frame frame;
    -- main.cpp --
    #include "clock.h"
    #include "frame.h"
    std::vector<Pixel> pixels;
    Clock clock_of_main;
    Frame first;
    int main() {}
"""


def builds(root):
    return not subprocess.run(
        ["g++", "-fsyntax-only", "main.cpp", "draw.cpp"], cwd=root, check=False
    ).returncode


def test_the_hints_of_names_are_listed_only_on_request(root):
    write(root, LEANING)
    assert codes(root) == codes(root, "--fix") == []
    assert set(codes(root, *NAMES)) == {"unused-include", "indirect-include"}
    write_files(root, {"includemap.toml": '[severity]\nindirect-include = "warning"'})
    assert set(codes(root)) == {"indirect-include"}
    assert codes(root, "--fix") == []


@needs_gxx
def test_two_headers_do_not_both_drop_what_a_file_gets_from_either(root):
    write(root, LEANING)
    cli(root, "check", "--fix", "--select", "unused-include")
    assert builds(root)


@needs_gxx
def test_naming_what_a_file_takes_lets_the_lines_of_other_files_go(root):
    write(root, LEANING)
    patch = cli(root, "check", "--diff", *NAMES)[1]
    answer = cli_json(root, "check", "--fix", *NAMES)
    assert (answer["diagnostics"], answer["patch"]) == ([], patch)
    assert b"#include" not in contents(root)["frame.h"] + contents(root)["clock.h"]
    assert builds(root)
    assert cli(root, "check", "--diff", *NAMES)[:2] == (0, "")


@needs_gxx
def test_a_fix_that_would_break_a_rule_is_left_out_and_so_are_those_that_need_it(root):
    write(root, LEANING)
    rule = '[[rules]]\nname = "no pixels"\nreason = "Only draw.cpp draws."\nfrom = ["main.cpp"]\nto = ["pixel.h"]\n'
    write_files(root, {"includemap.toml": rule})
    assert "indirect-include" in codes(root, "--fix", *NAMES)
    assert codes(root) == []
    assert b"<vector>" in contents(root)["main.cpp"]
    assert builds(root)
    assert cli(root, "check", "--diff", *NAMES)[:2] == (0, "")
