"""Holds the build view against the compiler: PYTHONPATH=tests python tests/benchmarks/build_accuracy.py ROOT

It deletes lines for a moment to see what that saves, so give it a scratch copy with a compilation database.
"""

import os
import random
import re
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from includemap.build.trust import Trust
from includemap.cost.evaluation import commands_of
from includemap.features.costliest import costliest
from includemap.index.build_costs import UnitGraph, UnitSavings
from includemap.workspace.batch_costs import BatchCosts
from includemap.workspace.indexer import Indexer
from support.compilers import code_lines, entered, preprocessed

SIZED = 100  # units whose lines are counted
TRIED = 25  # readers of a line, in which it is deleted
pool = ThreadPoolExecutor(os.cpu_count())


class Compiler:
    def __init__(self, stubs):
        self._stubs = stubs  # empty headers that stand for the absent ones

    def _prerequisites(self, command):
        names = re.split(r"(?:\s|\\\n)+", preprocessed(command, "-M", "-MG", may_fail=True))[1:]
        return {name: os.path.realpath(os.path.join(command.directory, name)) for name in names if name}

    def files(self, command):
        """By the line markers of -E, or by -M -MG for a unit that needs an absent header."""
        if marked := preprocessed(command):
            return set(entered(command, marked))
        return set(filter(os.path.isfile, self._prerequisites(command).values()))

    def lines(self, command):
        if (text := preprocessed(command, "-P", f"-idirafter{self._stubs}")) is None:
            for name, path in self._prerequisites(command).items():
                if not os.path.isfile(path) and ".." not in name and not os.path.isabs(name):
                    Path(self._stubs, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(self._stubs, name).touch()
            text = preprocessed(command, "-P", f"-idirafter{self._stubs}", may_fail=True)
        return code_lines(text)


@contextmanager
def without_line(path, line):
    aside = path.rename(f"{path}.aside")  # a scratch copy may be made of hard links
    lines = aside.read_bytes().split(b"\n")
    path.write_bytes(b"\n".join([*lines[: line - 1], b"", *lines[line:]]))
    try:
        yield
    finally:
        aside.replace(path)


def compare_files(compiler, preprocessed):
    same = 0
    for (command, unit), files in zip(
        preprocessed.items(), pool.map(compiler.files, preprocessed), strict=True
    ):
        if difference := files ^ set(unit.files):
            print(f"  {command.unit}: {len(difference)} differ, such as {min(difference)}")
        same += not difference
    print(f"files: equal in {same} of {len(preprocessed)} units", flush=True)


def compare_lines(compiler, preprocessed):
    sample = random.Random(0).sample(list(preprocessed), min(SIZED, len(preprocessed)))
    errors = [
        abs(preprocessed[command].lines - lines) / max(1, lines)
        for command, lines in zip(sample, pool.map(compiler.lines, sample), strict=True)
    ]
    for command, error in zip(sample, errors, strict=True):
        if error > 0.1:
            print(f"  {command.unit}: {preprocessed[command].lines:,} lines are {error:.0%} off")
    within = f"{sum(error <= 0.1 for error in errors)} of {len(errors)}"
    print(
        f"lines: {within} within 10%; median {statistics.median(errors):.1%}, worst {max(errors):.1%}",
        flush=True,
    )


def compare_savings(compiler, preprocessed, lines):
    """A line's figure is a sum over units, so a sample of them is held against its part of the sum."""
    close = 0
    for inclusion, *_ in lines:
        place = (inclusion.includer, inclusion.line)
        readers = [command for command, unit in preprocessed.items() if place[0] in unit.files]
        sample = random.Random(0).sample(readers, min(TRIED, len(readers)))
        savings = (UnitSavings.of(UnitGraph.of(preprocessed[command])) for command in sample)
        said = sum(saved for one in savings for edge, saved in one.by_line() if edge[:2] == place)
        before = sum(pool.map(compiler.lines, sample))
        with without_line(Path(place[0]), place[1]):
            saved = before - sum(pool.map(compiler.lines, sample))
        close += abs(said - saved) <= 0.15 * saved
        print(
            f"  {place[0]}:{place[1]}: said {said:,}, saved {saved:,} in {len(sample)} of {len(readers)} readers"
        )
    print(f"top: {close} of the first {len(lines)} within 15%")


def main(root):
    indexer = Indexer([root])
    batch_costs = BatchCosts(indexer, indexer.load(), Trust((root,)))
    index = batch_costs.with_totals()
    preprocessed = dict(zip(commands_of(index), batch_costs.preprocess(), strict=True))
    with tempfile.TemporaryDirectory() as stubs:
        compiler = Compiler(stubs)
        compare_files(compiler, preprocessed)
        compare_lines(compiler, preprocessed)
        compare_savings(compiler, preprocessed, costliest(index, "build", 10).lines)


if __name__ == "__main__":
    main(os.path.realpath(sys.argv[1]))
