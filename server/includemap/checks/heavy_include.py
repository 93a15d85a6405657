"""heavy-include: one line of a header brings much code into many translation units, and need not."""

from collections.abc import Iterator
from math import inf

from includemap.checks.finding import Finding, finding_at
from includemap.cost.includes import Share, changeable_lines
from includemap.cost.wording import absent_headers
from includemap.index.inclusion import Inclusion
from includemap.index.roles import is_precompiled, is_umbrella
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_unit
from includemap.vfs.messages import some

# With no threshold in the settings: the worst few lines, of those that cost enough to be worth a look.
_MOST_FINDINGS = 5
_LEAST = Share(lines=25_000, units=3, fraction=0.005)
_MOST_PARSED_FOR_HINTS = 300  # files; more would add seconds to a `check` that did not ask for them


def is_enabled(index: Index) -> bool:
    """Whether the check is on, so that the costs of the whole build are needed."""
    return any("heavy-include" not in root.settings.codes_off for root in index.roots)


def files_to_read(index: Index, is_selected: bool = True) -> list[str]:
    """Those whose names the check needs. In most projects there are none."""
    files = list(index.memo(_heavy_lines))
    hinted = [] if is_selected else [file for file in files if _is_hint(index, file)]
    is_too_slow = len(index.graph.pulls_in(hinted)) > _MOST_PARSED_FOR_HINTS
    return [file for file in files if not (is_too_slow and file in hinted)]


def _is_hint(index: Index, file: str) -> bool:
    """With no database the ranking rests on a guess at the build."""
    settings, totals = index.settings_for(file), index.build.totals
    is_asked_for = settings.heavy_include_threshold or "heavy-include" in settings.severity
    return bool(totals and totals.is_all_view and not is_asked_for)


def check(index: Index, file: str) -> Iterator[Finding]:
    build_costs = index.build.totals
    for inclusion, share in index.memo(_heavy_lines).get(file, ()):
        settings, remedy = index.settings_for(file), _remedy(index, inclusion)
        # A threshold is a limit that the project has set itself, so it holds whatever the line is for.
        if not remedy and not settings.heavy_include_threshold:
            continue
        message = (
            f"This line alone costs the build {share.text(bool(build_costs and build_costs.is_estimate))}. "
            + (
                remedy
                or "That is past heavy_include_threshold. Move the code that needs it out of the header."
            )
        )
        yield finding_at(inclusion, message, is_hint=_is_hint(index, file))


def _remedy(index: Index, inclusion: Inclusion) -> str:
    """Empty if the names show nothing to do."""
    if inclusion.includer not in index.names.asked:
        return ""
    from includemap.index.include_uses import Need, use_of

    need, names = use_of(index, inclusion)
    if need is Need.NOTHING:
        return "This header uses nothing from it. Remove it, or move it to the files that need it."
    if need is Need.POINTER:
        instead = "Declare the class ahead" if names[0].file else "Include <iosfwd> here"
        words = some([one.word for one in names])
        return f"This header uses {words} only by pointer. {instead}, and move the line to the files that need it."
    if inclusion.condition or is_umbrella(index, inclusion.includer):
        return ""
    if inclusion.spelling in index.names.library_umbrellas:
        return "It lists many of a library's headers. Narrow it to those that this header uses."
    parts = {one.file for one in names}
    if parts and len(inclusion.targets) == 1 and is_umbrella(index, target := inclusion.targets[0]):
        listed = index.graph.edges.forward.get(target, ())
        if parts.issubset(listed) and 2 * len(parts) <= len(listed):
            return f"This header uses only {some(sorted(map(index.label, parts)))} of it. Narrow it to that."
    return ""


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
