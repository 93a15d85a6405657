"""Builds the self-contained program for this machine, and its archive for download.

usage: freeze.py FOLDER PLATFORM
"""

import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

_HERE = Path(__file__).resolve().parent
_PYTHON_LICENCES = ("LICENSE*.txt", "lib/python3*/LICENSE.txt")


def _needed(name: str) -> set[str]:
    """A distribution, and all that it needs at run time."""
    requirements = map(Requirement, metadata.requires(name) or ())
    needed = (one.name for one in requirements if not one.marker or one.marker.evaluate({"extra": ""}))
    return {name}.union(*map(_needed, needed))


def _notices() -> str:
    """The licences of the code that the program carries, which ask to travel with it."""
    texts = [("Python", file) for one in _PYTHON_LICENCES for file in Path(sys.base_prefix).glob(one)]
    for name in sorted(_needed("includemap")):
        files = (
            one for one in metadata.files(name) or () if one.name.upper().startswith(("LICEN", "COPYING"))
        )
        texts += [(f"{name} {metadata.version(name)}", Path(one.locate())) for one in files]
    return "\n\n".join(f"=== {name} ===\n\n{file.read_text('utf-8', 'replace')}" for name, file in texts)


def freeze(folder: Path, platform: str) -> None:
    work, program = folder / "pyinstaller", folder / "program" / "includemap"
    options = ["--noconfirm", "--log-level=WARN", f"--workpath={work}", f"--distpath={work / 'dist'}"]
    subprocess.run([sys.executable, "-m", "PyInstaller", *options, _HERE / "includemap.spec"], check=True)
    shutil.rmtree(program.parent, ignore_errors=True)
    shutil.copytree(work / "dist" / "includemap", program)  # without its links, which a .vsix cannot hold
    (program / "THIRD-PARTY-NOTICES.txt").write_text(_notices(), "utf-8")
    kind = "zip" if sys.platform == "win32" else "gztar"
    print(shutil.make_archive(str(folder / f"includemap-{platform}"), kind, program.parent, program.name))


if __name__ == "__main__":
    freeze(Path(sys.argv[1]).resolve(), sys.argv[2])
