"""include-cycle: the directive lies on a cycle."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from includemap.checks.finding import Finding, chain_notes, finding_at, format_chain
from includemap.index.cycles import Cycle, CycleFinder
from includemap.index.graph import Adjacency
from includemap.index.inclusion import Inclusion
from includemap.index.roles import is_precompiled, is_umbrella
from includemap.index.snapshot import Index
from includemap.vfs.file_kinds import is_body_of, stem
from includemap.vfs.paths import folder_of, is_under

_FORWARD_HEADER = re.compile(r"(?:\bfwd/(?:.*/)?([^/]+)|([^/]+?)[-_.]?[fF]wd)\.\w+$")
_ADVICE = "Break it with a forward declaration, or move the shared part to a header of its own."
_ADVICE_FOR_IMPORTS = (
    "Modules cannot import each other. Move the shared part to a module or partition of its own."
)


class _Step(Enum):
    """How an include takes part in a cycle."""

    HARMFUL = auto()  # unconditional, and ahead of its file's declarations
    CONDITIONAL = auto()  # the same, but under an `#if`
    HARMLESS = auto()  # an idiom that works whichever header is read first, or a guessed target


_ALWAYS = (_Step.HARMFUL,)
_SOMETIMES = (_Step.HARMFUL, _Step.CONDITIONAL)


def check(index: Index, file: str) -> Iterator[Finding]:
    on_cycles = index.graph.edges.component(file)
    if not on_cycles:
        return
    always, sometimes = (index.memo(_edges, on_cycles, steps) for steps in (_ALWAYS, _SOMETIMES))
    for inclusion in index.inclusions(file, lambda resolution: not on_cycles.isdisjoint(resolution.targets)):
        step = _step(index, inclusion)
        if file in inclusion.targets and not inclusion.is_guess:
            yield _self_inclusion(index, inclusion)
        elif step is _Step.HARMFUL and (cycle := _cycle_through(index, always, inclusion)):
            what, advice = (
                ("Import", _ADVICE_FOR_IMPORTS) if inclusion.kind.is_module_import else ("Include", _ADVICE)
            )
            message = f"{what} cycle: {format_chain(index, *cycle)}. {advice}"
            yield finding_at(inclusion, message, chain_notes(index, cycle.nodes))
        elif step is not _Step.HARMLESS and (cycle := _cycle_through(index, sometimes, inclusion)):
            yield from _conditional_cycle(index, inclusion, cycle)


def _cycle_through(index: Index, graph: Adjacency, inclusion: Inclusion) -> Cycle | None:
    component = graph.component(inclusion.includer)
    target = next(filter(component.__contains__, inclusion.targets), None)
    return index.memo(_cycle_finder, graph, component).through(inclusion.includer, target) if target else None


def _step(index: Index, inclusion: Inclusion) -> _Step:
    if inclusion.kind.is_module_import:
        # No order of lines saves a cycle of imports. But under an `#if`, a header may import the module that wraps it.
        return _Step.HARMFUL if inclusion.is_sure and not inclusion.is_guess else _Step.HARMLESS
    if inclusion.is_guess or (inclusion.includer in index.scans and _is_idiom(index, inclusion)):
        return _Step.HARMLESS
    return _Step.HARMFUL if inclusion.is_sure else _Step.CONDITIONAL


def _is_idiom(index: Index, inclusion: Inclusion) -> bool:
    file = inclusion.includer
    code_line = index.scans[file].code_line
    if code_line is None:  # `a.h` declares nothing, so `a.inl` can miss nothing
        is_in_order = any(is_body_of(target, file) for target in inclusion.targets)
    else:
        is_in_order = (inclusion.line or 0) > code_line
    return (
        is_in_order or _is_umbrella_to_part(index, inclusion) or _follows_own_forward_header(index, inclusion)
    )


def _follows_own_forward_header(index: Index, inclusion: Inclusion) -> bool:
    """`a.h` begins with `a_fwd.h` or `fwd/a.h` so that its cycles work in either order."""
    line = index.memo(_forward_header_line, inclusion.includer)
    return line is not None and line < (inclusion.line or 0)


def _forward_header_line(index: Index, file: str) -> int | None:
    for one in index.inclusions(file):
        if (named := _FORWARD_HEADER.search(one.spelling)) and stem(file) in named.groups():
            return one.line
    return None


def _is_umbrella_to_part(index: Index, inclusion: Inclusion) -> bool:
    """Whether an umbrella header includes one of its parts, in a way that is safe if the part includes it back."""
    file, target = inclusion.includer, inclusion.targets[0]
    if not is_umbrella(index, file):
        return False
    if is_precompiled(index, file):
        return True
    if index.scans[file].code_line is None:
        return target not in index.memo(_parts_that_miss_others, file)
    # An umbrella with code of its own is excused only for a direct cycle with a header of its folder.
    return is_under(target, folder_of(file)) and file in index.graph.edges.forward.get(target, ())


def _parts_that_miss_others(index: Index, umbrella: str) -> set[str]:
    """A part that includes its umbrella does not get the parts listed after it, if the umbrella is read first.

    Where most parts include it, that is the project's convention, and the list is kept in an order that works.
    """
    parts = [target for one in index.inclusions(umbrella) if one.is_sure for target in one.targets]
    including = set(parts).intersection(index.graph.edges.backward.get(umbrella, ()))
    return including - {parts[-1]} if 2 * len(including) < len(parts) else set()


def _edges(index: Index, files: frozenset[str], steps: tuple[_Step, ...]) -> Adjacency:
    """The include graph among `files`, with only the includes of the given kinds."""

    def targets(file: str) -> tuple[str, ...]:
        inclusions = index.inclusions(file, lambda resolution: not files.isdisjoint(resolution.targets))
        passing = (target for one in inclusions if _step(index, one) in steps for target in one.targets)
        return tuple(dict.fromkeys(filter(files.__contains__, passing)))

    return Adjacency().updated({file: targets(file) for file in sorted(files)})


def _cycle_finder(index: Index, graph: Adjacency, component: frozenset[str]) -> CycleFinder:
    return CycleFinder(graph.among(component))


def _self_inclusion(index: Index, inclusion: Inclusion) -> Finding:
    related = chain_notes(index, [inclusion.includer] * 2)
    if inclusion.kind.is_module_import:
        message = "This file imports itself. Remove this import."
        return finding_at(inclusion, message, related, is_hint=not inclusion.is_sure)
    if inclusion.is_sure:
        return finding_at(inclusion, "This file includes itself. Remove this include.", related)
    message = "This file includes itself in some configurations. Remove this include unless that is meant."
    return finding_at(inclusion, message, related, is_hint=True)


def _conditional_cycle(index: Index, inclusion: Inclusion, cycle: Cycle) -> Iterator[Finding]:
    """Reported only if exactly one include is conditional: several conditions may exclude each other."""
    files = cycle.nodes
    steps = [inclusion, *filter(None, map(index.hop, files[1:], files[2:]))]
    if sum(not step.is_sure for step in steps) == 1:
        message = (
            f"Include cycle in some configurations: {format_chain(index, *cycle)}. "
            "If one of them is built, break the cycle with a forward declaration."
        )
        yield finding_at(inclusion, message, chain_notes(index, files), is_hint=True)
