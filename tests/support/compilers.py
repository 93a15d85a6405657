"""Real compilers as the truth."""

import shutil

import pytest


def installed(name):
    """The program's name on this machine, where Debian may have added a version. Skips if there is none."""
    names = [name, *(f"{name}-{version}" for version in range(22, 13, -1))]
    return next(filter(shutil.which, names), None) or pytest.skip(f"needs {name} on PATH")
