"""What each release stored still opens whole, and what it answered is still answered.

Every command runs as it was recorded. Wording is not public, and an answer may gain keys. The only other
differences that pass are the upgrade steps of CHANGELOG.md, which `upgraded` spells out.
"""

import json
from pathlib import Path

import pytest

from support.releases import answer, lay_out, replies

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
WORDING = ("message", "reason", "cost", "detail", "caveats")


def as_promised(new, old):
    """The new answer without the keys that it has gained, and with the old wording."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {
            key: old[key]
            if key in WORDING and type(value) is type(old[key])
            else as_promised(value, old[key])
            for key, value in new.items()
            if key in old
        }
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(as_promised, new, old))
    return new


def types_of(rows):
    return {(key, type(value)) for row in rows for key, value in row.items()}


def upgraded(release, command, old, new):
    """Takes out of both answers what was in physical lines, once the new one is seen to have its shape."""
    name, *flags = command.split()
    if name == "includes":
        for row in old["includes"]:
            del row["pulls_in"], row["only_here"]
        assert not any(row.keys() & {"pulls_in", "only_here"} for row in new["includes"])
    # 66b9908 had no other measure, so its plain `top` and its heavy-include rested on physical lines too.
    is_first = release.name == "66b9908"
    if name == "top" and old["measure"] == "lines" and (is_first or "all" in flags):
        for key in ("headers", "includes"):
            assert types_of(new[key]) >= types_of(old.pop(key))
        old.pop("lines", None)
        old.pop("estimate", None)
    if name == "check" and is_first:
        for one in (old, new):
            one["diagnostics"] = [row for row in one["diagnostics"] if row["code"] != "heavy-include"]


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, root):
    lay_out(request.param, root)
    return request.param


def test_the_command_line_with_stored_settings_and_baseline(release, root):
    for name, commands in json.loads((release / "answers.json").read_text()).items():
        for command, old in commands.items():
            new = answer(root, name, command)
            upgraded(release, command, old["json"], new["json"])
            assert as_promised(new, old) == old, command


def test_the_protocol(release, root):
    old = json.loads((release / "replies.json").read_text())
    assert as_promised(replies(root, old), old) == old
