"""Reads the settings of a Doxyfile that say where its output goes and what that holds."""

import re

_NAME = re.compile(r"(?i)doxyfile(?:[._-][\w.-]*)?|.*\.doxy(?:file|gen)?|doxygen\.(?:cfg|conf|config)")
_SETTING = re.compile(r"^[ \t]*([A-Z_]+)[ \t]*=(.*)", re.MULTILINE)


def is_doxyfile(name: str) -> bool:
    return _NAME.fullmatch(name) is not None and not name.endswith(".xml")


def _settings(text: str) -> dict[str, str]:
    text = "\n".join(text.splitlines()).replace("\\\n", " ")
    return {key: value.strip().strip('"') for key, value in _SETTING.findall(text)}


def output_folders(doxyfile: str) -> list[str]:
    """The HTML and XML folders, relative to where Doxygen runs. None if a build fills them in."""
    settings = _settings(doxyfile)
    base = settings.get("OUTPUT_DIRECTORY", "").replace("\\", "/") or "."
    folders = [settings.get("HTML_OUTPUT") or "html", settings.get("XML_OUTPUT") or "xml"]
    paths = [folder if folder.startswith("/") else f"{base}/{folder}" for folder in folders]
    return [path for path in paths if "@" not in path and "$" not in path]
