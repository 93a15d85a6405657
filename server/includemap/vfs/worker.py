"""A worker process: takes a function and a batch of jobs from standard input, and writes the results."""

import contextlib
import gc
import pickle
import sys


def work() -> None:
    gc.disable()  # jobs make many objects and next to no cycles, and the process is short-lived
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    with contextlib.suppress(EOFError):
        while True:
            function, batch = pickle.load(requests)
            replies.write(pickle.dumps([function(job) for job in batch], pickle.HIGHEST_PROTOCOL))
            replies.flush()
