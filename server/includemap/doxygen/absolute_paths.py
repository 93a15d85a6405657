"""Turns the absolute include paths of Doxygen 1.7 back into spellings.

That version shows an include that it found by the file's real path. One that it did not find is put beside the
includer, so `<Lib/Widget>` in `ui/main.cpp` becomes `/home/ann/app/ui/Lib/Widget`, which never existed.
"""

import posixpath
from collections import Counter
from collections.abc import Mapping

from includemap.doxygen.records import (
    DocFile,
    DocInclude,
)
from includemap.vfs.paths import common_folder, ends_with, folder_of, is_absolute, join, name_of, tail_of

_SYSTEM_FOLDERS = ("/usr/include/", "/usr/local/include/", "/usr/lib/")


def restore_spellings(files: Mapping[str, DocFile], linked_paths: Mapping[str, str]) -> None:
    """Strips the folders of the machine that Doxygen ran on, and links each include that then matches one file.

    `linked_paths` has, by key, the absolute paths that links and labels gave to files.
    """
    affected = [file for file in files.values() if any(is_absolute(one.spelling) for one in file.includes)]
    if not (affected or linked_paths):
        return
    by_name: dict[str, list[str]] = {}
    for key, file in files.items():
        by_name.setdefault(name_of(file.path), []).append(key)
    stripped = _stripped_folder(files, affected, linked_paths, by_name)
    for key, path in linked_paths.items():
        if key in files and not files[key].exact and path.startswith(stripped):
            files[key].path, files[key].exact = path.removeprefix(stripped), True
    for file in affected:
        folders = (
            (f"{folder_of(join(stripped, file.path))}/", stripped)
            if stripped or is_absolute(file.path)
            else ()
        )
        file.includes = [_restored(one, folders, files, by_name) for one in file.includes]


def _stripped_folder(
    files: Mapping[str, DocFile],
    affected: list[DocFile],
    linked_paths: Mapping[str, str],
    by_name: Mapping[str, list[str]],
) -> str:
    """What STRIP_FROM_PATH took from the paths of the files, ending in `/`. Empty if no include shows it."""
    shown = [
        (file, one.spelling) for file in affected for one in file.includes if _is_in_project(one.spelling)
    ]
    paths = {posixpath.normpath(spelling) for _, spelling in shown}.union(linked_paths.values())
    votes = Counter(
        path.removesuffix(file.path)
        for path in paths
        for file in map(files.__getitem__, by_name.get(name_of(path), ()))
        if file.exact and ends_with(path, file.path)
    )
    if "" in votes:
        return ""
    beside = Counter(
        spelling.partition(folder)[0] + "/"
        for file, spelling in shown
        if file.exact and (folder := f"/{folder_of(file.path)}/") in spelling
    )
    # Beside an includer at the top, `<lib/a.h>` looks like the real path of `a.h`, so the shortest folder wins.
    at_the_top = [spelling for file, spelling in shown if file.exact and "/" not in file.path]
    if best := beside + votes if beside or not at_the_top else None:
        return max(sorted(best), key=best.__getitem__)
    return common_folder([*at_the_top, *votes])


def _is_in_project(spelling: str) -> bool:
    return is_absolute(spelling) and not spelling.startswith(_SYSTEM_FOLDERS)


def _restored(
    include: DocInclude,
    folders: tuple[str, ...],
    files: Mapping[str, DocFile],
    by_name: Mapping[str, list[str]],
) -> DocInclude:
    """`folders` holds the includer's folder and the stripped folder, or nothing if those are not known."""
    target, path = include
    if not is_absolute(path):
        return include
    spelling = next((path.removeprefix(one) for one in folders if one and path.startswith(one)), path)
    if target:
        return DocInclude(target, spelling)
    real, same_name = posixpath.normpath(path), by_name.get(name_of(path), [])
    matching = [key for key in same_name if folders and join(folders[1], files[key].path) == real]
    if not matching and spelling != path:
        # With FULL_PATH_NAMES=NO, the docs have less of the path than the spelling does.
        tail, has_folders = tail_of(spelling), any("/" in files[key].path for key in same_name)
        matching = [key for key in same_name if ends_with(files[key].path, tail) or not has_folders]
    return DocInclude(matching[0] if len(matching) == 1 else "", spelling)
