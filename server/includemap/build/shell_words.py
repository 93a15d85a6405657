"""Splits a command line as a POSIX shell or the Windows C runtime would."""

import os
import re
import shlex
from functools import lru_cache

# A command substitution stays one word, and is not run.
_POSIX_WORD = re.compile(
    r"""(?s)(?:[^\s"'\\`$]++|`[^`]*+`|\$\([^()]*+\)|[`$]|\\.?|"(?:[^"\\]++|\\.)*+"?|'[^']*+'?)++"""
)
_WINDOWS_COMMAND = re.compile(r'(?i)"?[a-z]:\\|\S*\.exe\s|"[^"]*\.exe"|(?:clang-)?cl\s')
_WINDOWS_WORD = re.compile(r'(?:[^\s"\\]+|\\+"?|"(?:[^"\\]+|\\[\\"]?)*+"?)++')
_WINDOWS_QUOTE = re.compile(r'(\\*)("?)')


def split_command(command: str, windows: bool = False) -> list[str]:
    """Raises ValueError for an unclosed quote."""
    # A word in single quotes was written for a POSIX shell, as when clang-cl builds on Linux.
    if windows or os.name == "nt" or (_WINDOWS_COMMAND.match(command) and " '" not in command):
        return [_WINDOWS_QUOTE.sub(_without_windows_quote, word) for word in _WINDOWS_WORD.findall(command)]
    # shlex takes 4 s for the commands of Linux, so it gets only the words with quoting.
    return list(map(_without_posix_quotes, _POSIX_WORD.findall(command)))


@lru_cache(maxsize=4096)
def _without_posix_quotes(word: str) -> str:
    return "".join(shlex.split(word)) if '"' in word or "'" in word or "\\" in word else word


def _without_windows_quote(match: re.Match[str]) -> str:
    if not match[2]:
        return match[1]
    pairs, escaped = divmod(len(match[1]), 2)
    return "\\" * pairs + ('"' if escaped else "")
