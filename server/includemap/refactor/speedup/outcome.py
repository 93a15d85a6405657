"""What `speedup` found, and its forms as JSON and as text. Paths are the user's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from includemap.index.snapshot import Index
from includemap.refactor.speedup.project import Seconds
from includemap.vfs.messages import count, some


class StepKind(StrEnum):
    PRECOMPILED = "pch"
    UNITY = "unity"


class Step(NamedTuple):
    kind: StepKind
    targets: Sequence[str]
    headers: Sequence[str]  # a spelling with its brackets, or a path
    excluded: Mapping[str, str]  # the reason for each source
    seconds_saved: float  # against the build as it is
    batches: Sequence[Sequence[str]] = ()


class Figures(NamedTuple):
    """Of one way to build."""

    clean: Seconds
    edit: Seconds | None  # of the build after an edit of one source
    targets: Mapping[str, float]  # CPU seconds of each one's compiles


@dataclass
class SpeedupOutcome:
    steps: list[Step] = field(default_factory=list)
    before: Figures | None = None  # None if the run was stopped before its first build ended
    with_pch: Figures | None = None  # the patched project's default build
    with_unity: Figures | None = None  # None if there is no unity build
    edited: str = ""  # the source whose edit was timed
    texts: dict[str, tuple[str | None, str]] = field(default_factory=dict)  # old and new; None for a new file
    patch: str = ""
    advice: list[str] = field(default_factory=list)
    basis: dict[str, bytes] = field(default_factory=dict)  # the project's files, as the proof read them
    is_complete: bool = True

    def changed_files(self) -> list[str]:
        """Those that have changed since the proof."""
        return [
            file
            for file, data in self.basis.items()
            if not Path(file).is_file() or Path(file).read_bytes() != data
        ]

    @property
    def figures(self) -> dict[str, Figures | None]:
        return {"before": self.before, "with_pch": self.with_pch, "with_unity": self.with_unity}

    def has(self, kind: StepKind) -> bool:
        return any(step.kind is kind for step in self.steps)


def as_json(index: Index, outcome: SpeedupOutcome) -> dict[str, object]:
    figures = outcome.figures
    before = outcome.before.targets if outcome.before else {}
    return {
        "steps": [
            {
                "kind": step.kind.value,
                "text": step_text(step),
                "targets": list(step.targets),
                "headers": [one if one.startswith("<") else index.label(one) for one in step.headers],
                "excluded": [
                    {"path": index.label(path), "reason": why} for path, why in step.excluded.items()
                ],
                "seconds_saved": round(step.seconds_saved, 2),
                "batches": [list(map(index.label, batch)) for batch in step.batches],
            }
            for step in outcome.steps
        ],
        "seconds": {key: one and round(one.clean.cpu, 2) for key, one in figures.items()},
        "wall_seconds": {key: one and round(one.clean.wall, 2) for key, one in figures.items()},
        "edit": {
            "path": index.label(outcome.edited) if outcome.edited else None,
            "seconds": {key: one and one.edit and round(one.edit.cpu, 2) for key, one in figures.items()},
            "wall_seconds": {
                key: one and one.edit and round(one.edit.wall, 2) for key, one in figures.items()
            },
        },
        "targets": [
            {"name": name} | {key: one and round(one.targets[name], 2) for key, one in figures.items()}
            for name in sorted(before, key=lambda name: -before[name])
        ],
        "patch": outcome.patch,
        "advice": outcome.advice,
        "complete": outcome.is_complete,
    }


def headline(outcome: SpeedupOutcome) -> str:
    stopped = "" if outcome.is_complete else "Stopped early. "
    if not outcome.before or not outcome.steps:
        return stopped + (
            "No step makes this build faster" if outcome.is_complete else "Nothing was proven yet"
        )
    before = outcome.before.clean.cpu
    ways = [
        f"{figures.clean.cpu:.1f} s {how} ({_change(before, figures.clean.cpu)})"
        for kind, figures, how in (
            (StepKind.PRECOMPILED, outcome.with_pch, "with precompiled headers"),
            (StepKind.UNITY, outcome.with_unity, "with -DCMAKE_UNITY_BUILD=ON"),
        )
        if figures and outcome.has(kind)
    ]
    return f"{stopped}A clean build takes {before:.1f} s of CPU time now, {' and '.join(ways)}"


def step_text(step: Step) -> str:
    if step.kind is StepKind.PRECOMPILED:
        what = f"precompile {count(len(step.headers), 'header')}"
    else:
        sources = count(sum(map(len, step.batches)), "source")
        what = f"in a unity build, compile {sources} as {count(len(step.batches), 'unit')}"
    return f"{some(list(step.targets))}: {what}, saving {step.seconds_saved:.1f} s"


def table(outcome: SpeedupOutcome) -> Iterator[str]:
    if not outcome.before:
        return
    yield f"{'':21}{'clean build':>20}{'':8}{'one-file edit':>20}"
    yield f"{'':21}{'CPU':>10}{'wall':>10}{'':8}{'CPU':>10}{'wall':>10}"
    rows = {
        "before": outcome.before,
        "precompiled headers": outcome.with_pch if outcome.has(StepKind.PRECOMPILED) else None,
        "unity build": outcome.with_unity,
    }
    for name, one in rows.items():
        if one:
            change = "" if name == "before" else _change(outcome.before.clean.cpu, one.clean.cpu)
            edit = f"{one.edit.cpu:8.1f} s{one.edit.wall:8.1f} s" if one.edit else ""
            yield f"{name:21}{one.clean.cpu:8.1f} s{one.clean.wall:8.1f} s{change:>8}{edit}".rstrip()


def _change(before: float, after: float) -> str:
    return f"{after / max(before, 0.01) - 1:+.0%}"
