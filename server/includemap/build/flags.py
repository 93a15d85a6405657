"""Reads a compiler's arguments, and the response files and header maps that they name, into a CompileCommand."""

import os
import re
import shlex
import struct
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import takewhile
from operator import attrgetter
from sys import intern

from includemap.build.command import (
    CompileCommand,
    Dialect,
    HeaderMap,
    MacroFlag,
    SearchPath,
    is_known_language,
    once_for_shared_flags,
)
from includemap.build.flag_table import (
    ARMCC_ROWS,
    FORCED_FILES,
    GCC_ROWS,
    MSVC_ROWS,
    NVCC_ROWS,
    SEARCH_FOLDERS,
    Effect,
    Entry,
    Form,
    Kind,
    Option,
    Row,
    Table,
    forwarded,
)
from includemap.vfs import limits
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.file_source import Kind as FileKind
from includemap.vfs.messages import Problem
from includemap.vfs.paths import folder_of, is_absolute, join, name_of

# A command substitution stays one word, and is not run.
_POSIX_WORD = re.compile(
    r"""(?s)(?:[^\s"'\\`$]++|`[^`]*+`|\$\([^()]*+\)|[`$]|\\.?|"(?:[^"\\]++|\\.)*+"?|'[^']*+'?)++"""
)
_WINDOWS_COMMAND = re.compile(r'(?i)"?[a-z]:\\|\S*\.exe\s|"[^"]*\.exe"|(?:clang-)?cl\s')
_WINDOWS_WORD = re.compile(r'(?:[^\s"\\]+|\\+"?|"(?:[^"\\]+|\\[\\"]?)*+"?)++')
_WINDOWS_QUOTE = re.compile(r'(\\*)("?)')

# Each forwards what follows it, in the same word or in the next, to another tool.
_FORWARDS = re.compile(
    r"(-Wp,|[/-]clang:)|(-Xclang|-Xpreprocessor|-Xarch_\w+|-Xcompiler|--compiler-options)(?:=|$)"
)
# An unknown flag whose name says that it may bring headers.
_MAY_ADD_HEADERS = re.compile(
    r"--?(?:[\w-]*[-_])?(?:inc(?:lude)?[-_]?(?:dir|path)s?|sys_inc)(?![a-z])|--include|--config"
)
# clang-cl takes these as Clang does.
_SHARED_WITH_CLANG = re.compile(r"-[fmg-]|-target|-Qunused|-resource-dir|-no-canonical|-nobuiltin")
_MAX_CACHED_OPTIONS = 20_000
_MAX_USES_OF_A_RESPONSE_FILE = 4

_LAUNCHER = re.compile(r"(?i)(?:^|[/\\])(?:s?ccache|distcc|icecc|buildcache|gomacc|env)(?:\.exe)?$")
# As in `env CCACHE_DIR=x ccache g++`. One that may change the search leaves the driver unknown.
_ASSIGNMENT = re.compile(r"(?!\w*(?:PATH|INCLUDE)=)\w+=")
_COMPILER_VARIABLE = re.compile(
    r"(?:GCC_|CCC_|CLANG_|NVCC_)\w*=|(?:_?CL_?|SDKROOT|DEVELOPER_DIR|\w+_DEPLOYMENT_TARGET)="
)
_SYSROOT_MARKS = ("=", "$SYSROOT")
_BELOW_A_SYSROOT = ("usr/local/include", "usr/include")
_PREFIXED = {Kind.PREFIXED_USER_FOLDER: Kind.USER_FOLDER, Kind.PREFIXED_SYSTEM_FOLDER: Kind.SYSTEM_FOLDER}
_PATHS = SEARCH_FOLDERS | FORCED_FILES | {Kind.INPUT, Kind.SYSROOT, Kind.HEADER_SYSROOT}
# A database made from a Makefile may keep what the shell would have expanded.
_SHELL_SYNTAX = re.compile(r"`|\$(?!SYSROOT)[\w({]|^(?:~|&&$|\|\|?$|;$)")
_COMMAND_SUBSTITUTION = re.compile(r"""[^"']*(?:`|\$\()""")
# A driver puts its own options first, and then those that it forwards.
_FORWARDING_ORDER = {
    "/clang:": 1,
    "-clang:": 1,
    "-Xcompiler": 1,
    "-Wp,": 2,
    "-Xpreprocessor": 2,
    "-Xclang": 3,
}
_MACROS = (Kind.DEFINE, Kind.UNDEFINE)
_MSVC_LANGUAGES = {"/TC": "c", "/Tc": "c", "/TP": "c++", "/Tp": "c++"}
_MACRO_SIGNS = {Dialect.GCC: re.compile("="), Dialect.MSVC: re.compile("[=#]")}

_Values = dict[Kind, list[str]]

_BYTE_ORDERS = {b"pamh": "<", b"hmap": ">"}
_HEADER_SIZE, _BUCKET_SIZE = 24, 12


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


@dataclass(frozen=True, eq=False)
class Driver:
    """A family of compiler drivers that spell their flags alike."""

    names: str  # a pattern
    rows: Sequence[Row]
    dialect: Dialect = Dialect.GCC
    response_flags: tuple[str, ...] = ()  # other ways to say @file
    has_lists: bool = False  # as in -Ia,b
    _cache: dict[str, Option] = field(default_factory=dict)  # the options of one word

    def parse(self, arguments: Sequence[str]) -> list[Option]:
        options, seen, words = [], self._cache, iter(arguments)
        if len(seen) > _MAX_CACHED_OPTIONS:
            seen.clear()
        for word in words:
            if option := seen.get(word):
                options.append(option)
            elif _FORWARDS.match(word):
                options += _forwarded_options(word, words)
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
            Kind.UNKNOWN,
            Effect.UNKNOWN_SEARCH if _MAY_ADD_HEADERS.match(word) else Effect.UNKNOWN,
            word,
            "",
            (word,),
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


def _forwarded_options(word: str, words: Iterator[str]) -> Iterator[Option]:
    """The options that one -Xclang or the like forwards. An option's value may follow the next -Xclang."""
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
        yield option._replace(words=forwarded(via, option.words), via=via)


def _unwrapped(word: str, words: Iterator[str]) -> tuple[str, deque[str]]:
    """The forwarding flag, and the words that it forwards."""
    flag = _FORWARDS.match(word)
    if not flag:
        return "", deque([word])
    via = (flag[1] or flag[2]).replace("--compiler-options", "-Xcompiler")
    text = word[flag.end() :] or ("" if flag[1] else next(words, ""))
    if via == "-Xcompiler":
        return via, deque(text.replace(",", " ").split())
    return via, deque(text.split(",") if via == "-Wp," else [text])


@once_for_shared_flags
def options_of(command: CompileCommand) -> tuple[Option, ...]:
    """All the options, in the order in which they are written."""
    driver = MSVC if command.dialect is Dialect.MSVC else driver_named(command.driver) or GCC
    return tuple(driver.parse(command.arguments))


@once_for_shared_flags
def last_value(command: CompileCommand, kind: Kind) -> str:
    """The last value among the options of one kind, with `/` separators. Empty if none has a value."""
    values = [option.value for option in options_of(command) if option.kind is kind and option.value]
    return values[-1].replace("\\", "/") if values else ""


def effective(options: Sequence[Option]) -> Sequence[Option]:
    """The options that reach the compiler for the host, in the order in which they do."""
    if not any(map(attrgetter("via"), options)):
        return options
    own = {"-Xarch_host", *(f"-Xarch_{one.value}" for one in options if one.kind is Kind.ARCHITECTURE)}
    kept = (one for one in options if one.via in own or not one.via.startswith("-Xarch_"))
    return sorted(kept, key=lambda option: _FORWARDING_ORDER.get(option.via, 0))


class FlagReader:
    """Reads the commands of one database, which share most of their folders and response files."""

    def __init__(self, source: FileSource) -> None:
        self.problems: list[Problem] = []
        self._source = source
        self._responses: dict[str, list[str] | None] = {}
        self._folders: dict[tuple[str, str], str] = {}
        self._forced: dict[tuple[str, str], str] = {}
        self._maps: dict[tuple[str, str], HeaderMap | None] = {}
        self._settings: dict[object, CompileCommand] = {}
        self._search_paths: dict[SearchPath, SearchPath] = {}

    def command(self, unit: str, directory: str, words: Sequence[str]) -> CompileCommand:
        """`words` begin with the launcher or the driver, if the command has one."""
        launcher, program, rest = _programs(words)
        # The first word may be a launcher that we do not know.
        is_msvc = "--driver-mode=cl" in rest or (bool(rest) and driver_named(rest[0]) is MSVC)
        driver = MSVC if is_msvc else driver_named(program)
        unknown = [f"the driver {program_name(program)}"] if program and not driver else []
        unknown += (
            f"the variable {one.partition('=')[0]}" for one in launcher if _COMPILER_VARIABLE.match(one)
        )
        driver = driver or GCC
        arguments = tuple(map(intern, self._expanded(rest, directory, driver, unknown)))
        macros, others = [], []
        options = driver.parse(arguments)
        if driver is GCC and Kind.LANGUAGE in map(attrgetter("kind"), options):
            options = self._without_later_languages(options, unit, directory)
        for option in effective(self._relevant(options, directory, unknown)):
            if option.kind not in _MACROS:
                others.append(option)
                continue
            macros.append(option)
            if _COMMAND_SUBSTITUTION.match(option.value):
                others.append(option._replace(effect=Effect.UNKNOWN))
        # Units differ mostly in their macros and outputs, so the rest is worked out once for many.
        key = (directory, driver, folder_of(unit) if driver is MSVC else "", tuple(others), tuple(unknown))
        shared = self._settings.get(key)
        if not shared:
            shared = self._settings[key] = self._without_macros(*key)
        is_cxx = unit.endswith(".c") and "--driver-mode=g++" in arguments
        return shared._replace(
            unit=unit,
            launcher=launcher,
            driver=program,
            arguments=arguments,
            macros=tuple(_macro(option, driver.dialect) for option in macros),
            language=shared.language or ("c++" if is_cxx else ""),
        )

    def _without_later_languages(self, options: list[Option], unit: str, directory: str) -> list[Option]:
        """`-x` applies only to the inputs after it."""
        for at, option in enumerate(options):
            if option.kind is Kind.INPUT and self._folder(directory, option.value) == unit:
                return options[:at] + [one for one in options[at:] if one.kind is not Kind.LANGUAGE]
        return options

    def _relevant(self, options: list[Option], directory: str, unknown: list[str]) -> list[Option]:
        """The options that affect preprocessing. Adds to `unknown` the inputs that a shell would expand."""
        relevant, no_effect, file = [], Effect.NONE, Kind.INPUT  # an Enum's members are slow to look up
        for option in options:
            if option.effect is not no_effect:
                relevant.append(option)
            elif option.kind is file and self._needs_shell(option, directory):
                unknown.append(option.text)
        return relevant

    def _needs_shell(self, option: Option, directory: str) -> bool:
        if option.kind not in _PATHS or not _SHELL_SYNTAX.search(option.value):
            return False
        return self._source.kind(self._folder(directory, option.value)) is FileKind.NOTHING

    def _without_macros(
        self,
        directory: str,
        driver: Driver,
        unit_folder: str,
        options: Sequence[Option],
        unknown: Sequence[str],
    ) -> CompileCommand:
        values = _values(options, driver)
        unsearched = [*unknown, *(one.text for one in options if self._hides_headers(one, directory))]
        path = self._search_path(values, directory, unsearched)._replace(unit_folder=unit_folder)
        language = values.get(Kind.LANGUAGE, [""])[-1]
        charset = values.get(Kind.CHARSET, [""])[-1]
        unknown_flags = [*path.not_understood, *(one.text for one in options if one.effect is Effect.UNKNOWN)]
        unknown_flags += [] if is_known_language(language) else [f"-x {language}"]
        return CompileCommand(
            unit="",
            directory=intern(directory),
            launcher=(),
            driver="",
            arguments=(),
            dialect=driver.dialect,
            search_path=self._search_paths.setdefault(path, path),
            macros=(),
            standard=values.get(Kind.STANDARD, [""])[-1],
            language=language,
            makes_precompiled=Kind.MADE_PRECOMPILED in values or language.endswith("-header"),
            precompiled_through=values.get(Kind.USED_PRECOMPILED, [""])[-1].replace("\\", "/"),
            charset="" if charset.lower().replace("-", "") == "utf8" else charset,
            unknown_flags=tuple(dict.fromkeys(unknown_flags)),
        )

    def _hides_headers(self, option: Option, directory: str) -> bool:
        """Whether it may lead the compiler to headers that we do not find."""
        if option.effect is Effect.UNKNOWN_SEARCH or self._needs_shell(option, directory):
            return True
        # The project has a specs file of its own, under the name of one that comes with compilers.
        return option.kind is Kind.SPECS and self._source.is_file(
            join(directory, option.name.partition("=")[2])
        )

    def _search_path(self, values: _Values, directory: str, unknown: list[str]) -> SearchPath:
        sysroot = (values.get(Kind.HEADER_SYSROOT) or values.get(Kind.SYSROOT) or [""])[-1]

        def folders(kind: Kind) -> dict[str, None]:
            written = filter(None, values.get(kind, ()))
            return dict.fromkeys(self._folder(directory, _in_sysroot(sysroot, one)) for one in written)

        def headers(kind: Kind) -> dict[str, None]:
            return dict.fromkeys(self._header(directory, one) for one in values.get(kind, ()))

        system, after, guessed = folders(Kind.SYSTEM_FOLDER), folders(Kind.LAST_FOLDER), {}
        if sysroot and Kind.NO_STANDARD_FOLDERS not in values:
            usual = (self._folder(directory, f"{sysroot}/{one}") for one in _BELOW_A_SYSROOT)
            guessed = dict.fromkeys(filter(self._source.is_folder, usual))
        all_system = system | guessed | after
        # A folder given both ways keeps only its place among the system folders.
        user = [folder for folder in folders(Kind.USER_FOLDER) if folder not in all_system]
        quoted = [folder for folder in folders(Kind.QUOTE_FOLDER) if folder not in all_system]
        maps = {
            one: self._map(directory, one) for one in (*quoted, *user, *all_system) if one.endswith(".hmap")
        }
        unread = (
            f"the header map {name_of(path)}" for path, read in maps.items() if not (read and read.is_whole)
        )
        named = system | after | folders(Kind.USER_FOLDER) | folders(Kind.QUOTE_FOLDER)
        return SearchPath(
            quoted=tuple(quoted),
            angled=(*user, *all_system),
            forced=tuple(headers(Kind.MACROS_ONLY) | headers(Kind.FORCED)),
            frameworks=tuple(folders(Kind.FRAMEWORK_FOLDER)),
            maps=tuple(filter(None, maps.values())),
            looks_beside=Kind.SPLIT not in values,
            not_understood=tuple(dict.fromkeys([*unknown, *unread])),
            system=tuple(system),
            after=tuple(folder for folder in after if folder not in system),
            guessed=tuple(folder for folder in guessed if folder not in named),
            macros_only=tuple(headers(Kind.MACROS_ONLY)),
            precompiled=tuple(folders(Kind.PRECOMPILED_FILE)),
        )

    def _map(self, directory: str, path: str) -> HeaderMap | None:
        key = (directory, path)
        if key not in self._maps:
            self._maps[key] = _read_header_map(self._source, path, directory)
        return self._maps[key]

    def _folder(self, directory: str, value: str) -> str:
        key = (directory, value)
        if key not in self._folders:
            self._folders[key] = self._source.real_path(os.path.join(directory, value.replace("\\", "/")))
        return self._folders[key]

    def _header(self, directory: str, value: str) -> str:
        """A forced include is first looked for in the compiler's working directory."""
        key = (directory, value)
        if key not in self._forced:
            spelling = value.replace("\\", "/")
            local = join(directory, spelling)
            self._forced[key] = self._source.real_path(local) if self._source.is_file(local) else spelling
        return self._forced[key]

    def _expanded(
        self, words: Sequence[str], directory: str, driver: Driver, unknown: list[str]
    ) -> Iterator[str]:
        """Expands response files. One may be named twice, or name itself, so each has a limit."""
        uses: dict[str, int] = {}
        pending = list(reversed(words))
        while pending:
            word = pending.pop()
            if driver.response_flags and word.partition("=")[0] in driver.response_flags:
                names = word.partition("=")[2] or (pending.pop() if pending else "")
                pending += [
                    f"@{name}" for name in reversed(names.split(",") if driver.has_lists else [names])
                ]
            elif not word.startswith("@"):
                yield word
            elif (used := uses.get(word, 0)) < _MAX_USES_OF_A_RESPONSE_FILE:
                uses[word] = used + 1
                path = join(directory, word[1:].replace("\\", "/"))
                if (more := self._response(path, driver.dialect is Dialect.MSVC)) is None:
                    unknown.append(f"the response file {name_of(path)}")
                pending += reversed(more or ())

    def _response(self, path: str, msvc: bool) -> list[str] | None:
        if path not in self._responses:
            try:
                self._responses[path] = split_command(self._source.read(path, limits.SETTINGS_BYTES), msvc)
            except (UnreadableError, ValueError) as error:
                # CMake names a .modmap for each unit, and writes it only during the build.
                self._responses[path] = [] if path.endswith(".modmap") else None
                if self._responses[path] is None:
                    self.problems.append(Problem(path, f"response file not read: {error}"))
        return self._responses[path]


def _programs(words: Sequence[str]) -> tuple[tuple[str, ...], str, Sequence[str]]:
    """The launcher, the driver, and the words that are left."""
    words = ["env", *words] if words and _ASSIGNMENT.match(words[0]) else words
    launching = takewhile(lambda word: _LAUNCHER.search(word) or _ASSIGNMENT.match(word), words)
    at = len(list(launching))
    if at == len(words) or words[at].startswith(("-", "@")):
        return tuple(words[:at]), "", words[at:]
    return tuple(words[:at]), words[at], words[at + 1 :]


def _values(options: Sequence[Option], driver: Driver) -> _Values:
    """The values by kind and in order, after `-iprefix` and `-I-` have been applied."""
    values: _Values = {}
    for option in options:
        kind, value = option.kind, option.value
        if kind in _PREFIXED:
            kind, value = _PREFIXED[kind], values.get(Kind.PREFIX, [""])[-1] + value
        elif kind is Kind.FOLDER_IN_SYSROOT:
            kind, value = Kind.SYSTEM_FOLDER, f"={value}"
        elif kind is Kind.SPLIT:
            values[Kind.QUOTE_FOLDER] = values.pop(Kind.USER_FOLDER, []) + values.get(Kind.QUOTE_FOLDER, [])
        elif kind is Kind.LANGUAGE:
            value = _MSVC_LANGUAGES.get(option.name, value)
        values.setdefault(kind, []).extend(
            value.split(",") if driver.has_lists and kind in _PATHS else [value]
        )
    return values


def _in_sysroot(sysroot: str, folder: str) -> str:
    if not folder.startswith(_SYSROOT_MARKS):
        return folder
    rest = folder.removeprefix("=").removeprefix("$SYSROOT")
    return f"{sysroot}/{rest}" if sysroot else rest


def _macro(option: Option, dialect: Dialect) -> MacroFlag:
    if option.kind is Kind.UNDEFINE:
        return MacroFlag(option.value, None)
    name, *value = _MACRO_SIGNS[Dialect.GCC if option.via else dialect].split(option.value, maxsplit=1)
    return MacroFlag(intern(name), value[0] if value else "1")


def _read_header_map(source: FileSource, path: str, directory: str) -> HeaderMap | None:
    """None if it cannot be read. `directory` is where the compiler runs."""
    try:
        data = source.data(path, limits.SETTINGS_BYTES)
        order = _BYTE_ORDERS[data[:4]]
        strings, _, buckets = struct.unpack_from(f"{order}III", data, 8)

        def text(offset: int) -> str:
            return os.fsdecode(data[strings + offset : data.index(0, strings + offset)])

        table = struct.iter_unpack(f"{order}III", data[_HEADER_SIZE : _HEADER_SIZE + buckets * _BUCKET_SIZE])
        named = {text(key).lower(): text(folder) + text(name) for key, folder, name in table if key}
    except (UnreadableError, KeyError, ValueError, struct.error):
        return None
    # A relative name is a new spelling, which Clang looks up in the map and then along the search path.
    files = {key: named.get(name.lower(), name) for key, name in named.items()}
    entries = frozenset((key, join(directory, file)) for key, file in files.items())
    return HeaderMap(path, entries, all(map(is_absolute, files.values())))
