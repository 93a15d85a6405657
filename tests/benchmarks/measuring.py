"""Timing, and the rows of the benchmark's table."""

import os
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
    began = time.perf_counter()
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 1), words
    return Use(time.perf_counter() - began, usage.ru_maxrss / 1024)


def with_cache(cache, fresh):
    if fresh:
        shutil.rmtree(cache, ignore_errors=True)
    return os.environ | {"XDG_CACHE_HOME": str(cache)}


def command(root, cache, *words, fresh=True):
    return run([sys.executable, "-m", "includemap", *words], cwd=root, env=with_cache(cache, fresh))
