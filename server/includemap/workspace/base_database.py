"""The compilation database of a review's base, which may have been made in a second checkout of the project.

Such a database is rewritten to name the workspace's own files, which the review then reads from git. So the second
checkout may be gone, or at another commit. Paths of generated files are left as they are.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Set
from contextlib import suppress
from typing import Any

from includemap.build.flags import split_command
from includemap.vfs import limits
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.paths import ancestors, folder_of, join

_UPWARD = re.compile(r"(?<![./\\])\.\.(?=[/\\]|$).*")  # a relative path in a flag, as Meson writes it


class BaseDatabaseError(Exception):
    """The message says what to do."""


def relocated_text(source: FileSource, path: str, top: str, files: Set[str]) -> str | None:
    """The database as if it were made in `top`, where the base has `files`. None if it needs no change.

    A file or an entry that is not valid is passed on as it is, for the reader of databases to report.
    """
    try:
        entries = json.loads(source.read(path, limits.DATABASE_BYTES))
    except (UnreadableError, ValueError, RecursionError):
        return None
    if not isinstance(entries, list):
        return None
    usable = [one for one in entries if _names_a_file(one)]
    tops = Counter(other for one in usable for other in _other_top(_unit(one, path), top, files))
    if not tops or (other := tops.most_common(1)[0][0]) == top:
        return None
    in_other = re.compile(re.escape(other).replace("/", r"[/\\]") + r"([/\\].*)?$")
    paths = {
        *files,
        *(above for folder in set(map(folder_of, files)) for above in (folder, *ancestors(folder))),
    }

    def relocated(word: str, directory: str) -> str:
        whole = _UPWARD.sub(lambda found: join(directory, _slashes(found[0])), word)
        found = in_other.search(whole)
        here = found and join(top, f".{_slashes(found[1] or '')}")
        return whole[: found.start()] + here if found and here and here in paths else whole

    for entry in usable:
        directory = _directory(entry, path)
        with suppress(KeyError, TypeError, ValueError, AttributeError):
            words = entry.get("arguments") or split_command(entry["command"], windows=directory[1:2] == ":")
            entry["arguments"] = [relocated(word, directory) for word in words]
        entry["file"] = relocated(_unit(entry, path), directory)
        entry["directory"] = relocated(directory, directory)
    return json.dumps(entries)


def _names_a_file(entry: Any) -> bool:
    return isinstance(entry, dict) and {type(entry.get("file")), type(entry.get("directory"))} == {str}


def _slashes(path: str) -> str:
    return path.replace("\\", "/")


def _directory(entry: dict[str, str], database: str) -> str:
    return join(folder_of(database), _slashes(entry["directory"]))


def _unit(entry: dict[str, str], database: str) -> str:
    return join(_directory(entry, database), _slashes(entry["file"]))


def _other_top(unit: str, top: str, files: Set[str]) -> Iterator[str]:
    """Each folder from which the unit has the path of one of the files, the outermost first."""
    return (above for above in [*ancestors(unit)][::-1] if top + unit[len(above) :] in files)
