"""Small projects whose units spend their time in one library header, so that `speedup` has something to gain."""

import os
import shutil
import subprocess

import pytest

from support.projects import write, write_files

needs_cmake = pytest.mark.skipif(
    os.name == "nt" or not all(map(shutil.which, ("cmake", "ninja", "gcc", "g++"))),
    reason="needs cmake, ninja, gcc and g++ on PATH, and a POSIX shell",
)
_LIBRARY = """\
#ifndef LIBRARY_H
#define LIBRARY_H
#ifdef LIBRARY_WIDE
enum { library_width = 64 };
#else
enum { library_width = 32 };
#endif
%s#endif
"""
# Slow to parse, and quick to load once precompiled.
_LINE = "extern char library_table[" + " + ".join(["sizeof(int)"] * 12) + "];\n"


def slow_lines(number):
    return _LINE * number


def library(root, lines=4000):
    """Writes <library.h> beside the project, and gives its folder."""
    write_files(root.parent, {"library/library.h": _LIBRARY % slow_lines(lines)})
    return root.parent / "library"


def parts(root, number, extension="c"):
    """Sources that each define `int part_N(void)`."""
    text = "#include <library.h>\nint part_{0}(void) {{ return library_width + {0}; }}\n"
    files = {f"part_{at}.{extension}": text.format(at) for at in range(number)}
    write_files(root, files)
    return list(files)


def run(folder, *words, **environment):
    done = subprocess.run(
        list(map(str, words)), cwd=folder, capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def configure(root, build, *options, generator="Ninja"):
    run(root, "cmake", "-B", build, "-G", generator, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)


def plain_project(root, generator="Ninja"):
    """A static library in C, configured in `build`."""
    lists = f"""
        -- CMakeLists.txt --
        cmake_minimum_required(VERSION 3.5)
        project(plain C)
        add_library(parts STATIC {" ".join(parts(root, 8))})
        target_include_directories(parts PRIVATE "${{LIBRARY}}")
        """
    write(root, lists)
    configure(root, "build", f"-DLIBRARY={library(root, 6000)}", generator=generator)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
