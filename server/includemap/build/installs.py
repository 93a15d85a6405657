"""Which headers a project offers to others: those that it installs, or a library's where that cannot be told."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from includemap.vfs import limits
from includemap.vfs.file_kinds import is_test_folder
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.paths import folder_of, is_under, name_of, slashed

_INSTALLED = re.compile(r'TYPE (?:FILE|DIRECTORY) (?:[A-Z_]+ )*FILES((?:\s+"[^"]*")+)')
_SUBFOLDER = re.compile(r'include\("([^"]*/cmake_install\.cmake)"\)')
_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#.*")
_FILE_NAME = re.compile(r"[\w+.-]+")
_EXAMPLES = re.compile(r"(?i)(?:^|/)(?:examples?|samples?|demos?|bench\w*|fuzz\w*|tools?|utils?)(?:/|$)")

# What the files of CMake, Meson and Automake say. The lists that an install rule takes may be computed.
_DESCRIBED = re.compile(r"CMakeLists\.txt|.*\.cmake|meson\.build|.*\.am")
_INSTALL_RULE = re.compile(
    r"(?is)\binstall\s*\([^)]*\b(?:FILES|DIRECTORY|PUBLIC_HEADER|FILE_SET)\b[^)]*|\binstall_(?:headers|subdir)\s*\([^)]*"
)
_OF_HEADERS = re.compile(r"(?i)header|hdr|include|\.h\w*\b")
_AUTOMAKE_HEADERS = re.compile(
    r"(?m)^(?!(?:\w+_)?(?:noinst|check|EXTRA)_)\w+_HEADERS\s*\+?=((?:.*\\\r?\n)*.*)"
)
_LIBRARY = re.compile(
    r"(?i)\badd_library\s*\((?![^)]*\b(?:IMPORTED|ALIAS)\b)|(?<![.\w])(?:static_|shared_|both_)?librar(?:y|ies)\s*\("
)
_PROGRAM = re.compile(r"(?i)(?:\b|_)executable\s*\(")

# Build files of which we cannot tell what they install.
_OTHER = re.compile(
    r"(?i:(?:GNU)?makefile(?:\.(?!am$)\w+)?)|.*\.(?:mk|pr[oi])|BUILD(?:\.bazel|\.gn)?|SCons\w+|xmake\.lua|premake5\.lua"
)
_OTHER_LIBRARY = re.compile(
    r"\$[({](?:AR|LIBTOOL|RANLIB)\b|\bar\s+-?[crs]\w*\s|\s-(?:shared|dynamiclib)\b|(?i:includedir)|/include\b.*\.h\b|\.h\b.*/include\b"
    r"|TEMPLATE\s*=\s*lib|\b(?:cc|static|shared)_library\s*\(|Library\s*\(|(?:Static|Shared)Lib\b|set_kind\s*\(\s*.(?:static|shared)"
)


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
    described = {file: _text(source, file) for file in files if _DESCRIBED.fullmatch(name_of(file))}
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
        text = _read(source, script)
        scripts += [one for one in _SUBFOLDER.findall(text) if one not in scripts]
        for paths in _INSTALLED.findall(text):
            yield from map(source.real_path, paths.split('"')[1::2])
    for folder in folders:
        with suppress(ValueError, TypeError):
            paths = json.loads(_read(source, f"{folder}/meson-info/intro-installed.json"))
            yield from (source.real_path(slashed(path)) for path in paths)


def _named_by_rules(described: dict[str, str], knows_installed: bool) -> tuple[set[str], list[str]]:
    """The names in install rules, of any platform or option, and the folders of rules that list theirs elsewhere."""
    names: set[str] = set()
    unknown = []
    for file, text in described.items():
        is_automake = file.endswith(".am")
        for rule in _AUTOMAKE_HEADERS.findall(text) if is_automake else _INSTALL_RULE.findall(text):
            names.update(_FILE_NAME.findall(rule))
            if is_automake:
                is_unknown = bool(re.search(r"\$[({](?!(?:top_)?(?:src|build)dir)|@\w+@", rule))
            else:
                is_unknown = not knows_installed and bool(_OF_HEADERS.search(rule))
            unknown += [folder_of(file)] if is_unknown else []
    return names, unknown


def _libraries_without_program(described: dict[str, str]) -> list[str]:
    """A project that builds only libraries is used by others, as a subproject if it installs nothing."""
    top = min(map(folder_of, described), key=len, default="")
    folders = {file: folder_of(file)[len(top) + 1 :] for file in described}
    main = [
        file
        for file, folder in folders.items()
        if not is_test_folder(folder) and not _EXAMPLES.search(folder)
    ]
    if any(_PROGRAM.search(described[file]) for file in main):
        return []
    return [folder_of(file) for file in main if _LIBRARY.search(described[file])]


def _text(source: FileSource, file: str) -> str:
    return _COMMENT.sub("", _read(source, file))


def _read(source: FileSource, file: str) -> str:
    try:
        return source.read(file, limits.SETTINGS_BYTES)
    except UnreadableError:
        return ""
