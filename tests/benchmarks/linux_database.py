"""A compilation database for Linux's defconfig, from a dry run of its build."""

import json
import re
import subprocess

FOLDERS = "init usr arch/x86 kernel certs mm fs ipc security crypto block io_uring lib drivers sound net virt"
COMMAND = re.compile(r"(?m)(?:^|; )\s*(gcc -Wp,-MMD[^;]*? -c -o \S+\.o (\S+\.[cS]))\b")


def configure(root):
    """Generates the headers that the units need, and writes build/compile_commands.json."""
    make = ["make", "-s", "-C", root, "O=build"]
    subprocess.run([*make, "-j2", "defconfig", "prepare"], check=True, capture_output=True)
    targets = [f"{folder}/" for folder in FOLDERS.split()]
    plan = subprocess.run([*make, "-n", "-k", "V=1", *targets], capture_output=True, text=True).stdout
    write_database(root, plan)


def write_database(root, plan):
    commands = dict(COMMAND.findall(plan))
    entries = [
        {"directory": f"{root}/build", "command": line, "file": file} for line, file in commands.items()
    ]
    (root / "build/compile_commands.json").write_text(json.dumps(entries, indent=1))
