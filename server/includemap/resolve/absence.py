"""Tells a project header that is gone from one that was never the project's to have."""

import os

from includemap.base.file_kinds import stem
from includemap.base.paths import folder_of, join, name_of
from includemap.resolve.inference import looks_generated
from includemap.resolve.resolver import Resolver

_TEMPLATE_SUFFIXES = (".in", ".cmake", ".cmakein", ".cmake.in", ".meson", ".template", ".tmpl", ".j2", ".m4")
_GENERATOR_INPUTS = (
    "proto",
    "fbs",
    "capnp",
    "thrift",
    "y",
    "yy",
    "ypp",
    "l",
    "ll",
    "idl",
    "ui",
    "td",
    "mc",
    "xml",
)
_SYSTEM_FOLDERS = ("/usr/include", "/usr/local/include", "/opt/homebrew/include")


def is_probably_generated(resolver: Resolver, spelling: str) -> bool:
    name = name_of(spelling)
    inputs = [name + suffix for suffix in _TEMPLATE_SUFFIXES] + [
        f"{stem(name)}.{kind}" for kind in _GENERATOR_INPUTS
    ]
    return looks_generated(spelling) or any(map(resolver.files.named, inputs))


def search_path_is_full(resolver: Resolver, spelling: str, builds: int) -> bool:
    """Whether the compiler, as the database runs it, is sure not to find the spelling."""
    paths = resolver.builds.search_paths(builds)
    # A search folder that does not exist yet is where a build will put its headers.
    present = all(
        resolver.files.has_folder(folder) for path in paths for folder in (*path.quoted, *path.angled)
    )
    return present and not any(os.path.exists(f"{folder}/{spelling}") for folder in _SYSTEM_FOLDERS)


def names_project_folder(resolver: Resolver, includer: str, spelling: str, builds: int) -> bool:
    """False for `lib/x.h` where no `lib` is in sight: that is a library which is not checked out."""
    if "/" not in spelling:
        return True
    paths = resolver.builds.search_paths(builds)
    bases = {folder_of(includer), *(folder for path in paths for folder in (*path.quoted, *path.angled))}
    folders = (join(base, folder_of(spelling)) for base in bases)
    return any(resolver.files.covers(folder) and resolver.files.holds_files(folder) for folder in folders)
