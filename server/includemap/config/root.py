"""One workspace folder: its settings, its compilation databases, and which of its files are its own."""

import os
from dataclasses import dataclass

from includemap.base.disk import real_path
from includemap.base.paths import ancestors, folder_of, name_of
from includemap.base.problems import Problem
from includemap.build.database import DATABASE_NAME, FLAGS_NAME
from includemap.config.settings import SETTINGS_NAME, Settings
from includemap.workspace.crawl import Listing

_VENDOR_FOLDERS = frozenset(
    {"third_party", "third-party", "thirdparty", "3rdparty", "3rd_party", "3rd-party", "vendored", "_deps"}
    | {"vcpkg_installed", "subprojects", "site-packages", "pods", "libdeps"}
)
# Deep in a tree, these are as often a part of the project itself.
_SHALLOW_VENDOR_FOLDERS = frozenset({"vendor", "external", "externals", "extern", "deps"})
_SHALLOW = 3
_BUILD_FOLDERS = ("build", "_build", "out", "cmake-build", "debug", "release", "obj", "bin")


@dataclass(frozen=True)
class Root:
    path: str
    settings: Settings
    settings_problem: Problem | None = None  # if set, `settings` are the last good ones

    @property
    def settings_path(self) -> str:
        return f"{self.path}/{SETTINGS_NAME}"

    def relative(self, path: str) -> str:
        return path[len(self.path) + 1 :]

    def absolute(self, path: str) -> str:
        return real_path(os.path.join(self.path, os.path.expanduser(path)))

    def is_vendored(self, path: str) -> bool:
        verdict = self.settings.vendored.verdict(self.relative(path))
        return self.has_vendor_name(folder_of(path)) if verdict is None else verdict

    def has_vendor_name(self, folder: str) -> bool:
        names = self.relative(folder).lower().split("/")
        return not (
            _VENDOR_FOLDERS.isdisjoint(names) and _SHALLOW_VENDOR_FOLDERS.isdisjoint(names[:_SHALLOW])
        )

    def find_databases(self, listing: Listing) -> list[str]:
        """Every compile_flags.txt, and one compile_commands.json for each project in the root."""
        if self.settings.compile_commands:
            path = self.absolute(self.settings.compile_commands)
            return [f"{path}/{DATABASE_NAME}" if os.path.isdir(path) else path]
        found = [
            f"{folder}/{name}"
            for name in (DATABASE_NAME, FLAGS_NAME)
            for folder, names in listing.folders.items()
            if name in names
        ]
        found += [link for link in listing.links if name_of(link) in (DATABASE_NAME, FLAGS_NAME)]
        # A build folder may be a link to another disk.
        beyond = (f"{link}/{DATABASE_NAME}" for link in listing.links if _is_build_folder(link))
        found += filter(os.path.isfile, beyond)
        chosen: dict[str, str] = {}
        for path in sorted(found, key=lambda path: (path.endswith(FLAGS_NAME), path.count("/"), path)):
            if self.has_vendor_name(folder_of(path)):
                continue
            builds = [
                above for above in ancestors(path) if len(above) > len(self.path) and _is_build_folder(above)
            ]
            project = folder_of(builds[-1]) if builds else folder_of(path)
            # A database stands for the projects below it, such as its own test fixtures.
            covering = (chosen.get(above, "") for above in ancestors(project))
            if path.endswith(FLAGS_NAME) or not any(other.endswith(DATABASE_NAME) for other in covering):
                chosen.setdefault(project, path)
        return sorted(chosen.values())


def _is_build_folder(path: str) -> bool:
    name = name_of(path).lower()
    return name.startswith(_BUILD_FOLDERS[:4]) or name in _BUILD_FOLDERS
