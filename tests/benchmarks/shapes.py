"""Whether ten times the files of an awkward shape cost about ten times as much."""

import shutil

from benchmarks.measuring import row
from support.projects import write_files
from support.shapes import exceptions, outside_folders, ring, shared_guard, umbrella

FEW = 2000
SHAPES = {
    "in a ring": (ring, "check"),
    "around an umbrella header": (umbrella, "check"),
    "around it, for `includes` of that header": (umbrella, "includes", "lib/all.h"),
    "under a shared guard": (shared_guard, "check"),
    "under it, for `impact` of one of them": (shared_guard, "impact", "m1/config.h"),
    "in outside `-I` folders": (outside_folders, "check"),
    "under an `acyclic` rule with exceptions": (exceptions, "check"),
}


def shapes(bench):
    folder = bench.folder / "shapes"
    for name, (shape, *words) in SHAPES.items():
        shutil.rmtree(folder, ignore_errors=True)
        roots = {size: folder / str(size) / "project" for size in (20, FEW, 10 * FEW)}
        for size, root in roots.items():
            write_files(root, shape(size))

        def measure(code, roots=roots, words=words):
            start_up, *uses = (code.run(root, *words) for root in roots.values())
            return [figure - fixed for use in uses for figure, fixed in zip(use, start_up, strict=True)]

        _, few_time, few_memory, many_time, many_memory = bench.medians(measure)
        row(f"Ten times the files {name}: time", many_time, few_time.ours, 15)
        row("The same: memory", many_memory, few_memory.ours, 15, "MB")
