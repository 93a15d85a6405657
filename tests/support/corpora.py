"""The real corpora, which are kept outside the repository."""

import os
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
EXAMPLE = REPOSITORY / "examples" / "weather-station"
CORPORA = Path(os.environ.get("INCLUDEMAP_CORPORA", REPOSITORY.parent / "shared" / "corpora"))


def corpus(name):
    if not (CORPORA / name).exists():
        pytest.skip(f"the corpus {name} is not here; set INCLUDEMAP_CORPORA to its folder")
    return CORPORA / name


def unpack(name, folder):
    subprocess.run(["tar", "xf", corpus(name), "-C", folder], check=True)
    return Path(folder)
