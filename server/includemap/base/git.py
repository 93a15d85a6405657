"""Asks git what it ignores."""

import os
import shutil
import subprocess
from collections.abc import Sequence

from includemap.base.file_source import GitFailure, Ignored

_SECONDS = 30
# Inside a hook these name the outer repository, which is wrong for a submodule.
_OF_ONE_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
# A repository's own config could name a program as its file-system monitor.
_OPTIONS = ("-c", "core.fsmonitor=false", "--literal-pathspecs")
_LIST_IGNORED = ("ls-files", "-zoi", "--exclude-standard", "--directory", "--")


def ignored_paths(repository: str, within: Sequence[str]) -> Ignored:
    """Without git, nothing is ignored."""
    git = shutil.which("git")
    if not git or not os.path.isabs(git):
        return frozenset()
    relative = [path[len(repository) + 1 :] or "." for path in within]
    environment = {key: value for key, value in os.environ.items() if key not in _OF_ONE_REPOSITORY}
    try:
        output = subprocess.run(
            [git, *_OPTIONS, "-C", repository, *_LIST_IGNORED, *relative],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            env=environment,
            check=True,
        ).stdout
    except subprocess.CalledProcessError as error:
        return GitFailure(" ".join(os.fsdecode(error.stderr).split()).removeprefix("fatal: "))
    except (OSError, subprocess.SubprocessError) as error:
        return GitFailure(str(error))
    # "./" would mean that the folder is itself ignored, and yet the user has opened it.
    names = (os.fsdecode(name).rstrip("/") for name in output.split(b"\0") if name and name != b"./")
    return frozenset(f"{repository}/{name}" for name in names)
