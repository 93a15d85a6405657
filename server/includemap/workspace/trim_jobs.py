"""Makes the job that `trim` and `standalone` run, with the verdicts that earlier runs left."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from includemap.base.disk import DISK
from includemap.base.progress import Progress
from includemap.build.database import read_database
from includemap.index.snapshot import Index
from includemap.trim.halt import Halt
from includemap.trim.job import Job
from includemap.trim.proof.compiler_pool import Verdict
from includemap.workspace import cache
from includemap.workspace.pricing.build_evaluation import commands_of

_MOST_VERDICTS = 50_000
_SAVE_SECONDS = 30  # so that a killed run loses little


@contextmanager
def trim_job(
    index: Index, paths: Sequence[str], jobs: int | None, halt: Halt, progress: Progress
) -> Iterator[Job]:
    name = repr(("verdicts", [root.path for root in index.roots]))
    verdicts: dict[bytes, Verdict] = cache.load(name) or {}
    saved_at = time.monotonic()

    def save() -> None:
        nonlocal saved_at
        cache.store(name, dict(list(islice(reversed(verdicts.copy().items()), _MOST_VERDICTS))[::-1]))
        saved_at = time.monotonic()

    def tell(what: str, done: int, total: int) -> None:
        progress(what, done, total)
        if time.monotonic() > saved_at + _SAVE_SECONDS:
            save()

    others = (read_database(DISK, path, index.roots[-1].path) for path in index.survey.other_databases)
    alternatives = [command for database in others for command in database.commands]
    job = Job(index, commands_of(index), alternatives, paths, verdicts=verdicts, halt=halt, progress=tell)
    try:
        yield replace(job, jobs=jobs) if jobs else job
    finally:
        save()
