"""For each header of three CMake projects, `impact` holds all that Ninja rebuilds: units, targets and tests."""

import os
import shutil
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

from includemap.features.impact import Change, impact_of
from support.corpora import unpack
from support.projects import load
from support.relinks import (
    answers,
    build_dependencies,
    cmake_programs,
    compare,
    configure,
    relinked_by_ninja,
    run,
)

OPTIONS = ["-DCMAKE_CXX_STANDARD=17", "-DLEVELDB_BUILD_BENCHMARKS=OFF", "-DYAML_CPP_BUILD_TESTS=ON"]


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    folder = unpack("cmake-projects.tar.xz", tmp_path_factory.mktemp("projects").resolve())
    sources = {one.parent.name: one.parent for one in folder.glob("**/CMakeLists.txt")}
    # leveldb's submodule is not in the corpus.
    (googletest,) = sources["yaml-cpp"].glob("test/googletest-*")
    shutil.copytree(googletest, sources["leveldb"] / "third_party/googletest", dirs_exist_ok=True)
    return sources


@pytest.fixture(scope="module", params=["leveldb", "yaml-cpp", "libuv"])
def source(projects, request):
    source = projects[request.param]
    build_dependencies(configure(source, options=OPTIONS, with_reply=True))
    return source


def test_targets_and_tests_with_ninja_and_make(source):
    build, headers = (
        source / "build",
        sorted(one for one in source.rglob("*.h") if "build" not in one.relative_to(source).parts),
    )
    files, tests = cmake_programs(build)
    truths = [relinked_by_ninja(build, header, files, tests) for header in headers]
    found = answers(source, build, headers)
    print(f"{source.name}: {len(headers)} headers; true, missed and more: {compare(truths, found)}")
    for true, missed, more in compare(truths, found):
        assert true
        assert not missed
        assert more <= true / 10
    make = configure(source, f"../{source.name}-make", "Unix Makefiles", OPTIONS).resolve()
    assert answers(source, make, headers[::4]) == found[::4]


def readers_by_ninja(source):
    build = source / "build"
    readers, real = defaultdict(set), cache(lambda line: os.path.realpath(build / line.strip()))
    for block in run("ninja", "-C", build, "-t", "deps").strip().split("\n\n"):
        unit, *headers = map(real, block.splitlines()[1:])
        for header in headers:
            if header.startswith(f"{source}/"):
                readers[header].add(unit)
    return readers


def test_units_with_a_database_and_without(source):
    readers = readers_by_ninja(source)
    assert len(readers) > 10
    for has_database in (True, False):
        if not has_database:
            (source / "build/compile_commands.json").unlink()
        index, listed = load(source), 0
        for header, units in readers.items():
            found = impact_of(index, Change({header}), lambda file: Path(file).read_text(errors="replace"))
            # Without a database, vendored units are not indexed, and their headers are said to be unknown.
            is_told = not has_database and header in found.unknown and "/third_party/" in header
            assert units <= found.units or is_told, header
            listed += len(found.units)
        print(
            f"{source.name}: {len(readers)} headers, {sum(map(len, readers.values()))} pairs, {listed} listed"
        )
