"""What a CMake build installs, as the scripts in its build folder say. Such headers are public."""

import re
from collections.abc import Iterable, Iterator

from includemap.base import limits
from includemap.base.file_source import FileSource, UnreadableError
from includemap.base.paths import folder_of

_INSTALLED = re.compile(r'TYPE (?:FILE|DIRECTORY) (?:[A-Z_]+ )*FILES((?:\s+"[^"]*")+)')
_SUBFOLDER = re.compile(r'include\("([^"]*/cmake_install\.cmake)"\)')


def installed_paths(source: FileSource, databases: Iterable[str]) -> Iterator[str]:
    """Files and folders, by the scripts beside the compilation databases."""
    scripts = [f"{folder_of(source.real_path(path))}/cmake_install.cmake" for path in databases]
    for script in scripts:
        try:
            text = source.read(script, limits.SETTINGS_BYTES)
        except UnreadableError:
            continue
        scripts += [one for one in _SUBFOLDER.findall(text) if one not in scripts]
        for paths in _INSTALLED.findall(text):
            yield from map(source.real_path, paths.split('"')[1::2])
