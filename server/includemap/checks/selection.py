"""Which codes a run reports and fixes: those that `--select` names, or else the usual ones."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from includemap.checks.finding import Finding
from includemap.config.codes import CODES, Severity
from includemap.index.snapshot import Index

# Hints that are many, and need the names in every file. The editor shows them for open files.
ON_REQUEST = frozenset({"unused-include", "indirect-include"})


@dataclass(frozen=True)
class Selection:
    named: frozenset[str] = frozenset()  # empty for the usual codes

    @staticmethod
    def of(codes: Iterable[str]) -> "Selection":
        return Selection(frozenset(codes))

    def codes(self, index: Index) -> frozenset[str]:
        """The usual codes include one of `ON_REQUEST` if the settings raise it above a hint."""
        raised = {
            code
            for root in index.roots
            for code, severity in root.settings.severity.items()
            if severity.rank < Severity.HINT.rank
        }
        return self.named or frozenset(CODES) - (ON_REQUEST - raised)

    def name_codes(self, index: Index) -> frozenset[str]:
        """Those that need the names of every file that is checked."""
        return self.codes(index) & ON_REQUEST

    def may_fix(self, finding: Finding) -> bool:
        return finding.code in self.named if self.named else finding.severity is not Severity.HINT

    def turned_on(self, index: Index) -> Index:
        """The index with settings in which no named code is off. Such a code gets its default severity."""
        if not any(self.named & root.settings.codes_off for root in index.roots):
            return index
        roots = []
        for root in index.roots:
            off = self.named & root.settings.codes_off
            severity = {code: one for code, one in root.settings.severity.items() if code not in off}
            roots.append(replace(root, settings=replace(root.settings, severity=severity)))
        workspace = replace(index.workspace, roots=tuple(roots))
        return Index(replace(index.inputs, workspace=workspace), index.derived)
