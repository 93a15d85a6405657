"""What SARIF says of each diagnostic code: a title, what the finding means, and what to do."""

from typing import Any

_DESCRIPTIONS = {
    "include-cycle": (
        "Headers include each other",
        "The include lies on a cycle, so what compiles depends on which header is read first.",
        "Break the cycle with a forward declaration, or move the shared part to a header of its own.",
    ),
    "duplicate-include": (
        "A header is included twice",
        "The file has already included this header, and including it again does nothing.",
        "Remove the second include.",
    ),
    "missing-include": (
        "An included header is gone",
        "The include names a header of the project that the compiler will not find.",
        "Restore the header, or correct the include.",
    ),
    "include-case": (
        "An include has the wrong letter case",
        "The spelling matches a file only if case is ignored, so it fails on a case-sensitive disk.",
        "Spell the path as it is on disk.",
    ),
    "include-backslash": (
        "An include has a backslash",
        "A backslash parts folders only on Windows, so other systems do not find the header.",
        "Write / instead.",
    ),
    "guard-mismatch": (
        "An include guard defines another macro than it tests",
        "The #define does not match its #ifndef, so the guard does not keep the header from being read twice.",
        "Use one name in both lines.",
    ),
    "ambiguous-include": (
        "An include could mean several files",
        "Several files fit the spelling, and no search path says which is meant.",
        "Spell more of the path, set include_paths, or add a compile_commands.json.",
    ),
    "duplicate-guard": (
        "Two headers share an include guard",
        "One translation unit reaches both headers, so whichever comes second is skipped.",
        "Rename one guard.",
    ),
    "missing-guard": (
        "A header has no include guard",
        "The header has declarations outside any guard, and one file reaches it twice.",
        "Add #pragma once, or a guard.",
    ),
    "heavy-include": (
        "An include costs the build much",
        "This line of a header alone brings much code into many translation units.",
        "If forward declarations will do, move the include to the files that need it.",
    ),
    "forbidden-include": (
        "An include breaks an architecture rule",
        "A rule of includemap.toml does not allow this dependency.",
        "Remove the include, or add an exception to the rule.",
    ),
    "stale-docs": (
        "The Doxygen output is out of date",
        "The docs show other includes than the source has.",
        "Run Doxygen again.",
    ),
    "unused-exception": (
        "An exception of a rule excuses nothing",
        "The include that the exception names is gone, or no longer breaks the rule.",
        "Remove the exception from includemap.toml.",
    ),
    "unmatched-pattern": (
        "A pattern of a rule matches nothing",
        "No file matches the pattern, so that part of the rule guards nothing.",
        "Correct the pattern in includemap.toml, or remove it.",
    ),
}


def description_of(code: str) -> dict[str, Any]:
    title, meaning, advice = _DESCRIPTIONS[code]
    setting = f'To turn it off, set {code} = "off" under the severity table of includemap.toml.'
    return {
        "name": code.title().replace("-", ""),
        "shortDescription": {"text": title},
        "fullDescription": {"text": meaning},
        "help": {"text": f"{meaning} {advice} {setting}"},
    }
