"""One workspace folder: its settings, and which of its files are its own."""

import os
import posixpath
from dataclasses import dataclass

from includemap.base.file_source import FileSource
from includemap.base.paths import folder_of
from includemap.base.problems import Problem
from includemap.config.settings import SETTINGS_NAME, Settings

_VENDOR_FOLDERS = frozenset(
    {"third_party", "third-party", "thirdparty", "3rdparty", "3rd_party", "3rd-party", "vendored", "_deps"}
    | {"vcpkg_installed", "subprojects", "site-packages", "pods", "libdeps"}
)
# Deep in a tree, these are as often a part of the project itself.
_SHALLOW_VENDOR_FOLDERS = frozenset({"vendor", "external", "externals", "extern", "deps"})
_SHALLOW = 3


@dataclass(frozen=True)
class Root:
    path: str
    settings: Settings
    settings_problem: Problem | None = None  # if set, `settings` are the last good ones
    viewpoint: str = ""  # the folder from which paths are shown, if that is not the root

    @property
    def settings_path(self) -> str:
        return f"{self.path}/{SETTINGS_NAME}"

    def relative(self, path: str) -> str:
        return path[len(self.path) + 1 :]

    def shown(self, path: str) -> str:
        return posixpath.relpath(path, self.viewpoint) if self.viewpoint else self.relative(path) or "."

    def absolute(self, source: FileSource, path: str) -> str:
        """For a path in the settings."""
        return source.real_path(os.path.join(self.path, os.path.expanduser(path)))

    def is_vendored(self, path: str) -> bool:
        verdict = self.settings.vendored.verdict(self.relative(path))
        return self.has_vendor_name(folder_of(path)) if verdict is None else verdict

    def has_vendor_name(self, folder: str) -> bool:
        names = self.relative(folder).lower().split("/")
        return not (
            _VENDOR_FOLDERS.isdisjoint(names) and _SHALLOW_VENDOR_FOLDERS.isdisjoint(names[:_SHALLOW])
        )
