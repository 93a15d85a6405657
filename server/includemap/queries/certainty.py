"""For which files the search path is known, and not inferred."""

from includemap.index.snapshot import Index


def has_known_search(index: Index, file: str) -> bool:
    """Whether every unit that reads the file has a command, and every flag of those was understood."""
    builds = index.builds_reaching(file)
    return (
        bool(builds)
        and not builds & index.survey.rules.builds.partly_known
        and file not in index.memo(_read_unbuilt)
    )


def _read_unbuilt(index: Index) -> set[str]:
    """What the units that no database lists read. They belong to another configuration."""
    return index.graph.pulls_in(unit for unit in index.graph.units if not index.builds_reaching(unit))
