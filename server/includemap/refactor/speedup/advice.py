"""What the patch cannot do by itself, and what its steps cost."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from includemap.refactor.speedup.plan import Plan, Unit
from includemap.vfs.messages import percent, some

_MOST_REPEATS = 5
_LEAST_SHARE = 0.01


def repeated_work(
    seconds: Mapping[Unit, float], total: float, label: Callable[[str], str], remedy: str
) -> Iterator[str]:
    """The sources that are compiled several times with equal flags, by the targets that share them."""
    alike: dict[object, list[Unit]] = defaultdict(list)
    for unit in seconds:
        alike[unit.compilation.sources, unit.flags].append(unit)
    shared: dict[tuple[str, ...], list[list[Unit]]] = defaultdict(list)
    for units in alike.values():
        if len(units) > 1:
            shared[tuple(unit.target for unit in units)].append(units)
    wasted = {key: sum(seconds[unit] for units in own for unit in units[1:]) for key, own in shared.items()}
    for targets in sorted(wasted, key=lambda key: -wasted[key])[:_MOST_REPEATS]:
        if wasted[targets] >= _LEAST_SHARE * total:
            sources = [label(units[0].source) for units in shared[targets]]
            verb, them = ("is", "it") if len(sources) == 1 else ("are", "them")
            yield (
                f"{some(sources)} {verb} compiled {len(targets)} times with equal flags, for"
                f" {some(list(dict.fromkeys(targets)))}. The repeats take {wasted[targets]:.1f} s,"
                f" {percent(wasted[targets] / max(total, 0.01))} of the build. Compile {them} once, {remedy}"
            )


def costs(plan: Plan) -> Iterator[str]:
    if plan.precompiled:
        yield (
            "A precompiled header can hide a missing #include. Keep one build without it, or run"
            " `includemap check --select indirect-include`. Run clang-tidy on a build without it too"
        )
        yield (
            "ccache caches a unit with a precompiled header only if `sloppiness = pch_defines,time_macros` is set,"
            " and with Clang only under `-Xclang -fno-pch-timestamp`"
        )
    if plan.batches:
        yield (
            "In a unity build an edit of one source recompiles its whole batch, so it suits CI and clean builds."
            " Give it a build folder of its own, and keep clangd on one without it, since its database lists no source"
        )
