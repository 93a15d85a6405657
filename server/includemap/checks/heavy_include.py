"""heavy-include: one line of a header brings much code into many translation units."""

from collections.abc import Iterator
from math import inf

from includemap.checks.finding import Finding, finding_at
from includemap.cost.includes import Share, changeable_lines
from includemap.cost.wording import absent_headers
from includemap.index.inclusion import Inclusion
from includemap.index.roles import is_precompiled, is_umbrella
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_unit

# With no threshold in the settings: the worst few lines, of those that cost enough to be worth a look.
_MOST_FINDINGS = 5
_LEAST = Share(lines=25_000, units=3, fraction=0.005)


def is_enabled(index: Index) -> bool:
    """Whether the check is on, so that the costs of the whole build are needed."""
    return any("heavy-include" not in root.settings.codes_off for root in index.roots)


def check(index: Index, file: str) -> Iterator[Finding]:
    build_costs = index.build.totals
    for inclusion, share in index.memo(_heavy_lines).get(file, ()):
        settings = index.settings_for(file)
        is_asked_for = settings.heavy_include_threshold or "heavy-include" in settings.severity
        message = (
            f"This line alone costs the build {share.text(bool(build_costs and build_costs.is_estimate))}. "
            "If forward declarations will do, move it to the files that need it."
        )
        # With no database the ranking rests on a guess at the build.
        yield finding_at(
            inclusion, message, is_hint=bool(build_costs and build_costs.is_all_view and not is_asked_for)
        )


def _heavy_lines(index: Index) -> dict[str, list[tuple[Inclusion, Share]]]:
    build_costs = index.build.totals
    if not build_costs:
        return {}
    default_threshold = max(_LEAST.lines, _LEAST.fraction * build_costs.lines)
    thresholds = (root.settings.heavy_include_threshold for root in index.roots)
    lowest_threshold = min(filter(None, thresholds), default=inf)
    heavy: dict[str, list[tuple[Inclusion, Share]]] = {}
    slots_left = 0 if absent_headers(index) else _MOST_FINDINGS
    for inclusion, target, share in changeable_lines(index):
        if share.lines < min(lowest_threshold, default_threshold if slots_left else inf):
            break
        if is_unit(inclusion.includer) or _is_meant_to_be_heavy(index, inclusion.includer, target):
            continue
        # With no database, nothing says how many units take a line that has a condition.
        if build_costs.is_all_view and (inclusion.condition or inclusion.is_guess):
            continue
        if threshold := index.settings_for(inclusion.includer).heavy_include_threshold:
            is_heavy = share.lines >= threshold
        else:
            is_heavy = slots_left > 0 and share.lines >= default_threshold and share.units >= _LEAST.units
            slots_left -= is_heavy
        if is_heavy:
            heavy.setdefault(inclusion.includer, []).append((inclusion, share))
    return heavy


def _is_meant_to_be_heavy(index: Index, includer: str, target: str) -> bool:
    """A precompiled header may include anything, and an umbrella header the project's own headers."""
    return is_precompiled(index, includer) or (bool(index.root_of(target)) and is_umbrella(index, includer))
