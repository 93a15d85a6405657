"""A disposable store in the user's cache folder. A damaged or unreadable entry is a miss, never an error."""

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

_KEEP_SECONDS = 30 * 24 * 3600


@cache
def _code_digest() -> bytes:
    """Entries are valid only for the very code that wrote them."""
    digest = hashlib.blake2b(digest_size=16)
    for module in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(module.read_bytes())
    return digest.digest()


def entry_path(name: str) -> Path:
    base = os.environ.get("XDG_CACHE_HOME", "")
    folder = Path(base, "includemap") if os.path.isabs(base) else platformdirs.user_cache_path("includemap")
    return folder / f"{hashlib.blake2b(os.fsencode(name), digest_size=16).hexdigest()}.cache"


def _header(payload: bytes | memoryview) -> bytes:
    return _code_digest() + zlib.crc32(payload).to_bytes(4)


def holds(name: str) -> bool:
    """Whether `load` is likely to hit, without reading the entry."""
    try:
        with entry_path(name).open("rb") as file:
            return file.read(len(_code_digest())) == _code_digest()
    except OSError:
        return False


def load(name: str) -> Any:
    """None for a miss."""
    try:
        data = memoryview(entry_path(name).read_bytes())
    except OSError:
        return None
    size = len(_header(b""))
    return pickle.loads(data[size:]) if data[:size] == _header(data[size:]) else None


def store(name: str, value: object) -> None:
    payload = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    entry = entry_path(name)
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
