"""The two hints beside clang-include-cleaner: PYTHONPATH=tests python tests/benchmarks/names.py [--builds] [FOLDER...]

A folder is a CMake project, which is copied. It may have options, as in `snappy:-DSNAPPY_BUILD_TESTS=OFF`. With none,
the corpora are used. It needs Debian's cmake, ninja-build, clang-19 and clang-tools-19. Times are CPU seconds.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import with_cache
from benchmarks.trimming import CLANG, GCC, LIBRARIES, LINKED, Tree, cpu_seconds, output
from includemap.cpp.standard_headers import is_iso
from includemap.cpp.standard_names import c_form
from support.corpora import unpack

BOTH = "unused-include,indirect-include"
UNCOMPILED = re.compile("not compiled|no unit")
INCLUDE = re.compile(r'#\s*include\s*([<"][^>"]+[>"])')


def includemap(tree, *words, fresh=False, subcommand="check"):
    command = [sys.executable, "-m", "includemap", subcommand]
    command += ["--database", f"{tree.build}/compile_commands.json"]
    environment = with_cache(tree.root.with_suffix(".cache"), fresh)
    done = subprocess.run([*command, *words], cwd=tree.root, env=environment, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout


def commands(tree):
    entries = json.loads((tree.build / "compile_commands.json").read_text())
    return {Path(one["file"]): one for one in entries if one["file"].startswith(f"{tree.root}/")}


def cleaner(tree):
    """The lines that it would remove, and the ISO headers that it asks for beyond a source's own header's."""
    removed, asked = set(), set()
    for unit in commands(tree):
        changes = output(["clang-include-cleaner-19", "-p", tree.build, "--print=changes", unit], tree.root)
        removed.update((unit, one) for one in re.findall(r"(?m)^- (\S+)", changes))
        own = (text_of(one) for one in tree.root.rglob(f"{unit.stem}.h*"))
        given = {plain(one) for text in own for one in INCLUDE.findall(text)}
        added = re.findall(r"(?m)^\+ (<\S+>)", changes)
        asked.update((unit, one) for one in added if is_iso(one[1:-1]) and plain(one) not in given)
    return removed, asked


def plain(operand):
    return c_form(operand[1:-1]) or operand[1:-1]


def text_of(file):
    return file.read_text(errors="surrogateescape")


def verdicts_of(tree, includes):
    """For each (file, operand), why `trim FILE:LINE` keeps it. Empty if the verifier lets it go."""
    places = {
        (file.relative_to(tree.root).as_posix(), number): (file, operand)
        for file, operand in sorted(includes)
        for number, line in enumerate(text_of(file).split("\n"), 1)
        if INCLUDE.findall(line) == [operand]
    }
    if not places:
        return {}
    words = ("--public", "--jobs", "1", "--format", "json", *(f"{path}:{line}" for path, line in places))
    report = json.loads(includemap(tree, *words, subcommand="trim"))
    kept = {places[one["path"], one["line"]]: one["reason"] for one in report["kept"]}
    # Of two lines that bring the same header, either can go, but not both.
    return dict.fromkeys(includes, "") | (verdicts_of(tree, kept) if len(kept) < len(includes) else kept)


def unused_in(tree, report):
    return {
        (file, INCLUDE.findall(text_of(file).split("\n")[one["line"] - 1])[0])
        for one in json.loads(report)["diagnostics"]
        if one["code"] == "unused-include"
        for file in [tree.root / one["path"]]
    }


def timed(work):
    began = cpu_seconds()
    return work(), cpu_seconds() - began


def measure(tree, builds):
    tree.configure()
    _, whole = timed(lambda: includemap(tree, "--select", BOTH, fresh=True))
    _, same = timed(lambda: includemap(tree, "--select", BOTH, *map(str, commands(tree)), fresh=True))
    (theirs, asked), peer = timed(lambda: cleaner(tree))
    ours = unused_in(tree, includemap(tree, "--select", BOTH, "--format", "json"))
    includemap(tree, "--fix", "--select", "indirect-include")
    still_asked = cleaner(tree)[1]
    compiled = {one: why for one, why in verdicts_of(tree, ours).items() if not UNCOMPILED.search(why)}
    wrong = {(file, f"{operand} ({why})") for (file, operand), why in compiled.items() if why}
    right, tried = len(compiled) - len(wrong), len(compiled)
    accepted = {one for one, why in verdicts_of(tree, theirs).items() if not why}
    includemap(tree, "--fix", "--select", BOTH)
    cells = (
        tree.root.name,
        f"{right} of {tried}",
        f"{len(accepted & ours)} of {len(accepted)}",
        f"{len(asked)} → {len(still_asked)}",
        f"{whole:.1f} s",
        f"{same:.1f} s",
        f"{peer:.1f} s",
        "changes" if includemap(tree, "--diff", "--select", BOTH) else "same",
    )
    print(f"| {' | '.join(cells)} |", flush=True)
    for what, pairs in (("wrong", wrong), ("missed", accepted - ours), ("still asked", still_asked)):
        print(what, *sorted(f"{file.name}:{one}" for file, one in pairs), file=sys.stderr, flush=True)
    for compilers in (GCC, CLANG) if builds else ():
        for kind in ("Debug", "Release"):
            tree.configure(f"{compilers} {LINKED} -DCMAKE_BUILD_TYPE={kind}")
            print(
                f"{tree.root.name}, {compilers.rpartition('=')[2]}, {kind}: {tree.failures()} steps fail",
                flush=True,
            )


def main(arguments):
    named = [one.partition(":") for one in arguments if one != "--builds"]
    print("| Project | Can go | Found | Headers asked for | Workspace | Same units | Peer | Second run |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        trees = [
            Tree(shutil.copytree(source, folder / Path(source).name, symlinks=True), options)
            for source, _, options in named
        ]
        if not trees:
            unpack("cmake-projects.tar.xz", folder)
            trees = [Tree(folder / name, options) for name, options in LIBRARIES.items()]
        for tree in trees:
            measure(tree, "--builds" in arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
