"""Seeded samples of real units, held against what their compilers read."""

import random
import subprocess

import pytest

from includemap.build.database import read_database
from includemap.cpp.preprocessor import Preprocessor
from includemap.vfs.disk import DISK
from support.compilers import installed, toolchains, truth
from support.corpora import unpack

COMPILERS = [("gcc", "g++"), ("clang", "clang++")]
CMAKE_OPTIONS = [
    "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
    "-DCMAKE_CXX_STANDARD=17",
    "-DLEVELDB_BUILD_TESTS=OFF",
    "-DLEVELDB_BUILD_BENCHMARKS=OFF",
    "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",  # configures faster, as nothing is linked
]


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    return unpack("cmake-projects.tar.xz", tmp_path_factory.mktemp("projects").resolve())


def hold_against_the_compiler(commands, count):
    preprocessor, compared = Preprocessor(DISK, ask=toolchains().ask), 0
    for one in random.Random(0).sample(commands, count):
        result, expected = preprocessor.read(one, toolchains().of(one)), truth(one)
        assert result.estimate == (expected is None), (one.unit, result.estimate_reasons)
        if expected:
            assert list(result.files) == expected.files
            assert result.lines == pytest.approx(expected.lines, rel=0.1), one.unit
            compared += 1
    assert compared >= count / 3


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_armnn(armnn, compiler):
    """Many of its units need libraries that the corpus lacks, and those must be marked as estimates."""
    database = read_database(DISK, f"{armnn.parent}/armnn-truth/compile_commands.json", str(armnn))
    hold_against_the_compiler([one._replace(driver=installed(compiler)) for one in database.commands], 14)


@pytest.mark.parametrize(("c", "cxx"), COMPILERS)
@pytest.mark.parametrize("name", ["leveldb", "yaml-cpp", "libuv"])
def test_cmake_projects(projects, root, name, c, cxx):
    (source,) = (found.parent for found in projects.glob(f"**/{name}/CMakeLists.txt"))
    compilers = [f"-DCMAKE_C_COMPILER={installed(c)}", f"-DCMAKE_CXX_COMPILER={installed(cxx)}"]
    words = [installed("cmake"), "-S", source, "-B", root, *compilers, *CMAKE_OPTIONS]
    subprocess.run(words, check=True, capture_output=True)
    hold_against_the_compiler(read_database(DISK, f"{root}/compile_commands.json", str(source)).commands, 6)
