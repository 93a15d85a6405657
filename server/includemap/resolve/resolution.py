"""What a request was found to mean. Unresolved is a normal state."""

from collections.abc import Container
from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    FOUND = "found"
    AMBIGUOUS = "ambiguous"
    EXTERNAL = "external"
    COMPUTED = "computed"
    MISSING = "missing"


class Via(StrEnum):
    FOLDER = "the includer's folder"
    DATABASE = "the compiler's search path"
    SETTINGS = "include_paths"
    DOCS = "Doxygen's link"
    SUFFIX = "path suffix"
    GUESS = "the likeliest path suffix"
    MACRO = "a macro, as the build expands it"
    SYSTEM = "a system folder"  # for a quoted name that the project lacks and the compiler will find
    NOTHING = "nothing"


class Resolution(NamedTuple):
    outcome: Outcome
    via: Via = Via.NOTHING
    targets: tuple[str, ...] = ()  # indexed files; several if builds disagree
    candidates: tuple[str, ...] = ()  # if ambiguous, the files that fit; if missing, where the docs had it
    respelled: str = ""  # the spelling in the file's letter case, if the directive has it wrong
    # What search folders outside the workspace give. Such a file is not followed, and is among
    # the targets only while the index holds it for another reason.
    outside: tuple[str, ...] = ()

    def followed(self) -> tuple[str, ...]:
        """The targets that are indexed because of this include."""
        return (
            tuple(file for file in self.targets if file not in self.outside) if self.outside else self.targets
        )

    def joined_to(self, indexed: Container[str]) -> "Resolution":
        """With just those outside files as targets that are indexed."""
        targets = tuple(sorted({*self.followed(), *filter(indexed.__contains__, self.outside)}))
        return self._replace(outcome=Outcome.FOUND if targets else Outcome.EXTERNAL, targets=targets)
