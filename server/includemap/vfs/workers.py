"""Runs many small jobs in worker processes, or here if they are too few to pay for that.

A worker is a plain child on a pair of pipes of its own. So its death shows as the end of a pipe, it ends when we
do, and it inherits neither the editor's pipes nor the terminal's Ctrl-C.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, TypeVar

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_Process = subprocess.Popen[bytes]
WORKER_FLAG = "--worker"
_MIN_JOBS_FOR_PROCESSES = 500
_MIN_BACKGROUND_JOBS = 40
_HELPER_DELAY_SECONDS = 0.05  # work that is over sooner starts no process
_START_SECONDS = 10.0
_BACKGROUND_NICENESS = 10
_MAX_PROCESSES = 8
_MAX_BATCH = 400
# -P keeps the current folder, which may be the workspace, off the module path. The arguments are our own path.
_PROGRAM = (
    "-P",
    "-c",
    "import sys; sys.path[:] = sys.argv[1:]; from includemap.vfs.worker import work; work()",
)


class Workers:
    """Its processes start when first needed, and end when the `with` block does."""

    def __init__(self, is_background: bool = False) -> None:
        """Background work has a low priority, and leaves this process's interpreter to others."""
        self._is_background = is_background
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._size = min(cores, _MAX_PROCESSES)
        self._processes: list[_Process] = []
        self._idle: queue.SimpleQueue[_Process] = queue.SimpleQueue()
        self._threads: ThreadPoolExecutor | None = None  # one for each process, to wait on its pipe
        self._starts: list[Future[Any]] = []
        self._ended = threading.Event()
        self._starting = threading.Lock()  # so that no process starts once the others have been ended

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self._ended.set()
        if sys.platform == "win32":
            # Under Wine, a process that is killed as it starts leaves its console behind, with our pipes open.
            wait(self._starts, _START_SECONDS)
        if self._threads:
            self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.kill()
        if self._threads:
            self._threads.shutdown()
        for process in self._processes:
            with suppress(OSError), process:  # closes its pipes, and waits for it
                pass

    def prepare(self, function: Callable[..., object]) -> None:
        """Starts the processes ahead of their first job, and has each import the function."""
        if self._size == 1 or self._threads:
            return
        with suppress(OSError):
            for _ in range(self._size):
                self._processes.append(process := _start(self._is_background))
                self._idle.put(process)
        if self._processes:
            self._threads = ThreadPoolExecutor(len(self._processes), "worker")
            self._starts = [self._threads.submit(self._ask_a_worker, function, ()) for _ in self._processes]

    def map(self, function: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> Iterator[_Result]:
        """The results in order. Workers begin at once, and the caller may do other things meanwhile."""
        is_worth_it = len(jobs) >= (_MIN_BACKGROUND_JOBS if self._is_background else _MIN_JOBS_FOR_PROCESSES)
        if is_worth_it:
            self.prepare(function)
        if not is_worth_it or not self._threads:
            return map(function, jobs)
        batches = _batches(jobs, min(_MAX_BATCH, len(jobs) // (8 * self._size) + 1))
        replies = self._threads.map(partial(self._ask_a_worker, function), batches)
        # If a worker has died, or a job fails there, the batch is done here.
        return chain.from_iterable(
            map(function, batch) if reply is None else reply
            for batch, reply in zip(batches, replies, strict=True)
        )

    def map_slow(self, function: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> Iterator[_Result]:
        """For jobs so slow that even a few are worth more cores. This process works too, and never waits."""
        helpers = min(self._size, len(jobs) // 2) - 1
        if len(jobs) >= _MIN_JOBS_FOR_PROCESSES or helpers < 1 or self._threads or self._is_background:
            yield from self.map(function, jobs)
            return
        threads = self._threads = ThreadPoolExecutor(helpers, "worker")
        self._starts = [threads.submit(self._start_helper, function) for _ in range(helpers)]
        batches = _batches(jobs, len(jobs) // (16 * self._size) + 1)
        replies = [threads.submit(self._ask_a_worker, function, batch) for batch in batches]
        unvisited, done_here = enumerate(replies), {}
        for at, reply in enumerate(replies):
            for other, untaken in () if reply.done() else unvisited:
                if untaken.cancel():
                    done_here[other] = list(map(function, batches[other]))
                if reply.done():
                    break
            # With nothing else left, it is quicker to do a batch again than to wait for a worker's cold caches.
            results = done_here.pop(at) if reply.cancelled() else reply.result() if reply.done() else None
            yield from map(function, batches[at]) if results is None else results

    def _start_helper(self, function: Callable[[_Job], _Result]) -> None:
        """Returns once the process has imported the function, so that it takes no job before it can run one."""
        self._ended.wait(_HELPER_DELAY_SECONDS)
        with self._starting:
            if self._ended.is_set():
                return
            self._processes.append(process := _start(self._is_background))
            self._idle.put(process)
        self._ask_a_worker(function, ())

    def _ask_a_worker(
        self, function: Callable[[_Job], _Result], batch: Sequence[_Job]
    ) -> list[_Result] | None:
        try:
            process = self._idle.get_nowait()
        except queue.Empty:  # it could not be started
            return None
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


def _batches(jobs: Sequence[_Job], size: int) -> list[Sequence[_Job]]:
    return [jobs[start : start + size] for start in range(0, len(jobs), size)]


def _start(is_background: bool) -> _Process:
    # In the self-contained program, sys.executable is that program, and no Python.
    is_frozen = getattr(sys, "frozen", False)
    priority = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) if is_background else 0
    process = subprocess.Popen(
        [sys.executable, *([WORKER_FLAG] if is_frozen else [*_PROGRAM, *filter(None, sys.path)])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        process_group=0,  # in a session of its own, Linux would ignore its priority
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) | priority,
    )
    if is_background and sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, _BACKGROUND_NICENESS)
    return process
