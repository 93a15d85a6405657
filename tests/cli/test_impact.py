"""`impact` errs toward rebuilding, and never answers nothing in silence."""

import io
import json
import subprocess

import pytest

from includemap.cli.main import main
from support.projects import cli, cli_json, database, write, write_files

PROJECT = """
    -- CMakeLists.txt --
    -- README.md --
    -- src/a.cpp --
    #include "a.h"
    #include "ops.def"
    -- src/a.h --
    int a_declaration_that_git_can_follow();
    -- src/ops.def --
    -- src/b.cpp --
    #include "hidden.h"
    #if __has_include("local.h")
    #define LOCAL
    #endif
    -- src/hidden.h --
    -- include/hidden.h --
    int other();
    -- src/c.cpp --
    #include "msg.pb.h"
    -- proto/msg.proto --
    """
ALL = ["src/a.cpp", "src/b.cpp", "src/c.cpp"]


def git(root, line):
    command = f"git -c user.name=a -c user.email=a@example.org {line}"
    return subprocess.run(command, shell=True, cwd=root, check=True, capture_output=True).stdout


@pytest.fixture
def project(root):
    write(root, PROJECT)
    for line in ("init -q", "add .", "commit -qm first"):
        git(root, line)
    return root


@pytest.fixture
def piped(monkeypatch, capsys):
    def run(folder, data):
        monkeypatch.chdir(folder)
        monkeypatch.setattr("sys.stdin", None if data is None else io.TextIOWrapper(io.BytesIO(data)))
        code = main(["impact", "-", "--format", "json"])
        return code or units_and_unknown(json.loads(capsys.readouterr().out))

    return run


def impact(root, *arguments):
    return units_and_unknown(cli_json(root, "impact", *arguments))


def units_and_unknown(answer):
    return answer["translation_units"], answer["unknown"]


def test_gits_paths_from_a_subfolder_and_from_powershell(project, piped):
    assert piped(project / "src", b"src/a.h\nREADME.md\n") == (["a.cpp"], [])
    assert piped(project / "src", b"a.h\n") == (["a.cpp"], [])
    assert piped(project, "src/a.h\r\nsrc/b.cpp\r\n".encode("utf-16")) == (ALL[:2], [])
    assert piped(project, None) == 2


def test_a_renamed_header(project, piped):
    git(project, "mv src/a.h src/new.h")
    assert piped(project, git(project, "diff --name-only HEAD")) == ([], ["src/new.h"])
    assert impact(project, "--since", "HEAD") == (["src/a.cpp"], [])


@pytest.mark.parametrize(("file", "unit"), [("src/ops.def", "src/a.cpp"), ("src/hidden.h", "src/b.cpp")])
def test_a_deleted_file_of_any_name_and_one_that_hid_another(project, piped, file, unit):
    (project / file).unlink()
    answers = [impact(project, file), impact(project, "--since", "HEAD"), piped(project, file.encode())]
    assert answers == [([unit], [])] * 3


def test_an_untracked_header_that_is_only_tested_for(project):
    write_files(project, {"src/local.h": ""})
    assert impact(project, "--since", "HEAD") == (["src/b.cpp"], [])


def test_what_cannot_be_told_is_unknown(project):
    assert impact(project, "CMakeLists.txt", "README.md") == ([], ["CMakeLists.txt"])
    assert impact(project, "proto/msg.proto") == (["src/c.cpp"], ["proto/msg.proto"])
    assert impact(project, "include") == ([], ["include"])  # a submodule is named as its folder
    assert impact(project, "CMakeLists.txt", "--all-if-unknown") == (ALL, ["CMakeLists.txt"])
    assert "cannot tell what these rebuild: CMakeLists.txt" in cli(project, "impact", "CMakeLists.txt")[2]
    assert "no translation unit reads" in cli(project, "impact", "README.md")[2]


def test_a_bad_call(project):
    assert (cli(project, "impact")[0], cli(project, "impact", "--since", "nowhere")[0]) == (2, 2)


def test_through_ambiguous_includes_macros_copies_and_resource_scripts(root):
    write(
        root,
        """
        -- app/m.c --
        #include "port.h"
        -- one/port.h --
        -- two/port.h --
        #include "../base/deep.h"
        -- base/deep.h --
        -- base/choice.h --
        #define IMPL "both.h"
        -- base/both.h --
        -- base/n.c --
        #include "choice.h"
        #include IMPL
        -- base/o.c --
        #include "both.h"
        -- base/app.rc --
        #include "deep.h"
        """,
    )
    assert impact(root, "base/deep.h") == (["app/m.c", "base/app.rc"], [])
    assert impact(root, "base/both.h") == (["base/n.c", "base/o.c"], [])


def test_copies_in_a_build_folder_outside_the_workspace(root):
    files = {"geo/a.h": '#include "b.h"\n', "geo/b.h": ""}
    write_files(root, files | {"m.cpp": "#include <geo/a.h>\n"})
    write_files(root.parent / "out", files)
    database(root, "-I../out", "m.cpp")
    assert impact(root, "geo/b.h") == (["m.cpp"], [])


def test_a_vendored_header_whose_own_units_are_not_indexed(root):
    write_files(root, {"m.c": '#include "third_party/z.h"\n', "third_party/z.h": "", "third_party/z.c": ""})
    assert impact(root, "third_party/z.h") == (["m.c"], ["third_party/z.h"])
    assert impact(root, "third_party/z.c") == ([], ["third_party/z.c"])


def test_a_header_that_nothing_includes_may_be_forced_until_a_database_says_not(root):
    write_files(root, {"a.c": "", "pch.h": ""})
    assert impact(root, "pch.h") == ([], ["pch.h"])
    database(root, "", "a.c")
    assert impact(root, "pch.h") == ([], [])


def test_a_macro_may_name_any_of_a_folder_of_alternatives(root):
    files = {"a.c": "#include BOARD\n", "b.c": '#include "boards/one.h"\n#include "b.h"\n', "b.h": ""}
    write_files(root, files | {"boards/one.h": "", "boards/two.h": ""})
    assert impact(root, "boards/one.h") == (["a.c", "b.c"], [])
    assert impact(root, "b.h") == (["b.c"], [])
    write_files(root, {"boards/common.h": "", "c.c": '#include "boards/common.h"\n'})
    assert impact(root, "boards/one.h") == (["b.c"], [])  # one stray header makes no such folder


def test_through_module_imports(root):
    write(
        root,
        """
        -- geo.cppm --
        module;
        #include "real.h"
        export module geo;
        export import :vec;
        -- vec.cpp --
        export module geo:vec;
        -- body.cpp --
        module geo;
        -- user.cpp --
        import geo;
        -- other.cpp --
        import "unit.h";
        -- real.h --
        -- unit.h --
        """,
    )
    assert impact(root, "real.h") == (["body.cpp", "geo.cppm", "user.cpp"], [])
    assert impact(root, "vec.cpp") == (["body.cpp", "geo.cppm", "user.cpp", "vec.cpp"], [])
    assert impact(root, "unit.h") == (["other.cpp"], [])
    assert impact(root, "body.cpp") == (["body.cpp"], [])


def test_a_deleted_module_affects_its_importers(root):
    write(root, "-- main.cpp --\nimport gone;\n-- other.cpp --\nimport std;\n")
    assert cli_json(root, "impact", "gone.cppm")["translation_units"] == ["main.cpp"]


@pytest.mark.parametrize("flag", ["-ivfsoverlay overlay.yaml", "@lost.rsp", "-trigraphs", "-fplugin=p.so"])
def test_a_command_that_is_not_understood_may_read_any_header(root, flag):
    files = {"shape.h": "", "both.h": "", "shape.cpp": '#include "shape.h"', "README.md": ""}
    write_files(root, files | {"main.cpp": '#include <geo/form.h>\n#include "both.h"'})
    entries = [("shape.cpp", ""), ("main.cpp", flag)]
    entries = [{"directory": str(root), "file": one, "command": f"clang {own} {one}"} for one, own in entries]
    write_files(root, {"compile_commands.json": json.dumps(entries)})
    assert impact(root, root / "shape.h") == (["shape.cpp"], ["shape.h"])
    assert impact(root, root / "both.h") == (["main.cpp"], [])
    assert impact(root, root / "shape.cpp", root / "README.md") == (["shape.cpp"], [])


def test_a_flag_of_unknown_effect_in_compile_flags_txt(root):
    write_files(root, {"a.c": "", "b.h": "", "compile_flags.txt": "--read-first=b.h\n"})
    assert impact(root, "b.h") == ([], ["b.h"])
    assert "the effect of these is not known: --read-first=b.h" in cli(root, "impact", "b.h")[2]
    assert cli_json(root, "orphans")["headers"] == []


def test_a_header_that_only_an_overlay_names_is_no_orphan(root):
    overlay = '{"name": "form.h", "type": "file", "external-contents": "src/shape.h"}'
    write_files(root, {"a.c": "#include <form.h>\n", "src/shape.h": "", "old.h": "", "vfs.yaml": overlay})
    database(root, "-ivfsoverlay vfs.yaml", "a.c")
    assert cli_json(root, "orphans")["headers"] == ["old.h"]


@pytest.mark.parametrize(
    ("unit", "text", "file"),
    [
        ("a.c", '#embed "logo.png"', "logo.png"),
        ("a.c", '#define LOGO "x"\n#embed LOGO', "logo.png"),
        ("a.c", 'INCBIN(logo,\n "logo.png");', "logo.png"),
        ("a.S", '.incbin "logo.png"', "logo.png"),
        ("a.S", '.include "defs.h"', "defs.h"),
        ("a.c", 'asm(".include \\"defs.h\\"");', "defs.h"),
        ("a.c", '??=include "defs.h"', "defs.h"),
        ("a.c", '#pragma vendor preload("defs.h")', "defs.h"),
        ("a.c", '#pragma GCC dependency "defs.h"', "defs.h"),
    ],
)
def test_a_file_that_is_read_without_an_include(root, unit, text, file):
    write_files(root, {unit: f"{text}\n", file: "", "other.c": f"// {file}\n"})
    database(root, "-std=c11", unit, "other.c")
    assert impact(root, file) == ([unit], [])


def test_the_build_view_rules_out_only_units_that_are_exact(root):
    maybe = '#ifdef FEATURE\n#include "feature.h"\n#endif\n'
    write_files(root, {"exact.c": maybe, "guess.c": f'#include "generated.h"\n{maybe}', "feature.h": ""})
    database(root, "", "exact.c", "guess.c")
    assert impact(root, "feature.h", "--view", "build") == (["guess.c"], [])


def commands(root, *lines):
    entries = [{"directory": str(root), "file": line.split()[-1], "command": line} for line in lines]
    write_files(root, {"compile_commands.json": json.dumps(entries)})


@pytest.mark.parametrize(
    ("flag", "operand"), [("", '"options.h"'), ("""'-DOPTIONS="options.h"'""", "OPTIONS")]
)
def test_a_library_outside_the_workspace_includes_a_header_of_the_project(root, flag, operand):
    write_files(root.parent, {"sdk/rtos.h": f"#include {operand}\n"})
    write_files(root, {"port/options.h": "", "main.c": "#include <rtos.h>\n", "other.c": ""})
    commands(root, *(f"gcc -isystem ../sdk -Iport {flag} -c {unit}" for unit in ("main.c", "other.c")))
    for view in ("all", "build"):
        assert impact(root, "port/options.h", "--view", view) == (["main.c"], [])
    assert cli_json(root, "orphans")["headers"] == []


def test_a_linked_header_looks_beside_the_link(root):
    files = {"common/driver.h": '#include "pins.h"\n', "common/pins.h": "", "board/pins.h": ""}
    write_files(root, files | {"main.c": '#include "board/driver.h"\n'})
    (root / "board/driver.h").symlink_to("../common/driver.h")
    commands(root, "gcc -c main.c")
    assert impact(root, "board/pins.h") == (["main.c"], [])


def test_a_header_inside_a_precompiled_file(root):
    write_files(root, {"size.h": "", "prefix.h": '#include "size.h"\n', "main.cpp": ""})
    commands(root, "clang++ -x c++-header -o p.pch -c prefix.h", "clang++ -include-pch p.pch -c main.cpp")
    assert "main.cpp" in impact(root, "size.h")[0]


@pytest.mark.parametrize("mark", ["--skip-worktree", "--assume-unchanged"])
def test_a_changed_header_that_git_is_told_not_to_look_at(project, mark):
    write_files(project, {"src/a.h": "int changed;\n"})
    git(project, "commit -qam second")
    git(project, f"update-index {mark} src/a.h")
    assert impact(project, "--since", "HEAD~1") == (["src/a.cpp"], [])


def test_no_header_is_called_missing_where_a_shell_would_add_flags(root):
    write_files(root, {"main.c": '#include "gui.h"\n'})
    commands(root, "gcc `gui-config --cflags` -c main.c")
    assert cli_json(root, "check")["diagnostics"] == []
