"""How each family of compiler drivers spells the flags that bear on includes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache

from includemap.build.command import Dialect


class Role(Enum):
    """What a flag's value is."""

    QUOTE_FOLDER = auto()
    USER_FOLDER = auto()
    SYSTEM_FOLDER = auto()
    LAST_FOLDER = auto()
    FRAMEWORK_FOLDER = auto()
    PREFIX = auto()
    PREFIXED_USER_FOLDER = auto()
    PREFIXED_SYSTEM_FOLDER = auto()
    SYSROOT = auto()
    HEADER_SYSROOT = auto()  # for headers, it stands over the other
    FOLDER_IN_SYSROOT = auto()
    SPLIT = auto()  # the -I folders before it serve only the quoted form; it has no value
    FORCED = auto()
    DEFINE = auto()
    UNDEFINE = auto()
    STANDARD = auto()
    LANGUAGE = auto()
    UNUSED = auto()
    NOT_UNDERSTOOD = auto()  # the value is the flag's own name


Flag = tuple[Role, str]

_GCC_ROLES = {
    Role.QUOTE_FOLDER: "-iquote",
    Role.USER_FOLDER: "-I --include-directory --include-path --include_path",
    Role.SYSTEM_FOLDER: "-isystem -cxx-isystem -internal-isystem --system-include --system_include_dir",
    Role.LAST_FOLDER: "-idirafter -isystem-after --include-directory-after",
    Role.FRAMEWORK_FOLDER: "-F -iframework",
    Role.PREFIX: "-iprefix --include-prefix",
    Role.PREFIXED_USER_FOLDER: "-iwithprefixbefore --include-with-prefix-before",
    Role.PREFIXED_SYSTEM_FOLDER: "-iwithprefix --include-with-prefix --include-with-prefix-after",
    Role.SYSROOT: "--sysroot",
    Role.HEADER_SYSROOT: "-isysroot",
    Role.FOLDER_IN_SYSROOT: "-iwithsysroot",
    Role.FORCED: "-include -imacros --include --imacros --pre-include --preinclude",
    Role.DEFINE: "-D --define-macro --define",
    Role.UNDEFINE: "-U --undefine-macro --undefine",
    Role.STANDARD: "-std= --std",
    Role.LANGUAGE: "-x --language",
    Role.UNUSED: "-include-pch -imultilib -imultiarch -iframeworkwithsysroot",
}
_MSVC_ROLES = {
    Role.USER_FOLDER: "/I -I",
    Role.SYSTEM_FOLDER: "/external:I -external:I /imsvc -imsvc",
    Role.FORCED: "/FI -FI",
    Role.DEFINE: "/D -D",
    Role.UNDEFINE: "/U -U",
    Role.STANDARD: "/std: -std:",
}
_MSVC_LANGUAGES = {"/TC": "c", "-TC": "c", "/TP": "c++", "-TP": "c++"}
_PASS_THROUGH = ("-Xclang", "-Xpreprocessor", "-Xcompiler", "--compiler-options")
_LISTS = (Role.USER_FOLDER, Role.SYSTEM_FOLDER, Role.FORCED)
# A flag that none of the tables has, and whose name says that it may bring headers.
_SUSPECT = re.compile(
    r"--?(?:[\w-]*[-_])?(?:inc(?:lude)?[-_]?(?:dir|path)s?|sys_inc|i?vfsoverlay)(?![a-z])"
    r"|--include[\w-]*|--config(?==|$)|[/-]external:env"
)


@dataclass(frozen=True)
class Family:
    names: str  # a pattern for the names of its drivers
    roles: Mapping[Role, str]
    dialect: Dialect = Dialect.GCC
    response_flags: tuple[str, ...] = ()  # other ways to say @file
    has_lists: bool = False  # as in -Ia,b

    def flags(self, arguments: Sequence[str]) -> list[Flag]:
        if self.dialect is Dialect.MSVC:
            own, for_clang = _parted(arguments)
            return [*self._flags(iter(own)), *GCC.flags(for_clang)]
        return list(self._flags(_unwrapped(arguments)))

    def _flags(self, words: Iterator[str]) -> Iterator[Flag]:
        roles, match = self._by_flag, self._pattern.match
        for word in words:
            flag = match(word)
            if not flag:
                if word in _MSVC_LANGUAGES and self.dialect is Dialect.MSVC:
                    yield Role.LANGUAGE, _MSVC_LANGUAGES[word]
            elif word == "-I-":
                yield Role.SPLIT, ""
            elif (role := roles.get(flag[0])) is None:
                yield Role.NOT_UNDERSTOOD, flag[0]
            else:
                # After a short flag, GCC takes `=` for the sysroot.
                is_long = self.has_lists or word[1] == "-" or role is Role.HEADER_SYSROOT
                value = word[flag.end() :].removeprefix("=" if is_long else "") or next(words, "")
                if self.has_lists and role in _LISTS:
                    yield from ((role, one) for one in value.split(","))
                else:
                    yield role, value

    @cached_property
    def _by_flag(self) -> dict[str, Role]:
        return {flag: role for role, flags in self.roles.items() for flag in flags.split()}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """A short flag may run into its value, and a long one may not."""
        flags = sorted(self._by_flag, key=len, reverse=True)
        known = (re.escape(one) + ("(?==|$)" if one.startswith("--") else "") for one in flags)
        return re.compile("|".join([*known, _SUSPECT.pattern]))


GCC = Family(
    r"(?:.*-)?(?:g?cc|[gc]\+\+|cpp|clang(?:\+\+)?|as)|(?:ti)?(?:arm|amd)clang(?:\+\+)?|hipcc|ic(?:p?[cx])|dpcpp"
    r"|em(?:cc|\+\+)|mpi(?:cc|cxx|c\+\+)|nvc(?:\+\+)?|zig|q(?:cc|\+\+)|(?:.*-)?(?:gfortran|windres)|rc|[ny]asm",
    _GCC_ROLES,
)
MSVC = Family(r"cl(?!\d)|clang-cl|icl|icx-cl", _MSVC_ROLES, Dialect.MSVC)
_FAMILIES = (
    MSVC,
    GCC,
    Family(r"nvcc", _GCC_ROLES, response_flags=("--options-file", "-optf"), has_lists=True),
    Family(r"armcl|cl(?:430|2000|6x|7x|pru)", _GCC_ROLES, response_flags=("--cmd_file", "-@")),  # TI
    # IAR
    Family(r"icc(?:arm|avr|rx|rl78|riscv|430|stm8|8051|rh850)", _GCC_ROLES, response_flags=("-f", "--f")),
    Family(r"armcc", {**_GCC_ROLES, Role.LAST_FOLDER: "-J"}, response_flags=("--via",), has_lists=True),
)


def program_name(driver: str) -> str:
    return driver.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


@lru_cache(maxsize=256)
def family_of(driver: str) -> Family | None:
    name = program_name(driver)
    version = r"(?:-?\d[\d.]*)?(?:-(?:posix|win32))?"
    return next((one for one in _FAMILIES if re.fullmatch(f"(?:{one.names}){version}", name)), None)


def _unwrapped(arguments: Sequence[str]) -> Iterator[str]:
    """Flags that the driver hands on count as its own."""
    for word in arguments:
        if word.startswith(("-Wp,", "-Xcompiler=")):
            yield from re.split("[,=]", word, maxsplit=1)[1].split(",")
        elif word not in _PASS_THROUGH:
            yield word


def _parted(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The words for clang-cl itself, and those that it hands to Clang."""
    own, for_clang, words = [], [], iter(arguments)
    for word in words:
        if word == "-Xclang":
            for_clang.append(next(words, ""))
        elif word.startswith(("/clang:", "-clang:")):
            for_clang.append(word.partition(":")[2])
        else:
            own.append(word)
    return own, for_clang
