"""Generated projects of awkward shapes, to see that ten times the files cost about ten times as much."""

import json
import shutil

from benchmarks.measuring import command, medians, row
from support.projects import write_files

FEW = 2000


def ring(size):
    files = {f"d{n % 50}/h{n}.h": f'#pragma once\n#include "h{(n + 1) % size}.h"\n' for n in range(size)}
    return files | {"main.cpp": '#include "h0.h"\n'}


def umbrella(size):
    files = {f"lib/h{n}.h": '#pragma once\n#include "all.h"\nint x;\n' for n in range(size)}
    parts = "".join(f'#include "h{n}.h"\n' for n in range(size))
    return files | {"lib/all.h": f"#pragma once\n{parts}", "main.cpp": '#include "lib/all.h"\n'}


def shared_guard(size):
    files = {f"m{n}/config.h": "#ifndef CONFIG_H\n#define CONFIG_H\n#endif\n" for n in range(size // 2)}
    return files | {f"m{n}/main.cpp": '#include "config.h"\n' for n in range(size // 2)}


def outside_folders(size):
    numbers = range(size // 10)
    files = {f"../sdk{n}/lib{n}.h": "" for n in numbers} | {
        f"u{n}.cpp": f"#include <lib{n}.h>\n" for n in numbers
    }
    flags = "".join(f"-I../sdk{n}\n" for n in numbers)
    return files | {"compile_flags.txt": flags}


def exceptions(size):
    files = {f"{'ab'[n % 2]}/h{n}.h": f'#include "../{"ba"[n % 2]}/base.h"\n' for n in range(size)}
    edges = [f'{{ from = "b/h{n}.h", to = "a/base.h" }}' for n in range(1, size // 10, 2)]
    rule = f'[[rules]]\nname = "r"\nreason = "r"\nacyclic = {json.dumps(["a/", "b/"])}\n'
    return files | {
        "a/base.h": "",
        "b/base.h": "",
        "includemap.toml": f"{rule}exceptions = [{', '.join(edges)}]",
    }


SHAPES = {
    "in a ring": ring,
    "around an umbrella header": umbrella,
    "under a shared guard": shared_guard,
    "in outside `-I` folders": outside_folders,
    "under an `acyclic` rule with exceptions": exceptions,
}


def shapes(folder):
    for name, shape in SHAPES.items():
        shutil.rmtree(folder / "shapes", ignore_errors=True)
        roots = {size: folder / "shapes" / str(size) / "project" for size in (20, FEW, 10 * FEW)}
        for size, root in roots.items():
            write_files(root, shape(size))

        def one_round(roots=roots):
            start_up, *uses = (command(root, folder / "cache", "check") for root in roots.values())
            return [figure - fixed for use in uses for figure, fixed in zip(use, start_up, strict=True)]

        few_time, few_memory, many_time, many_memory = medians(one_round)
        row(f"Ten times the files {name}: time", many_time, few_time, 15)
        row("The same: memory", many_memory, few_memory, 15, "MB")
