"""Finds Doxygen output: by the file names in a tree, and by the settings of a Doxyfile."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from includemap.doxygen.names import PAGE_EXTENSIONS, is_opaque, is_subdir
from includemap.doxygen.records import Form
from includemap.vfs.paths import folder_of, name_of

_FORMS = {
    "map": Form.MAP,
    "svg": Form.SVG,
    "dot": Form.DOT,
    "xml": Form.XML,
    **dict.fromkeys(PAGE_EXTENSIONS, Form.PAGE),
}
_EXTENSIONS = "|".join(_FORMS)
# Matched against a folder's names, each between line breaks.
_DOXYGEN_NAME = re.compile(
    rf"\.(?:{_EXTENSIONS})\n(?:(?<=__incl\.map\n)|(?<=__incl\.svg\n)|(?<=__incl\.dot\n))"
    rf"|_8[a-zA-Z]{{1,4}}(?:_source)?\.(?:{_EXTENSIONS})\n|\na\d{{5}}\.(?:{_EXTENSIONS})\n"
    r"|\ndoxygen\.css\n|[0-9a-f]{32}\.(?:map|dot)\n"
)
_TAG_FILE = re.compile(r"(?i).*\.(?:doxy)?tags?|.*tag[^/]*\.xml|.*\.tagfile")
_OTHER_PAGE = re.compile(
    r"(?:class|struct|union|namespace|interface|concept|dir_|group__|md_|functions|globals)"
)
_FILE_KEY = re.compile(r".*_8[a-zA-Z0-9_+]{1,8}")
_DOXYFILE = re.compile(r"(?i)doxyfile(?:[._-][\w.-]*)?|.*\.doxy(?:file|gen)?|doxygen\.(?:cfg|conf|config)")
_SETTING = re.compile(r"^[ \t]*([A-Z_]+)[ \t]*=(.*)", re.MULTILINE)


@dataclass
class Output:
    """The files of one Doxygen run that may say something about includes."""

    folder: str  # the HTML root if there is one
    files: dict[Form, list[str]] = field(default_factory=dict)
    file_index: str = ""  # files.html
    named_by_user: bool = False  # a single file, whatever it is called

    def add(self, form: Form, path: str) -> None:
        self.files.setdefault(form, []).append(path)

    def paths(self) -> list[str]:
        paths = [path for paths in self.files.values() for path in paths]
        return [*paths, self.file_index] if self.file_index else paths


def may_be_docs(name: str) -> bool:
    """False for a file name that `find_outputs` ignores."""
    return name.rpartition(".")[2] in _FORMS or name == "doxygen.css" or _is_tag_file(name)


def _is_tag_file(name: str) -> bool:
    return "tag" in name.lower() and _TAG_FILE.fullmatch(name) is not None


def output_of_file(path: str) -> Output:
    form = Form.TAGS if _is_tag_file(name_of(path)) else _FORMS.get(path.rpartition(".")[2], Form.MAP)
    return Output(path, {form: [path]}, named_by_user=True)


def find_outputs(folders: Mapping[str, Iterable[str]]) -> list[Output]:
    """`folders` has the file names of each folder."""
    outputs: dict[str, Output] = {}
    tag_files = []
    roots = {_html_root(folder) for folder, names in folders.items() if _looks_like_doxygen(names)}
    for folder, names in sorted(folders.items()):
        root = _html_root(folder)
        for name in sorted(names):
            if _is_tag_file(name) and not _FILE_KEY.fullmatch(name.removesuffix(".xml")):
                tag_files.append(f"{folder}/{name}")
            elif root in roots:
                _classify(outputs.setdefault(root, Output(root)), folder, name)
    return _joined([output for output in outputs.values() if output.files], tag_files)


def _looks_like_doxygen(names: Iterable[str]) -> bool:
    text = "\n".join(("", *names, ""))
    return any(f".{extension}\n" in text for extension in _FORMS) and _DOXYGEN_NAME.search(text) is not None


def _html_root(folder: str) -> str:
    outer = folder_of(folder)
    return (
        folder_of(outer) if folder[-4:-2] == "/d" and is_subdir(name_of(outer), name_of(folder)) else folder
    )


def _classify(output: Output, folder: str, name: str) -> None:
    base, _, extension = name.rpartition(".")
    form = _FORMS.get(extension)
    if form in (Form.MAP, Form.SVG, Form.DOT):
        if base.removesuffix("_org").endswith("__incl") or is_opaque(base.removesuffix("_org")):
            output.add(form, f"{folder}/{name}")
    elif form is Form.PAGE and base == "files":
        output.file_index = f"{folder}/{name}"
    elif form and not base.endswith("-members") and base not in ("index", "Doxyfile"):
        key = base.removesuffix("_source")
        if _FILE_KEY.fullmatch(key) or not _OTHER_PAGE.match(key):
            output.add(form, f"{folder}/{name}")


def _joined(outputs: list[Output], tag_files: list[str]) -> list[Output]:
    """Joins `html`, `xml`, `latex` and a tag file that lie side by side, since one run wrote them."""
    main = {folder_of(output.folder): output for output in outputs if name_of(output.folder) == "xml"}
    main |= {folder_of(output.folder): output for output in outputs if name_of(output.folder) == "html"}
    joined = []
    for output in outputs:
        host = main.get(folder_of(output.folder), output)
        if host is output or name_of(output.folder) not in ("xml", "latex"):
            joined.append(output)
        elif Form.XML in output.files:
            host.files[Form.XML] = output.files[Form.XML]
    hosts = main | {output.folder: output for output in joined}
    for path in tag_files:
        if host_of_tags := hosts.get(folder_of(path)):
            host_of_tags.add(Form.TAGS, path)
        else:
            joined.append(Output(path, {Form.TAGS: [path]}))
    return joined


def is_doxyfile(name: str) -> bool:
    return _DOXYFILE.fullmatch(name) is not None and not name.endswith(".xml")


def _settings(text: str) -> dict[str, str]:
    text = "\n".join(text.splitlines()).replace("\\\n", " ")
    return {key: value.strip().strip('"') for key, value in _SETTING.findall(text)}


def output_folders(doxyfile: str) -> list[str]:
    """The HTML and XML folders, relative to where Doxygen runs. Empty if the build fills them in."""
    settings = _settings(doxyfile)
    base = settings.get("OUTPUT_DIRECTORY", "").replace("\\", "/") or "."
    folders = [settings.get("HTML_OUTPUT") or "html", settings.get("XML_OUTPUT") or "xml"]
    paths = [folder if folder.startswith("/") else f"{base}/{folder}" for folder in folders]
    return [path for path in paths if "@" not in path and "$" not in path]
