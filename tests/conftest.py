import os

import pytest

from support.corpora import unpack


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return (tmp_path / "project").resolve()


@pytest.fixture(scope="session")
def armnn(tmp_path_factory):
    return unpack("armnn-23.08.tar.xz", tmp_path_factory.mktemp("armnn").resolve()) / "armnn"


@pytest.fixture(scope="session")
def doxygen_cases(tmp_path_factory):
    return unpack("doxygen-cases.tar.xz", tmp_path_factory.mktemp("cases").resolve()) / "doxygen-cases"
