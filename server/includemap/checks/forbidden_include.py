"""forbidden-include: the directive breaks a rule. Also unused-exception, for one that excuses nothing."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, Place, Related, finding_on, hops
from includemap.checks.rule_judge import Judge, targets_of
from includemap.config.root import Root
from includemap.index.snapshot import Index


def check(index: Index, file: str) -> Iterator[Finding]:
    root = index.governing_root(file)
    if root is None or not root.settings.rules:
        return
    inclusions = index.inclusions(file)
    for judge in index.memo(_judges)[root.path]:
        rule = judge.rule
        for inclusion in inclusions:
            breaches = (
                judge.breach(file, one) for one in targets_of(inclusion) if not judge.excuses(file, one)
            )
            if breach := next(filter(None, breaches), None):
                related = [
                    *hops(index, breach.chain),
                    Related(Place(root.settings_path, rule.line), "The rule"),
                ]
                message = f'Breaks the rule "{rule.name}": {breach.what}. {rule.reason}'
                finding = finding_on(inclusion, message, related)
                yield finding._replace(subject=f"{rule.name}: {finding.subject}")


def check_exceptions(index: Index, root: Root) -> Iterator[Finding]:
    for judge in index.memo(_judges)[root.path]:
        name = judge.rule.name
        for exemption in judge.rule.exemptions:
            if not judge.needs(exemption):
                edge = f"{exemption.includer} → {exemption.target}"
                message = f'The exception {edge} of the rule "{name}" matches nothing. Remove it.'
                yield Finding(Place(root.settings_path, exemption.line), message, f"{name}: {edge}")


def _judges(index: Index) -> dict[str, list[Judge]]:
    return {root.path: [Judge(index, root, rule) for rule in root.settings.rules] for root in index.roots}
