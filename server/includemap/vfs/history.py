"""How often each file of a folder has changed in the latest commits, following renames."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.vfs.disk import real_path
from includemap.vfs.git import Git, GitError, GitExitError
from includemap.vfs.paths import join
from includemap.vfs.repository import Repository

DEFAULT_COMMITS = 500
_COMMITS_AT_ONCE = 500  # so that a long history stays within the time limit of each git command


@dataclass(frozen=True)
class History:
    commits: int = 0  # that were read; merges are not among them
    changes: Mapping[str, int] = field(default_factory=dict, hash=False)  # by the file's path at HEAD
    is_cut_short: bool = False  # a shallow clone ends within these commits
    misses_renames: bool = False  # a partial clone shows only the renames that changed no text


class _Change(NamedTuple):
    status: str  # as git prints it: `A`, `M`, `R100` and so on
    name: str  # from the top of the repository
    old_name: str = ""  # if it was renamed


class HistoryReader:
    """Remembers what each commit changed, so that reading again costs only the new commits. Raises GitError.

    It runs git's plumbing, since `git log` obeys settings that change its output or start a program.
    """

    def __init__(self, folder: str) -> None:
        self._repository = Repository.around(folder)
        self._git = Git.at(self._repository.top)
        self._folder = folder
        self._known: dict[str, list[_Change]] = {}  # by a commit's id and those of its parents

    def read(self, most: int = DEFAULT_COMMITS) -> History:
        """From the last commits that touch the folder, up to HEAD."""
        repository = self._repository
        if not repository.has_commits():
            return History()
        paths = [] if self._folder == repository.top else [self._folder]
        options = ("--no-merges", "--parents", f"--max-count={min(most, 2**31 - 1)}")
        commits = self._git.run("rev-list", *options, "HEAD", "--", *paths).splitlines()
        # The first commit of a shallow clone seems to add every file.
        real = [one for one in commits if " " in one] if repository.is_shallow() else commits
        new = [one for one in real if one not in self._known]
        for start in range(0, len(new), _COMMITS_AT_ONCE):
            self._add_commits(new[start : start + _COMMITS_AT_ONCE], paths)
        changes = _count(change for commit in reversed(real) for change in self._known[commit])
        return History(
            len(commits),
            {f"{repository.top}/{name}": number for name, number in changes.items()},
            is_cut_short=len(real) < len(commits),
            misses_renames=repository.is_partial(),
        )

    def files_to_watch(self) -> list[str]:
        """One of these is written whenever HEAD comes to mean another history."""
        branch = self._git.answer("symbolic-ref", "-q", "HEAD") or "HEAD"
        names = ("HEAD", branch, "packed-refs", "reftable/tables.list", "shallow")
        listing = self._git.run("rev-parse", *(word for name in names for word in ("--git-path", name)))
        return [real_path(join(self._repository.top, path)) for path in listing.splitlines()]

    def _add_commits(self, commits: list[str], paths: list[str]) -> None:
        # Comparing texts needs old versions, which a partial clone would have to fetch.
        renames = "-M100%" if self._repository.is_partial() else "-M"
        options = ("--stdin", "--always", "--root", "-r", "-z", "--name-status", renames, "-l1000")
        ids = "".join(f"{commit.split()[0]}\n" for commit in commits)
        try:
            listing = self._git.run("diff-tree", *options, "--", *paths, stdin=ids)
        except GitExitError as error:
            if not self._repository.is_partial():
                raise
            advice = "Clone it with --filter=blob:none, or with no filter"
            raise GitError(f"This partial clone lacks the folders of earlier commits. {advice}") from error
        self._known.update(zip(commits, _parse(listing), strict=True))


def _parse(listing: str) -> list[list[_Change]]:
    """The changes of each commit in the output of `git diff-tree --stdin --always -z --name-status`."""
    commits: list[list[_Change]] = []
    words: Iterator[str] = iter(listing.split("\0")[:-1])
    for word in words:
        if word.startswith("R"):
            commits[-1].append(_Change(word, old_name=next(words), name=next(words)))
        elif len(word) == 1:
            commits[-1].append(_Change(word, next(words)))
        else:
            commits.append([])
    return commits


def _count(oldest_first: Iterable[_Change]) -> Counter[str]:
    counts: Counter[str] = Counter()
    moved: dict[str, str] = {}
    for status, name, old_name in oldest_first:
        if status == "A" or old_name:
            moved.pop(name, None)
        if old_name:
            counts[name] += counts.pop(old_name, 0)
            moved[old_name] = name
        # A branch that began before a rename goes on changing the file under its old name.
        while name in moved:
            name = moved[name]
        counts[name] += 1
    return counts
