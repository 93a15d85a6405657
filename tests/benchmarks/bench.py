"""Measures includemap beside its last release, clangd, clang-scan-deps and ripgrep, all in the same rounds."""

import argparse
import compileall
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import psutil

from benchmarks.measuring import HEADING, Bench, Code, Pair, row, timed
from benchmarks.reviews import reviews
from benchmarks.shapes import shapes
from benchmarks.units import armnn_database, linux_database, units
from support.client import Client, uri
from support.corpora import REPOSITORY, unpack

LAST_RELEASE = "3dd2862"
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


def server(code, root, fresh):
    return Client(root, env=code.environment(fresh))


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


@cache
def armnn_hovers(bench):
    """Both versions' median, and clangd's."""
    root = bench.folder / "armnn"
    with (
        clangd(bench.folder) as peer,
        server(bench.ours, root, fresh=True) as ours,
        server(bench.release, root, fresh=True) as release,
    ):
        ours.ready()
        release.ready()
        *pair, peer_median = median_hovers([ours, release, peer], root)
    return Pair(*pair), peer_median


def hover(bench, _):
    row("Arm NN: median hover", *armnn_hovers(bench), 2, "ms")


def launches(bench, start):
    """Medians for clangd, with no cache and with one."""
    file = bench.folder / "armnn" / SUPPORT
    return bench.medians(
        lambda code: [launch_to_hover(partial(start, code, fresh), file) for fresh in (True, False)],
        lambda: launch_to_hover(partial(clangd, bench.folder), file),
    )


def launch(bench, _):
    peer, cold, warm = launches(bench, lambda code, fresh: server(code, bench.folder / "armnn", fresh))
    row("Arm NN: launch to a complete hover, no cache", cold, peer, 1)
    row("The same with a cache", warm, peer, 1)


def program(bench, _):
    """`make program` freezes today's code alone, so these rows have no figure for the release."""

    def start(code, fresh):
        return Client(bench.folder / "armnn", command=PROGRAM, env=code.environment(fresh))

    peer, cold, warm = launches(bench, start)
    row("The self-contained program: launch, no cache", Pair(cold.ours), peer, 1)
    row("The same with a cache", Pair(warm.ours), peer, 1)


def whole_index(code, root, fresh):
    """Seconds from launch, and the server's peak memory."""
    began = time.perf_counter()
    with server(code, root, fresh) as client:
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


def index(bench, _):
    root = linux_sources(bench.folder)
    peer, cold, warm = bench.medians(
        lambda code: [whole_index(code, root, fresh)[0] for fresh in (True, False)], partial(ripgrep, root)
    )
    row("Linux: whole index, no cache", cold, peer, 10)
    row("The same with a cache", warm, peer, 5)


def editing_session(code, root, many_edits):
    """The 95th percentiles of a hover and an edit; the peak memory; the memory after 100 edits and after many."""
    rng = random.Random(1)
    pools = (sorted(root.glob(pattern)) for pattern in ("include/linux/*.h", "drivers/net/**/*.c"))
    files = [root / "include/linux/module.h", *(file for pool in pools for file in rng.sample(pool, 25))]
    hovers, edits = [], []
    with server(code, root, fresh=True) as client:
        client.ready()
        wait_until_idle(client)
        for file in files:
            if lines := include_lines(text := client.open(file)):
                client.until(lambda f=file: uri(f) in client.diagnostics)
                hovers += [timed(partial(client.hover, file, line)) for line in lines]
                edits += [edit_to_warnings(client, file, edited) for edited in edits_of(text)]
                time.sleep(THINKING_SECONDS)
            client.close(file)
        versions, levels = edits_of(client.open(files[0])), []
        for number in range(1, many_edits + 1):
            edit_to_warnings(client, files[0], versions[number % len(versions)])
            if number % 100 == 0:
                levels.append(megabytes(client, "VmRSS"))
        slowest = (statistics.quantiles(times, n=20)[-1] for times in (hovers, edits))
        return *slowest, megabytes(client, "VmHWM"), levels[0], levels[-1]


def editing(bench, arguments):
    root, clangd_hover = linux_sources(bench.folder), armnn_hovers(bench)[1]
    _, hovers, edits, peak, first, last = bench._replace(rounds=1).medians(
        lambda code: editing_session(code, root, arguments.edits)
    )
    row("Linux: hover, 95th percentile", hovers, clangd_hover, 50, "ms")
    row("Linux: edit to warnings, 95th", edits, clangd_hover, 150, "ms")
    row("Linux: peak memory", peak, 600, 1, "MB")
    row(f"Linux: memory after {arguments.edits:,} edits, against after 100", last, first.ours, 1.05, "MB")


def commands(bench, _):
    root = linux_sources(bench.folder)
    peer, check, top = bench.medians(
        lambda code: [code.run(root, name).seconds for name in ("check", "top")], partial(ripgrep, root)
    )
    row("Linux: `check`, no cache", check, peer, 15)
    row("Linux: `top`, no cache", top, peer, 15)


def armnn_units(bench, _):
    units(bench, "Arm NN", *armnn_database(bench.folder))


def linux_units(bench, _):
    units(bench, "Linux", *linux_database(linux_sources(bench.folder)))


def review(bench, _):
    reviews(bench, linux_sources(bench.folder), ripgrep)


def copies(bench, _):
    for number in range(10):
        if not (copy := bench.folder / "ten" / f"armnn{number}").exists():
            shutil.copytree(bench.folder / "armnn", copy)
    _, one_time, one_memory, ten_time, ten_memory = bench.medians(
        lambda code: [
            one for name in ("armnn", "ten") for one in whole_index(code, bench.folder / name, True)
        ]
    )
    row("Ten copies of Arm NN against one: time", ten_time, one_time.ours, 12)
    row("The same: memory", ten_memory, one_memory.ours, 12, "MB")


def scale(bench, _):
    shapes(bench)


SECTIONS = {
    section.__name__: section
    for section in (
        *(hover, launch, program, index, editing),
        *(commands, armnn_units, linux_units, review, copies, scale),
    )
}


def exported(commit, folder):
    """The `server` folder of a commit."""
    folder.mkdir(exist_ok=True)
    archive = subprocess.check_output(["git", "archive", commit, "server"], cwd=REPOSITORY)
    subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    return folder / "server"


def prepare_armnn(folder):
    if not (folder / "armnn").exists():
        unpack("armnn-23.08.tar.xz", folder)
    # clangd needs absolute folders, and includemap is measured with no database.
    database = (folder / "armnn-truth/compile_commands.json").read_text()
    (folder / "clangd").mkdir(exist_ok=True)
    database = re.sub(r'"directory": *"\."', f'"directory": "{folder / "armnn"}"', database)
    (folder / "clangd/compile_commands.json").write_text(database)


def main(scratch):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--rounds", type=int, default=5, help="each time is the median of so many")
    parser.add_argument("--edits", type=int, default=5000, help="for the memory of `editing`; at least 100")
    parser.add_argument("--release", default=LAST_RELEASE, metavar="COMMIT", help="to measure beside")
    parser.add_argument("--folder", type=Path, default=scratch, help="keeps the inputs for the next run")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - SECTIONS.keys():
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    (folder := arguments.folder.resolve()).mkdir(parents=True, exist_ok=True)
    prepare_armnn(folder)
    ours = Code(REPOSITORY / "server", folder / "cache")
    release = Code(exported(arguments.release, scratch / "release"), folder / "release-cache")
    for code in (ours, release):
        compileall.compile_dir(code.server, quiet=1)  # as an installer does
    print(HEADING)
    for name in arguments.sections or SECTIONS:
        SECTIONS[name](Bench(folder, ours, release, arguments.rounds), arguments)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
