"""stale-docs: the docs and the source disagree about a direct include."""

from collections.abc import Iterator

from includemap.checks.finding import Finding, Place, Related, finding_at
from includemap.index.snapshot import Index
from includemap.index.staleness import outdated, staleness

_ADVICE = "Run Doxygen again."


def check(index: Index, file: str) -> Iterator[Finding]:
    added, removed = staleness(index, file)
    if not added and not removed:
        return
    if age := index.memo(outdated):
        if file == age.first:
            message = (
                f"The docs are far behind the sources: the includes of about {age.share:.0%} "
                f"of their files have changed, this one among them. {_ADVICE}"
            )
            yield Finding(Place(file, 1), message, "")
        return
    page = (Related(Place(index.page(file), 1), "The Doxygen page"),) if index.page(file) else ()
    for inclusion in added:
        yield finding_at(
            inclusion, f"The docs do not list this include of {inclusion.spelling}. {_ADVICE}", page
        )
    line = next((directive.line for directive in index.scans[file].directives()), 1)
    for target, spelling in removed:
        name = index.label(target) if target else spelling
        message = f"The docs show an include of {name} that this file no longer has. {_ADVICE}"
        yield Finding(Place(file, line), message, name, page)
