"""The tests of a build, from CTest's files or Meson's, and the arguments that make its runner select some."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from includemap.build.cmake_language import Command, commands_in
from includemap.build.target_reader import MALFORMED, binary_folders, read_json
from includemap.build.targets import BuildSystem, BuildTargets
from includemap.vfs import limits
from includemap.vfs.file_kinds import stem
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.paths import folder_of, is_under, join, slashed

_CTEST_FILE = "CTestTestfile.cmake"
# GoogleTest, Catch2 and doctest ask a program for its tests once it is built. Until then, one test stands in.
_STAND_IN = re.compile(r"(.+)_NOT_BUILT(?:-\w+)?")
_DISCOVERED = re.compile(r"_tests(?:-[\w-]+)?\.cmake$")
_PROPERTIES_WITH_PATHS = ("ENVIRONMENT", "ENVIRONMENT_MODIFICATION", "REQUIRED_FILES")
_INERT_COMMANDS = re.compile(
    r"(?:un)?set|list|string|math|message|return|(?:else|end)?if|else|(?:end)?foreach|get_filename_component"
    r"|cmake_minimum_required|cmake_policy"
)
_DEFINITION = re.compile(r"(?:-D)?(\w+)(?::\w+)?=(.*)")
_SPECIAL = re.compile(r"[][^$.|()*+?\\]")
_LONGEST_PATTERN = 8000  # cmd.exe takes no longer line, and CTest refuses a few times that


class Test(NamedTuple):
    name: str
    folder: str  # in which it runs
    words: tuple[str, ...]  # its command, and the settings that may name files
    target: str = ""  # the program that lists it, if one does
    sets_up: frozenset[str] = frozenset()  # CTest's fixtures
    requires: frozenset[str] = frozenset()
    discovered_in: str = ""  # the file that lists it, if its program wrote that
    is_stand_in: bool = False  # for the tests of a program that has not been built
    only_lists_files: bool = False  # a CMake script that starts no program and reads no source


def read_tests(source: FileSource, build: BuildTargets) -> list[Test] | None:
    """None if they cannot be told without running something."""
    try:
        return list(
            _meson_tests(source, build) if build.system is BuildSystem.MESON else _ctests(source, build)
        )
    except (UnreadableError, *MALFORMED):
        return None


def _meson_tests(source: FileSource, build: BuildTargets) -> Iterator[Test]:
    listed = read_json(source, f"{build.folder}/meson-info/intro-targets.json")
    files = {one["id"]: one["filename"] for one in listed}
    for test in read_json(source, f"{build.folder}/meson-info/intro-tests.json"):
        needed = (file for one in test.get("depends", ()) for file in files.get(one, ()))
        # Meson sets the search path of libraries itself, for those that the test depends on.
        values = (value for name, value in test["env"].items() if not name.endswith("LD_LIBRARY_PATH"))
        yield Test(test["name"], test["workdir"] or build.folder, (*test["cmd"], *needed, *values))


def _ctests(source: FileSource, build: BuildTargets) -> Iterator[Test]:
    # A project may enable testing only in a folder below the top.
    below = sorted(set(map(source.real_path, binary_folders(source, build.folder).values())))
    folders = [build.folder] if source.is_file(f"{build.folder}/{_CTEST_FILE}") else below
    for folder in folders:
        if source.is_file(file := f"{folder}/{_CTEST_FILE}"):
            script = _CTestScript(source, build, folder)
            script.read(file)
            folders += (one for one in script.subfolders if one not in folders)
            yield from script.tests()


class _CTestScript:
    """The tests of one folder. Every branch of an `if` counts, so a test has the words of all configurations."""

    def __init__(self, source: FileSource, build: BuildTargets, folder: str) -> None:
        self._source = source
        self._build = build
        self._folder = folder
        self._files: set[str] = set()
        self._tests: dict[str, Test] = {}
        self._properties: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self.subfolders: list[str] = []

    def read(self, file: str, program: str = "") -> None:
        """`program` is the target that wrote the file, if one did."""
        self._files.add(file)
        commands = list(commands_in(self._source.read(file, limits.DATABASE_BYTES)))
        added = (arguments[0] for name, arguments in commands if name == "add_test")
        stand_in = next(filter(None, map(_STAND_IN.fullmatch, added)), None)
        if stand_in and stand_in[1] in self._build.targets:
            self._read_discovered(commands, stand_in[0], stand_in[1])
            return
        for name, arguments in commands:
            if name == "add_test":
                self._add(arguments[0], arguments[1:], program, file)
            elif name == "set_tests_properties":
                at = arguments.index("PROPERTIES")
                for test in arguments[:at]:
                    self._properties[test].update(
                        zip(arguments[at + 1 :: 2], arguments[at + 2 :: 2], strict=False)
                    )
            elif name in ("subdirs", "add_subdirectory"):
                self.subfolders += (self._source.real_path(join(self._folder, one)) for one in arguments)
            elif name == "include":
                for one in self._included(arguments[0]):
                    self.read(one, program)

    def _read_discovered(self, commands: list[Command], stand_in: str, program: str) -> None:
        files = (
            file for name, arguments in commands if name == "include" for file in self._included(arguments[0])
        )
        lists = [file for file in files if is_under(file, self._build.folder) and _DISCOVERED.search(file)]
        known = len(self._tests)
        for file in lists:
            self.read(file, program)
        if len(self._tests) == known:
            self._tests[stand_in] = Test(stand_in, self._folder, (), program, is_stand_in=True)

    def _included(self, written: str) -> list[str]:
        """With several configurations, each has a file."""
        before, variable, after = join(self._folder, written).partition("${CTEST_CONFIGURATION_TYPE}")
        folder = self._source.real_path(folder_of(before))
        start = before.rpartition("/")[2]
        names = self._source.entries(folder).files
        fitting = (
            one
            for one in names
            if (one.startswith(start) and one.endswith(after) if variable else one == start)
        )
        return [file for name in fitting if (file := f"{folder}/{name}") not in self._files]

    def _add(self, name: str, words: list[str], program: str, file: str) -> None:
        if "${" in name and not program and not file.endswith(_CTEST_FILE):
            raise UnreadableError("a script computes the names of its tests")
        earlier = self._tests[name].words if name in self._tests else ()
        self._tests[name] = Test(
            name, self._folder, (*earlier, *words), program, discovered_in=program and file
        )

    def tests(self) -> Iterator[Test]:
        for name, test in self._tests.items():
            said = self._properties[name]
            yield test._replace(
                folder=join(self._folder, slashed(said.get("WORKING_DIRECTORY") or ".")),
                words=(*test.words, *filter(None, map(said.get, _PROPERTIES_WITH_PATHS))),
                only_lists_files=_only_lists_files(self._source, test),
                sets_up=frozenset(said.get("FIXTURES_SETUP", "").split(";")) - {""},
                requires=frozenset(said.get("FIXTURES_REQUIRED", "").split(";")) - {""},
            )


def _only_lists_files(source: FileSource, test: Test) -> bool:
    if "-P" not in test.words[:-1] or stem(test.words[0]) != "cmake" or "-E" in test.words:
        return False
    variables = {one[1]: one[2] for one in map(_DEFINITION.fullmatch, test.words) if one}
    scripts = [join(test.folder, test.words[test.words.index("-P") + 1])]
    for script in scripts:
        try:
            commands = commands_in(source.read(script, limits.SETTINGS_BYTES))
        except UnreadableError:
            return False
        variables["CMAKE_CURRENT_LIST_DIR"] = folder_of(script)
        for name, arguments in commands:
            first = arguments[0] if arguments else ""
            if name == "include":
                file = join(
                    test.folder, re.sub(r"\$\{(\w+)\}", lambda one: variables.get(one[1], one[0]), first)
                )
                scripts += [file] if file not in scripts else []
            elif not (_INERT_COMMANDS.fullmatch(name) or (name == "file" and first.startswith("GLOB"))):
                return False
    return True


def runner_arguments(
    system: BuildSystem, chosen: Collection[str] | None, every: Collection[str]
) -> list[str]:
    """A pattern for `ctest -R`, or names for `meson test`. None chooses all, also those that are not known yet."""
    if system is BuildSystem.MESON:
        # Before a colon stands the name of a project, and an empty name fits all.
        return [":"] if chosen is None else [f":{one}" if ":" in one else one for one in sorted(chosen)]
    if chosen is None:
        return [".*"]
    if not chosen:
        return ["^$"]  # an empty pattern would select every test
    whole = f"^({'|'.join(map(_escaped, sorted(chosen)))})$"
    if len(whole) > _LONGEST_PATTERN:
        whole = f"^({'|'.join(sorted(set(_shortest_starts(chosen, sorted(set(every).difference(chosen))))))})"
    return [whole if len(whole) <= _LONGEST_PATTERN and whole.isprintable() else ".*"]


def _shortest_starts(chosen: Iterable[str], others: list[str]) -> Iterator[str]:
    """For each name, a pattern for as little of it as tells it from the others, which are sorted."""
    for name in chosen:
        at = bisect_left(others, name)
        shared = max((_shared_length(name, one) for one in others[max(0, at - 1) : at + 1]), default=0)
        yield _escaped(name[: shared + 1]) + ("$" if shared == len(name) else "")


def _shared_length(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(one), len(other)))


def _escaped(name: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", name)
