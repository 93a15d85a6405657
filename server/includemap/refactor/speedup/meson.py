"""A Meson project, configured as the user's build folder is, and the patch of its `cpp_pch` and `c_pch`."""

import configparser
import os
import re
import shlex
import sys
from ast import literal_eval
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from includemap.build.command import Language, language_of
from includemap.build.target_reader import MALFORMED, read_json
from includemap.build.targets import TargetKind, plain_name
from includemap.cpp.source_text import exact_text
from includemap.refactor.speedup.plan import HEADER_CONDITION, Plan, Precompiled, guarded_includes
from includemap.refactor.speedup.project import Project
from includemap.refactor.verifier.halt import CannotRunError
from includemap.vfs.disk import DISK
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.file_source import UnreadableError
from includemap.vfs.paths import folder_of, is_under

_TEXT = re.compile(r"(?s)'''.*?'''|'(?:[^'\\\n]|\\.)*'|#[^\n]*")
_CALL = re.compile(
    r"(?<![\w.])(executable|(?:shared_|static_)?library|both_libraries|shared_module|build_target)\s*\("
)
_COMPILER_VARIABLES = {Language.C: "CC", Language.CXX: "CXX"}
_SYSTEM_MACROS = {"linux": "__linux__", "darwin": "__APPLE__", "win32": "_WIN32"}


class _Call(NamedTuple):
    """One that defines a target."""

    function: str
    name: str  # empty if it is no literal
    start: int
    end: int  # just after its last argument
    is_repeated: bool  # in a loop
    code: str  # of its arguments, with texts blanked


def _calls(text: str) -> Iterator[_Call]:
    code = _TEXT.sub(lambda one: re.sub(r"[^\n]", " " if one[0][0] == "#" else "'", one[0]), text)
    for call in _CALL.finditer(code):
        depth = 1
        for bracket in re.compile(r"[()]").finditer(code, call.end()):
            if not (depth := depth + (1 if bracket[0] == "(" else -1)):
                arguments = code[call.end() : bracket.start()].rstrip()
                first = re.match(r"\s*('+)\s*(?:,|$)", arguments)
                name = text[call.end() + first.start(1) + 1 : call.end() + first.end(1) - 1] if first else ""
                loops = re.findall(r"\b(end)?foreach\b", code[: call.start()])
                is_repeated = loops.count("") > loops.count("end")
                yield _Call(call[1], name, call.end(), call.end() + len(arguments), is_repeated, arguments)
                break


class MesonProject(Project):
    skips_sources = False
    sharing_remedy = "in a static_library that each of those targets has in link_whole"

    def why_not_precompiled(self, target: str) -> str:
        if not (call := self._calls.get(target)):
            return "the call that defines it, and it alone, was not found"
        if self._existing[target]:
            return (
                "" if self.is_own(self._existing[target]) else "its precompiled header is not the project's"
            )
        return (
            "its arguments are not all written out"
            if re.search(r"\b(?:kwargs|\w+_pch)\s*:", call.code)
            else ""
        )

    def unbuilt_sources(self, target: str) -> list[str]:
        """Those near the target's own that a build file names."""
        built = {unit.source for unit in self.units}
        folders = {folder_of(unit.source) for unit in self.units if unit.target == target}
        named = (
            path for folder in folders if is_under(folder, self.copy) for path in Path(folder).rglob("*")
        )
        paths = (path.as_posix() for path in named if f"{path.name}'" in self._build_files)
        return sorted({path for path in paths if is_unit(path) and path not in built})

    @cached_property
    def _build_files(self) -> str:
        return "".join(exact_text(str(path)) for path in Path(self.home).rglob("meson.build"))

    @cached_property
    def _existing(self) -> dict[str, str]:
        """The precompiled header that each target had at first."""
        headers = {
            unit.target: unit.compilation.precompiled for unit in self.units if unit.compilation.precompiled
        }
        return defaultdict(str, headers)

    @cached_property
    def _calls(self) -> dict[str, _Call]:
        found = {}
        for name, target in self.targets.items():
            calls = [
                call
                for call in _calls(self.original(f"{target.folder}/meson.build") or "")
                if call.function == "build_target"
                or (call.function == "executable") == (target.kind is TargetKind.EXECUTABLE)
            ]
            short = plain_name(name)
            fitting = [one for one in calls if one.name == short] or [one for one in calls if not one.name]
            is_foreign = is_under(target.folder, f"{self.home}/subprojects")
            if len(fitting) == 1 and not fitting[0].is_repeated and not is_foreign:
                found[name] = fitting[0]
        places = [(self.targets[name].folder, call) for name, call in found.items()]
        return {
            name: call for name, call in found.items() if places.count((self.targets[name].folder, call)) == 1
        }

    def patch(self, plan: Plan) -> dict[str, str]:
        texts: dict[str, str] = {}
        for step in sorted(plan.precompiled, key=lambda one: -self._calls[one.targets[0]].end):
            target = step.targets[0]
            if header := self._existing[target]:
                texts[header] = f"{self.original(header)}\n{self._header_text(step, header)}"
                continue
            folder, is_cxx = self.targets[target].folder, step.language is Language.CXX
            stem = re.sub(r"\W", "_", target.rpartition("/")[2])
            name = f"pch/{stem}_pch.{'hpp' if is_cxx else 'h'}"
            while self.original(f"{folder}/{name}") is not None or f"{folder}/{name}" in texts:
                name = name.replace("_pch.", "_more_pch.")
            texts[f"{folder}/{name}"] = self._header_text(step, f"{folder}/{name}")
            file = f"{folder}/meson.build"
            text = texts.get(file) or self.original(file) or ""
            texts[file] = _with_argument(
                text, self._calls[target], f"{'cpp' if is_cxx else 'c'}_pch: '{name}'"
            )
        return texts

    def _header_text(self, step: Precompiled, path: str) -> str:
        """On another system the header is empty, since other code is compiled there."""
        macro = _SYSTEM_MACROS.get(sys.platform, "__unix__")
        operands = [
            one.spelling or '"{}"'.format(os.path.relpath(one.path, folder_of(path)).replace(os.sep, "/"))
            for one in step.headers
        ]
        return guarded_includes(
            operands, f"defined({macro}) && defined(__GNUC__) && \\\n    {HEADER_CONDITION}"
        )

    def _configure(self, plan: Plan, is_unity: bool) -> None:
        if os.path.isdir(self.build_folder):
            self._write(self.patch(plan))
            self._run(["meson", "setup", "--reconfigure", self.build_folder, self.home])
        else:
            self.make_copy()
            try:
                options, compilers = self._users_settings() if self.users_build else ([], {})
            except (UnreadableError, configparser.Error, SyntaxError, *MALFORMED) as error:
                raise CannotRunError(
                    f"The options of {self.users_build} were not read. Configure it again"
                ) from error
            words = ["meson", "setup", *options, self.build_folder, self.home]
            self._run(words, "", **compilers)
        self._read_build()
        self._time_ninja(f"{self.build_folder}/build.ninja")

    def _users_settings(self) -> tuple[list[str], dict[str, str]]:
        """The options of `meson setup`, and the variables that choose the compilers."""
        given = configparser.ConfigParser(interpolation=None, delimiters=["="])
        given.optionxform = str  # type: ignore[assignment, method-assign]
        given.read_string(exact_text(f"{self.users_build}/meson-private/cmd_line.txt"))
        options = dict(given["options"])
        if options.get("wrap_mode") in (None, "default", "nodownload"):
            options["wrap_mode"] = "nodownload"
        # These may have come from CFLAGS and its like.
        for option in read_json(DISK, f"{self.users_build}/meson-info/intro-buildoptions.json"):
            if re.fullmatch(r"(?:c|cpp)_(?:link_)?args", option["name"]) and option["value"]:
                options[option["name"]] = repr(option["value"])
        words = [f"-D{name}={value}" for name, value in options.items() if name != "backend"]
        for name, files in given["properties"].items():
            words += (f"--{name.replace('_', '-')}={file}" for file in literal_eval(files))
        variables = {
            _COMPILER_VARIABLES[language_of(one)]: shlex.quote(one.driver)
            for one in self.job.commands
            if language_of(one) in _COMPILER_VARIABLES and "cross_file" not in given["properties"]
        }
        return words, variables

    def _clean(self) -> None:
        self._run(["ninja", "-t", "clean"], self.build_folder)

    def _build(self, targets: Sequence[str]) -> str:
        outputs = (os.path.relpath(self.targets[one].outputs[0], self.build_folder) for one in targets)
        return self._run(["ninja", "-j", str(self.job.jobs), *outputs], self.build_folder)


def _with_argument(text: str, call: _Call, argument: str) -> str:
    """On a line of its own if the last argument has one."""
    before, after = text[: call.end], text[call.end :]
    comma, last = ("", ",") if call.code.endswith(",") else (",", "")
    indents = re.findall(r"\n([ \t]*)\w+\s*:", call.code) or re.findall(r"\n([ \t]*)\S", call.code)
    if not indents:
        return f"{before}{comma} {argument}{after}"
    end = "\r\n" if "\r\n" in text else "\n"
    comment = re.match(r"[ \t]*#[^\r\n]*|", after)
    kept = comment[0] if comment else ""
    return f"{before}{comma}{kept}{end}{indents[-1]}{argument}{last}{after[len(kept) :]}"
