"""Standard input and output, as the connection to the editor."""

import asyncio
import os
import re
import stat
import threading
from collections.abc import Callable

_CHUNK_BYTES = 1 << 16
_MAX_PEEK_BYTES = 1 << 20
_HEADER = re.compile(rb"Content-Length: (\d{1,9})\r\n(?:[^\r\n]++\r\n)*+\r\n")


class Pipes:
    """Duplicates standard input and output, then points them at the null device and standard error.

    On Windows, a child process or a DLL that looks at standard input freezes while we wait on it
    (python/cpython#78961). And a stray `print` would corrupt the protocol.
    """

    def __init__(self) -> None:
        self.on_broken: Callable[[], None] = lambda: None
        self._peeked = b""
        self._input, self._output = os.dup(0), os.dup(1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    def peek(self) -> bytes:
        """Waits for the first message, which `reader` will still give. Empty if none comes."""
        while len(self._peeked) < _MAX_PEEK_BYTES and (data := self._read()):
            self._peeked += data
            header = _HEADER.search(self._peeked)
            if header and (end := header.end() + int(header[1])) <= len(self._peeked):
                return self._peeked[header.end() : end]
        return b""

    def reader(self) -> asyncio.StreamReader:
        """pygls's own reader changes threads for every header line, which doubles the time of a hover."""
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        reader.feed_data(self._peeked)

        def feed(data: bytes) -> None:
            reader.feed_data(data) if data else reader.feed_eof()

        def pump() -> None:
            while data := self._read():
                loop.call_soon_threadsafe(feed, data)
            loop.call_soon_threadsafe(feed, b"")

        mode = os.fstat(self._input).st_mode
        if os.name != "nt" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
            loop.add_reader(self._input, lambda: feed(self._read()))
        else:  # the event loop cannot wait on anything else
            threading.Thread(target=pump, name="input", daemon=True).start()
        return reader

    def _read(self) -> bytes:
        try:
            return os.read(self._input, _CHUNK_BYTES)
        except OSError:
            return b""

    def write(self, data: bytes) -> None:
        """Any error means that the editor has gone. On Windows it is EINVAL, and not a broken pipe."""
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(self._output, rest) :]
        except OSError:
            self.on_broken()

    def close(self) -> None:
        """They close with the process."""
