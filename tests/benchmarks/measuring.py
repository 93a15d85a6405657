"""Timing, and the rows of the benchmark's table."""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

RUNS = int(os.environ.get("INCLUDEMAP_BENCH_RUNS", 5))


class Use(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(one_round, runs=RUNS):
    """Of each figure that a round gives. Peers share a round, so a slow spell of the machine hits both."""
    return map(statistics.median, zip(*(one_round() for _ in range(runs)), strict=True))


def row(work, ours, peer, target, unit="s"):
    scale = 1000 if unit == "ms" else 1
    verdict = "met" if ours / peer <= target else "MISSED"
    figures = f"{ours * scale:.2f} {unit} | {peer * scale:.2f} {unit} | {ours / peer:.2f}× | {target}×"
    print(f"| {work} | {figures} | {verdict} |", flush=True)


def run(words, **options):
    """A child's peak memory starts from its parent's, so a small process stands between."""
    out = subprocess.run(
        [sys.executable, __file__, *words], capture_output=True, check=True, **options
    ).stdout
    return Use(*map(float, out.split()))


def with_cache(cache, fresh):
    if fresh:
        shutil.rmtree(cache, ignore_errors=True)
    return os.environ | {"XDG_CACHE_HOME": str(cache)}


def command(root, cache, *words, fresh=True):
    return run([sys.executable, "-m", "includemap", *words], cwd=root, env=with_cache(cache, fresh))


if __name__ == "__main__":
    began = time.perf_counter()
    assert subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL) in (0, 1)
    print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
