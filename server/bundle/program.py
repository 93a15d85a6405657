"""Where the self-contained program starts."""

import os
import sys


def _restore_environment() -> None:
    """PyInstaller points the loader at our own libraries, which git and compilers must not load."""
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # so that our workers set that up again
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
    elif sys.platform == "win32":
        import ctypes

        # Children inherit the folder that SetDllDirectory names, but none that is added this way.
        os.add_dll_directory(sys._MEIPASS)  # noqa: SLF001  (PyInstaller sets it)
        ctypes.windll.kernel32.SetDllDirectoryW(None)


if __name__ == "__main__":
    _restore_environment()
    # As `workers.py` passes it. Importing that name would cost every start some milliseconds.
    if sys.argv[1:] == ["--worker"]:
        from includemap.vfs.worker import work

        work()
    else:
        from includemap.cli.main import main

        sys.exit(main())
