"""Commands that are run in a folder of a project, with no --root."""

import pytest

from includemap.cli.main import main
from support.projects import write, write_files

PROJECT = """
    -- includemap.toml --
    [[rules]]
    name = "headless"
    reason = "The core has no screen."
    from = "/src/core/"
    to = "/ui/"
    -- src/core/a.cpp --
    #include "../../ui/b.h"
    -- ui/b.h --
    #pragma once
    -- ui/b.cpp --
    #include "b.h"
    #include "b.h"
    """


@pytest.fixture
def run(root, monkeypatch, capsys):
    write(root, PROJECT)

    def run_in(folder, *arguments):
        monkeypatch.chdir(root / folder)
        code = main(arguments)
        return code, [line.partition(":")[0] for line in capsys.readouterr().out.splitlines()]

    return run_in


def test_the_settings_above_apply_and_paths_stay_relative_to_the_current_folder(run):
    assert run("src", "check") == (1, ["core/a.cpp", "../includemap.toml"])
    assert run("src", "check", "core/a.cpp") == (1, ["core/a.cpp", "../includemap.toml"])
    assert run("src", "includers", "../ui/b.h")[1] == ["core/a.cpp", "../ui/b.cpp", "../ui/b.cpp"]
    assert run(".", "check", "src") == (1, ["src/core/a.cpp", "includemap.toml"])


def test_a_named_root_or_another_repository_stands_alone(run, root):
    assert run("src", "check", "--root", ".") == (0, [])
    write_files(root, {"src/.git": ""})
    assert run("src", "check") == (0, [])


def test_the_projects_baseline_and_the_folders_own_both_hold(run):
    run(".", "check", "--write-baseline", "known.json")
    assert run("src", "check", "--baseline", "../known.json") == (0, [])
    run("src", "check", "--write-baseline", "own.json")
    assert run("src", "check", "--baseline", "own.json") == (0, [])


def test_a_part_of_a_repository_with_no_settings_says_that_it_is_only_a_part(root, monkeypatch, capsys):
    write_files(root, {".git/HEAD": "", "lib/deep/a.h": "", "app/main.cpp": '#include "lib/deep/a.h"'})
    monkeypatch.chdir(root / "lib/deep")
    main(["includers", "a.h"])
    assert "only this folder is read; pass --root ../.. " in capsys.readouterr().err
    main(["includers", "a.h", "--root", "../.."])
    out, notes = capsys.readouterr()
    assert out == "app/main.cpp:1\n" and "only this folder" not in notes
