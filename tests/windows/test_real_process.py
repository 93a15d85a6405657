"""The command line as a process, whose pipes, separators and code page differ on Windows."""

import json
import os
import subprocess
import sys

import pytest

from support.projects import write_files

COMMAND = (sys.executable, "-m", "includemap")
TWICE = "#include <map>\n#include <map>\n"


@pytest.mark.parametrize(("words", "code"), [("check", 1), ("units --format json", 0)])
def test_a_reader_that_has_gone_changes_nothing(root, words, code):
    write_files(root, {"a.cpp": TWICE})
    pipe, command = subprocess.PIPE, [*COMMAND, *words.split(), "--no-compiler"]
    with subprocess.Popen(command, cwd=root, stdout=pipe, stderr=pipe) as process:
        process.stdout.close()
        errors = process.stderr.read()
    assert (process.returncode, b"not written" in errors, b"Error" in errors) == (code, False, False)


def test_native_paths_go_in_and_utf8_comes_out(root):
    header = os.path.join("lib", "größe.h")
    write_files(root, {header: "", "src/日本.cpp": '#include "../lib/größe.h"\n', "src/other.cpp": ""})
    (root / "build").mkdir()
    command = f'cl.exe /I..{os.sep}lib /c "{root / "src" / "other.cpp"}" /FIgröße.h'
    entry = {"directory": str(root / "build"), "file": str(root / "src" / "other.cpp"), "command": command}
    write_files(root, {"build/compile_commands.json": json.dumps([entry])})
    result = subprocess.run([*COMMAND, "impact", header], cwd=root, capture_output=True, check=True)
    assert result.stdout.decode().split() == ["src/other.cpp", "src/日本.cpp"]
