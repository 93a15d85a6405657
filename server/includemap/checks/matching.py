"""Which findings of today are those of an earlier day, though lines have shifted and files were renamed."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from includemap.base.paths import name_of
from includemap.base.wording import printable
from includemap.checks.finding import Finding
from includemap.config.codes import Severity
from includemap.index.index_pair import IndexPair
from includemap.index.snapshot import Index

Key = tuple[str, str, str]  # the path, the code and the subject


def key_of(index: Index, finding: Finding) -> Key:
    return index.label(finding.place.file), finding.code, printable(finding.subject)


def match(
    known: Iterable[Key], index: Index, findings: Sequence[Finding], old_names: Mapping[str, str]
) -> list[Key | None]:
    """For each finding, the known key that stands for it. None is used twice. `old_names` are by label."""

    def then(finding: Finding) -> Key:
        path, code, subject = key_of(index, finding)
        return old_names.get(path, path), code, subject

    def loosely_then(finding: Finding) -> Key:
        """A subject often ends in a spelling, which changes when its header is moved or renamed."""
        path, code, subject = then(finding)
        for target in finding.inclusion.targets if finding.inclusion else ():
            if old := old_names.get(index.label(target)):
                return path, code, _with_name(subject, name_of(old))
        return loosely((path, code, subject))

    left = Counter(known)
    matches: list[Key | None] = [None] * len(findings)
    passes: list[tuple[Callable[[Key], Key], Callable[[Finding], Key]]] = [
        (lambda key: key, then),
        (loosely, loosely_then),
    ]
    for view, key_for in passes:
        waiting: dict[Key, list[Key]] = {}
        for key in left.elements():
            waiting.setdefault(view(key), []).append(key)
        for at, finding in enumerate(findings):
            if not matches[at] and (keys := waiting.get(key_for(finding))):
                matches[at] = key = keys.pop()
                left[key] -= 1
    return matches


def loosely(key: Key) -> Key:
    """Without the folders of the spelling."""
    path, code, subject = key
    return path, code, _with_name(subject, name_of(subject.rpartition(": ")[2]))


def _with_name(subject: str, name: str) -> str:
    """A rule's name comes ahead of the spelling."""
    return f"{subject.rpartition(': ')[0]}: {name}"


def unmatched(
    pair: IndexPair, before: Sequence[Finding], after: Sequence[Finding]
) -> tuple[list[Finding], list[Finding]]:
    """The fixed findings and the new ones. A hint that has grown into a warning is new."""
    old_names = {pair.after.label(new): pair.before.label(old) for new, old in pair.old_names.items()}
    fixed: list[Finding] = []
    new: list[Finding] = []
    for severity in Severity:
        old, now = ([one for one in side if one.severity is severity] for side in (before, after))
        matches = match([key_of(pair.before, one) for one in old], pair.after, now, old_names)
        new += [finding for finding, key in zip(now, matches, strict=True) if not key]
        kept = Counter(matches)
        for finding in old:
            kept[key := key_of(pair.before, finding)] -= 1
            if kept[key] < 0:
                fixed.append(finding)
    return fixed, new
