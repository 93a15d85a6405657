"""Splits a command line into words, and parses them into options as each family of compiler drivers does."""

import os
import re
import shlex
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from includemap.build.command import Dialect
from includemap.build.flag_table import (
    ARMCC_ROWS,
    GCC_ROWS,
    MSVC_ROWS,
    NVCC_ROWS,
    Effect,
    Entry,
    Form,
    Kind,
    Option,
    Row,
    Table,
    handed_on,
)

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


# Each hands what follows it, in the same word or in the next, to another tool.
_HANDS_ON = re.compile(
    r"(-Wp,|[/-]clang:)|(-Xclang|-Xpreprocessor|-Xarch_\w+|-Xcompiler|--compiler-options)(?:=|$)"
)
# An unknown flag whose name says that it may bring headers.
_SUSPECT = re.compile(
    r"--?(?:[\w-]*[-_])?(?:inc(?:lude)?[-_]?(?:dir|path)s?|sys_inc)(?![a-z])|--include|--config"
)
# clang-cl takes these as Clang does.
_SHARED_WITH_CLANG = re.compile(r"-[fmg-]|-target|-Qunused|-resource-dir|-no-canonical|-nobuiltin")
_MOST_REMEMBERED = 20_000


@dataclass(frozen=True, eq=False)
class Driver:
    """A family of compiler drivers that spell their flags alike."""

    names: str  # a pattern
    rows: Sequence[Row]
    dialect: Dialect = Dialect.GCC
    response_flags: tuple[str, ...] = ()  # other ways to say @file
    has_lists: bool = False  # as in -Ia,b
    _seen: dict[str, Option] = field(default_factory=dict)  # the options of one word, which commands repeat

    def parse(self, arguments: Sequence[str]) -> list[Option]:
        options, seen, words = [], self._seen, iter(arguments)
        if len(seen) > _MOST_REMEMBERED:
            seen.clear()
        for word in words:
            if option := seen.get(word):
                options.append(option)
            elif _HANDS_ON.match(word):
                options += _handed_on_options(word, words)
            elif word == "--":
                options += map(_input, (word, *words))
            elif word in ("/link", "-link") and self.dialect is Dialect.MSVC:
                options.append(Option(Kind.LINK, Effect.NONE, "/link", "", (word, *words)))
            else:
                options.append(option := self.option(word, lambda: next(words, None)))
                if len(option.words) == 1 and option.kind is not Kind.UNKNOWN:
                    seen[word] = option
        return options

    def option(self, word: str, next_word: Callable[[], str | None]) -> Option:
        entry = self._entry(word)
        if not entry:
            return self._unlisted(word)
        name, kind, effect, form = entry
        rest = word[len(name) :]
        if rest or form in (Form.FLAG, Form.JOINED):
            # After a short flag such as -I, GCC takes `=` for the sysroot.
            keeps_sign = (
                form is Form.JOINED_OR_SEPARATE and not self.has_lists and kind is not Kind.HEADER_SYSROOT
            )
            return Option(kind, effect, name, rest if keeps_sign else rest.removeprefix("="), (word,))
        value = next_word()
        return self._unlisted(word) if value is None else Option(kind, effect, name, value, (word, value))

    def _entry(self, word: str) -> Entry | None:
        if self.dialect is Dialect.GCC or not word.startswith(("/", "-")):
            return self._table.entry(word)
        own = self._table.entry(f"/{word[1:]}")
        return own or (GCC._entry(word) if _SHARED_WITH_CLANG.match(word) else None)

    def _unlisted(self, word: str) -> Option:
        is_msvc_flag = self.dialect is Dialect.MSVC and word.rfind("/") == 0
        if word == "-" or not (word.startswith("-") or is_msvc_flag):
            return _input(word)
        return Option(
            Kind.UNKNOWN, Effect.UNKNOWN_SEARCH if _SUSPECT.match(word) else Effect.UNKNOWN, word, "", (word,)
        )

    @cached_property
    def _table(self) -> Table:
        return Table(self.rows)


GCC = Driver(
    r"(?:.*-)?(?:g?cc|[gc]\+\+|cpp|clang(?:\+\+)?|as)|(?:ti)?(?:arm|amd)clang(?:\+\+)?|hipcc|ic(?:p?[cx])|dpcpp"
    r"|em(?:cc|\+\+)|mpi(?:cc|cxx|c\+\+)|nvc(?:\+\+)?|zig|q(?:cc|\+\+)|(?:.*-)?(?:gfortran|windres)|rc|[ny]asm",
    GCC_ROWS,
)
MSVC = Driver(r"cl(?!\d)|clang-cl|icl|icx-cl", MSVC_ROWS, Dialect.MSVC)
NVCC = Driver(r"nvcc", NVCC_ROWS, response_flags=("--options-file", "-optf"), has_lists=True)
_TI = Driver(r"armcl|cl(?:430|2000|6x|7x|pru)", GCC_ROWS, response_flags=("--cmd_file", "-@"))
_IAR = Driver(r"icc(?:arm|avr|rx|rl78|riscv|430|stm8|8051|rh850)", GCC_ROWS, response_flags=("-f", "--f"))
_ARMCC = Driver(r"armcc", ARMCC_ROWS, response_flags=("--via",), has_lists=True)


def program_name(program: str) -> str:
    return program.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


@lru_cache(maxsize=256)
def driver_named(program: str) -> Driver | None:
    name, version = program_name(program), r"(?:-?\d[\d.]*)?(?:-(?:posix|win32))?"
    drivers = (MSVC, GCC, NVCC, _TI, _IAR, _ARMCC)
    return next((one for one in drivers if re.fullmatch(f"(?:{one.names}){version}", name)), None)


def _input(word: str) -> Option:
    return Option(Kind.INPUT, Effect.NONE, "", word, (word,))


def _handed_on_options(word: str, words: Iterator[str]) -> Iterator[Option]:
    """Those behind one -Xclang or the like. A value may be behind the next one."""
    via, pending = _unwrapped(word, words)

    def next_word() -> str | None:
        if not pending and (following := next(words, None)) is not None:
            pending.extend(_unwrapped(following, words)[1])
        return pending.popleft() if pending else None

    while pending:
        option = GCC.option(pending.popleft(), next_word)
        # The preprocessor itself takes the name of its dependency file after these.
        if option.name in ("-MD", "-MMD") and via in ("-Wp,", "-Xpreprocessor") and (file := next_word()):
            option = option._replace(value=file, words=(*option.words, file))
        yield option._replace(words=handed_on(via, option.words), via=via)


def _unwrapped(word: str, words: Iterator[str]) -> tuple[str, deque[str]]:
    """The flag that hands words on, and those words."""
    flag = _HANDS_ON.match(word)
    if not flag:
        return "", deque([word])
    via = (flag[1] or flag[2]).replace("--compiler-options", "-Xcompiler")
    text = word[flag.end() :] or ("" if flag[1] else next(words, ""))
    if via == "-Xcompiler":
        return via, deque(text.replace(",", " ").split())
    return via, deque(text.split(",") if via == "-Wp," else [text])
