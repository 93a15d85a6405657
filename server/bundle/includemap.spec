# PyInstaller's recipe. It makes a folder, since a single file would unpack itself at every start.
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis

server = Path(SPECPATH).parent  # noqa: F821  (PyInstaller defines it)
modules = [path.relative_to(server).with_suffix("") for path in server.glob("includemap/**/[!_]*.py")]

analysis = Analysis(
    [str(server / "bundle" / "program.py")],
    pathex=[str(server)],
    hiddenimports=[".".join(module.parts) for module in modules],  # some are imported by name
    datas=[
        (str(server.parent / "docs" / "diagnostics.md"), "share/includemap"),
        *((str(file), "includemap") for file in server.glob("includemap/*.json")),
        (str(server / "includemap" / "web"), "includemap/web"),
    ],
    # The cache tells one release from another by a digest of the sources.
    module_collection_mode={"includemap": "pyz+py"},
    # Optional imports of our libraries. Left in, they would come along wherever they are installed.
    excludes=[
        *("IPython", "matplotlib", "mypy", "numpy", "pandas", "scipy", "pytest", "setuptools", "yaml"),
        *("tkinter", "readline", "curses", "sqlite3", "ssl", "_ssl", "_hashlib", "psutil", "websockets"),
        *("lxml.objectify", "lxml.sax", "lxml.builder"),
        "multiprocessing",  # PyInstaller would also load it at every start, a worker's too
    ],
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="includemap")
COLLECT(program, analysis.binaries, analysis.datas, strip=sys.platform == "linux", name="includemap")
