"""Runs many small jobs in worker processes, or here if they are too few to pay for that.

A worker is a plain child on a pair of pipes of its own. So its death shows as the end of a pipe, it ends when we
do, and it inherits neither the editor's pipes nor the terminal's Ctrl-C.
"""

import os
import pickle
import queue
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import TypeVar

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_Process = subprocess.Popen[bytes]
WORKER_FLAG = "--worker"
_WORTH_PROCESSES = 500
_MOST_PROCESSES = 8
_LARGEST_BATCH = 400
# -P keeps the current folder, which may be the workspace, off the module path. The arguments are our own path.
_PROGRAM = (
    "-P",
    "-c",
    "import sys; sys.path[:] = sys.argv[1:]; from includemap.workspace.worker import work; work()",
)


class Workers:
    """Its processes start when first needed, and end when the `with` block does."""

    def __init__(self) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._size = min(cores, _MOST_PROCESSES)
        self._processes: list[_Process] = []
        self._idle: queue.SimpleQueue[_Process] = queue.SimpleQueue()
        self._threads: ThreadPoolExecutor | None = None  # one for each process, to wait on its pipe

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        if self._threads:
            self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.kill()
        if self._threads:
            self._threads.shutdown()
        for process in self._processes:
            with suppress(OSError), process:  # closes its pipes, and waits for it
                pass

    def prepare(self) -> None:
        """Starts the processes ahead of their first job."""
        if self._size == 1 or self._threads:
            return
        with suppress(OSError):
            for _ in range(self._size):
                self._processes.append(process := _start())
                self._idle.put(process)
        if self._processes:
            self._threads = ThreadPoolExecutor(len(self._processes), "worker")

    def map(self, function: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> Iterator[_Result]:
        """The results in order. Workers begin at once, and the caller may do other things meanwhile."""
        if len(jobs) >= _WORTH_PROCESSES:
            self.prepare()
        if len(jobs) < _WORTH_PROCESSES or not self._threads:
            return map(function, jobs)
        size = min(_LARGEST_BATCH, len(jobs) // (8 * self._size) + 1)
        batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
        replies = self._threads.map(partial(self._ask_a_worker, function), batches)
        # If a worker has died, or a job fails there, the batch is done here.
        return chain.from_iterable(
            map(function, batch) if reply is None else reply
            for batch, reply in zip(batches, replies, strict=True)
        )

    def _ask_a_worker(
        self, function: Callable[[_Job], _Result], batch: Sequence[_Job]
    ) -> list[_Result] | None:
        process = self._idle.get()
        assert process.stdin and process.stdout
        try:
            pickle.dump((function, batch), process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            results: list[_Result] = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            process.kill()
            return None
        finally:
            self._idle.put(process)
        return results


def _start() -> _Process:
    # In the self-contained program, sys.executable is that program, and no Python.
    is_frozen = getattr(sys, "frozen", False)
    return subprocess.Popen(
        [sys.executable, *([WORKER_FLAG] if is_frozen else [*_PROGRAM, *filter(None, sys.path)])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
