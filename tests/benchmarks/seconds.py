"""Compares the estimated seconds of an include with the compiler's CPU time.

Usage: seconds.py ROOT DATABASE

A needed include cannot be deleted, so this adds one: a header is put at the top of a few units, and the time that they
gain is what that line costs.
"""

import os
import resource
import subprocess
import sys
import tempfile

from includemap.build.stored_times import store_unit_times
from includemap.build.trust import Trust
from includemap.cost.evaluation import commands_of
from includemap.cost.seconds import seconds_of
from includemap.cost.unit_store import UnitStore
from includemap.index.inputs import Options
from includemap.vfs.disk import DISK
from includemap.workspace.batch_costs import BatchCosts
from includemap.workspace.indexer import Indexer

HEADERS = ("fstream", "functional", "future", "random", "regex")
UNITS = 3


def compile_seconds(command, text=None):
    with tempfile.TemporaryDirectory() as folder:
        source = f"{folder}/unit.cpp"
        with open(source, "w") as file:
            file.write(text or f'#include "{command.unit}"\n')
        words = [source if word == command.unit else word for word in command.arguments]
        words[words.index("-o") + 1] = f"{folder}/unit.o"
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([command.driver, "-w", *words], cwd=command.directory, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(root, database):
    indexer, trust = Indexer([root], Options(databases=(database,))), Trust((root,))
    index = indexer.load()
    times = {command: compile_seconds(command) for command in commands_of(index)}
    store_unit_times(times.items())
    index = BatchCosts(indexer, index, trust).with_totals(times=True)
    store = UnitStore(DISK, trust, "benchmark")
    # In a quick unit the difference is not lost in the noise. The very quickest have hardly any code.
    units = sorted(times, key=times.get)[len(times) // 4 :][:UNITS]
    plain = sum(min(times[one], compile_seconds(one)) for one in units)
    print(f"{len(times)} units, {sum(times.values()):.1f} s, {index.build.totals.lines:,} lines")
    for header in HEADERS:
        texts = {one: f'#include <{header}>\n#include "{one.unit}"\n' for one in units}
        lines = sum(
            store.extra_unit(one._replace(unit=f"{root}/unit.cpp"), text).lines
            - store.preprocessed(one).lines
            for one, text in texts.items()
        )
        real = sum(compile_seconds(one, text) for one, text in texts.items()) - plain
        print(
            f"<{header}>: {lines:,} lines, estimated {seconds_of(index, lines):.2f} s, measured {real:.2f} s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        main(*map(os.path.realpath, sys.argv[1:]))
