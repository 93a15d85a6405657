"""`speedup` beside CMake's unity build switched on blindly: PYTHONPATH=tests python tests/benchmarks/speedups.py

Arguments name the projects to run, and any that begins with -D goes to CMake. Times are CPU seconds of a clean
build with g++ and one job: the least of three, for which the ways to build take turns.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import with_cache
from benchmarks.trimming import GCC, LIBRARIES, cpu_seconds
from support.corpora import unpack

ROUNDS = 3
LEAST_SAVED = {"leveldb": (0.40, 0.70), "yaml-cpp": (0.35, 0.60), "libuv": (-0.05, -0.05)}
MOST_BUILDS = 8
MOST_ERROR = 0.10
UNITY = "-DCMAKE_UNITY_BUILD=ON"


def configure(source: Path, name: str, options: list[str]) -> Path:
    build = source.with_name(f"{source.name}.{name}")
    words = ["cmake", "-S", source, "-B", build, "-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options]
    subprocess.run(words, check=True, capture_output=True)
    return build


def clean_build(build: Path) -> float | None:
    """None if it fails."""
    subprocess.run(["ninja", "-t", "clean"], cwd=build, check=True, capture_output=True)
    began = cpu_seconds()
    failed = subprocess.run(["ninja", "-j1"], cwd=build, capture_output=True).returncode
    return None if failed else cpu_seconds() - began


def speedup(source: Path, build: Path) -> tuple[dict[str, float | None], float]:
    """The seconds that it reports, and those that it takes."""
    words = ["speedup", "--apply", "--format", "json", "--database", str(build)]
    environment, began = with_cache(source.with_suffix(".cache"), fresh=True), cpu_seconds()
    answer = subprocess.check_output(
        [sys.executable, "-m", "includemap", *words], cwd=source, env=environment
    )
    return json.loads(answer)["seconds"], cpu_seconds() - began


def measure(source: Path, options: list[str]) -> list[str]:
    """Prints a row, and gives the targets that it misses."""
    patched = shutil.copytree(source, source.with_name(f"{source.name}-patched"), symlinks=True)
    reported, took = speedup(patched, configure(patched, "pch", options))
    builds = {
        "before": configure(source, "plain", options),
        "with_pch": configure(patched, "pch", options),
        "with_unity": configure(patched, "unity", [*options, UNITY]),
        "blind": configure(source, "blind", [*options, UNITY]),
    }
    rounds = [{way: clean_build(build) for way, build in builds.items()} for _ in range(ROUNDS)]
    least = {way: min(filter(None, (one[way] for one in rounds)), default=None) for way in builds}
    saved = {way: 1 - seconds / least["before"] for way, seconds in least.items() if seconds}
    said = {
        way: 1 - (seconds or reported["with_pch"]) / reported["before"] for way, seconds in reported.items()
    }
    cells = [
        f"{least[way]:.1f} s, {-saved[way]:+.0%}" if way in saved else "fails" for way in list(builds)[1:]
    ]
    cost = took / least["before"]
    claims = f"{-said['with_pch']:+.0%}, {-said['with_unity']:+.0%}"
    print(
        f"| {source.name} | {least['before']:.1f} s | {' | '.join(cells)} | {claims} | {cost:.1f} |",
        flush=True,
    )
    misses = [f"a run takes {cost:.1f} builds"] if cost > MOST_BUILDS else []
    for way, wanted in zip(("with_pch", "with_unity"), LEAST_SAVED[source.name], strict=True):
        if way not in saved or saved[way] < wanted:
            misses.append(f"{way} saves less than {wanted:.0%}")
        elif abs(said[way] - saved[way]) > MOST_ERROR:
            misses.append(f"{way} was reported as {said[way]:.0%}, and is {saved[way]:.0%}")
    return [f"{source.name}: {miss}" for miss in misses]


def main(arguments: list[str]) -> int:
    more = [one for one in arguments if one.startswith("-D")]
    names = [one for one in arguments if one not in more] or list(LIBRARIES)
    print(
        "| | Before | Patched | Patched, unity | Blind unity | Reported | A run, in builds |\n|" + "---|" * 7
    )
    with tempfile.TemporaryDirectory() as folder:
        top = unpack("cmake-projects.tar.xz", Path(folder).resolve())
        misses = [
            miss
            for name in names
            for miss in measure(top / name, [*f"{GCC} {LIBRARIES[name]}".split(), *more])
        ]
    for miss in misses:
        print(f"Missed: {miss}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
