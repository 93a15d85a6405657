"""A database never makes an answer worse than none. Two files fit each spelling here, so only the flags can decide."""

import json
import shutil
import struct
import subprocess

import pytest

from support.projects import cli, cli_json, edges, findings, load, needs_gxx, write_files

RIGHT = "sdk/usr/include/x.h"


def build(root, command, spelling="<x.h>", **more):
    entry = {"directory": str(root), "file": "app/a.c", "command": f"{command} -c app/a.c"}
    files = {"compile_commands.json": json.dumps([entry]), "app/a.c": f"#include {spelling}\n"}
    write_files(root, files | {RIGHT: "", "other/usr/include/x.h": ""} | more)
    return {target for includer, target in edges(load(root)) if includer == "app/a.c"}


@needs_gxx
@pytest.mark.parametrize(
    "flags",
    [
        "-iprefix other/ -iprefix sdk/ -iwithprefixbefore usr/include",
        "-iprefix other/ -iwithprefix usr/include -iprefix sdk/ -iwithprefixbefore usr/include",
        "-iprefix sdk/ -iwithprefix usr/include -idirafter other/usr/include",
        "--sysroot=sdk",
        "--sysroot other -isysroot sdk",
        "--sysroot=sdk -nostdinc -I=/usr/include -Iother/usr/include",
        "--sysroot=sdk -nostdinc '-I$SYSROOT/usr/include'",
        "-Iother/usr/include -I- -Isdk/usr/include",
    ],
)
def test_as_gcc_searches(root, flags):
    assert build(root, f"gcc {flags}") == {RIGHT}
    rule = subprocess.run(
        f"gcc {flags} -M app/a.c", shell=True, cwd=root, capture_output=True, text=True, check=True
    )
    assert RIGHT in rule.stdout.replace("//", "/")


@pytest.mark.parametrize(
    "command",
    [
        "clang -Xclang -isystem -Xclang sdk/usr/include",
        "clang -isysroot sdk/usr -iwithsysroot /include",
        "clang-cl -Xclang -isystem -Xclang sdk/usr/include",
        "clang-cl /clang:-isystem /clang:sdk/usr/include",
        "clang-cl-19 /clang:-isystemsdk/usr/include",
        "nvcc --include-path sdk/usr/include",
        "nvcc -Inone,sdk/usr/include",
        "nvcc -isystem=sdk/usr/include",
        "nvcc --options-file=more.rsp",
        "nvcc -optf more.rsp",
        "nvcc -Xcompiler=-Wall,-Isdk/usr/include",
        "cl2000 --include_path=sdk/usr/include",
        "armcl --cmd_file=more.rsp",
        "iccarm.exe -f more.rsp",
        "armcc --via more.rsp",
        "arm-none-eabi-gcc-12.2 @more.rsp",
    ],
)
def test_other_drivers(root, command):
    assert build(root, command, **{"more.rsp": "-Isdk/usr/include"}) == {RIGHT}
    assert cli_json(root, "doctor")["databases"][0]["not_understood"] == []


@pytest.mark.parametrize("command", [f"cl430 --preinclude={RIGHT}", f"iccarm --preinclude {RIGHT}"])
def test_preinclude(root, command):
    assert build(root, command, "<stdio.h>") == {RIGHT}


def test_after_a_split_the_includers_folder_is_not_searched(root):
    assert build(root, "gcc -Isdk/usr/include -I-", '"x.h"', **{"app/x.h": ""}) == {RIGHT}


def test_cl_looks_beside_the_unit_too(root):
    files = {"lib/l.h": '#include "x.h"\n', "app/x.h": ""}
    build(root, "cl /Iother/usr/include", '"../lib/l.h"', **files)
    assert ("lib/l.h", "app/x.h") in edges(load(root))


def test_a_header_map(root):
    strings = f"\0X.h\0x.h\0{root}/sdk/usr/include/\0".encode()
    # One bucket is full, at the place that Clang's hash of the key gives.
    buckets = [(1, 9, 5) if at == sum(b"x.h") * 13 % 2 else (0, 0, 0) for at in range(2)]
    data = struct.pack("<4sHHIIII", b"pamh", 1, 0, 48, 1, 2, 20) + b"".join(
        struct.pack("<III", *one) for one in buckets
    )
    assert build(root, "clang -Iall.hmap -Iother/usr/include", **{"all.hmap": data + strings}) == {RIGHT}
    if clang := shutil.which("clang-19"):
        command = [clang, "-Iall.hmap", "-Iother/usr/include", "-M", "app/a.c"]
        assert RIGHT in subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout
    assert RIGHT in cli_json(root, "units", "--no-compiler")["units"][0]["files"]


@pytest.mark.parametrize(
    ("command", "what"),
    [
        ("ccrx -cpu=rx600", "the driver ccrx"),
        ("gcc --user-include-dir=lib", "--user-include-dir"),
        ("clang -ivfsoverlay all.yaml", "-ivfsoverlay"),
        ("clang -Ibroken.hmap", "the header map broken.hmap"),
        ("gcc @gone.rsp", "the response file gone.rsp"),
    ],
)
def test_what_is_not_understood_is_said_and_paths_are_inferred(root, command, what):
    files = {"lib/y.h": "", "broken.hmap": "pamh"}
    assert build(root, command, '<y.h>\n#include "gone.h"', **files) == {"lib/y.h"}
    assert f"some include paths are inferred: {what}" in cli(root, "doctor")[1]
    assert findings(load(root)) == []
