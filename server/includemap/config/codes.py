"""The diagnostic codes and their default severities."""

from enum import StrEnum


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFORMATION = "information"
    HINT = "hint"
    OFF = "off"

    @property
    def rank(self) -> int:
        """1 for an error up to 4 for a hint, as in LSP."""
        return list(Severity).index(self) + 1


DEFAULT_SEVERITIES = {
    "include-cycle": Severity.WARNING,
    "duplicate-include": Severity.WARNING,
    "missing-include": Severity.WARNING,
    "include-case": Severity.WARNING,
    "include-backslash": Severity.INFORMATION,
    "ambiguous-include": Severity.HINT,
    "duplicate-guard": Severity.WARNING,
    "missing-guard": Severity.INFORMATION,
    "guard-mismatch": Severity.INFORMATION,
    "heavy-include": Severity.INFORMATION,
    "forbidden-include": Severity.ERROR,
    "stale-docs": Severity.HINT,
    "unused-exception": Severity.WARNING,
    "unmatched-pattern": Severity.WARNING,
}
# Shown on includemap.toml or a compilation database, and never turned off.
INVALID_SETTINGS = "invalid-settings"
