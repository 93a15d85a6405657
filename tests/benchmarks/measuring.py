"""Times today's code, the last release and a peer in the same rounds, and prints the rows of the table."""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HEADING = "| Work | includemap | Last release | To release | Peer | To peer | Target | |\n|---|---|---|---|---|---|---|---|"


class Use(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process


class Pair(NamedTuple):
    """One figure, for both versions."""

    ours: float
    release: float | None = None


class Code(NamedTuple):
    """A version of includemap, with a cache of its own."""

    server: Path  # the folder that holds the package
    cache: Path

    def environment(self, fresh):
        return with_cache(self.cache, fresh) | {"PYTHONPATH": str(self.server)}

    def run(self, root, *words, fresh=True):
        return run([sys.executable, "-m", "includemap", *words], cwd=root, env=self.environment(fresh))


class Bench(NamedTuple):
    folder: Path  # for the inputs
    ours: Code
    release: Code
    rounds: int

    def medians(self, measure, peer=lambda: 0):
        """The peer's median, and then a Pair for each figure that `measure` gives for a version.

        All share each round, so a slow spell of the machine hits them alike.
        """
        peers, *figures = medians(lambda: (peer(), *measure(self.ours), *measure(self.release)), self.rounds)
        half = len(figures) // 2
        return peers, *map(Pair, figures[:half], figures[half:])


def medians(one_round, runs=5):
    """The median of each figure that a round gives."""
    return map(statistics.median, zip(*(one_round() for _ in range(runs)), strict=True))


def with_cache(cache, fresh):
    if fresh:
        shutil.rmtree(cache, ignore_errors=True)
    return os.environ | {"XDG_CACHE_HOME": str(cache)}


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def row(work, pair, peer, target, unit="s"):
    def shown(figure):
        return f"{figure * (1000 if unit == 'ms' else 1):.2f} {unit}"

    ours, release = pair
    before = (shown(release), f"{ours / release:.2f}×") if release else ("", "")
    verdict = "met" if ours / peer <= target else "MISSED"
    cells = (work, shown(ours), *before, shown(peer), f"{ours / peer:.2f}×", f"{target}×", verdict)
    print(f"| {' | '.join(cells)} |", flush=True)


def run(words, **options):
    """A child's peak memory starts from its parent's, so a small process stands between."""
    done = subprocess.run([sys.executable, __file__, *words], capture_output=True, check=True, **options)
    return Use(*map(float, done.stdout.split()))


if __name__ == "__main__":
    began = time.perf_counter()
    done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    # `check` exits with 1 for findings, and so does Python for a crash.
    assert done.returncode in (0, 1) and b"Traceback" not in done.stderr, done.stderr
    print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
