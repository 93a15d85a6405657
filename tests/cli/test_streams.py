"""A real process whose streams or settings are not what it hopes for."""

import os
import subprocess
import sys

import pytest

from support.projects import cli, write_files

pytestmark = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


def shell(root, tail):
    command = ["bash", "-o", "pipefail", "-c", f'"$0" -m includemap {tail}', sys.executable]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    return done.returncode, done.stderr.splitlines()


@pytest.mark.parametrize("tail", ["| head -1", "2>&1 | head -1", "--format json | head -1", ">&- 2>&-"])
def test_the_exit_code_is_that_of_the_findings_whoever_reads_them(root, tail):
    write_files(root, {"a.cpp": "#include <map>\n" * 2000})
    code, errors = shell(root, f"check {tail}")
    assert (code, len(errors) < 2) == (1, True)


@pytest.mark.parametrize(
    "tail", ["check > /dev/full", "check --write-baseline /dev/full", "graph > /dev/full"]
)
def test_a_full_disk_is_one_line(root, tail):
    write_files(root, {"a.cpp": '#include "a.h"\n' * 2, "a.h": "#pragma once"})
    code, errors = shell(root, tail)
    assert (code, len(errors), "No space left" in errors[0]) == (2, 1, True)


@pytest.mark.parametrize("key", ["compile_commands", "doc_set", "docs", "include_paths"])
def test_a_nul_in_a_path_setting_is_one_line(root, key):
    write_files(root, {"includemap.toml": f'{key} = "~a\\u0000b"'})
    code, _, err = cli(root, "check")
    assert (code, err.count("\n"), f"{key}: a path holds a control character" in err) == (2, 1, True)
