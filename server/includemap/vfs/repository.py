"""What git knows of a folder's revisions, and a revision as a file source."""

import hashlib
import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from includemap.vfs.file_source import (
    Contents,
    Entries,
    FileSource,
    GitFailure,
    Ignored,
    Kind,
    Stamp,
    UnreadableError,
)
from includemap.vfs.git import BlobReader, Git, GitError, GitExitError
from includemap.vfs.limits import MEGABYTE, SOURCE_BYTES
from includemap.vfs.messages import printable
from includemap.vfs.paths import ancestors, folder_of, name_of, slashed
from includemap.vfs.text import decode

_LINK, _SUBMODULE, _ABSENT = "120000", "160000", "000000"
_DIFFERENCE = re.compile(r":(\d+) (\d+) (\w+) \w+ \w+\0([^\0]+)\0")
_IN_TREE = re.compile(r"(\d+) \w+ (\w+)\t([^\0]+)\0")
_IN_INDEX = re.compile(r"(\S) (\d+) (\w+) \d\t([^\0]+)\0")
_FILTER_SETTING = re.compile(r"filter\.(.*)\.(clean|smudge|process)")
_PARTIAL_CLONE_SETTING = re.compile(r"extensions\.partialclone|remote\..*\.(?:promisor|partialclonefilter)")
DEEPEN = "Run `git fetch --unshallow`, or in GitHub Actions give actions/checkout `fetch-depth: 0`"
_USUAL_BRANCHES = ("main", "master", "develop", "development", "dev", "devel", "trunk", "default")

_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\r?\n(ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\n")


class Blob(NamedTuple):
    git: Git  # in the repository that has it
    id: str
    is_link: bool = False
    is_missing: bool = False  # as in a partial clone, which has not fetched it
    is_filtered: bool = False  # a checkout would pass it through a smudge filter, which is never run here
    data: bytes | None = None  # for a text that is not in git


class Differences(NamedTuple):
    """How a revision differs from the working tree."""

    blobs: dict[str, Blob | None]  # by path; None where the revision has no file
    tracked: set[str]  # the files of the working tree that git knows
    unknown: list[str]  # submodules whose commit is not here, and changed files outside a sparse checkout

    def files(self) -> set[str]:
        """All the files of the revision."""
        return (self.tracked - self.blobs.keys()).union(path for path, blob in self.blobs.items() if blob)


class _IndexEntry(NamedTuple):
    tag: str  # as `git ls-files -v` prints it
    mode: str
    id: str
    name: str

    @property
    def skips_worktree(self) -> bool:
        return self.tag in "Ss"

    @property
    def is_unwatched(self) -> bool:
        """Marked skip-worktree or assume-unchanged, so that git does not look at the file itself."""
        return self.tag == "S" or self.tag.islower()


class Repository:
    def __init__(self, top: str) -> None:
        self.top = top
        self._git = Git.at(top)

    @staticmethod
    def around(folder: str) -> "Repository":
        try:
            return Repository(slashed(Git.at(folder).run("rev-parse", "--show-toplevel").removesuffix("\n")))
        except GitExitError as error:
            if "not a git repository" not in error.reason:
                raise
            advice = "Run this in a clone, or name one with --root"
            raise GitError(f"{printable(folder)} is not in a git repository. {advice}") from error

    def commit(self, revision: str) -> str:
        if commit := self._commit_or_nothing(revision):
            return commit
        name = printable(revision)
        if self.is_shallow():
            raise GitError(f"{name}: no such revision in this shallow clone. {DEEPEN}")
        if not self.has_commits():
            raise GitError(f"{name}: no such revision, since nothing is committed yet. Commit first")
        if self._commit_or_nothing(f"origin/{revision}"):
            raise GitError(f"{name}: no such revision. Try origin/{name}")
        raise GitError(f"{name}: no such revision. Check it against `git branch --all`, or run `git fetch`")

    def merge_base(self, one: str, other: str) -> str:
        if commit := self._git.answer("merge-base", self.commit(one), self.commit(other)):
            return commit
        cause = printable(f"{one} and {other} have no merge base")
        if self.is_shallow():
            raise GitError(f"{cause} in this shallow clone. {DEEPEN}")
        raise GitError(f"{cause}, since their histories are unrelated. Compare the revisions themselves")

    def main_branch(self) -> str:
        """The branch that a change is likely to be merged into, or else HEAD.

        Of the remote's default branch and those with a usual name, it is the one that HEAD left last.
        """
        remote = ["origin/HEAD", *(f"origin/{name}" for name in _USUAL_BRANCHES)]
        refs = [f"refs/remotes/{name}" for name in remote]
        branches = self._existing(refs) or self._existing([f"refs/heads/{name}" for name in _USUAL_BRANCHES])
        if not branches:
            return self._git.answer("rev-parse", "--verify", "-q", "--abbrev-ref", "@{upstream}") or "HEAD"
        return min(branches, key=self._commits_ahead_of)

    def _existing(self, refs: list[str]) -> list[str]:
        """The short names of the refs that exist, in the order given. A symbolic ref stands for its target."""
        listing = self._git.run("for-each-ref", "--format=%(refname) %(symref:short) %(refname:short)", *refs)
        names = {words[0]: words[1] for words in map(str.split, listing.splitlines())}
        return list(dict.fromkeys(names[ref] for ref in refs if ref in names))

    def _commits_ahead_of(self, branch: str) -> int:
        return int(self._git.answer("rev-list", "--count", f"{branch}..HEAD", "--") or 0)

    def last_change(self, path: str) -> str:
        """The commit that last changed a file, as far as the history is here. Empty if there is none."""
        return self._git.answer("rev-list", "-1", "HEAD", "--", path)

    def has_commits(self) -> bool:
        return bool(self._commit_or_nothing("HEAD"))

    def sparse_files(self) -> list[str]:
        """The files that a sparse checkout leaves out."""
        return [f"{self.top}/{entry.name}" for entry in self._index() if self._is_left_out(entry)]

    def has_had(self, path: str) -> bool:
        """Whether a file or folder is in the index, or was in any commit up to HEAD."""
        return bool(self._git.answer("ls-files", "--", path) or self.last_change(path))

    def blob_of(self, text: str) -> Blob:
        """Lets a Checkout show a text that no revision has. Nothing is written."""
        data = text.encode()
        return Blob(self._git, hashlib.sha256(data).hexdigest(), data=data)

    def differences(self, commit: str) -> Differences:
        """How the commit differs from the working tree, also inside submodules."""
        found = Differences({}, set(), [])
        self._add_differences(commit, found)
        return found

    def _add_differences(self, commit: str | None, found: Differences) -> None:
        """With no commit, the revision does not have this repository at all."""
        index = self._index()
        found.tracked.update(f"{self.top}/{entry.name}" for entry in index)
        checked_out = {entry.name: entry.id for entry in index if entry.mode == _SUBMODULE}
        if commit is None:
            found.blobs.update((f"{self.top}/{one.name}", None) for one in index if one.mode != _SUBMODULE)
        submodules = self._add_files(commit, index, found) if commit else dict.fromkeys(checked_out)
        for name, wanted in {**checked_out, **submodules}.items():
            self._add_submodule(name, wanted, checked_out, found)

    def _add_files(self, commit: str, index: list[_IndexEntry], found: Differences) -> dict[str, str | None]:
        """Gives the submodules that differ, each with the commit that the revision has."""
        unwatched = [entry for entry in index if entry.is_unwatched and entry.mode != _SUBMODULE]
        sparse = {entry.name for entry in unwatched if self._is_left_out(entry)}
        candidates = {one.name: (one.mode, one.mode, one.id) for one in unwatched if one.name not in sparse}
        candidates |= {name: (mode, mode_now, id) for mode, mode_now, id, name in self._diff_index(commit)}
        blobs: dict[str, Blob | None] = {}
        submodules: dict[str, str | None] = {}
        for name, (mode, mode_now, id) in candidates.items():
            if _SUBMODULE in (mode, mode_now):
                submodules[name] = id if mode == _SUBMODULE else None
            if name in sparse:
                found.unknown.append(f"{self.top}/{name}")
            elif mode == mode_now and _has_id(f"{self.top}/{name}", id, mode == _LINK):
                continue
            elif mode not in (_SUBMODULE, _ABSENT):
                blobs[name] = Blob(self._git, id, mode == _LINK)
            elif mode_now not in (_SUBMODULE, _ABSENT):
                blobs[name] = None
        missing, filtered = (self._missing_objects(commit), self._filtered(blobs)) if blobs else ((), ())
        for name, blob in blobs.items():
            found.blobs[f"{self.top}/{name}"] = blob and blob._replace(
                is_missing=blob.id in missing, is_filtered=name in filtered
            )
        return submodules

    def _diff_index(self, commit: str) -> list[tuple[str, str, str, str]]:
        """Unlike `git diff`, this never rewrites git's index. In return it also lists files that were only touched."""
        git = self._git.without_filters(self._filters("clean", "smudge", "process"))
        options = ("-z", "--no-renames", "--no-abbrev", "--ignore-submodules=dirty")
        try:
            return _DIFFERENCE.findall(git.run("diff-index", *options, commit, "--"))
        except GitExitError as error:
            if not self._missing_objects(commit):
                raise
            advice = f"Run `git diff --stat {commit[:12]}`, which fetches what is needed"
            raise GitError(f"This partial clone lacks folders of {commit[:12]}. {advice}") from error

    def _missing_objects(self, commit: str) -> Collection[str]:
        """Asking `git cat-file` for one of these would cost a search of the whole history."""
        if not self.is_partial():
            return ()
        listing = self._git.answer("rev-list", "--objects", "--no-walk", "--missing=print", commit, "--")
        return set(re.findall(r"(?m)^\?(\w+)", listing))

    def _filtered(self, names: Collection[str]) -> Collection[str]:
        """The files with a smudge filter. That of Git LFS does not count, since its store is read directly."""
        if not (filters := self._filters("smudge", "process") - {"lfs"}):
            return ()
        words = self._git.run("check-attr", "-z", "--stdin", "filter", stdin="\0".join(names)).split("\0")
        return {name for name, value in zip(words[::3], words[2::3], strict=False) if value in filters}

    def _filters(self, *kinds: str) -> set[str]:
        matches = filter(None, map(_FILTER_SETTING.fullmatch, self._setting_names))
        return {match[1] for match in matches if match[2] in kinds}

    @cached_property
    def _setting_names(self) -> list[str]:
        """The names of all git settings in force, also from included files and the user's config."""
        return self._git.run("config", "--list", "--name-only", "-z").split("\0")

    def _index(self) -> list[_IndexEntry]:
        entries = map(_IndexEntry._make, _IN_INDEX.findall(self._git.run("ls-files", "-zv", "--stage")))
        # In a submodule whose `.git` is broken, git lists that folder itself, from the outer repository.
        return [entry for entry in entries if entry.name != "./"]

    def _is_left_out(self, entry: _IndexEntry) -> bool:
        return entry.skips_worktree and not os.path.lexists(f"{self.top}/{entry.name}")

    def _add_submodule(
        self, name: str, wanted: str | None, checked_out: dict[str, str], found: Differences
    ) -> None:
        path = f"{self.top}/{name}"
        if os.path.exists(f"{path}/.git") and not os.path.islink(path):
            submodule = Repository(path)
            if wanted and not submodule._commit_or_nothing(wanted):
                found.unknown.append(path)
                wanted = "HEAD"
            submodule._add_differences(wanted, found)
        elif wanted and name not in checked_out:
            # git keeps the objects of a submodule that has since been removed or moved.
            stores = [*checked_out, self._git.answer("rev-parse", "--git-path", f"modules/{name}")]
            if not any(_add_tree(self._git, store, wanted, path, found) for store in stores):
                found.unknown.append(path)
        elif wanted != checked_out.get(name):
            found.unknown.append(path)

    def _commit_or_nothing(self, revision: str) -> str:
        named = self._git.answer("rev-parse", "--verify", "-q", "--end-of-options", revision)
        return named and self._git.answer("rev-parse", "--verify", "-q", f"{named}^{{commit}}")

    def is_shallow(self) -> bool:
        return self._git.answer("rev-parse", "--is-shallow-repository") == "true"

    def is_partial(self) -> bool:
        """Whether the clone fetches contents only as they are needed."""
        return any(map(_PARTIAL_CLONE_SETTING.fullmatch, self._setting_names))


def _add_tree(outer: Git, store: str, commit: str, path: str, found: Differences) -> bool:
    """Whether the store, a path from the folder of `outer`, has the commit."""
    # The store of a removed submodule still names its work tree, which git would try to enter.
    git = outer.with_options("-C", store, "--work-tree=.")
    try:
        listing = git.run("ls-tree", "-rz", "--full-tree", commit)
    except GitExitError:
        return False
    for mode, id, name in _IN_TREE.findall(listing):
        if mode != _SUBMODULE:
            found.blobs[f"{path}/{name}"] = Blob(git, id, mode == _LINK)
        elif not _add_tree(git, f"modules/{name}", id, f"{path}/{name}", found):
            found.unknown.append(f"{path}/{name}")
    return True


def _has_id(path: str, id: str, is_link: bool) -> bool:
    digest = hashlib.new("sha1" if len(id) == 40 else "sha256")
    try:
        if is_link:
            target = os.fsencode(os.readlink(path))
            digest.update(b"blob %d\0%b" % (len(target), target))
        elif os.path.isfile(path):  # opening a pipe would block
            with open(path, "rb") as file:
                digest.update(b"blob %d\0" % os.path.getsize(path))
                hashlib.file_digest(file, lambda: digest)
    except OSError:
        return False
    return digest.hexdigest() == id


Blobs = Mapping[str, Blob | None]  # by path; None hides a file of the disk


class Checkout(FileSource):
    """A git revision as a file source: the disk, overlaid with the files in which the revision differs.

    What git does not track, such as a build folder, is always there.
    """

    def __init__(self, disk: FileSource, blobs: Blobs | None = None) -> None:
        self._disk = disk
        self._blobs: Blobs = {}
        self._readers: dict[Git, BlobReader] = {}
        self._lfs_stores: dict[Git, str] = {}
        self.switch(blobs or {})

    def __reduce__(self) -> tuple[object, ...]:
        return Checkout, (self._disk, self._blobs)

    def switch(self, blobs: Blobs) -> set[str]:
        """Gives the paths that may have changed."""
        changed = {path for path, _ in self._blobs.items() ^ blobs.items()}
        self._blobs = blobs
        self._touched: dict[str, set[str]] = {}  # by folder, the names at or below which the disk is overlaid
        for path in blobs:
            for one in (path, *ancestors(path)):
                if name_of(one) in (names := self._touched.setdefault(folder_of(one), set())):
                    break
                names.add(name_of(one))
        return changed

    def entries(self, folder: str) -> Entries:
        on_disk = (
            Entries(problem="no such folder") if self._is_covered(folder) else self._disk.entries(folder)
        )
        names = self._touched.get(folder)
        if not names:
            return on_disk
        files, folders, links = (set(group) - names for group in on_disk[:3])
        for name in names:
            if blob := self._blobs.get(f"{folder}/{name}"):
                (links if blob.is_link else files).add(name)
            elif self.kind(f"{folder}/{name}") is Kind.FOLDER:
                folders.add(name)
        return Entries(tuple(sorted(files)), tuple(sorted(folders)), tuple(sorted(links)))

    def kind(self, path: str) -> Kind:
        if blob := self._blobs.get(path):
            return Kind.NOTHING if blob.is_link else Kind.FILE
        if path in self._touched:  # git has no empty folders
            return Kind.FOLDER if self._holds_a_blob(path) or self.entries(path).names() else Kind.NOTHING
        return Kind.NOTHING if self._is_covered(path) else self._disk.kind(path)

    def alias(self, path: str) -> str | None:
        if (blob := self._blobs.get(path)) and blob.is_link:
            with suppress(UnreadableError):
                return os.path.join(folder_of(path), os.fsdecode(self._read(blob, MEGABYTE)))
        return None if self._is_covered(path) else self._disk.alias(path)

    def stamp(self, path: str) -> Stamp | None:
        if blob := self._blobs.get(path):
            return _stamp(blob)
        return None if self._is_covered(path) else self._disk.stamp(path)

    def contents(self, path: str, limit: int) -> Contents:
        if blob := self._blobs.get(path):
            return Contents(decode(self._read(blob, limit)), _stamp(blob))
        if self._is_covered(path):
            raise UnreadableError("not in this revision")
        return self._disk.contents(path, limit)

    def data(self, path: str, limit: int) -> bytes:
        """Only a build writes such files, so no revision has them."""
        return self._disk.data(path, limit)

    def ignored(self, repository: str, within: Sequence[str] = ()) -> Ignored:
        ignored = self._disk.ignored(repository, within)
        if isinstance(ignored, GitFailure):
            return ignored
        return frozenset(one for one in ignored if not self._holds_a_blob(one))

    def can_read(self, blob: Blob) -> bool:
        try:
            self._read(blob, SOURCE_BYTES)
        except UnreadableError:
            return False
        return True

    def _is_covered(self, path: str) -> bool:
        """Whether the revision hides this path of the disk, which may have a link where it has a folder."""
        blobs = self._blobs
        return bool(blobs) and (path in blobs or any(folder in blobs for folder in ancestors(path)))

    def _holds_a_blob(self, path: str) -> bool:
        below = (f"{path}/{name}" for name in self._touched.get(path, ()))
        return bool(self._blobs.get(path)) or any(map(self._holds_a_blob, below))

    def _read(self, blob: Blob, limit: int) -> bytes:
        if blob.data is not None:
            return blob.data
        if blob.is_missing:
            raise UnreadableError("its contents are not in this clone")
        data = self._readers.setdefault(blob.git, BlobReader(blob.git)).read(blob.id, limit)
        if pointer := _LFS_POINTER.match(data):
            if pointer[1]:
                raise UnreadableError("it is stored through a Git LFS extension")
            id = pointer[2].decode()
            return self._disk.data(f"{self._lfs_store(blob.git)}/{id[:2]}/{id[2:4]}/{id}", limit)
        if blob.is_filtered and b"\0" in data:
            raise UnreadableError("git stores it encrypted or compressed")
        return data

    def _lfs_store(self, git: Git) -> str:
        if git not in self._lfs_stores:
            own = git.answer("rev-parse", "--absolute-git-dir")
            # A linked work tree shares the store of the main one.
            self._lfs_stores[git] = re.sub(r"/worktrees/[^/]+$", "", own) + "/lfs/objects"
        return self._lfs_stores[git]


def _stamp(blob: Blob) -> Stamp:
    return Stamp(modified=0, changed=int(blob.id[:15], 16), size=-blob.is_missing)
