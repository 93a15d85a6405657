"""Real compilers as the truth, and readings to hold against them."""

import functools
import os
import re
import shlex
import shutil
import subprocess
from typing import NamedTuple

import pytest

from includemap.build.database import precompiled_headers
from includemap.build.flags import FlagReader
from includemap.build.toolchain import Toolchains
from includemap.build.trust import Trust
from includemap.cpp.preprocessor import Preprocessor
from includemap.vfs.disk import DISK

_ENTERED = re.compile(r'(?m)^# \d+ "([^<].*)" 1')
_CODE_LINE = re.compile(r"(?m)^[ \t]*[^#\s]")


class Truth(NamedTuple):
    files: list[str]  # in order of first entry
    lines: int


def installed(name):
    """The program's name on this machine, where Debian may have added a version. Skips if there is none."""
    names = [name, *(f"{name}-{version}" for version in range(22, 13, -1))]
    return next(filter(shutil.which, names), None) or pytest.skip(f"needs {name} on PATH")


@functools.cache
def toolchains():
    return Toolchains(Trust())


def command(root, line):
    """The unit is the last word."""
    words = shlex.split(line)
    return FlagReader(DISK).command(f"{root}/{words[-1]}", str(root), words)


def read(root, line, others=(), asking=None):
    asking, one = asking or toolchains(), command(root, line)
    made = precompiled_headers(DISK, [command(root, other) for other in others])
    return Preprocessor(DISK, ask=asking.ask).read(one, asking.of(one), made)


def own_lines(reading, root):
    """The code lines of each file under the root."""
    pairs = zip(reading.files, reading.file_lines(), strict=True)
    return {os.path.relpath(file, root): lines for file, lines in pairs if file.startswith(f"{root}/")}


def preprocessed(one, *flags, may_fail=False):
    """None if the command fails. Flags that would write a file are left out."""
    words, arguments = [], iter(one.arguments)
    for word in arguments:
        if word in ("-o", "-MF", "-MT"):
            next(arguments)
        elif not word.startswith(("-Wp,-M", "-MD", "-MMD")) and word not in ("-c", "/c"):
            words.append(word)
    run = subprocess.run([one.driver, "-E", "-w", *flags, *words], cwd=one.directory, capture_output=True)
    return None if run.returncode and not may_fail else run.stdout.decode(errors="replace")


def truth(one):
    marked = preprocessed(one)
    return None if marked is None else Truth(entered(one, marked), code_lines(preprocessed(one, "-P")))


def entered(one, marked):
    names = dict.fromkeys(_ENTERED.findall(marked))
    return list(
        dict.fromkeys([one.unit, *(os.path.realpath(os.path.join(one.directory, name)) for name in names)])
    )


def code_lines(text):
    return len(_CODE_LINE.findall(text))
