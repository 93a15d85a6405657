"""The architecture rules of `includemap.toml`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from includemap.config.globs import Globs
from includemap.config.toml_table import Table

# The key that makes each kind of rule, and the keys that go with it.
_KINDS = {"layers": (), "from": ("to", "transitive"), "private": ("allowed",), "acyclic": ("each_folder",)}
_COMMON = ("name", "reason", "exceptions")


class RuleException(NamedTuple):
    """One include that a rule allows although it breaks it."""

    includer: str
    target: str
    line: int


@dataclass(frozen=True)
class Rule:
    name: str
    reason: str
    line: int
    exceptions: tuple[RuleException, ...] = ()
    layers: tuple[Globs, ...] = ()  # highest first
    includers: Globs = field(default_factory=Globs)
    forbidden: Globs = field(default_factory=Globs)
    transitive: bool = False
    private: Globs = field(default_factory=Globs)
    allowed: Globs = field(default_factory=Globs)
    acyclic: tuple[Globs, ...] = ()
    each_folder: bool = False  # each folder that `acyclic` matches is a component, and not each entry
    pattern_lines: Mapping[str, int] = field(default_factory=dict, hash=False)


def read_rule(table: Table) -> Rule:
    table.allow([*_COMMON, *(key for kind, keys in _KINDS.items() for key in (kind, *keys))])
    name, reason = table.required("name"), table.required("reason")
    kinds = [kind for kind in _KINDS if kind in table.values]
    if len(kinds) != 1:
        table.fail(kinds[1] if kinds else "name", f"a rule has exactly one of {', '.join(_KINDS)}")
    kind = kinds[0]
    for key in sorted(table.values.keys() - {*_COMMON, kind, *_KINDS[kind]}):
        table.fail(key, f"does not go with {kind}")
    for key in {"from": ("from", "to"), "private": ("private",)}.get(kind, ()):
        if not table.strings(key):
            table.fail(key, "needs at least one pattern")
    each_folder = table.get("each_folder", _is_one_wildcard(_entries(table, "acyclic")))
    patterns = [value for key, value in table.values.items() if key not in _COMMON]
    return Rule(
        name=name,
        reason=reason,
        line=table.line,
        exceptions=tuple(map(_exception, table.tables("exceptions"))),
        layers=_groups(table, "layers"),
        includers=table.globs("from"),
        forbidden=table.globs("to"),
        transitive=table.get("transitive", False),
        private=table.globs("private"),
        allowed=table.globs("allowed"),
        acyclic=_groups(table, "acyclic", least=1 if each_folder else 2),
        each_folder=each_folder,
        pattern_lines={one: table.line_of(f"[\"']{re.escape(one)}[\"']") for one in _strings(patterns)},
    )


def _strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else ()
    return [value] if isinstance(value, str) else [one for item in items for one in _strings(item)]


def _entries(table: Table, key: str) -> list[object]:
    return [table.values[key]] if isinstance(table.values.get(key), str) else table.get(key, [])


def _is_one_wildcard(entries: list[object]) -> bool:
    """One component could form no cycle, so `["/m/*/"]` can only mean each folder under `m`."""
    return len(entries) == 1 and isinstance(entries[0], str) and "*" in entries[0]


def _groups(table: Table, key: str, least: int = 2) -> tuple[Globs, ...]:
    items = _entries(table, key)
    if key in table.values and len(items) < least:
        table.fail(key, "needs at least two entries")
    return tuple(table.globs(key, item) for item in items)


def _exception(table: Table) -> RuleException:
    table.allow(("from", "to", "reason"))
    table.get("reason", "")
    for key in ("from", "to"):
        if "*" in table.required(key):
            table.fail(key, "an exception is a single edge, so give a path and not a pattern")
    return RuleException(table.required("from"), table.required("to"), table.line)
