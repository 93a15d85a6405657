"""What a reader returns for input that it could not use."""

from typing import NamedTuple


class Problem(NamedTuple):
    path: str
    message: str
    line: int = 1
    # True where the user has something to mend, so that the editor says it aloud.
    serious: bool = False
