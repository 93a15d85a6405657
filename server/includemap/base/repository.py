"""What git knows of a folder's revisions. Nothing here writes, to the working tree or to the repository."""

import hashlib
import os
import re
import subprocess
import weakref
from typing import NamedTuple

from includemap.base.file_source import UnreadableError
from includemap.base.limits import MEGABYTE
from includemap.base.paths import slashed
from includemap.base.programs import find_program, path_folders
from includemap.base.wording import printable

_LINK, _SUBMODULE, _ABSENT = "120000", "160000", "000000"
_DIFFERENCE = re.compile(r":(\d+) (\d+) (\w+) \w+ \w+\0([^\0]+)\0")
_LISTED = re.compile(r"(\d+) \w+ (\w+)\t([^\0]+)\0")
_DEEPEN = "Run `git fetch --unshallow`, or in GitHub Actions give actions/checkout `fetch-depth: 0`"
_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "@{upstream}")


class GitError(Exception):
    """The message says what to do."""


class Blob(NamedTuple):
    repository: str  # a folder in which git finds it
    id: str
    is_link: bool = False


class Differences(NamedTuple):
    """How a revision differs from the working tree."""

    blobs: dict[str, Blob | None]  # by path; None where the revision has no file
    tracked: set[str]  # the files of the working tree that git knows
    unknown: list[str]  # the submodules whose commit is not at hand


class Repository:
    def __init__(self, top: str) -> None:
        self.top = top

    @staticmethod
    def around(folder: str) -> "Repository":
        try:
            return Repository(slashed(_ask(folder, "rev-parse", "--show-toplevel").removesuffix("\n")))
        except GitError as error:
            if "not a git repository" not in str(error):
                raise
            advice = "Run this in a clone, or name one with --root"
            raise GitError(f"{printable(folder)} is not in a git repository. {advice}") from error

    def commit(self, revision: str) -> str:
        if commit := self._commit_or_nothing(revision):
            return commit
        name = printable(revision)
        if self._is_shallow():
            raise GitError(f"{name}: no such revision in this shallow clone. {_DEEPEN}")
        if not self.has_commits():
            raise GitError(f"{name}: no such revision, since nothing is committed yet. Commit first")
        if self._commit_or_nothing(f"origin/{revision}"):
            raise GitError(f"{name}: no such revision. Try origin/{name}")
        raise GitError(f"{name}: no such revision. Check it against `git branch --all`, or run `git fetch`")

    def merge_base(self, one: str, other: str) -> str:
        if commit := self._or_nothing("merge-base", self.commit(one), self.commit(other)):
            return commit
        cause = printable(f"{one} and {other} have no merge base")
        if self._is_shallow():
            raise GitError(f"{cause} in this shallow clone. {_DEEPEN}")
        raise GitError(f"{cause}, since their histories are unrelated. Compare the revisions themselves")

    def main_branch(self) -> str:
        """The one that a change is likely to be merged into, or else HEAD."""
        names = (self._or_nothing("rev-parse", "--verify", "-q", "--abbrev-ref", one) for one in _USUAL_BASES)
        return next(filter(None, names), "HEAD")

    def last_change(self, path: str) -> str:
        """The commit that last changed a file, as far as the history is here. Empty if there is none."""
        return self._or_nothing("rev-list", "-1", "HEAD", "--", path)

    def has_commits(self) -> bool:
        return bool(self._commit_or_nothing("HEAD"))

    def differences(self, commit: str) -> Differences:
        """Those inside submodules too."""
        found = Differences({}, set(), [])
        self._add_differences(commit, found)
        return found

    def _add_differences(self, commit: str | None, found: Differences) -> None:
        """With no commit, the revision does not have this repository at all."""
        top, listing = self.top, _ask(self.top, "ls-files", "-z", "--stage", "-t")
        files = [f"{top}/{name}" for name in re.findall(r"\t([^\0]+)\0", listing)]
        found.tracked.update(files)
        submodules: dict[str, str | None] = {
            name: id for id, name in re.findall(rf" {_SUBMODULE} (\w+) \d\t([^\0]+)\0", listing)
        }
        as_checked_out = dict(submodules)
        if commit is None:
            found.blobs.update(dict.fromkeys(set(files) - {f"{top}/{name}" for name in submodules}))
            submodules = dict.fromkeys(submodules)
        sparse = set(re.findall(r"\0S [^\t]+\t([^\0]+)", f"\0{listing}"))
        for mode, mode_now, id, name in _DIFFERENCE.findall(self._raw_differences(commit) if commit else ""):
            if _SUBMODULE in (mode, mode_now):
                submodules[name] = id if mode == _SUBMODULE else None
            if name in sparse or (mode == mode_now != _LINK and _has_id(f"{top}/{name}", id)):
                continue
            if mode not in (_SUBMODULE, _ABSENT):
                found.blobs[f"{top}/{name}"] = Blob(top, id, mode == _LINK)
            elif mode_now not in (_SUBMODULE, _ABSENT):
                found.blobs[f"{top}/{name}"] = None
        for name, wanted in submodules.items():
            self._add_submodule(name, wanted, as_checked_out.get(name), found)

    def _raw_differences(self, commit: str) -> str:
        # Unlike `git diff`, this never rewrites git's index. In return it also lists files that were only touched.
        options = ("-z", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty")
        return _ask(self.top, "diff-index", *options, commit, "--")

    def _add_submodule(self, name: str, wanted: str | None, now: str | None, found: Differences) -> None:
        path = f"{self.top}/{name}"
        if os.path.exists(f"{path}/.git"):
            submodule = Repository(path)
            if wanted and not submodule._commit_or_nothing(wanted):
                found.unknown.append(path)
                wanted = "HEAD"
            submodule._add_differences(wanted, found)
        elif wanted and now is None:
            # git keeps the objects of a submodule that has since been removed or moved.
            stores = [f"{self.top}/{other}" for other in self._submodule_paths()]
            stores.append(
                os.path.join(self.top, self._or_nothing("rev-parse", "--git-path", f"modules/{name}"))
            )
            if not any(_add_tree(store, wanted, path, found) for store in stores):
                found.unknown.append(path)
        elif wanted != now:
            found.unknown.append(path)

    def _submodule_paths(self) -> list[str]:
        return re.findall(rf"{_SUBMODULE} \w+ \d\t([^\0]+)\0", _ask(self.top, "ls-files", "-z", "--stage"))

    def _commit_or_nothing(self, revision: str) -> str:
        named = self._or_nothing("rev-parse", "--verify", "-q", "--end-of-options", revision)
        return named and self._or_nothing("rev-parse", "--verify", "-q", f"{named}^{{commit}}")

    def _is_shallow(self) -> bool:
        return self._or_nothing("rev-parse", "--is-shallow-repository") == "true"

    def _or_nothing(self, *words: str) -> str:
        try:
            return _ask(self.top, *words).removesuffix("\n")
        except GitError:
            return ""


def _add_tree(store: str, commit: str, path: str, found: Differences) -> bool:
    """Whether the store has the commit."""
    try:
        listing = _ask(store, "ls-tree", "-rz", "--full-tree", commit)
    except GitError:
        return False
    for mode, id, name in _LISTED.findall(listing):
        if mode != _SUBMODULE:
            found.blobs[f"{path}/{name}"] = Blob(store, id, mode == _LINK)
        elif not _add_tree(f"{store}/modules/{name}", id, f"{path}/{name}", found):
            found.unknown.append(f"{path}/{name}")
    return True


def _has_id(path: str, id: str) -> bool:
    try:
        with open(path, "rb") as file:
            digest = hashlib.new("sha1" if len(id) == 40 else "sha256", b"blob %d\0" % os.path.getsize(path))
            return hashlib.file_digest(file, lambda: digest).hexdigest() == id
    except OSError:
        return False


class BlobReader:
    """One git process that hands out the blobs of a repository. It ends with this object."""

    def __init__(self, repository: str) -> None:
        self._process = _start(repository, ("cat-file", "--batch"), subprocess.PIPE, subprocess.DEVNULL)
        weakref.finalize(self, self._process.communicate)

    def read(self, id: str, limit: int) -> bytes:
        """Raises UnreadableError."""
        asking, answering = self._process.stdin, self._process.stdout
        assert asking and answering
        try:
            asking.write(f"{id}\n".encode())
            asking.flush()
            size = int(answering.readline().split()[2])
        except (OSError, IndexError) as error:
            raise UnreadableError("git does not have its contents") from error
        if size > limit:
            for left in range(size + 1, 0, -MEGABYTE):
                answering.read(min(left, MEGABYTE))
            raise UnreadableError(f"larger than the limit of {limit // MEGABYTE} MB")
        return answering.read(size + 1)[:-1]


def _ask(folder: str, *words: str) -> str:
    process = _start(folder, words, subprocess.DEVNULL, subprocess.PIPE)
    out, errors = process.communicate()
    if process.returncode:
        raise GitError(f"git says: {printable(' '.join(os.fsdecode(errors).split()))}")
    return os.fsdecode(out)


def _start(folder: str, words: tuple[str, ...], stdin: int, stderr: int) -> "subprocess.Popen[bytes]":
    git = find_program("git", path_folders())
    if not git:
        raise GitError("git is not on PATH. Install it")
    # Inside a hook, these would lead git to the outer repository, also from a submodule.
    inherited = {
        key: value
        for key, value in os.environ.items()
        if key not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    }
    # The store of a removed submodule still names its work tree, which git would try to enter.
    place = (
        ("-C", folder)
        if not os.path.exists(f"{folder}/objects") or os.path.exists(f"{folder}/.git")
        else ("-C", folder, "--work-tree=.")
    )
    try:
        return subprocess.Popen(
            [git, "-c", "core.fsmonitor=false", "--literal-pathspecs", *place, *words],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=inherited | {"LC_ALL": "C"},
        )
    except (OSError, ValueError) as error:
        raise GitError(f"git could not be started: {error}") from error
