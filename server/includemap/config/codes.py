"""The diagnostic codes, with their default severities and descriptions."""

from enum import StrEnum
from typing import NamedTuple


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

    @property
    def is_failure(self) -> bool:
        """Whether such a finding makes `check` and `review` exit with 1."""
        return self in (Severity.ERROR, Severity.WARNING)


class Code(NamedTuple):
    """The texts are for SARIF, which describes each code once."""

    severity: Severity  # the default
    title: str
    meaning: str
    advice: str


CODES = {
    "include-cycle": Code(
        Severity.WARNING,
        "Headers include each other",
        "The include lies on a cycle, so what compiles depends on which header is read first.",
        "Break the cycle with a forward declaration, or move the shared part to a header of its own.",
    ),
    "duplicate-include": Code(
        Severity.WARNING,
        "A header is included twice",
        "The file has already included this header, and including it again does nothing.",
        "Remove the second include.",
    ),
    "missing-include": Code(
        Severity.WARNING,
        "An included header is gone",
        "The include names a header of the project that the compiler will not find.",
        "Restore the header, or correct the include.",
    ),
    "include-case": Code(
        Severity.WARNING,
        "An include has the wrong letter case",
        "The spelling matches a file only if case is ignored, so it fails on a case-sensitive disk.",
        "Spell the path as it is on disk.",
    ),
    "include-backslash": Code(
        Severity.INFORMATION,
        "An include has a backslash",
        "A backslash separates folders only on Windows, so other systems do not find the header.",
        "Write / instead.",
    ),
    "ambiguous-include": Code(
        Severity.HINT,
        "An include could mean several files",
        "Several files match the spelling, and no search path says which is meant.",
        "Spell more of the path, set include_paths, or add a compile_commands.json.",
    ),
    "duplicate-guard": Code(
        Severity.WARNING,
        "Two headers share an include guard",
        "One translation unit reaches both headers, so whichever comes second is skipped.",
        "Rename one guard.",
    ),
    "missing-guard": Code(
        Severity.INFORMATION,
        "A header has no include guard",
        "The header has declarations outside any guard, and one file reaches it twice.",
        "Add #pragma once, or a guard.",
    ),
    "guard-mismatch": Code(
        Severity.INFORMATION,
        "An include guard defines another macro than it tests",
        "The #define does not match its #ifndef, so the guard does not keep the header from being read twice.",
        "Use one name in both lines.",
    ),
    "heavy-include": Code(
        Severity.INFORMATION,
        "An include is costly",
        "This line of a header alone brings much code into many translation units, and the header can do without.",
        "Remove the include, declare its classes ahead, narrow it, or move it to the files that need it.",
    ),
    "unused-include": Code(
        Severity.HINT,
        "An include is not used",
        "The file uses nothing that the header supplies, in any #if branch.",
        "Remove the include, and include what this file and its includers took through it.",
    ),
    "indirect-include": Code(
        Severity.HINT,
        "A name's header is not included",
        "The file uses a name whose header arrives only through another, which may stop including it.",
        "Include the header.",
    ),
    "forbidden-include": Code(
        Severity.ERROR,
        "An include breaks an architecture rule",
        "A rule of includemap.toml does not allow this dependency.",
        "Remove the include, or add an exception to the rule.",
    ),
    "undeclared-dependency": Code(
        Severity.INFORMATION,
        "A target uses another without depending on it",
        "The header belongs to a target that the includer's target does not depend on.",
        "Link the one target with the other, or remove the include.",
    ),
    "over-budget": Code(
        Severity.WARNING,
        "A budget is exceeded",
        "A header or the whole build weighs more than includemap.toml allows, or a header has too many dependents.",
        "Use a forward declaration or a lighter header, or raise the budget.",
    ),
    "stale-docs": Code(
        Severity.HINT,
        "The Doxygen output is out of date",
        "The docs show other includes than the source has.",
        "Run Doxygen again.",
    ),
    "unused-exception": Code(
        Severity.WARNING,
        "An exception of a rule is not needed",
        "The include that the exception names is gone, or no longer breaks the rule.",
        "Remove the exception from includemap.toml.",
    ),
    "unmatched-pattern": Code(
        Severity.WARNING,
        "A pattern of a rule matches nothing",
        "No file matches the pattern, so that part of the rule guards nothing.",
        "Correct the pattern in includemap.toml, or remove it.",
    ),
}
DEFAULT_SEVERITIES = {name: code.severity for name, code in CODES.items()}
# Shown on includemap.toml or a compilation database, and never turned off.
INVALID_SETTINGS = "invalid-settings"
