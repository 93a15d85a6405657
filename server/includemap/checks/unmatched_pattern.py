"""unmatched-pattern: a rule's pattern fits no file, so the rule does less than it says."""

import difflib
import re
from collections.abc import Iterator

from includemap.base.paths import folder_of
from includemap.checks.finding import Finding, Place
from includemap.config.globs import Globs
from includemap.config.root import Root
from includemap.config.rules import Rule
from includemap.index.origins import is_documented, path_of
from includemap.index.snapshot import Index

_WILDCARD = re.compile(r"\[[^\]]*\]|[*?\\/]")


def check(index: Index, root: Root) -> Iterator[Finding]:
    if not index.whole or not (index.survey.table.folders or index.docs.files):
        return
    for rule in root.settings.rules:
        for key, pattern in _patterns(rule):
            if _fits_a_file(index, root, pattern):
                continue
            meant = _close_folder(index, root, pattern)
            # `to` may well forbid a library that nothing includes, and that is the rule at work.
            if key == "to" and (not (meant or pattern.startswith("/")) or _fits_a_spelling(index, pattern)):
                continue
            advice = f'Did you mean "{meant}"?' if meant else "Correct or remove it."
            message = (
                f'In the rule "{rule.name}", {key} has the pattern "{pattern}", which fits no file. {advice}'
            )
            place = Place(root.settings_path, rule.pattern_lines.get(pattern, rule.line))
            # With nothing allowed, the rule is stricter and not weaker.
            yield Finding(place, message, f"{rule.name}: {pattern}", mild=key == "allowed")


def _patterns(rule: Rule) -> Iterator[tuple[str, str]]:
    groups = {
        "from": [rule.includers],
        "to": [rule.forbidden],
        "private": [rule.private],
        "allowed": [rule.allowed],
    }
    for key, own in (groups | {"layers": list(rule.layers), "acyclic": list(rule.acyclic)}).items():
        yield from ((key, one) for globs in own for one in globs.patterns if not one.startswith("!"))


def _fits_a_file(index: Index, root: Root, pattern: str) -> bool:
    # Looking for its longest plain part first spares nearly all paths the pattern.
    globs, part = Globs((pattern,)), max(_WILDCARD.split(pattern.strip()), key=len)
    inside = f"{root.path}/"
    files = (
        root.relative(file) for file in index.survey.table.files if part in file and file.startswith(inside)
    )
    documented = (path_of(file) for file in index.docs.files if part in file and is_documented(file))
    return any(map(globs.matches, files)) or any(map(globs.matches, documented))


def _fits_a_spelling(index: Index, pattern: str) -> bool:
    resolutions = index.derived.resolutions.values()
    spellings = {
        request.spelling for own in resolutions for request, found in own.items() if not found.targets
    }
    return any(map(Globs((pattern,)).matches, spellings))


def _close_folder(index: Index, root: Root, pattern: str) -> str:
    """The pattern with a folder in it that is nearly spelled so. Empty if there is none."""
    written = pattern.rstrip("*").strip("/")
    if "/" not in pattern or not written:
        return ""
    beside = f"{root.path}/{folder_of(written)}".rstrip("/")
    folders = [root.relative(one) for one in index.survey.table.folders if folder_of(one) == beside]
    by_name = {one.rpartition("/")[2]: one for one in folders if one != written}
    close = difflib.get_close_matches(written.rpartition("/")[2], by_name, 1, 0.75)
    return pattern.replace(written, by_name[close[0]], 1) if close else ""
