"""What the command line or the editor decides, over the settings."""

from dataclasses import dataclass

from includemap.index.snapshot import Evidence


@dataclass(frozen=True)
class Options:
    evidence: Evidence = Evidence.ALL
    docs: tuple[str, ...] = ()  # replaces discovery
    doc_sets: tuple[str, ...] = ()  # the releases that the user chose
