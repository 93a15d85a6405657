"""Asks git what it ignores."""

import os
import shutil
import subprocess
from collections.abc import Sequence

_SECONDS = 30
# A repository's own config could name a program as its file-system monitor.
_OPTIONS = ("-c", "core.fsmonitor=false", "--literal-pathspecs")
_LIST_IGNORED = ("ls-files", "-zoi", "--exclude-standard", "--directory", "--")


def ignored_paths(repository: str, within: Sequence[str]) -> frozenset[str] | None:
    """None if git fails. Without git, nothing is ignored."""
    git = shutil.which("git")
    if not git or not os.path.isabs(git):
        return frozenset()
    relative = [path[len(repository) + 1 :] or "." for path in within]
    environment = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        output = subprocess.run(
            [git, *_OPTIONS, "-C", repository, *_LIST_IGNORED, *relative],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            env=environment,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    # "./" would mean that the folder is itself ignored, and yet the user has opened it.
    names = (os.fsdecode(name).rstrip("/") for name in output.split(b"\0") if name and name != b"./")
    return frozenset(f"{repository}/{name}" for name in names)
