"""Runs git, so that a workspace can make it start no program, fetch nothing and write nothing.

A repository's own config can name programs, and a downloaded workspace may bring its `.git` along. So only
commands that read are run, with the settings that name a program overridden.
"""

import os
import subprocess
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from includemap.vfs.file_source import GitFailure, Ignored, UnreadableError
from includemap.vfs.limits import MEGABYTE
from includemap.vfs.messages import printable
from includemap.vfs.paths import ancestors, is_under, slashed
from includemap.vfs.programs import find_program, path_folders

_SECONDS = 30.0  # for one answer
_OPTIONS = (
    *("--no-pager", "--literal-pathspecs"),
    *("-c", "core.fsmonitor="),  # before 2.36, git takes `false` for the name of a program
    *("-c", f"core.hooksPath={os.devnull}"),
    # A partial clone starts `git fetch` for an object that it lacks. Where git is too old for
    # GIT_NO_LAZY_FETCH, this invalid value ends that fetch before it does anything.
    *("-c", "fetch.prune=no-fetch"),
)
_EMPTY = "INCLUDEMAP_EMPTY"
_ENVIRONMENT = {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "no_protocol",  # unlike protocol.allow, no config overrides it
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
    _EMPTY: "",
}
_NOT_INHERITED = frozenset(
    # Inside a hook these name the outer repository, which is wrong for a submodule.
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
    # This one would make `git config` list other settings than those in force.
    | {"GIT_CONFIG"}
    | {"GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"}
)
_workspace_roots: set[str] = set()


class GitError(Exception):
    """The message says what to do."""


class GitExitError(GitError):
    """git ran, and ended with an error."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"git says: {reason}")
        self.reason = reason.removeprefix("fatal: ")


def distrust(roots: Iterable[str]) -> None:
    """From now on, no program inside these real paths is taken for git, even if it is on PATH."""
    _workspace_roots.update(roots)


class Git(NamedTuple):
    """git, as it is run in one folder."""

    words: tuple[str, ...]
    search_path: str

    @staticmethod
    def at(folder: str) -> "Git":
        """Raises GitError."""
        untrusted = _untrusted_folders(folder)

        def is_trusted(path: str) -> bool:
            names = (path, slashed(os.path.realpath(path)))
            return not any(is_under(name, one) for name in names for one in untrusted)

        folders = list(filter(is_trusted, path_folders()))
        programs = filter(None, (find_program("git", [one]) for one in folders))
        if program := next(filter(is_trusted, programs), None):
            return Git((program, *_OPTIONS, "-C", folder), os.pathsep.join(folders))
        if program := find_program("git", path_folders()):
            raise GitError(f"{printable(program)} was not run, as it is inside the workspace. Install git")
        raise GitError("git is not on PATH. Install it")

    def with_options(self, *options: str) -> "Git":
        return self._replace(words=(*self.words, *options))

    def without_filters(self, names: Iterable[str]) -> "Git":
        """For a command that reads the working tree, where git would run the clean filters of these names."""
        options: list[str] = []
        for key in (f"filter.{name}.{part}" for name in names for part in ("clean", "process", "required")):
            # `-c` would cut such a name at its `=`.
            options += [f"--config-env={key}={_EMPTY}"] if "=" in key else ["-c", f"{key}="]
        return self.with_options(*options)

    def run(self, *words: str, stdin: str = "") -> str:
        """Its standard output. Raises GitError."""
        with self.start(words, subprocess.PIPE) as process:
            try:
                out, errors = process.communicate(os.fsencode(stdin), _SECONDS)
            except subprocess.TimeoutExpired:
                raise GitError(f"`git {words[0]}` did not finish within {_SECONDS:g} s") from None
            finally:
                process.kill()
        if process.returncode:
            raise GitExitError(printable(" ".join(os.fsdecode(errors).split())))
        return os.fsdecode(out)

    def answer(self, *words: str) -> str:
        """One line, or nothing if git ends with an error."""
        try:
            return self.run(*words).removesuffix("\n")
        except GitExitError:
            return ""

    def start(self, words: Sequence[str], stderr: int) -> "subprocess.Popen[bytes]":
        inherited = {key: value for key, value in os.environ.items() if key not in _NOT_INHERITED}
        try:
            return subprocess.Popen(
                [*self.words, *words],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=inherited | _ENVIRONMENT | {"PATH": self.search_path},
            )
        except (OSError, ValueError) as error:  # the second is for a NUL in a word
            raise GitError(f"git could not be started: {error}") from error


def _untrusted_folders(folder: str) -> set[str]:
    """The workspace and the repositories around it. A home folder is neither, though dotfiles make it look so."""
    home = slashed(os.path.realpath(os.path.expanduser("~")))
    repositories = (one for one in ancestors(folder) if os.path.lexists(f"{one}/.git"))
    return {one for one in {folder, *repositories} | _workspace_roots if not is_under(home, one)}


def top_of_repository(folder: str) -> str | None:
    """By the nearest `.git`, without running git."""
    return next((one for one in (folder, *ancestors(folder)) if os.path.exists(f"{one}/.git")), None)


def ignored_paths(repository: str, within: Sequence[str]) -> Ignored:
    """Without git, nothing is ignored."""
    if not find_program("git", path_folders()):
        return frozenset()
    relative = [path[len(repository) + 1 :] or "." for path in within]
    try:
        listing = Git.at(repository).run(
            "ls-files", "-zoi", "--exclude-standard", "--directory", "--", *relative
        )
    except GitError as error:
        return GitFailure(error.reason if isinstance(error, GitExitError) else str(error))
    # "./" would mean that the folder is itself ignored, and yet the user has opened it.
    names = (name.rstrip("/") for name in listing.split("\0") if name not in ("", "./"))
    return frozenset(f"{repository}/{name}" for name in names)


class BlobReader:
    """One `git cat-file` process that hands out the blobs of a repository. It ends with this object."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, id: str, limit: int) -> bytes:
        """Raises UnreadableError."""
        try:
            process = self._process = self._process or self._started()
            with _time_limit(process):
                return _read_blob(process, id, limit)
        except (OSError, EOFError, GitError) as error:
            self._process = None  # git ends at a broken object, and the next blob may be sound
            raise UnreadableError("git could not read it") from error

    def _started(self) -> "subprocess.Popen[bytes]":
        process = self._git.start(("cat-file", "--batch"), subprocess.DEVNULL)
        weakref.finalize(self, _end, process)
        return process


def _read_blob(process: "subprocess.Popen[bytes]", id: str, limit: int) -> bytes:
    assert process.stdin and process.stdout
    process.stdin.write(f"{id}\n".encode())
    process.stdin.flush()
    header = process.stdout.readline().split()
    if header[1:] == [b"missing"]:
        raise UnreadableError("git does not have its contents")
    if len(header) != 3:
        raise EOFError
    size = int(header[2])
    if size > limit:
        for left in range(size + 1, 0, -MEGABYTE):
            process.stdout.read(min(left, MEGABYTE))
        raise UnreadableError(f"larger than the limit of {limit // MEGABYTE} MB")
    data = process.stdout.read(size + 1)  # a newline follows
    if len(data) <= size:
        raise EOFError
    return data[:size]


@contextmanager
def _time_limit(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    timer = threading.Timer(_SECONDS, process.kill)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()
