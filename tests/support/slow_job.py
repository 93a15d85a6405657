"""A job that a worker process can import."""

import os
import time
from pathlib import Path


def meet(job):
    """Ends once a second process has come here too, or after a long wait."""
    folder, number = job
    Path(folder, str(os.getpid())).touch()
    deadline = time.monotonic() + 30
    while number == 0 and len(os.listdir(folder)) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    return number
