"""Runs many small jobs in worker processes, or here if they are too few to pay for that."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_WORTH_PROCESSES = 500
_MOST_PROCESSES = 8
_LARGEST_BATCH = 400


def _start_worker() -> None:
    import multiprocessing

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _load_scanner() -> None:
    import_module("includemap.workspace.scan_store")


class Workers:
    """Its processes start when first needed, and end when the `with` block does."""

    def __init__(self) -> None:
        self._pool: Executor | None = None
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._size = min(cores, _MOST_PROCESSES)

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(wait=False, cancel_futures=True)

    def prepare(self) -> None:
        """Starts the processes ahead of their first job."""
        if self._size == 1:
            return
        from concurrent.futures import BrokenExecutor

        with suppress(BrokenExecutor, OSError):
            for _ in range(self._size):
                self._started().submit(_load_scanner)

    def map(self, function: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> Iterator[_Result]:
        """The results in order. Workers begin at once, and the caller may do other things meanwhile."""
        if self._size == 1 or len(jobs) < _WORTH_PROCESSES:
            return map(function, jobs)
        from concurrent.futures import BrokenExecutor

        results: Iterator[_Result] = iter(())
        with suppress(BrokenExecutor, OSError):
            batch = min(_LARGEST_BATCH, len(jobs) // (8 * self._size) + 1)
            results = self._started().map(function, jobs, chunksize=batch)
            threading.Thread(target=self._unblock_after_a_death, daemon=True).start()

        def completed() -> Iterator[_Result]:
            done = 0
            with suppress(BrokenExecutor):
                for result in results:
                    done += 1
                    yield result
            # If a worker was killed, or none may start here, the work still gets done.
            yield from map(function, jobs[done:])

        return completed()

    def _unblock_after_a_death(self) -> None:
        """A worker killed halfway through a result leaves the pool reading the rest for ever."""
        from multiprocessing.connection import wait

        pool: Any = self._pool
        with suppress(AttributeError, OSError, ValueError):  # the pool may have ended by itself
            processes, results = list(pool._processes.values()), pool._result_queue
            wait([process.sentinel for process in processes])
            # The read ends, and the pool reports itself broken, once nothing can write to it.
            if self._pool:
                for process in processes:
                    process.kill()
                results._writer.close()

    def _started(self) -> "Executor":
        if not self._pool:
            import multiprocessing
            from concurrent.futures import ProcessPoolExecutor

            # Keeps the current folder, which may be the workspace, off a worker's module path.
            os.environ["PYTHONSAFEPATH"] = "1"
            self._pool = ProcessPoolExecutor(self._size, multiprocessing.get_context("spawn"), _start_worker)
        return self._pool
