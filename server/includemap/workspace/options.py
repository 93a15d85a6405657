"""What the command line or the editor decides, over the settings."""

from dataclasses import dataclass

from includemap.index.inputs import Scope


@dataclass(frozen=True)
class Options:
    scope: Scope = Scope.ALL
    docs: tuple[str, ...] = ()  # absolute paths; replaces discovery
    doc_sets: tuple[str, ...] = ()  # the releases that the user chose
    databases: tuple[str, ...] = ()  # absolute paths; replaces discovery
    chosen_database: str = ""  # or its folder; comes before those that are found
    viewpoint: str = ""  # a folder below the root, from which paths are shown
