"""`trim --public` beside include-what-you-use: PYTHONPATH=tests python tests/benchmarks/trimming.py [NAME...]

It needs Debian's cmake, ninja-build, clang-19 and iwyu. Times are CPU seconds of a whole process tree with one
job, so that a busy machine changes them little.
"""

import json
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import medians, with_cache
from support.corpora import unpack

LIBRARIES = {
    "leveldb": "-DCMAKE_CXX_STANDARD=17 -DLEVELDB_BUILD_TESTS=OFF -DLEVELDB_BUILD_BENCHMARKS=OFF",
    "yaml-cpp": "-DYAML_CPP_BUILD_TESTS=OFF -DYAML_CPP_BUILD_TOOLS=OFF",
    "libuv": "-DLIBUV_BUILD_TESTS=OFF -DLIBUV_BUILD_SHARED=OFF",
}
WITH_TESTS = "yaml-cpp-tests"
LEAST_SAVED = {"leveldb": 0.15}
MOST_FILES = {"leveldb": 59}
MOST_BUILDS = 8
RELEASE = "-GNinja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_BUILD_TYPE=Release"
GCC = "-DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++"
CLANG = "-DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19"
# A static library links whatever it lacks.
LINKED = "-DBUILD_SHARED_LIBS=ON -DLIBUV_BUILD_SHARED=ON -DCMAKE_SHARED_LINKER_FLAGS=-Wl,--no-undefined"


class Tree(NamedTuple):
    """A copy of a project. Its builds lie beside it, so that neither tool meets another's database."""

    root: Path
    options: str

    @property
    def build(self) -> Path:
        return self.root.with_suffix(".build")

    def configure(self, more: str = GCC) -> None:
        shutil.rmtree(self.build, ignore_errors=True)
        options = f"{RELEASE} {self.options} {more}".split()
        subprocess.run(
            ["cmake", "-S", self.root, "-B", self.build, *options], check=True, capture_output=True
        )

    def failures(self) -> int:
        """Builds it, and counts the steps that fail."""
        return output(["ninja", "-j1", "-k0"], self.build).count("\nFAILED: ")

    def lines(self) -> int:
        """That are not blank, by `-E -P`, in all units."""
        total = 0
        for entry in json.loads((self.build / "compile_commands.json").read_text()):
            words = shlex.split(entry["command"])
            words[words.index("-o") + 1] = "-"
            text = subprocess.check_output([*words, "-E", "-P"], cwd=entry["directory"])
            total += sum(bool(line.strip()) for line in text.splitlines())
        return total


def output(words: list[str], folder: Path, text: str = "") -> str:
    return subprocess.run(words, cwd=folder, input=text, capture_output=True, text=True).stdout


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def build_seconds(trees: list[Tree]) -> list[float]:
    """Of a clean build of each. They take each step in turn, so a slow spell of the machine hits all alike."""
    seconds = [0.0] * len(trees)
    scripts = [output(["ninja", "-t", "commands"], tree.build).splitlines() for tree in trees]
    for steps in zip(*scripts, strict=True):
        for at, step in enumerate(steps):
            began = cpu_seconds()
            subprocess.run(step, shell=True, cwd=trees[at].build, check=True, capture_output=True)
            seconds[at] += cpu_seconds() - began
    return seconds


def copy_of(source: Path, name: str, options: str) -> Tree:
    tree = Tree(shutil.copytree(source, source.with_name(f"{source.name}-{name}"), symlinks=True), options)
    tree.configure()
    return tree


def trim(tree: Tree) -> None:
    words = [
        "trim",
        "--public",
        "--apply",
        "--jobs",
        "1",
        "--database",
        f"{tree.build}/compile_commands.json",
    ]
    environment = with_cache(tree.root.with_suffix(".cache"), fresh=True)
    subprocess.run(
        [sys.executable, "-m", "includemap", *words],
        cwd=tree.root,
        env=environment,
        check=True,
        stdout=subprocess.DEVNULL,
    )


def include_what_you_use(tree: Tree) -> None:
    advice = output(["iwyu_tool", "-j1", "-p", str(tree.build)], tree.root)
    output(["fix_include", "--nosafe_headers"], tree.root, advice)


def changed_files(old: Path, new: Path) -> int:
    return len(output(["diff", "-rq", str(old), str(new)], old).splitlines())


def compare(source: Path) -> None:
    name, options = source.name, LIBRARIES[source.name]
    plain = copy_of(source, "plain", options)
    before = plain.lines()
    tools = {"trim": trim, "include-what-you-use": include_what_you_use}
    trees, seconds = {label: copy_of(source, label, options) for label in tools}, {}
    for label, tool in tools.items():
        began = cpu_seconds()
        tool(trees[label])
        seconds[label] = cpu_seconds() - began
    assert not plain.failures()
    failures = {label: tree.failures() for label, tree in trees.items()}
    sound = [plain, *(tree for label, tree in trees.items() if not failures[label])]
    times = dict(zip(sound, medians(lambda: build_seconds(sound)), strict=True))
    for label, tree in trees.items():
        files, builds = changed_files(source, tree.root), seconds[label] / times[plain]
        effort = f"{files} | {builds:.1f} of {times[plain]:.1f} s"
        if failures[label]:
            print(f"| {name} | {label} | | {effort} | | {failures[label]} units fail | |", flush=True)
            continue
        saved, change = 1 - tree.lines() / before, times[tree] / times[plain] - 1
        links = all(
            builds_with(tree, f"{one} {LINKED}") for one in (GCC, f"{CLANG} -DCMAKE_BUILD_TYPE=Debug")
        )
        is_enough = saved >= LEAST_SAVED.get(name, 0) and files <= MOST_FILES.get(name, files)
        verdict = "met" if is_enough and links and builds <= MOST_BUILDS else "MISSED"
        result = f"{change:+.1%} | {'yes' if links else 'no'} | {verdict if tools[label] is trim else ''}"
        print(f"| {name} | {label} | {saved:.1%} of {before:,} | {effort} | {result} |", flush=True)


def builds_with(tree: Tree, options: str) -> bool:
    tree.configure(options)
    return not tree.failures()


def trim_with_tests(source: Path) -> None:
    tree = copy_of(source, "tests", "-DYAML_CPP_BUILD_TESTS=ON")
    before = tree.lines()
    trim(tree)
    saved, files = 1 - tree.lines() / before, changed_files(source, tree.root)
    print(f"\nyaml-cpp with its tests: {saved:.1%} of {before:,} lines saved in {files} files", flush=True)
    for name, compiler in {"g++": GCC, "clang": CLANG}.items():
        assert builds_with(tree, compiler)
        report = subprocess.check_output([tree.build / "test/yaml-cpp-tests"], text=True)
        print(f"{name}: {report[report.rindex('[  PASSED') :].splitlines()[0]}", flush=True)


def main(names: list[str]) -> None:
    print("| Project | Tool | Lines saved | Files | Time in clean builds | Compile time | Links | Target |")
    print("|---|---|---|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        projects = unpack("cmake-projects.tar.xz", folder)
        for name in names:
            trim_with_tests(projects / "yaml-cpp") if name == WITH_TESTS else compare(projects / name)


if __name__ == "__main__":
    main(sys.argv[1:] or [*LIBRARIES, WITH_TESTS])
