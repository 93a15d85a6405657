"""Which headers a project offers to others: those that it installs, or a library's where that cannot be told."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile

from includemap.build.cmake_language import Command, commands_in
from includemap.vfs import limits
from includemap.vfs.file_kinds import is_test_folder
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.paths import folder_of, is_under, name_of, slashed

_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#.*")
_FILE_NAME = re.compile(r"[\w+.-]+")
_EXAMPLES = re.compile(r"(?i)(?:^|/)(?:examples?|samples?|demos?|bench\w*|fuzz\w*|tools?|utils?)(?:/|$)")

# What the files of CMake, Meson and Automake say. The lists that an install rule takes may be computed.
_DESCRIBED = re.compile(r"CMakeLists\.txt|.*\.cmake|meson\.build|.*\.am")
_INSTALLS_FILES = re.compile(
    r"(?i)install_(?:headers|subdir)\b|install .*\b(?:FILES|DIRECTORY|PUBLIC_HEADER|FILE_SET)\b", re.DOTALL
)
_MESON_CALL = re.compile(r"(?<![.\w])(\w+)\s*\((?=([^)]*))")
_OF_HEADERS = re.compile(r"(?i)header|hdr|include|\.h\w*\b")
_AUTOMAKE_HEADERS = re.compile(
    r"(?m)^(?!(?:\w+_)?(?:noinst|check|EXTRA)_)\w+_HEADERS\s*\+?=((?:.*\\\r?\n)*.*)"
)
_LIBRARY = re.compile(r"add_library|(?:static_|shared_|both_)?librar(?:y|ies)")
_PROGRAM = re.compile(r"(?:\w*_)?executable")

# Build files of which we cannot tell what they install.
_OTHER = re.compile(
    r"(?i:(?:GNU)?makefile(?:\.(?!am$)\w+)?)|.*\.(?:mk|pr[oi])|BUILD(?:\.bazel|\.gn)?|SCons\w+|xmake\.lua|premake5\.lua"
)
_OTHER_LIBRARY = re.compile(
    r"\$[({](?:AR|LIBTOOL|RANLIB)\b|\bar\s+-?[crs]\w*\s|\s-(?:shared|dynamiclib)\b|(?i:includedir)|/include\b.*\.h\b|\.h\b.*/include\b"
    r"|TEMPLATE\s*=\s*lib|\b(?:cc|static|shared)_library\s*\(|Library\s*\(|(?:Static|Shared)Lib\b|set_kind\s*\(\s*.(?:static|shared)"
)

_Described = dict[str, list[Command]]  # by build file


def public_headers(
    source: FileSource, build_folders: Iterable[str], files: Collection[str], headers: Collection[str]
) -> set[str]:
    """Those of `headers`. `files` are all that the project maintains, among them its build files."""
    installed = list(_installed(source, build_folders))
    # A build may install a copy that it has made of a header.
    copies = {name_of(path) for path in installed if path not in files}
    public = {
        one for one in headers if name_of(one) in copies or any(is_under(one, path) for path in installed)
    }
    described = {file: _commands(source, file) for file in files if _DESCRIBED.fullmatch(name_of(file))}
    names, unknown = _named_by_rules(described, knows_installed=bool(public))
    public.update(one for one in headers if name_of(one) in names)
    if not public:
        unknown += _libraries_without_program(described)
    if not described:
        others = (file for file in files if _OTHER.fullmatch(name_of(file)))
        unknown += (folder_of(file) for file in others if _OTHER_LIBRARY.search(_text(source, file)))
    top = min(map(folder_of, described), key=len, default="")
    for folder in unknown:
        # A file such as cmake/Install.cmake speaks for the whole project.
        beneath = [one for one in headers if is_under(one, folder)] or [
            one for one in headers if is_under(one, top)
        ]
        public.update(one for one in beneath if not is_test_folder(folder_of(one)[len(folder) + 1 :]))
    return public


def installed_paths(source: FileSource, databases: Iterable[str]) -> Iterator[str]:
    """Files and folders, by what CMake and Meson have written beside the compilation databases."""
    return _installed(source, (folder_of(source.real_path(path)) for path in databases))


def _installed(source: FileSource, build_folders: Iterable[str]) -> Iterator[str]:
    folders = list(dict.fromkeys(build_folders))
    scripts = [f"{folder}/cmake_install.cmake" for folder in folders]
    for script in scripts:
        for name, words in commands_in(_read(source, script)):
            if name == "include":
                scripts += [one for one in words if name_of(one) == name_of(script) and one not in scripts]
            elif name == "file" and "FILES" in words and not {"FILE", "DIRECTORY"}.isdisjoint(words):
                paths = takewhile(
                    lambda word: not word.isupper() or "/" in word, words[words.index("FILES") + 1 :]
                )
                yield from map(source.real_path, paths)
    for folder in folders:
        with suppress(ValueError, TypeError):
            paths = json.loads(_read(source, f"{folder}/meson-info/intro-installed.json"))
            yield from (source.real_path(slashed(path)) for path in paths)


def _named_by_rules(described: _Described, knows_installed: bool) -> tuple[set[str], list[str]]:
    """The names in install rules, of any platform or option, and the folders of rules that list theirs elsewhere."""
    names: set[str] = set()
    unknown = []
    for file, commands in described.items():
        for rule in filter(_INSTALLS_FILES.match, (" ".join([name, *words]) for name, words in commands)):
            names.update(_FILE_NAME.findall(rule))
            if file.endswith(".am"):
                is_unknown = bool(re.search(r"\$[({](?!(?:top_)?(?:src|build)dir)|@\w+@", rule))
            else:
                is_unknown = not knows_installed and bool(_OF_HEADERS.search(rule))
            unknown += [folder_of(file)] if is_unknown else []
    return names, unknown


def _libraries_without_program(described: _Described) -> list[str]:
    """A project that builds only libraries is used by others, as a subproject if it installs nothing."""
    top = min(map(folder_of, described), key=len, default="")
    folders = {file: folder_of(file)[len(top) + 1 :] for file in described}
    main = [
        file
        for file, folder in folders.items()
        if not is_test_folder(folder) and not _EXAMPLES.search(folder)
    ]
    if any(_PROGRAM.fullmatch(one.name) for file in main for one in described[file]):
        return []
    return [folder_of(file) for file in main if any(map(_builds_a_library, described[file]))]


def _builds_a_library(command: Command) -> bool:
    return bool(_LIBRARY.fullmatch(command.name)) and {"IMPORTED", "ALIAS"}.isdisjoint(command.arguments)


def _commands(source: FileSource, file: str) -> list[Command]:
    """Those of CMake, the calls of Meson, or Automake's lists of headers as Meson would install them."""
    if file.endswith(".am"):
        return [Command("install_headers", [one]) for one in _AUTOMAKE_HEADERS.findall(_text(source, file))]
    if file.endswith(".build"):
        return [Command(name, [arguments]) for name, arguments in _MESON_CALL.findall(_text(source, file))]
    return list(commands_in(_read(source, file)))


def _text(source: FileSource, file: str) -> str:
    return _COMMENT.sub("", _read(source, file))


def _read(source: FileSource, file: str) -> str:
    try:
        return source.read(file, limits.SETTINGS_BYTES)
    except UnreadableError:
        return ""
