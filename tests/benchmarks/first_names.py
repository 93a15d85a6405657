"""When the first hover and its names come, on Linux: PYTHONPATH=tests python tests/benchmarks/first_names.py ROOT FILE LINE [OLD]

The line must be an include whose names can be told. OLD is the `server` folder of another version, to compare with.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import Code
from support.client import Client
from support.corpora import REPOSITORY


def session(code, root, line, file, fresh, has_names):
    began = time.perf_counter()
    with Client(root, env=code.environment(fresh)) as client:
        client.open(file)
        while "partial" in client.hover(file, line):
            time.sleep(0.01)
        first = time.perf_counter()
        while has_names and "Uses " not in client.hover(file, line):
            time.sleep(0.05)
        names = f"names {time.perf_counter() - first:.2f} s later, " if has_names else ""
        time.sleep(6 if fresh and has_names else 0)  # for the cache to be written
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{client.process.pid}/status").read_text())[0]
    return f"first hover after {first - began:.2f} s, {names}{int(peak) // 1024} MB"


def main(root, file, line, old=None):
    root = Path(root).resolve()
    with tempfile.TemporaryDirectory() as folder:
        for fresh in (True, False):
            for name, server in (("now", REPOSITORY / "server"), ("old", old)):
                if server:
                    code = Code(Path(server), Path(folder, name))
                    figures = session(code, root, int(line), root / file, fresh, name == "now")
                    print(f"{name}, {'cold' if fresh else 'cached'}: {figures}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
