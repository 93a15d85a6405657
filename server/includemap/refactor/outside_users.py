"""The users of a project's headers that the index does not hold: other projects, grammars and templates."""

import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from includemap.build.installs import public_headers
from includemap.cpp.lexer import find_includes
from includemap.index.inference import is_include_folder
from includemap.index.roles import is_maintained, is_vendored
from includemap.index.snapshot import Index
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import extension, is_source, may_hold_includes
from includemap.vfs.file_source import UnreadableError
from includemap.vfs.limits import MEGABYTE, SOURCE_BYTES
from includemap.vfs.paths import ends_with, folder_of, name_of, tail_of

_NOT_BUILT = frozenset(
    "adoc diff dox htm html i ii json log markdown md orig patch rej rst svg tex texi txt xml".split()  # noqa: SIM905
)


def offered_headers(index: Index, headers: Sequence[str], build_folders: Iterable[str]) -> set[str]:
    """Those of `headers` that lie in an `include` folder, or that the project offers to others."""
    folders = [*(folder_of(DISK.real_path(path)) for path in index.workspace.all_databases()), *build_folders]
    files = {file for file in index.workspace.table.files if not is_vendored(index, file)}
    public = public_headers(DISK, folders, files, headers)
    public.update(one for one in headers if any(map(is_include_folder, index.relative(one).split("/")[:-1])))
    return public


class UnindexedFile(NamedTuple):
    """A grammar, linker script, template or excluded source, which includes the project's headers."""

    headers: list[str]  # those of the project that it may mean
    spellings: list[str]  # of all its includes


def unindexed_files(index: Index) -> dict[str, UnindexedFile]:
    table, found = index.workspace.table, {}
    for file in table.files:
        if file not in index.scans and not table.is_ignored(file):
            spellings = _spellings(file)
            meant = (one for spelling in spellings for one in files_matching(index, file, spelling))
            if headers := [one for one in meant if one in index.scans and is_maintained(index, one)]:
                found[file] = UnindexedFile(headers, spellings)
    return found


def _spellings(file: str) -> list[str]:
    is_known = is_source(file) or may_hold_includes(file)
    if is_known or extension(file) not in _NOT_BUILT:
        with suppress(UnreadableError):
            text = DISK.read(file, SOURCE_BYTES if is_known else MEGABYTE)
            if is_known or ("#include" in text and "\0" not in text):
                return [one.spelling for one in find_includes(text, other_language=not is_source(file))]
    return []


def files_matching(index: Index, file: str, spelling: str) -> list[str]:
    """No flags are known for the file, so any path that ends so will do."""
    table, beside = index.workspace.table, posixpath.normpath(f"{folder_of(file)}/{spelling}")
    if beside in table.files:
        return [beside]
    return [one for one in table.named(name_of(spelling)) if ends_with(one, tail_of(spelling))]
