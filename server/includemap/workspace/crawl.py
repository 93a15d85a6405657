"""Crawls a folder for its file names, and asks git which of them it ignores."""

import os
import shutil
import subprocess
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from includemap.base import limits
from includemap.base.disk import real_path
from includemap.base.paths import ancestors, is_under
from includemap.base.problems import Problem

_SKIPPED_FOLDERS = frozenset({".git", ".hg", ".svn", ".jj", ".cache", "__pycache__", "node_modules"})
# What a build writes by the thousand and nothing includes.
_ARTEFACTS = (
    ".o",
    ".obj",
    ".d",
    ".a",
    ".so",
    ".cmd",
    ".pyc",
    ".gch",
    ".pcm",
    ".gcda",
    ".gcno",
    ".md5",
    ".swp",
    "~",
)
_GIT_SECONDS = 30
_LARGE = 2000  # files


@dataclass
class Listing:
    root: str
    crawled: bool = True
    folders: dict[str, list[str]] = field(default_factory=dict)  # the names of their regular files
    links: dict[str, str] = field(default_factory=dict)
    ignored: set[str] = field(default_factory=set)  # files and folders
    problems: list[Problem] = field(default_factory=list)


def is_never_listed(path: str, root: str) -> bool:
    return path.endswith(_ARTEFACTS) or not _SKIPPED_FOLDERS.isdisjoint(path[len(root) :].split("/"))


def crawl(
    root: str, other_roots: Collection[str] = (), on_large: Callable[[], None] | None = None
) -> Listing:
    """Links are noted and never followed, so no loop can form. `on_large` is called once, if at all."""
    if not root.strip("/") or root.endswith(":/") or is_under(real_path(os.path.expanduser("~")), root):
        return _refused(root, "a home folder, or one above it, is not crawled")
    listing = Listing(root)
    repositories = [root] if any(os.path.lexists(f"{above}/.git") for above in ancestors(root)) else []
    pending, total = [root], 0
    while pending:
        folder = pending.pop()
        names = []
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    name = entry.name
                    if name == ".git":
                        repositories.append(folder)
                    elif entry.is_file(follow_symlinks=False):
                        if not name.endswith(_ARTEFACTS):
                            names.append(name)
                    elif entry.is_symlink():
                        listing.links[f"{folder}/{name}"] = real_path(entry.path)
                    elif (
                        entry.is_dir()
                        and name not in _SKIPPED_FOLDERS
                        and f"{folder}/{name}" not in other_roots
                    ):
                        pending.append(f"{folder}/{name}")
        except OSError as error:
            listing.problems.append(Problem(folder, f"folder not read: {error.strerror}"))
        listing.folders[folder] = names
        if folder != root and (
            "pyvenv.cfg" in names or ("CMakeCache.txt" in names and "CMakeLists.txt" not in names)
        ):
            listing.ignored.add(folder)
        if (total := total + len(names)) > limits.FILES_PER_ROOT:
            return _refused(root, f"it holds more than the limit of {limits.FILES_PER_ROOT:,} files")
        if on_large and total > _LARGE:
            on_large()
            on_large = None
    for repository in dict.fromkeys(repositories):
        listing.ignored.update(_git_ignored(repository, listing))
    return listing


def _refused(root: str, cause: str) -> Listing:
    return Listing(
        root, crawled=False, problems=[Problem(root, f"{cause}; open a project's folder", serious=True)]
    )


def _git_ignored(folder: str, listing: Listing) -> list[str]:
    git = shutil.which("git")
    if not git or not os.path.isabs(git):
        return []
    # A repository's own config could name a program as its file-system monitor.
    command = [
        git,
        "-c",
        "core.fsmonitor=false",
        "-C",
        folder,
        "ls-files",
        "-zoi",
        "--exclude-standard",
        "--directory",
    ]
    environment = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        output = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            env=environment,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        listing.problems.append(Problem(folder, "git could not list its ignored files, so none is left out"))
        return []
    # "./" would mean that the folder is itself ignored, and yet the user has opened it.
    names = (os.fsdecode(name).rstrip("/") for name in output.split(b"\0") if name and name != b"./")
    return [f"{folder}/{name}" for name in names if not name.endswith(_ARTEFACTS)]
