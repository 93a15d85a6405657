"""A workspace folder and its `includemap.toml`. `includemap.schema.json` describes the same keys."""

import os
import posixpath
import re
import tomllib
from dataclasses import dataclass, field
from functools import cached_property

from includemap.config.budgets import Budget, read_budgets
from includemap.config.codes import DEFAULT_SEVERITIES, Severity
from includemap.config.globs import Globs
from includemap.config.rules import Rule, read_rule
from includemap.config.toml_table import SettingsError, Table
from includemap.vfs import limits
from includemap.vfs.containers import Caching
from includemap.vfs.file_source import FileSource, UnreadableError
from includemap.vfs.messages import Problem
from includemap.vfs.paths import folder_of

SETTINGS_NAME = "includemap.toml"
FORMAT_VERSION = 1
KEYS = (
    "version",
    "include_paths",
    "compile_commands",
    "docs",
    "doc_set",
    "exclude",
    "vendored",
    "heavy_include_threshold",
    "severity",
    "rules",
    "budgets",
)
_VENDOR_FOLDERS = frozenset(
    {"third_party", "third-party", "thirdparty", "3rdparty", "3rd_party", "3rd-party", "vendored", "_deps"}
    | {"vcpkg_installed", "subprojects", "site-packages", "pods", "libdeps"}
)
# These count only in the first `_SHALLOW` levels. Deeper down they are as often part of the project itself.
_SHALLOW_VENDOR_FOLDERS = frozenset({"vendor", "external", "externals", "extern", "deps"})
_SHALLOW = 3


@dataclass(frozen=True)
class Settings(Caching):
    include_paths: tuple[str, ...] = ()
    compile_commands: str = ""
    docs: tuple[str, ...] = ()
    doc_set: str = ""
    exclude: Globs = field(default_factory=Globs)
    vendored: Globs = field(default_factory=Globs)
    heavy_include_threshold: int | None = None
    severity: dict[str, Severity] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    budgets: tuple[Budget, ...] = ()

    @cached_property
    def codes_off(self) -> frozenset[str]:
        return frozenset(code for code, severity in self.severity.items() if severity is Severity.OFF)


@dataclass(frozen=True)
class Root:
    """One workspace folder."""

    path: str
    settings: Settings
    settings_problem: Problem | None = None  # if set, `settings` are the last good ones
    viewpoint: str = ""  # the folder from which paths are shown, if that is not the root

    @property
    def settings_path(self) -> str:
        return f"{self.path}/{SETTINGS_NAME}"

    def relative(self, path: str) -> str:
        return path[len(self.path) + 1 :]

    def shown(self, path: str) -> str:
        return posixpath.relpath(path, self.viewpoint) if self.viewpoint else self.relative(path) or "."

    def absolute(self, source: FileSource, path: str) -> str:
        """The real path for one in the settings, which may be relative or begin with `~`."""
        return source.real_path(os.path.join(self.path, os.path.expanduser(path)))

    def is_vendored(self, path: str) -> bool:
        verdict = self.settings.vendored.verdict(self.relative(path))
        return self.has_vendor_name(folder_of(path)) if verdict is None else verdict

    def has_vendor_name(self, folder: str) -> bool:
        names = self.relative(folder).lower().split("/")
        return not (
            _VENDOR_FOLDERS.isdisjoint(names) and _SHALLOW_VENDOR_FOLDERS.isdisjoint(names[:_SHALLOW])
        )


def read_settings(source: FileSource, root: str) -> Settings:
    """Raises SettingsError."""
    path = f"{root}/{SETTINGS_NAME}"
    if source.stamp(source.real_path(path)) is None:
        return Settings()
    try:
        return parse_settings(source.read(path, limits.SETTINGS_BYTES))
    except UnreadableError as error:
        raise SettingsError(str(error)) from error


def parse_settings(text: str) -> Settings:
    try:
        table = Table(tomllib.loads(text), text.split("\n"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        raise SettingsError(f"invalid TOML: {error}", int(place[1]) if place else 1) from error
    if table.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        table.fail("version", f"this includemap reads version {FORMAT_VERSION}; upgrade it")
    table.allow(KEYS)
    threshold = table.get("heavy_include_threshold", 0) if "heavy_include_threshold" in table.values else None
    if threshold is not None and threshold < 1:
        table.fail("heavy_include_threshold", "must be at least 1")
    return Settings(
        include_paths=_paths(table, "include_paths"),
        compile_commands=_path(table, "compile_commands", table.get("compile_commands", "")),
        docs=_paths(table, "docs"),
        doc_set=_path(table, "doc_set", table.get("doc_set", "")),
        exclude=table.globs("exclude"),
        vendored=table.globs("vendored"),
        heavy_include_threshold=threshold,
        severity=_severities(table.table("severity")),
        rules=tuple(map(read_rule, table.tables("rules"))),
        budgets=tuple(read_budgets(table.table("budgets"))),
    )


def _paths(table: Table, key: str) -> tuple[str, ...]:
    return tuple(_path(table, key, path) for path in table.strings(key))


def _path(table: Table, key: str, path: str) -> str:
    if any(letter < " " for letter in path):
        table.fail(key, "a path holds a control character; write / or use 'single quotes' around a \\")
    return path.replace("\\", "/")


def _severities(table: Table) -> dict[str, Severity]:
    table.allow(DEFAULT_SEVERITIES)
    for code in table.values:
        if table.get(code, "") not in list(Severity):
            table.fail(code, f"expected one of {', '.join(Severity)}, not {table.values[code]!r}")
    return {code: Severity(value) for code, value in table.values.items()}
