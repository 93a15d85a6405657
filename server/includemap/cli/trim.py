"""`trim` and `standalone`, which compile the build's units."""

import os
import re
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from includemap.cli.arguments import find_file, path_argument
from includemap.cli.compiling import INTERRUPTED, apply_and_report, build_index, run_editing, running
from includemap.cli.terminal import UsageError, note, print_exactly, print_json, print_lines
from includemap.index.snapshot import Index
from includemap.refactor import journal
from includemap.refactor import standalone as alone
from includemap.refactor.job import Job, trim_job
from includemap.refactor.trim import trimmer
from includemap.refactor.trim.outcome import TrimOutcome, headline, kept_text, message_text, remarks
from includemap.refactor.verifier.halt import Halt, HaltedError
from includemap.vfs.messages import count, printable

_AT_LINE = re.compile(r"(.+):(\d+)")


def trim(arguments: Namespace) -> int:
    if arguments.commit:
        return journal.main(*arguments.commit)
    return run_editing(arguments, _trim)


def _trim(arguments: Namespace, index: Index, halt: Halt) -> int:
    places = [_AT_LINE.fullmatch(one) for one in arguments.paths]
    if any(places) and not all(places):
        raise UsageError("give either lines, as FILE:LINE, or files and folders")
    names = [place[1] for place in places if place] or arguments.paths
    with _job(arguments, index, names, halt) as job:
        outcome = trimmer.trim(job, arguments.public, *(int(place[2]) for place in places if place))
    return apply_and_report(arguments, index, halt, outcome, _report)


def standalone(arguments: Namespace) -> int:
    index = build_index(arguments)
    try:
        with _job(arguments, index, arguments.paths, Halt()) as job:
            tried, failures, caveats = alone.standalone(job)
    except HaltedError:
        return INTERRUPTED
    rows = {index.label(header): message_text(index, error) for header, error in failures.items()}
    if arguments.format == "json":
        listed = [{"path": path, "message": message} for path, message in rows.items()]
        print_json({"failures": listed, "tried": tried, "caveats": caveats})
    else:
        print_lines(f"{path}: {message}" for path, message in rows.items())
        for sentence in (*caveats, f"{len(rows):,} of {count(tried, 'header')} failed to compile alone"):
            note(sentence)
    return 1 if failures else 0


@contextmanager
def _job(arguments: Namespace, index: Index, names: Sequence[str], halt: Halt) -> Iterator[Job]:
    paths = [_path(arguments, index, name) for name in names]
    with running(halt) as progress, trim_job(index, paths, arguments.jobs, halt, progress) as job:
        yield job


def _path(arguments: Namespace, index: Index, name: str) -> str:
    path = path_argument(arguments, name)
    if found := path if os.path.isdir(path) else find_file(index, arguments, name):
        return found
    raise UsageError(f"{printable(name)}: no such file or folder")


def _report(arguments: Namespace, index: Index, outcome: TrimOutcome, is_applied: bool) -> None:
    if arguments.format == "json":
        print_json(_as_json(index, outcome) | {"patch": outcome.patch, "applied": is_applied})
    else:
        print_exactly(outcome.patch)
        for file, line, include, kind, saved in outcome.edits:
            note(f"{index.label(file)}:{line}: {kind} {include}, saving {count(saved, 'line')}")
        for kept in outcome.kept:
            note(f"{index.label(kept.file)}:{kept.line}: {kept_text(index, kept)}")
    for sentence in remarks(index, outcome):
        note(sentence)
    if outcome.spared_public:
        note("--public trims public headers too")
    ending = (
        "" if not outcome.texts else ". Applied" if is_applied else ". Nothing was changed; --apply does that"
    )
    note(headline(outcome) + ending)


def _as_json(index: Index, outcome: TrimOutcome) -> dict[str, object]:
    return {
        "edits": [
            {"path": index.label(file), "line": line, "include": include, "kind": kind, "saved": saved}
            for file, line, include, kind, saved in outcome.edits
        ],
        "repairs": [{"path": index.label(file), "adds": text} for file, text in outcome.repairs],
        "kept": [
            {"path": index.label(one.file), "line": one.line, "reason": kept_text(index, one)}
            for one in outcome.kept
        ],
        "broken": [
            {"path": index.label(unit), "message": message_text(index, error)}
            for unit, error in outcome.broken.items()
        ],
        "not_proven": outcome.not_proven,
        "public": list(map(index.label, outcome.spared_public)),
        "lines_before": outcome.lines_before,
        "lines_after": outcome.lines_after,
        "complete": outcome.is_complete,
        "compiles": outcome.compiles,
    }
