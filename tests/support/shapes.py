"""Generated projects of awkward shapes. Each function gives the files of one, at a size."""

import json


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
