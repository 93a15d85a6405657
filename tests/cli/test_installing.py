"""The program, installed as users install it, away from the checkout."""

import subprocess
import sys

import pytest

from support.client import Client
from support.corpora import EXAMPLE, REPOSITORY


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_once_installed(tmp_path, source):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", REPOSITORY)
        (package,) = tmp_path.glob("*.whl")
    elif (REPOSITORY / ".git").exists():
        package = f"git+{REPOSITORY.as_uri()}"
    else:
        pytest.skip("needs a git checkout")
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    run(sys.executable, "-m", "pip", "--python", "env", "install", "--no-compile", package)
    program = tmp_path / "env/bin/includemap"
    assert "sensor.hpp:7" in run(program, "includers", "--root", EXAMPLE, "bus.hpp")
    assert "class ArchitectureView" in run(program, "report", "--root", EXAMPLE, "-o", "-")
    with Client(EXAMPLE, command=[program, "serve"]) as client:
        client.open(EXAMPLE / "app/main.cpp")
        (warning,) = client.expect(EXAMPLE / "app/main.cpp", "duplicate-include")
    manual = tmp_path / "env/share/includemap/diagnostics.md"
    assert warning["codeDescription"]["href"] == f"{manual.as_uri()}#duplicate-include"
    assert manual.is_file()
