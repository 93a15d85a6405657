"""From no compilation database to exact figures, with the command that the server offers."""

import shutil
import subprocess

import pytest

from includemap.workspace.database_command import database_commands
from support.client import CREATED, Client, ResponseError, uri
from support.projects import database, load, needs_gxx, write_files

SOURCES = {"main.cpp": '#include "a.h"\nint main() {}\n', "a.h": "int a();\n"}
CMAKE = "cmake_minimum_required(VERSION 3.13)\nproject(app CXX)\nadd_executable(app main.cpp)\n"
BUILD_FILES = {
    "cmake": {"CMakeLists.txt": CMAKE, "Makefile": "all:\n\tcmake --build build\n"},
    "meson": {"meson.build": "project('app', 'cpp')\nexecutable('app', 'main.cpp')\n"},
    # The object file is newer than its source, so a plain `make` would compile nothing.
    "bear": {"Makefile": "main.o: main.cpp\n\tg++ -c main.cpp\n", "main.o": ""},
}


@needs_gxx
@pytest.mark.parametrize("program", BUILD_FILES)
def test_the_offered_command_makes_the_figures_exact(root, program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    write_files(root, SOURCES | BUILD_FILES[program])
    with Client(root) as client:
        assert client.request("includemap/costliest", {})["estimate"]
        with pytest.raises(ResponseError, match="needs a compilation database") as refusal:
            client.request("includemap/trim", {"file": uri(root)})
        assert " -" not in str(refusal.value).replace(": -32803", "")
        (command,) = client.request("includemap/databaseCommands", {})
        assert (command["folder"], command["words"][0], command["isInstalled"]) == (uri(root), program, True)
        subprocess.run(command["words"], cwd=root, check=True, capture_output=True)
        client.changed(CREATED, command["database"])
        assert [one["uri"] for one in client.ready()["build"]["databases"]] == [command["database"]]
        assert not client.request("includemap/costliest", {})["estimate"]
        assert client.request("includemap/databaseCommands", {}) == []


def cache(home, generator="Unix Makefiles"):
    return f"CMAKE_GENERATOR:INTERNAL={generator}\r\nCMAKE_HOME_DIRECTORY:INTERNAL={home}\r\n"


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"out/debug/CMakeCache.txt": cache("ROOT")}, "cmake -S . -B out/debug -D"),
        ({"build/CMakeCache.txt": cache("ROOT", "Xcode")}, "cmake -S . -B build-includemap "),
        ({"build/CMakeCache.txt": cache("/moved/away")}, "cmake -S . -B build-includemap "),
        ({"build/release.sh": ""}, "cmake -S . -B build-includemap "),
        ({"$(date); a/CMakeCache.txt": cache("ROOT")}, "cmake -S . -B build "),
        ({"compile_commands.json": "[]"}, "cmake -S . -B build "),
        ({"CMakeLists.txt": "", "src/CMakeLists.txt": "\ufeffPROJECT (app)"}, "cmake -S src -B build "),
    ],
)
def test_cmake_reuses_a_build_folder_only_where_that_works(root, files, start):
    own = {name: text.replace("ROOT", root.as_posix()) for name, text in files.items()}
    write_files(root, SOURCES | {"CMakeLists.txt": CMAKE} | own)
    (command,) = database_commands(load(root))
    assert " ".join(command.words).startswith(start)


def test_nothing_is_offered_where_it_would_not_help(root):
    write_files(root / "unknown", SOURCES)
    write_files(root / "part", SOURCES | {"CMakeLists.txt": "add_library(part main.cpp)\n"})
    write_files(root / "headers", {"a.h": "", "CMakeLists.txt": CMAKE})
    write_files(root / "done", SOURCES | {"CMakeLists.txt": CMAKE})
    database(root / "done", "", "main.cpp")
    assert [database_commands(load(folder)) for folder in root.iterdir()] == [[]] * 4


def test_a_tool_that_is_installed_is_preferred_and_a_missing_one_is_marked(root, tmp_path, monkeypatch):
    write_files(root, SOURCES | BUILD_FILES["cmake"] | BUILD_FILES["meson"])
    index = load(root)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [(one.tool, one.is_installed) for one in database_commands(index)] == [("CMake", False)]
    for name in ("meson", "meson.exe"):
        (tmp_path / name).touch(0o755)
    assert [(one.tool, one.is_installed) for one in database_commands(index)] == [("Meson", True)]
