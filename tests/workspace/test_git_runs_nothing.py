"""A repository's own settings make git start no program, fetch nothing and write nothing."""

import json
import os
import shlex
import shutil

import pytest

from includemap.vfs import git as runner
from support.histories import commit, git
from support.projects import cli, cli_json, database, load, write_files

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the marker programs are shell scripts")
COMMANDS = [
    ("check",),
    ("check", "--uncommitted"),
    ("review", "HEAD~"),
    ("review", "HEAD~", "HEAD"),
    ("review", "1" * 40),
    ("impact", "--since", "HEAD~"),
]
FIRST = {"a.h": "int a;\n", "b.h": "int b;\n", "main.cpp": '#include "a.h"\n', "sub/.gitignore": "*.log\n"}
SECOND = {"a.h": '#include "b.h"\nint a;\n', "sub/.gitignore": "*.bak\n"}
PROGRAM_SETTINGS = [
    *("core.fsmonitor", "core.pager", "core.sshCommand", "core.askPass", "core.alternateRefsCommand"),
    *("pager.diff-index", "pager.config", "diff.external", "diff.x.textconv", "diff.x.command"),
    *("credential.helper", "gpg.program"),
]


def script(path, text):
    write_files(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)
    return path


@pytest.fixture
def marker(tmp_path):
    """A program that leaves a file beside itself."""
    yield script(tmp_path / "marker", f'echo "$@" >>{shlex.quote(str(tmp_path))}/ran')
    assert not (tmp_path / "ran").exists()


@pytest.fixture(params=["this git", "a git without GIT_NO_LAZY_FETCH"])
def any_git(request, tmp_path, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    if request.param != "this git":
        script(tmp_path / "old/git", f'unset GIT_NO_LAZY_FETCH; exec {shutil.which("git")} "$@"')
        monkeypatch.setenv("PATH", str(tmp_path / "old"), prepend=os.pathsep)


def run_everything(root):
    def files():
        return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in root.rglob("*")}

    before = files()
    for command in COMMANDS:
        cli(root, *command)
    assert files() == before


def make_git_read_the_files(repository):
    """git trusts the time stamp of a file only if its index is newer."""
    os.utime(repository / git(repository, "rev-parse", "--git-path", "index"), (1, 1))


def partial_clone(tmp_path, *options):
    commit(tmp_path / "origin", FIRST)
    commit(tmp_path / "origin", SECOND)
    git(tmp_path / "origin", "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", *options, (tmp_path / "origin").as_uri(), "clone")
    return tmp_path / "clone"


@pytest.mark.parametrize("where", ["config", "included", "submodule"])
@pytest.mark.parametrize(("name", "kind"), [("x", "clean"), ("lfs", "process"), ("a=b.C", "clean")])
def test_no_program_in_the_settings_is_run(root, tmp_path, marker, where, name, kind):
    repository = root
    commit(root, FIRST)
    if where == "submodule":
        commit(tmp_path / "part", {"p.h": ""})
        git(root, "submodule", "add", tmp_path / "part", "part")
        git(root, "config", "submodule.part.ignore", "none")
        commit(root)
        repository = root / "part"
    commit(root, SECOND)
    store = repository / git(repository, "rev-parse", "--git-dir")
    write_files(store, {"info/attributes": f"* filter={name} diff=x\n"})
    for hook in ("post-index-change", "reference-transaction"):
        shutil.copy(marker, store / "hooks" / hook)
    file = store / ("more" if where == "included" else "config")
    git(repository, "config", "include.path", "more")
    make_git_read_the_files(repository)
    for key in (f"filter.{name}.{kind}", f"filter.{name}.smudge", *PROGRAM_SETTINGS):
        git(tmp_path, "config", "--file", file, key, marker)
    git(tmp_path, "config", "--file", file, f"filter.{name}.required", "true")
    run_everything(root)
    assert [one["to"] for one in cli_json(root, "review", "HEAD~")["added"]] == ["b.h"]


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_nothing(tmp_path, any_git, marker, left_out):
    clone = partial_clone(tmp_path, f"--filter={left_out}")
    git(clone, "config", "remote.origin.uploadpack", marker)
    git(clone, "config", "protocol.file.allow", "always")
    run_everything(clone)
    code, out, err = cli(clone, "review", "HEAD~", "--format", "json")
    assert "git diff --stat" in err
    if left_out == "tree:0":
        assert code == 2
    else:
        review = json.loads(out)
        assert (review["unknown"], review["added"], review["estimate"]) == (["a.h"], [], True)
        assert cli_json(clone, "impact", "--since", "HEAD~")["translation_units"] == ["main.cpp"]
    git(clone, "config", "--unset", "remote.origin.uploadpack")
    git(clone, "diff", "--stat", "HEAD~", "HEAD")
    review = cli_json(clone, "review", "HEAD~")
    assert (review["unknown"], [one["to"] for one in review["added"]]) == ([], ["b.h"])


def test_opening_a_sparse_partial_clone_fetches_no_gitignore(tmp_path, any_git, marker):
    clone = partial_clone(tmp_path, "--filter=blob:none", "--sparse")
    write_files(clone, {"sub/new.cpp": ""})
    git(clone, "config", "remote.origin.uploadpack", marker)
    run_everything(clone)
    assert f"{clone}/sub/new.cpp" in load(clone).scans


@pytest.mark.parametrize("layout", ["root", "below the top", "above the top", "by a link"])
def test_a_git_that_the_workspace_supplies_is_not_run(root, tmp_path, marker, monkeypatch, layout):
    repository = root / "inner" if layout == "above the top" else root
    commit(repository, FIRST)
    commit(repository, SECOND)
    write_files(repository, {"sub/made.bak/x.cpp": ""})
    folder = script(root / "bin/git", str(marker)).parent
    if layout == "by a link":
        (folder := tmp_path / "outside").mkdir()
        (folder / "git").symlink_to(root / "bin/git")
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    workspace = root / "sub" if layout == "below the top" else root
    run_everything(workspace)
    assert load(workspace).workspace.table.ignored == {f"{repository}/sub/made.bak"}


def test_a_git_that_hangs_is_ended(root, monkeypatch):
    commit(root, FIRST)
    git(root, "config", "include.path", "pipe")
    os.mkfifo(root / ".git/pipe")
    monkeypatch.setattr(runner, "_SECONDS", 0.1)
    assert "did not finish" in next(load(root).problems()).message
    assert "did not finish" in cli(root, "review", "HEAD")[2]
    with pytest.raises(runner.UnreadableError):
        runner.BlobReader(runner.Git.at(str(root))).read("1" * 40, 100)


def test_a_file_that_a_filter_encrypts_is_named_and_not_compared(root):
    commit(root, FIRST | {"a.h": b"\0SECRET", ".gitattributes": "*.h filter=crypt\n"})
    database(root, "", "main.cpp")
    git(root, "config", "filter.crypt.smudge", "cat")
    write_files(root, SECOND)
    review = cli_json(root, "review", "HEAD")
    assert (review["unknown"], review["added"], review["estimate"]) == (["a.h"], [], True)
