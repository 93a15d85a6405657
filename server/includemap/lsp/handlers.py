"""How a module lists the messages that it handles."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Handler(NamedTuple):
    method: str
    function: Callable[..., Any]  # pygls gives it the App, and then the message's params
    options: object = None
