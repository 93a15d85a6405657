"""Cancelling a job, and the error of one that cannot start."""

import threading
import time
from dataclasses import dataclass, field


class CannotRunError(Exception):
    """The message says why, and what to do."""


class HaltedError(Exception):
    """The time is up, or the user has stopped the work."""


@dataclass
class Halt:
    deadline: float = float("inf")  # by time.monotonic
    request: threading.Event = field(default_factory=threading.Event)

    def is_due(self) -> bool:
        return self.request.is_set() or time.monotonic() > self.deadline

    def check(self) -> None:
        if self.is_due():
            raise HaltedError
