"""Builds that only find dependencies, and what their own tools say that a touch relinks and which tests run that."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from includemap.build.targets import plain_name
from includemap.build.trust import Trust
from includemap.cli.targets import selection
from includemap.features.impact import Change, impact_of
from includemap.index.inputs import Options
from includemap.vfs.disk import DISK
from includemap.workspace.batch_costs import BatchCosts
from includemap.workspace.indexer import Indexer
from includemap.workspace.indirect_reads import indirect_reads
from support.compilers import installed

# Ninja and Make need only dependency files, and outputs that exist.
_LAUNCHER = """#!/bin/sh
for word; do [ "$last" = -o ] && output=$word; [ "$word" = -c ] && compiles=1; last=$word; done
: > "$output"
if [ -n "$compiles" ]; then exec "$@" -M; fi
chmod +x "$output"
"""


def run(*words, **more):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True, **more).stdout


def configure(source, folder="build", generator="Ninja", options=(), with_reply=False):
    build = source / folder
    if generator == "Meson":
        run(installed("meson"), "setup", build, source, *options, env=os.environ | {"CC": "cc", "CXX": "c++"})
        return build
    if with_reply:
        (build / ".cmake/api/v1/query").mkdir(parents=True, exist_ok=True)
        (build / ".cmake/api/v1/query/codemodel-v2").touch()
    installed("make" if "Make" in generator else "ninja")
    run(
        installed("cmake"),
        "-S",
        source,
        "-B",
        build,
        "-G",
        generator,
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        *options,
    )
    return build


def build_dependencies(build):
    """Only Ninja's rules get the launcher, so the compilation database stays as users have it."""
    launcher = build / "launcher"
    launcher.write_text(_LAUNCHER)
    launcher.chmod(0o755)
    rules = next(one for one in (build / "CMakeFiles/rules.ninja", build / "build.ninja") if one.exists())
    compiler = r"(?m)^(\s*command = (?:\$PRE_LINK && )?)(?=(?:\$\{\w+\})*(?:/usr/bin/)?(?:cc|c\+\+) )"
    rules.write_text(re.sub(compiler, rf"\1{launcher} ", rules.read_text()))
    # A dry run would stop at configuring again, which a glob asks for each time.
    main = build / "build.ninja"
    main.write_text(re.sub(r"(?m)^build build\.ninja\b", "build never.ninja", main.read_text()))
    run("ninja", "-C", build, "-j1")


def cmake_programs(build):
    """The target of each linked file by the file API, whose reply is then removed, and the words of each test."""
    replies = [json.loads(one.read_text()) for one in build.glob(".cmake/api/v1/reply/target-*")]
    shutil.rmtree(build / ".cmake")
    files = {
        os.path.realpath(build / file["path"]): one["name"]
        for one in replies
        for file in one.get("artifacts", ())
    }
    tests = json.loads(run("ctest", "--show-only=json-v1", cwd=build))["tests"]
    return files, {test["name"]: test["command"] for test in tests}


def meson_programs(build):
    targets, tests = (json.loads(run("meson", "introspect", build, one)) for one in ("--targets", "--tests"))
    files = {file: one["name"] for one in targets for file in one["filename"]}
    made = {one["id"]: one["filename"][0] for one in targets}
    return files, {test["name"]: [*test["cmd"], *map(made.get, test["depends"])] for test in tests}


def relinked_by_ninja(build, header, files, tests):
    """The names of the targets, and of the tests."""
    before = os.stat(header)
    os.utime(header)
    output = run("ninja", "-C", build, "-n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    linked = re.findall(
        r"Linking (?:\w+ (?:executable|\w+ library|shared module)|(?:static )?target) (.*)", output
    )
    paths = {os.path.realpath(build / one) for one in linked}
    running = {
        name
        for name, words in tests.items()
        if any(os.path.realpath(build / one.rpartition("=")[2]) in paths for one in words)
    }
    return {files[one] for one in paths}, running


def answers(source, build, headers):
    """What `impact` names for each header, from one index."""
    indexer = Indexer([str(source)], Options(databases=(str(build),)))
    costs = BatchCosts(indexer, indexer.load(), Trust((str(source),)))
    index = costs.index()
    list(costs.preprocess())  # in one go, or each header's few units would scan the system's headers anew
    (targets,), indirect = index.workspace.targets, indirect_reads(DISK, index)

    def text_of(file):
        return Path(file).read_text(errors="replace") if os.path.isfile(file) else ""

    def effect(paths):
        return impact_of(index, Change(paths), text_of, indirect)

    found = (selection(index, costs, targets, Change({str(one)}), effect, text_of) for one in headers)
    return [(set(map(plain_name, one.targets)), set(one.tests)) for one in found]


def compare(truths, found):
    """For targets and then tests: how many there truly are, how many of those are missed, and how many more are named."""
    columns = zip(zip(*truths, strict=True), zip(*found, strict=True), strict=True)
    pairs = (list(zip(*column, strict=True)) for column in columns)
    return [
        (
            sum(len(true) for true, _ in own),
            sum(len(true - ours) for true, ours in own),
            sum(len(ours - true) for true, ours in own),
        )
        for own in pairs
    ]
