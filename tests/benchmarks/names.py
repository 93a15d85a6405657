"""The two hints beside clang-include-cleaner: PYTHONPATH=tests python tests/benchmarks/names.py [--builds] [FOLDER...]

A folder is a CMake project, which is copied. It may have options, as in `snappy:-DSNAPPY_BUILD_TESTS=OFF`. With none,
the corpora are used. It needs Debian's cmake, ninja-build, clang-19 and clang-tools-19. Times are CPU seconds.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import with_cache
from benchmarks.trimming import CLANG, GCC, LIBRARIES, LINKED, Tree, cpu_seconds, output
from includemap.cpp.standard_headers import STANDARD
from includemap.cpp.standard_names import c_form
from support.corpora import unpack

BOTH = "unused-include,indirect-include"
INCLUDE = re.compile(r'#\s*include\s*([<"][^>"]+[>"])')


def includemap(tree, *words, fresh=False):
    command = [
        sys.executable,
        "-m",
        "includemap",
        "check",
        "--database",
        f"{tree.build}/compile_commands.json",
    ]
    environment = with_cache(tree.root.with_suffix(".cache"), fresh)
    done = subprocess.run([*command, *words], cwd=tree.root, env=environment, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout


def commands(tree):
    entries = json.loads((tree.build / "compile_commands.json").read_text())
    return {Path(one["file"]): one for one in entries if one["file"].startswith(f"{tree.root}/")}


def cleaner(tree):
    """The lines that it would remove, and the standard headers that it asks for beyond a source's own header's."""
    removed, asked = set(), set()
    for unit in commands(tree):
        changes = output(["clang-include-cleaner-19", "-p", tree.build, "--print=changes", unit], tree.root)
        removed.update((unit, one) for one in re.findall(r"(?m)^- (\S+)", changes))
        own = (text_of(one) for one in tree.root.rglob(f"{unit.stem}.h*"))
        given = {plain(one) for text in own for one in INCLUDE.findall(text)}
        added = re.findall(r"(?m)^\+ (<\S+>)", changes)
        asked.update((unit, one) for one in added if one[1:-1] in STANDARD and plain(one) not in given)
    return removed, asked


def plain(operand):
    return c_form(operand[1:-1]) or operand[1:-1]


def text_of(file):
    return file.read_text(errors="surrogateescape")


def compiles(entry, file, *flags):
    words = [one for one in shlex.split(entry["command"]) if one != entry["file"]]
    del words[words.index("-o") : words.index("-o") + 2]
    is_c = entry["file"].endswith(".c")
    words += ["-fsyntax-only", *flags, "-Werror=implicit-function-declaration" if is_c else "-w"]
    command = [*words, "-xc" if is_c else "-xc++", file]
    return subprocess.run(command, cwd=entry["directory"], capture_output=True).returncode == 0


def can_go(tree, file, operand):
    """Whether the file compiles without the line, assertions too. None if this build cannot compile it as it is."""
    known, text = commands(tree), text_of(file)
    nearest = max(known, key=lambda one: (one == file, one.stem == file.stem, one.parent == file.parent))
    lines = [one for one in text.split("\n") if INCLUDE.findall(one) != [operand]]
    file.write_text("\n".join(lines), errors="surrogateescape")
    is_fine = compiles(known[nearest], file, "-UNDEBUG")
    file.write_text(text, errors="surrogateescape")
    return is_fine or (False if compiles(known[nearest], file, "-UNDEBUG") else None)


def timed(work):
    began = cpu_seconds()
    return work(), cpu_seconds() - began


def measure(tree, builds):
    tree.configure()
    report, cold = timed(lambda: includemap(tree, "--select", BOTH, "--format", "json", fresh=True))
    _, warm = timed(lambda: includemap(tree, "--select", BOTH))
    (theirs, asked), peer = timed(lambda: cleaner(tree))
    unused = (one for one in json.loads(report)["diagnostics"] if one["code"] == "unused-include")
    ours = {
        (file, INCLUDE.findall(text_of(file).split("\n")[one["line"] - 1])[0])
        for one in unused
        for file in [tree.root / one["path"]]
    }
    includemap(tree, "--fix", "--select", "indirect-include")
    still_asked = cleaner(tree)[1]
    verdicts = {one: can_go(tree, *one) for one in sorted(ours | theirs)}
    right, tried = sum(bool(verdicts[one]) for one in ours), sum(verdicts[one] is not None for one in ours)
    accepted = set(filter(verdicts.get, theirs))
    includemap(tree, "--fix", "--select", BOTH)
    cells = (
        tree.root.name,
        f"{right} of {tried}",
        f"{len(accepted & ours)} of {len(accepted)}",
        f"{len(asked)} → {len(still_asked)}",
        f"{cold:.1f} s, {warm:.1f} s cached",
        f"{peer:.1f} s",
        "changes" if includemap(tree, "--diff", "--select", BOTH) else "same",
    )
    print(f"| {' | '.join(cells)} |", flush=True)
    wrong = (one for one in ours if verdicts[one] is False)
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
    print("| Project | Can go | Found | Headers asked for | includemap | Peer | Second run |")
    print("|---|---|---|---|---|---|---|")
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
