"""A disposable store in the user's cache folder. Any fault in it is a miss, and never an error."""

import contextlib
import hashlib
import os
import pickle
import tempfile
import time
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

Stamp = tuple[int, int, int]
# A file may change again within one tick of its clock, so a stamp this young proves nothing.
_SETTLE_NS = 2_000_000_000
_KEEP_SECONDS = 30 * 24 * 3600


def status_of(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def stamp_of(path: str) -> Stamp | None:
    return stamp_in(status_of(path))


def stamp_in(status: os.stat_result | None) -> Stamp | None:
    """What changes when the file does. None if the file is gone or too new to trust."""
    if not status or abs(time.time_ns() - status.st_mtime_ns) < _SETTLE_NS:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


@cache
def _code_digest() -> bytes:
    """Entries are valid only for the very code that wrote them."""
    digest = hashlib.blake2b(digest_size=16)
    for module in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(module.read_bytes())
    return digest.digest()


def _entry(name: str) -> Path:
    base = os.environ.get("XDG_CACHE_HOME", "")
    folder = Path(base, "includemap") if os.path.isabs(base) else platformdirs.user_cache_path("includemap")
    return folder / f"{hashlib.blake2b(os.fsencode(name), digest_size=16).hexdigest()}.cache"


def _header(payload: bytes | memoryview) -> bytes:
    return _code_digest() + zlib.crc32(payload).to_bytes(4)


def has(name: str) -> bool:
    return os.path.exists(_entry(name))


def load(name: str) -> Any:
    """None for a miss."""
    try:
        data = memoryview(_entry(name).read_bytes())
    except OSError:
        return None
    size = len(_header(b""))
    return pickle.loads(data[size:]) if data[:size] == _header(data[size:]) else None


def store(name: str, value: object) -> None:
    payload = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    entry = _entry(name)
    with contextlib.suppress(OSError):
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Written aside and renamed, so that a kill or a second server leaves a whole entry or none.
        handle, draft = tempfile.mkstemp(".cache", dir=entry.parent)
        try:
            with open(handle, "wb") as file:
                file.writelines((_header(payload), payload))
            os.replace(draft, entry)
        finally:
            Path(draft).unlink(missing_ok=True)
        for old in entry.parent.glob("*.cache"):
            if time.time() - old.stat().st_mtime > _KEEP_SECONDS:
                old.unlink()
