"""What each release stored still opens whole, and what it answered is still answered."""

import json
from pathlib import Path

import pytest

from support.releases import answer, lay_out, replies

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
WORDING = ("message", "reason", "cost", "detail")


def as_promised(new, old):
    """The new answer without the keys that it has gained, and with the old wording."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {
            key: old[key] if key in WORDING and type(value) is str else as_promised(value, old[key])
            for key, value in new.items()
            if key in old
        }
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(as_promised, new, old))
    return new


def without_heavy_includes(answer):
    """Which lines are heavy follows from their cost, which has been corrected."""
    for key in answer["json"].keys() & {"diagnostics"}:
        answer["json"][key] = [one for one in answer["json"][key] if one["code"] != "heavy-include"]
    return answer


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, root):
    lay_out(request.param, root)
    return request.param


def test_the_command_line_with_stored_settings_and_baseline(release, root):
    for name, commands in json.loads((release / "answers.json").read_text()).items():
        for command, old in commands.items():
            # `top` has moved to the build view, and gives its released figures under `--view all`.
            new = answer(root, name, command.replace("top", "top --view all"))
            new, old = without_heavy_includes(new), without_heavy_includes(old)
            assert as_promised(new, old) == old, command


def test_the_protocol(release, root):
    old = json.loads((release / "replies.json").read_text())
    assert as_promised(replies(root), old) == old
