"""How long work says where it stands."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # what is being done, how much of it, and of how much


def no_progress(what: str, done: int, total: int) -> None:
    pass
