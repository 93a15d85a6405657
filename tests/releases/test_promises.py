"""What each release stored still opens, and what the last one answered is still answered.

Every command runs as it was recorded. Wording is not public, and an answer may gain keys. The only other
differences that pass are the upgrade steps of CHANGELOG.md, which `upgraded` spells out.

3dd2862 changed `top` and heavy-include from physical lines to code lines. So on the project of 66b9908, `top` and
`check` are held to what 3dd2862 answered.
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
            if key in WORDING and type(value) is type(old[key]) and isinstance(value, str | list)
            else as_promised(value, old[key])
            for key, value in new.items()
            if key in old
        }
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(as_promised, new, old))
    return new


def upgraded(command, old, new):
    """Applies the upgrade steps to the old answer."""
    if command.startswith("includes"):
        for row in old["includes"]:
            del row["pulls_in"], row["only_here"]
        assert not any(row.keys() & {"pulls_in", "only_here"} for row in new["includes"])
    if "stale" in old:
        # No database covers these files, so the run cannot tell that a line has become cheap.
        old["stale"] = [entry for entry in old["stale"] if entry["code"] != "heavy-include"]
    if command.startswith("top --view all"):
        assert (type(new["lines"]), type(new["estimate"])) == (int, bool)
        del old["lines"], old["estimate"]
        # The rows stay, with other numbers and so in another order.
        for side in (old, new):
            for rows in (side["headers"], side["includes"]):
                for row in rows:
                    row["saved"] = type(row["saved"])
                rows.sort(key=lambda row: (row["path"], row.get("line")))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, root):
    lay_out(request.param, root)
    return request.param


def test_the_command_line_with_stored_settings_and_baseline(release, root):
    recordings = (json.loads(path.read_text()) for path in sorted(release.glob("answers*.json")))
    for name, commands in (item for recording in recordings for item in recording.items()):
        for command, old in commands.items():
            new = answer(root, name, command)
            upgraded(command, old["json"], new["json"])
            assert as_promised(new, old) == old, command


def test_the_protocol(release, root):
    old = json.loads((release / "replies.json").read_text())
    assert as_promised(replies(root, old), old) == old
