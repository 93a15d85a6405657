"""Doxygen 1.7 shows an include that it did not link as an absolute path beside the includer.

So `<Lib/Widget>` in `ui/main.cpp` becomes `/home/ann/app/ui/Lib/Widget`, a file that never was.
"""

from collections import Counter
from collections.abc import Mapping

from includemap.base.paths import ends_with, folder_of, is_absolute, is_under, join, tail_of
from includemap.doxygen.doc_set import DocFile, DocInclude


def restore_spellings(files: Mapping[str, DocFile]) -> None:
    """Cuts the includer's folder off again, and links what then fits one file, as later versions do."""
    affected = [file for file in files.values() if file.exact and any(map(_is_absolute, file.includes))]
    stripped = _stripped_folder(affected)
    for file in affected:
        if stripped or is_absolute(file.path):
            folder = folder_of(join(stripped, file.path))
            file.includes = [_restored(one, folder, files) for one in file.includes]


def _is_absolute(include: DocInclude) -> bool:
    return not include.target and is_absolute(include.spelling)


def _stripped_folder(files: list[DocFile]) -> str:
    """What STRIP_FROM_PATH took from the paths of the files. Empty if no include shows it."""
    votes = Counter(
        include.spelling.partition(folder)[0]
        for file in files
        for include in filter(_is_absolute, file.includes)
        if (folder := f"/{folder_of(file.path)}/") in include.spelling
    )
    return max(sorted(votes), key=votes.__getitem__, default="")


def _restored(include: DocInclude, folder: str, files: Mapping[str, DocFile]) -> DocInclude:
    if not _is_absolute(include) or not is_under(include.spelling, folder):
        return include
    spelling = include.spelling[len(folder) + 1 :]
    tail = tail_of(spelling)
    fitting = [key for key, file in files.items() if ends_with(file.path, tail)]
    return DocInclude(fitting[0] if len(fitting) == 1 else "", spelling)
