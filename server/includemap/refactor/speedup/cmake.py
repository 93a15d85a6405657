"""A CMake project, configured as the user's build folder is."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from includemap.build.target_reader import CMAKE_CACHE
from includemap.build.targets import TargetKind
from includemap.cpp.source_text import as_bytes, exact_text
from includemap.refactor.speedup import cmake_script
from includemap.refactor.speedup.plan import Plan
from includemap.refactor.speedup.project import Project, copy_tree
from includemap.vfs.paths import is_under
from includemap.vfs.programs import find_program, path_folders

_ENTRY = re.compile(r'(?m)^((?://.*\n)*)"?([^#/\n"][^\n":]*)"?:(\w+)=(.*)')
_RESULT_OF_A_CHECK = re.compile(r"//(?:Have|Test) ")  # kept, since to repeat them is slow
_OVERRIDDEN = re.compile(
    r"CMAKE_(?:\w+_LAUNCHER|UNITY_BUILD|DISABLE_PRECOMPILE_HEADERS|EXPORT_COMPILE_COMMANDS|COLOR_\w+"
    r"|CONFIGURATION_TYPES|DEFAULT_BUILD_TYPE|DEFAULT_CONFIGS|CROSS_CONFIGS|VERBOSE_MAKEFILE)"
)
# What a package manager has put in the build folder is read where it is.
_INPUT = re.compile(
    r"CMAKE_(?:TOOLCHAIN_FILE|PREFIX_PATH|MODULE_PATH|PROJECT_\w*INCLUDE\w*)|_?VCPKG_INSTALLED_DIR"
)
_OUTPUT = re.compile(r"\w*(?:OUTPUT_(?:DIRECTORY|PATH))\w*")
_BINARY = "${CMAKE_CURRENT_BINARY_DIR}"
_NAMEABLE = re.compile(r"[\w./+@=, -]+")
_TARGET_NAME = re.compile(r"[\w.+-]+")


class CacheEntry(NamedTuple):
    help: str
    kind: str
    value: str


def read_cache(build_folder: str) -> dict[str, CacheEntry]:
    text = exact_text(f"{build_folder}/{CMAKE_CACHE}").replace("\r", "")
    return {name: CacheEntry(help, kind, value) for help, name, kind, value in _ENTRY.findall(text)}


class CMakeProject(Project):
    has_unity = True
    sharing_remedy = "in an OBJECT library that each of those targets links"

    @cached_property
    def _cache(self) -> dict[str, CacheEntry]:
        return read_cache(self.users_build) if self.users_build else {}

    def _cached(self, name: str) -> str:
        return self._cache[name].value if name in self._cache else ""

    @cached_property
    def _cmake(self) -> str:
        users = self._cached("CMAKE_COMMAND")
        return users if os.path.isfile(users) else "cmake"

    @cached_property
    def _generator(self) -> str:
        default = "Ninja" if find_program("ninja", path_folders()) else "Unix Makefiles"
        users = self._cached("CMAKE_GENERATOR")
        return "Ninja" if "Ninja" in users else users if "Makefiles" in users and os.name != "nt" else default

    @cached_property
    def _script(self) -> str:
        """A file of that name that the project wrote itself is left alone."""
        path = f"{self.home}/speedup.cmake"
        is_free = (text := self.original(path)) is None or cmake_script.MARK in text
        return path if is_free else f"{self.home}/includemap-speedup.cmake"

    def can_name(self, source: str) -> bool:
        return self.is_own(source) and bool(_NAMEABLE.fullmatch(self._named(source).removeprefix(_BINARY)))

    def why_not_precompiled(self, target: str) -> str:
        headers = {unit.compilation.precompiled for unit in self.units if unit.target == target} - {""}
        if any(unit.compilation.precompiled in headers for unit in self.units if unit.target != target):
            return "it shares a precompiled header already"
        return "" if _TARGET_NAME.fullmatch(target) else "its name is unusual"

    def can_share(self, target: str) -> bool:
        """Reuse makes one target wait for another, which could close a cycle among libraries."""
        is_needed = any(target in other.depends_on for other in self.targets.values())
        return self.targets[target].kind is TargetKind.EXECUTABLE and not is_needed

    def patch(self, plan: Plan) -> dict[str, str]:
        lists = f"{self.home}/CMakeLists.txt"
        text, name = self.original(lists) or "", self._script.rpartition("/")[2]
        end = "\r\n" if "\r\n" in text else "\n"
        texts = {self._script: cmake_script.script(plan, self._system(), self._named).replace("\n", end)}
        if not re.search(rf'(?im)^\s*include\s*\((?:[^)]*/|"?){re.escape(name)}', text):
            last = "" if text.endswith("\n") else end
            texts[lists] = f'{text}{last}include("${{CMAKE_CURRENT_LIST_DIR}}/{name}"){end}'
        return texts

    def _named(self, path: str) -> str:
        if is_under(path, self.build_folder):
            return _BINARY + path[len(self.build_folder) :]
        return os.path.relpath(path, self.home).replace(os.sep, "/")

    def _system(self) -> str:
        texts = (
            exact_text(str(one)) for one in Path(self.build_folder).glob("CMakeFiles/*/CMakeSystem.cmake")
        )
        return next(iter(re.findall(r'set\(CMAKE_SYSTEM_NAME "(\w+)"', "".join(texts))), "")

    def _configure(self, plan: Plan, is_unity: bool) -> None:
        words = [self._cmake, "-S", self.home, "-B", self.build_folder]
        if not os.path.isdir(self.build_folder):
            self.make_copy()
            Path(self.folder, "settings.cmake").write_bytes(as_bytes("".join(self._settings())))
            words += ["-G", self._generator, "-C", f"{self.folder}/settings.cmake"]
            if self._cached("CMAKE_UNITY_BUILD").upper() in ("ON", "TRUE", "YES", "1"):
                self.advice.append(
                    "The build folder has CMAKE_UNITY_BUILD on. The first build was measured without it"
                )
            if self.original(self._script) is not None:
                self.advice.append(
                    "The project is patched already. It was measured against its build without that patch"
                )
        is_patched = self.original(self._script) is not None
        self._write(self.patch(plan) if plan else {self._script: ""} if is_patched else {})
        unity = "ON" if is_unity else "OFF"
        self._run([*words, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", f"-DCMAKE_UNITY_BUILD={unity}"])
        self._read_build()
        if self._generator == "Ninja":
            for rules in Path(self.build_folder).glob("CMakeFiles/rules.ninja"):
                self._time_ninja(str(rules))

    def _settings(self) -> Iterator[str]:
        """The user's cache, with its paths turned to the copy."""
        is_same_tool = self._generator in self._cached("CMAKE_GENERATOR")
        entries = {
            name: entry._replace(value=self._moved(name, entry))
            for name, entry in self._cache.items()
            if entry.kind not in ("INTERNAL", "STATIC") or _RESULT_OF_A_CHECK.match(entry.help)
            if not _OVERRIDDEN.fullmatch(name) and (is_same_tool or name != "CMAKE_MAKE_PROGRAM")
        }
        if "Multi-Config" in self._cached("CMAKE_GENERATOR"):
            first = self._cached("CMAKE_CONFIGURATION_TYPES").partition(";")[0]
            chosen = self._cached("CMAKE_DEFAULT_BUILD_TYPE") or first
            entries["CMAKE_BUILD_TYPE"] = CacheEntry("", "STRING", chosen)
        # What FetchContent has downloaded is not downloaded again.
        for fetched in Path(self._cached("FETCHCONTENT_BASE_DIR") or self.folder).glob("*-src"):
            copy, name = f"{self.folder}/fetched/{fetched.name}", fetched.name.removesuffix("-src").upper()
            if not self._cached(f"FETCHCONTENT_SOURCE_DIR_{name}"):
                copy_tree(fetched.as_posix(), copy, self.job.halt.check)
                entries[f"FETCHCONTENT_SOURCE_DIR_{name}"] = CacheEntry("", "PATH", copy)
        if "FETCHCONTENT_BASE_DIR" in entries:
            entries["FETCHCONTENT_BASE_DIR"] = CacheEntry("", "PATH", f"{self.build_folder}/_deps")
        if "VCPKG_INSTALLED_DIR" in entries:
            entries["VCPKG_MANIFEST_INSTALL"] = CacheEntry("", "BOOL", "OFF")
        for name, (_, kind, value) in entries.items():
            kind = "STRING" if kind == "UNINITIALIZED" else kind
            yield f'set({cmake_script.quoted(name)} {cmake_script.quoted(value)} CACHE {kind} "")\n'

    def _moved(self, name: str, entry: CacheEntry) -> str:
        value = entry.value[1:-1] if re.fullmatch("'.*'", entry.value) else entry.value
        builds = {self.users_build, self._cached("CMAKE_CACHEFILE_DIR")}
        is_found = entry.kind == "FILEPATH" or "configuration file" in entry.help or "Path to a" in entry.help
        if (is_found or _INPUT.fullmatch(name)) and any(is_under(value, one) for one in builds - {self.root}):
            return value
        places = dict.fromkeys(builds, self.build_folder)
        places |= {self._cached("CMAKE_HOME_DIRECTORY"): self.home, self.root: self.copy}
        if (
            _OUTPUT.fullmatch(name)
            and os.path.isabs(value)
            and not any(is_under(value, one) for one in places if one)
        ):
            return f"{self.build_folder}/output"
        tops = "|".join(map(re.escape, sorted(filter(None, places), key=len, reverse=True)))
        return re.sub(rf"(?:{tops})(?![\w.-])", lambda top: places[top[0]], value)

    def _clean(self) -> None:
        self._run([self._cmake, "--build", self.build_folder, "--target", "clean"])

    def _build(self, targets: Sequence[str]) -> str:
        chosen = ["--target", *targets] if targets else []
        timed = [] if self._generator == "Ninja" else ["--", f"SHELL=/bin/sh {self._timer}"]
        return self._run(
            [self._cmake, "--build", self.build_folder, "-j", str(self.job.jobs), *chosen, *timed]
        )
