"""Measures includemap through real LSP sessions, beside clangd and ripgrep in the same run.

usage: bench.py [armnn] [linux] [commands] [build] [review] [copies] [scale]
The inputs are unpacked into a temporary folder, or kept in $INCLUDEMAP_BENCH_FOLDER.
"""

import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil

from benchmarks.measuring import command, medians, row, timed, with_cache
from benchmarks.reviews import reviews
from benchmarks.shapes import shapes
from benchmarks.units import armnn_database, linux_database, units
from support.client import Client, uri
from support.corpora import REPOSITORY, unpack

SUPPORT = "src/backends/cl/ClLayerSupport.hpp"
CLANGD = ("clangd-19", "--background-index=false", "--log=error")
RIPGREP = ("rg", "--no-ignore", "-n", "-tc", "-tcpp", r"^\s*#\s*include")
PROGRAM = (REPOSITORY / "build/program/includemap/includemap", "serve")
PARTIAL = "partial"
THINKING_SECONDS = 1  # between one file and the next


def include_lines(text):
    return [number for number, line in enumerate(text.split("\n"), 1) if re.match(r'#include [<"]', line)]


def megabytes(client, field):
    status = Path(f"/proc/{client.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


def server(root, cache, fresh):
    return Client(root, env=with_cache(cache, fresh))


def wait_until_idle(client):
    """The cache is written after the index is announced."""
    process = psutil.Process(client.process.pid)
    while process.cpu_percent(0.2) > 5:
        pass


def launch_to_hover(start, file):
    began = time.perf_counter()
    with start() as client:
        client.open(file)
        while PARTIAL in (hover := client.hover(file, 7)):
            client.ready()
        seconds = time.perf_counter() - began
        assert "IBackendInternal.hpp" in hover
        wait_until_idle(client)
    return seconds


def median_hovers(clients, root):
    """Each line is asked once. The servers take turns by file, so a slow spell of the machine hits both."""
    seconds = {client: [] for client in clients}
    for file in sorted((root / "src/backends/cl").glob("*.?pp")):
        for client in clients:
            lines = include_lines(client.open(file))
            client.at("hover", file, 1)  # clangd parses the file
            wait_until_idle(client)
            seconds[client] += [timed(partial(client.at, "hover", file, line)) for line in lines]
            client.close(file)
    return map(statistics.median, seconds.values())


def clangd(folder):
    flag = f"--compile-commands-dir={folder / 'clangd'}"
    return Client(folder / "armnn", command=(*CLANGD, flag), stderr=subprocess.DEVNULL)


def armnn(folder, _):
    root, cache = folder / "armnn", folder / "cache"
    starts = [
        lambda: clangd(folder),
        lambda: server(root, cache, fresh=True),
        lambda: server(root, cache, fresh=False),
        lambda: Client(root, command=PROGRAM, env=with_cache(cache, fresh=True)),
        lambda: Client(root, command=PROGRAM, env=with_cache(cache, fresh=False)),
    ]
    peer, cold, warm, frozen_cold, frozen_warm = medians(
        lambda: [launch_to_hover(start, root / SUPPORT) for start in starts]
    )
    row("Arm NN: launch to a complete hover, no cache", cold, peer, 2)
    row("The same with a cache", warm, peer, 1)
    row("The same from the self-contained program, no cache", frozen_cold, peer, 2)
    row("The same with a cache", frozen_warm, peer, 1)


def whole_index(root, cache, fresh):
    """Seconds from launch, and the server's peak memory."""
    began = time.perf_counter()
    with server(root, cache, fresh) as client:
        client.ready()
        seconds = time.perf_counter() - began
        wait_until_idle(client)
        return seconds, megabytes(client, "VmHWM")


def edit_to_warnings(client, file, text):
    def edit():
        client.diagnostics.pop(uri(file), None)
        client.edit(file, text)
        client.until(lambda: uri(file) in client.diagnostics)

    return timed(edit)


def edits_of(text):
    """Typing outside a directive, adding an include, taking it out, and deleting one."""
    lines, at = text.split("\n"), include_lines(text)[0]
    added = [*lines[:at], "#include <linux/sched.h>", *lines[at:]]
    return [f"{text}// typed\n", "\n".join(added), text, "\n".join(lines[: at - 1] + lines[at:]), text]


def linux_sources(folder):
    root = folder / "linux-source-6.1"
    if not root.exists():
        subprocess.run(["tar", "xf", "/usr/src/linux-source-6.1.tar.xz", "-C", folder], check=True)
    ripgrep(root)  # fills the page cache
    return root


def ripgrep(root):
    return timed(lambda: subprocess.run([*RIPGREP, root], stdout=subprocess.DEVNULL, check=True))


def commands(folder, _):
    root, cache = linux_sources(folder), folder / "cache"
    peer, check, top = medians(
        lambda: (ripgrep(root), *(command(root, cache, name).seconds for name in ("check", "top")))
    )
    row("Linux: `check`, no cache", check, peer, 30)
    row("Linux: `top`, no cache", top, peer, 30)


def build(folder, _):
    units("Arm NN", *armnn_database(folder), folder / "cache")
    units("Linux", *linux_database(linux_sources(folder)), folder / "cache")


def review(folder, _):
    reviews(linux_sources(folder), folder / "cache", ripgrep)


def scale(folder, _):
    shapes(folder)


def linux(folder, clangd_hover):
    root, cache = linux_sources(folder), folder / "cache"
    peer, cold, warm = medians(
        lambda: (ripgrep(root), whole_index(root, cache, True)[0], whole_index(root, cache, False)[0])
    )
    row("Linux: whole index, no cache", cold, peer, 15)
    row("The same with a cache", warm, peer, 5)

    rng = random.Random(1)
    pools = (sorted(root.glob(pattern)) for pattern in ("include/linux/*.h", "drivers/net/**/*.c"))
    files = [root / "include/linux/module.h", *(file for pool in pools for file in rng.sample(pool, 25))]
    hovers, edits = [], []
    with server(root, cache, fresh=True) as client:
        client.ready()
        wait_until_idle(client)
        for file in files:
            if lines := include_lines(text := client.open(file)):
                client.until(lambda f=file: uri(f) in client.diagnostics)
                hovers += [timed(partial(client.hover, file, line)) for line in lines]
                edits += [edit_to_warnings(client, file, edited) for edited in edits_of(text)]
                time.sleep(THINKING_SECONDS)
            client.close(file)
        row("Linux: hover, 95th percentile", statistics.quantiles(hovers, n=20)[-1], clangd_hover, 50, "ms")
        row("Linux: edit to warnings, 95th", statistics.quantiles(edits, n=20)[-1], clangd_hover, 150, "ms")
        versions, levels = edits_of(client.open(files[0])), []
        for number in range(1, int(os.environ.get("INCLUDEMAP_BENCH_EDITS", 5000)) + 1):
            edit_to_warnings(client, files[0], versions[number % len(versions)])
            if number % 100 == 0:
                levels.append(megabytes(client, "VmRSS"))
        row("Linux: peak memory", megabytes(client, "VmHWM"), 600, 1, "MB")
        row(f"Linux: memory after {number:,} edits, against after 100", levels[-1], levels[0], 1.05, "MB")


def copies(folder, _):
    for number in range(10):
        if not (copy := folder / "ten" / f"armnn{number}").exists():
            shutil.copytree(folder / "armnn", copy)
    one_time, one_memory, ten_time, ten_memory = medians(
        lambda: [
            figure
            for name in ("armnn", "ten")
            for figure in whole_index(folder / name, folder / "cache", True)
        ],
        runs=3,
    )
    row("Ten copies of Arm NN against one: time", ten_time, one_time, 12)
    row("The same: memory", ten_memory, one_memory, 12, "MB")


def main(folder, names):
    if not (folder / "armnn").exists():
        unpack("armnn-23.08.tar.xz", folder)
    # clangd needs absolute folders, and includemap is measured with no database.
    database = (folder / "armnn-truth/compile_commands.json").read_text()
    (folder / "clangd").mkdir(exist_ok=True)
    database = re.sub(r'"directory": *"\."', f'"directory": "{folder / "armnn"}"', database)
    (folder / "clangd/compile_commands.json").write_text(database)
    print("| Work | includemap | Peer | Ratio | Target | |\n|---|---|---|---|---|---|")
    with clangd(folder) as peer, server(folder / "armnn", folder / "cache", fresh=True) as ours:
        ours.ready()
        hover, clangd_hover = median_hovers([ours, peer], folder / "armnn")
    row("Arm NN: median hover", hover, clangd_hover, 2, "ms")
    for part in (armnn, linux, commands, build, review, copies, scale):
        if part.__name__ in names or not names:
            part(folder, clangd_hover)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(os.environ.get("INCLUDEMAP_BENCH_FOLDER", scratch)).resolve(), sys.argv[1:])
