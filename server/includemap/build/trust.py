"""Which programs may be run as compilers."""

import os
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import NamedTuple

from includemap.base.disk import DISK
from includemap.base.paths import folder_of, is_under, join, name_of
from includemap.base.programs import find_program, path_folders
from includemap.base.record import Question, Record

# With an optional target before it and version after it, as in arm-none-eabi-gcc-12.2.
_COMPILER_NAME = re.compile(
    r"(?i)(?:[\w.]+-)*(?:gcc|g\+\+|cc|c\+\+|clang|clang\+\+|clang-cl|icx|icpx)"
    r"(?:-?(?:mp-)?\d[\d.]*)?(?:-posix|-win32)?(?:\.exe)?"
)
_CL = re.compile(r"(?i)cl(?:\.exe)?")
_CACHE = re.compile(r"(?i)(?:s?ccache|distcc|icecc|buildcache)(?:\.exe)?")
_HOW_TO_GET = "Install it, or configure the build on this machine"
_HOW_TO_TRUST = "If you trust it, name it in the setting includemap.trustedCompilers or with --trust-compiler"


class Refusal(NamedTuple):
    """Why a compiler gave no answers, and what the user can do about it. Each is a sentence with no stop."""

    reason: str
    remedy: str


@dataclass(frozen=True)
class Trust:
    roots: tuple[str, ...] = ()  # real paths; nothing in them is run unless it is trusted
    trusted: tuple[str, ...] = ()  # globs of absolute paths, from the user and never from a workspace
    no_compiler: bool = False

    def program(self, driver: str, directory: str) -> str | Refusal:
        """The path to run for a command's driver. Links are kept, since a compiler acts on its own name."""
        driver = driver.replace("\\", "/")
        name = name_of(driver)
        if self.no_compiler:
            return Refusal("No compiler may be run", "Trust the workspace, or leave out --no-compiler")
        if _CL.fullmatch(name):
            remedy = "Start from a developer prompt, so that INCLUDE is set, or configure with clang-cl"
            return Refusal(f"{name} cannot be asked for its macros", remedy)
        folders = [folder_of(join(directory, driver))] if "/" in driver else path_folders()
        path = find_program(name, folders)
        if not path:
            return Refusal(f"{driver} was not found", _HOW_TO_GET)
        real = DISK.real_path(path)
        if _CACHE.fullmatch(name_of(real)) and not _CACHE.fullmatch(name):
            return self._behind_cache(path)
        if self._is_trusted(path):
            return path
        if self._is_trusted(real):
            # A script looks for its helpers beside the path by which it was started.
            return real if self._is_in_workspace(folder_of(path)) else path
        return self._ordinary(path)

    def allows_folder(self, folder: str) -> bool:
        """Whether a compiler may be told of a folder that holds programs."""
        return self._is_trusted(f"{DISK.real_path(folder)}/") or not self._is_in_workspace(folder)

    def search_path(self) -> str:
        """PATH for a compiler, which may itself look for programs."""
        return os.pathsep.join(self._folders())

    def _is_trusted(self, path: str) -> bool:
        return any(fnmatch(path, glob) for glob in self.trusted)

    def _behind_cache(self, link: str) -> str | Refusal:
        """A link to ccache runs the next program of its name on PATH, and that is the one that answers."""
        path = self._on_path(name_of(link), path_folders())
        return (
            self.program(path, "") if path else Refusal(f"No compiler was found behind {link}", _HOW_TO_GET)
        )

    def _on_path(self, name: str, folders: list[str]) -> str | None:
        found = filter(None, (find_program(name, [folder]) for folder in folders))
        return next((path for path in found if not _CACHE.fullmatch(name_of(DISK.real_path(path)))), None)

    def _ordinary(self, path: str) -> str | Refusal:
        if self._is_in_workspace(path):
            return Refusal(f"{path} was not run, as it is inside the workspace", _HOW_TO_TRUST)
        if not _COMPILER_NAME.fullmatch(name_of(path)):
            return Refusal(f"{path} was not run, as its name is not a compiler's", _HOW_TO_TRUST)
        usual = self._on_path(name_of(path), self._folders())
        if not usual or DISK.real_path(usual) != DISK.real_path(path) or self._is_in_workspace(usual):
            return Refusal(f"{path} was not run, as it is not the one on PATH", _HOW_TO_TRUST)
        return usual

    def _folders(self) -> list[str]:
        return [folder for folder in path_folders() if not self._is_in_workspace(folder)]

    def _is_in_workspace(self, path: str) -> bool:
        """Also if only a link on the way is, since the workspace then chooses the program."""
        record = Record(DISK)
        record.real_path(path)
        return any(is_under(step, root) for step in record.answers[Question.ALIAS] for root in self.roots)
