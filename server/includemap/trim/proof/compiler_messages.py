"""Reads the errors and warnings that GCC and Clang print."""

import re
from typing import NamedTuple

from includemap.base.disk import DISK
from includemap.base.paths import join

_MESSAGE = re.compile(r"(?m)^(?! )(.+?):(\d+):(?:\d+:)? +(?:(?:fatal )?(error|warning|note): )?(.*)")
_INSTANTIATION = re.compile(
    r"required (?:from|by)|requested here|first required here|expan(?:sion of|ded from)"
)


class Complaint(NamedTuple):
    message: str
    file: str = ""  # empty if the compiler named no place
    line: int = 0
    context: tuple[str, ...] = ()  # the files whose templates or macros led there, innermost first


def complaints(output: str, directory: str, severity: str) -> list[Complaint]:
    """`severity` is `error` or `warning`. GCC tells what led to one before it, and Clang after it."""
    found: list[Complaint] = []
    before: list[str] = []
    is_open = False
    for path, line, kind, message in _MESSAGE.findall(output):
        if path.startswith("In file included from"):
            continue
        file = DISK.real_path(join(directory, path.replace("\\", "/")))
        if kind in ("error", "warning"):
            is_open = kind == severity
            found += [Complaint(message.strip(), file, int(line), tuple(before))] if is_open else []
            before = []
        elif _INSTANTIATION.search(message) and not kind:
            before.append(file)
        elif _INSTANTIATION.search(message) and is_open:
            found[-1] = found[-1]._replace(context=(*found[-1].context, file))
    return found


def errors_in(output: str, directory: str, status: int) -> list[Complaint]:
    """Of a compiler that failed, and so at least one."""
    lines = output.strip().splitlines() or [f"the compiler ended with status {status}"]
    return complaints(output, directory, "error") or [
        Complaint(next((line for line in lines if "error" in line), lines[-1]))
    ]
