import os
from pathlib import PureWindowsPath, WindowsPath

import pytest


class SlashedPath(WindowsPath):
    def __str__(self):
        return PureWindowsPath.__str__(self).replace("\\", "/")


@pytest.fixture
def root(root):
    """These tests speak to the engine, whose paths have `/` on every system."""
    return SlashedPath(root) if os.name == "nt" else root
