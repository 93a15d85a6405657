"""Typed reading of a TOML table, where every mistake names its key, its cause and its line."""

import difflib
import json
import re
from collections.abc import Collection
from typing import Any, NoReturn, TypeVar

from includemap.config.globs import Globs
from includemap.vfs.messages import some

_Value = TypeVar("_Value")
_KINDS = {str: "a string", int: "a whole number", bool: "true or false", list: "a list", dict: "a table"}


class SettingsError(Exception):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


def _shown(value: object) -> str:
    """A value in TOML's notation, for a message."""
    if isinstance(value, list):
        return f"[{some(list(map(_shown, value)))}]"
    return "a table" if isinstance(value, dict) else json.dumps(value, default=str, ensure_ascii=False)


class Table:
    def __init__(self, values: dict[str, Any], lines: list[str], name: str = "", line: int = 1) -> None:
        self.values = values
        self._lines = lines
        self._name = name
        self.line = line

    def line_of(self, pattern: str, start: int | None = None) -> int:
        """tomllib keeps no positions, so we search onward from where the table begins."""
        start = start or self.line
        search = re.compile(pattern).search
        for at in range(start - 1, len(self._lines)):
            if search(self._lines[at]) and not self._lines[at].lstrip().startswith("#"):
                return at + 1
        return self.line

    def key_line(self, key: str) -> int:
        return self.line_of(rf"(?<![\w/-]){re.escape(key)}[\"']?\s*[=\].]")

    def fail(self, key: str, cause: str) -> NoReturn:
        # A search for a key that is absent would find it in a later table.
        line = self.key_line(key) if key in self.values else self.line
        raise SettingsError(f"{self._name}{key}: {cause}", line)

    def allow(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                close = difflib.get_close_matches(key, keys, 1)
                hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(keys)}"
                self.fail(key, f"unknown key; {hint}")

    def get(self, key: str, default: _Value) -> _Value:
        """The value, which must have the type of the default."""
        value: _Value = self.values.get(key, default)
        if type(value) is not type(default):
            self.fail(key, f"expected {_KINDS[type(default)]}, not {_shown(value)}")
        return value

    def required(self, key: str) -> str:
        return self.get(key, "") or self.fail(key, "is required")

    def strings(self, key: str, value: object = None) -> tuple[str, ...]:
        """A list of strings, or one string. `value` is for an item of the list at `key`."""
        value = self.values.get(key, []) if value is None else value
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) and item for item in items):
            self.fail(key, f"expected a string or a list of strings, not {_shown(value)}")
        return tuple(items)

    def globs(self, key: str, value: object = None) -> Globs:
        patterns = self.strings(key, value)
        try:
            return Globs.checked(patterns)
        except ValueError as error:
            self.fail(key, f"not a valid pattern: {error}")

    def table(self, key: str) -> "Table":
        return Table(self.get(key, {}), self._lines, f"{self._name}{key}.", self.key_line(key))

    def tables(self, key: str) -> list["Table"]:
        if isinstance(self.values.get(key), dict):
            heading = re.sub(r"\[\d+\]", "", self._name) + key
            self.fail(key, f"expected a list of tables; write [[{heading}]], with two brackets, above each")
        items: list[Any] = self.get(key, [])
        if not all(isinstance(item, dict) for item in items):
            self.fail(key, "expected a list of tables")
        if not items:  # a search for the key would run to the end of the file
            return []
        tables = []
        line = self.key_line(key) - 1
        opening = rf"^\s*\[\[(?:\w+\.)?{key}\]\]|\{{" if self._name else rf"^\s*\[\[{key}\]\]"
        for number, item in enumerate(items, 1):
            line = max(line, self.line_of(opening, line + 1))
            tables.append(Table(item, self._lines, f"{self._name}{key}[{number}].", line))
        return tables
