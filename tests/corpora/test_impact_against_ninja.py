"""For each header of three CMake projects, `impact` holds every unit that `ninja -t deps` names."""

import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from includemap.features.impact import Change, impact_of
from support.compilers import installed
from support.corpora import unpack
from support.projects import load

OPTIONS = [
    *("-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_CXX_STANDARD=17"),
    *("-DLEVELDB_BUILD_TESTS=OFF", "-DLEVELDB_BUILD_BENCHMARKS=OFF"),
]


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    return unpack("cmake-projects.tar.xz", tmp_path_factory.mktemp("projects").resolve())


def readers_by_ninja(source):
    """The compiler only preprocesses, which gives Ninja the same dependencies in a fraction of the time."""
    build, launcher = source / "build", source.parent / "preprocess"
    launcher.write_text('#!/bin/sh\nexec "$@" -E\n')
    launcher.chmod(0o755)
    launchers = [f"-DCMAKE_{language}_COMPILER_LAUNCHER={launcher}" for language in ("C", "CXX")]

    def run(*words):
        return subprocess.run(words, check=True, capture_output=True, text=True).stdout

    run(installed("cmake"), "-S", source, "-B", build, *OPTIONS)
    # The launchers come second, since CMake's own checks need a compiler that compiles.
    run("cmake", build, *launchers)
    ninja = (installed("ninja"), "-C", build)
    run(*ninja, "-j2", *re.findall(r"(?m)^(\S+\.o):", run(*ninja, "-t", "targets", "all")))
    readers = defaultdict(set)
    for block in run(*ninja, "-t", "deps").strip().split("\n\n"):
        unit, *headers = (os.path.realpath(build / line.strip()) for line in block.splitlines()[1:])
        for header in headers:
            if header.startswith(f"{source}/"):
                readers[header].add(unit)
    return readers


@pytest.mark.parametrize("name", ["leveldb", "yaml-cpp", "libuv"])
def test_with_a_database_and_without(projects, name):
    (source,) = (found.parent for found in projects.glob(f"**/{name}/CMakeLists.txt"))
    readers = readers_by_ninja(source)
    assert len(readers) > 10
    for has_database in (True, False):
        if not has_database:
            (source / "build/compile_commands.json").unlink()
        index, listed = load(source), 0
        for header, units in readers.items():
            found = impact_of(index, Change({header}), lambda file: Path(file).read_text(errors="replace"))
            assert units <= found.units, header
            listed += len(found.units)
        print(f"{name}: {len(readers)} headers, {sum(map(len, readers.values()))} pairs, {listed} listed")
