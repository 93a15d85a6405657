"""Other processes."""

import os
import sys

_SYNCHRONIZE = 0x100000
_WAIT_TIMEOUT = 0x102


def is_running(process: int) -> bool:
    if sys.platform == "win32":  # where os.kill has no harmless signal
        import ctypes

        kernel = ctypes.windll.kernel32
        handle = kernel.OpenProcess(_SYNCHRONIZE, False, process)
        running: bool = kernel.WaitForSingleObject(handle, 0) == _WAIT_TIMEOUT
        kernel.CloseHandle(handle)
        return running
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
