"""`review` against the difference of two real checkouts."""

import os
import random
from collections import Counter

import pytest

from support.histories import History, git, identity
from support.projects import cli_json, findings, load

SEEDS = int(os.environ.get("INCLUDEMAP_SEEDS", 8))


class Checkout:
    """What the other commands say of one whole tree."""

    def __init__(self, root):
        index = load(root)
        self.includes = Counter(
            (identity(index.label(file)), identity(index.label(to)) if to else f"<{one.spelling}>")
            for file in index.graph.includes
            for one in index.inclusions(file)
            for to in one.targets or [None]
        )
        self.findings = Counter(
            (identity(index.label(one.place.file)), one.code, one.severity, identity(one.subject))
            for one in findings(index)
        )
        self.lines = sum(unit["lines"] for unit in cli_json(root, "units")["units"])


def assert_equal(review, before, after):
    def includes(rows):
        return Counter((identity(one["from"]), identity(one["to"])) for one in rows)

    def plain(includes):
        return Counter((file, identity(to.strip("<>"))) for file, to in includes.elements())

    def found(rows):
        return Counter((identity(one["path"]), one["code"], one["severity"]) for one in rows)

    assert includes(review["added"]) == plain(after.includes - before.includes)
    assert includes(review["removed"]) == plain(before.includes - after.includes)
    assert found(review["new_findings"]) == Counter(
        one[:3] for one in (after.findings - before.findings).elements()
    )
    assert found(review["fixed_findings"]) == Counter(
        one[:3] for one in (before.findings - after.findings).elements()
    )
    assert (review["lines_before"], review["lines_after"]) == (before.lines, after.lines)


def everything_in(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_review_is_the_difference_of_two_checkouts(root, tmp_path, seed):
    rng = random.Random(seed)
    history = History(root, rng, has_database=seed % 2)
    checkouts = {}
    for step in range(4):
        last = history.commit()
        checkouts[last] = Checkout(history.copy(tmp_path / f"copy{step}"))
        history.change()
        working = Checkout(root)
        assert_equal(cli_json(root, "review", last), checkouts[last], working)
    git(root, "status")
    untouched = everything_in(root)
    for base, head in (rng.sample(list(checkouts), 2) for _ in range(3)):
        assert_equal(cli_json(root, "review", base, head), checkouts[base], checkouts[head])
    assert everything_in(root) == untouched
