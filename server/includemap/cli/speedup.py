"""`speedup`."""

from argparse import Namespace

from includemap.cli.compiling import apply_and_report, run_editing, running
from includemap.cli.terminal import note, print_exactly, print_json
from includemap.index.snapshot import Index
from includemap.refactor.job import speedup_job
from includemap.refactor.speedup.optimiser import speed_up
from includemap.refactor.speedup.outcome import SpeedupOutcome, as_json, headline, step_text, table
from includemap.refactor.verifier.halt import Halt


def speedup(arguments: Namespace) -> int:
    return run_editing(arguments, _speedup)


def _speedup(arguments: Namespace, index: Index, halt: Halt) -> int:
    with running(halt) as progress:
        outcome = speed_up(speedup_job(index, arguments.jobs, halt, progress), arguments.targets)
    return apply_and_report(arguments, index, halt, outcome, _report)


def _report(arguments: Namespace, index: Index, outcome: SpeedupOutcome, is_applied: bool) -> None:
    if arguments.format == "json":
        print_json(as_json(index, outcome) | {"applied": is_applied})
    else:
        print_exactly(outcome.patch)
        for step in outcome.steps:
            note(step_text(step))
            for source, reason in step.excluded.items():
                note(f"  but not {index.label(source)}: {reason}")
        for line in (*outcome.advice, *table(outcome)):
            note(line)
    ending = (
        ". Applied" if is_applied else ". Nothing was changed; --apply does that" if outcome.texts else ""
    )
    note(headline(outcome) + ending)
