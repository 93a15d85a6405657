"""forbidden-include: the directive breaks a rule. Also unused-exception, for one that excuses nothing."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, Place, Related, finding_on, hops
from includemap.checks.rule_checker import RuleSet, targets_of
from includemap.config.root import Root
from includemap.index.snapshot import Index


def check(index: Index, file: str) -> Iterator[Finding]:
    root = index.governing_root(file)
    if root is None or not root.settings.rules:
        return
    inclusions = index.inclusions(file)
    for checker in index.memo(_rule_sets)[root.path].checkers_for(file):
        rule = checker.rule
        for inclusion in inclusions:
            violations = (
                checker.violation(file, one)
                for one in targets_of(inclusion)
                if not checker.excuses(file, one)
            )
            if violation := next(filter(None, violations), None):
                related = [
                    *hops(index, violation.chain),
                    Related(Place(root.settings_path, rule.line), "The rule"),
                ]
                message = f'Breaks the rule "{rule.name}": {violation.what}. {rule.reason}'
                finding = finding_on(inclusion, message, related)
                yield finding._replace(subject=f"{rule.name}: {finding.subject}")


def check_exceptions(index: Index, root: Root) -> Iterator[Finding]:
    for checker in index.memo(_rule_sets)[root.path].checkers:
        name = checker.rule.name
        for exception in checker.rule.exceptions:
            if not checker.needs(exception):
                edge = f"{exception.includer} → {exception.target}"
                message = f'The exception {edge} of the rule "{name}" matches nothing. Remove it.'
                yield Finding(Place(root.settings_path, exception.line), message, f"{name}: {edge}")


def _rule_sets(index: Index) -> dict[str, RuleSet]:
    return {root.path: RuleSet(index, root) for root in index.roots}
