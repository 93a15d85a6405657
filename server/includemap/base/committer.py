"""Carries out a journal of changed texts. It runs as a program of its own, on the standard library alone."""

import contextlib
import json
import os
import shutil
import signal
import sys

CHANGED = "changed since the proof began"
_SUFFIX = ".includemap-new"


def contents(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return None


def commit(journal: str) -> str:
    """Gives a file and what is wrong with it, as JSON, if nothing was changed."""
    with open(journal) as file:
        texts = {
            path: [one.encode(errors="surrogateescape") for one in pair]
            for path, pair in json.load(file).items()
        }
    fault = next(([path, CHANGED] for path in texts if contents(path) not in texts[path]), None)
    try:
        if not fault:
            _replace({path: new for path, (_, new) in texts.items()})
    except OSError as error:
        fault = [str(error.filename).removesuffix(_SUFFIX), f"not written: {error.strerror}"]
    if fault:
        _replace({path: old for path, (old, new) in texts.items() if contents(path) == new})
    os.remove(journal)
    return json.dumps(fault) if fault else ""


def _replace(texts: dict[str, bytes]) -> None:
    """All are written before the first takes its place, so that a full disk changes none."""
    try:
        for path, text in texts.items():
            with open(path + _SUFFIX, "wb") as file:
                file.write(text)
            shutil.copymode(path, path + _SUFFIX)
        for path in texts:
            os.replace(path + _SUFFIX, path)
    finally:
        for path in texts:
            with contextlib.suppress(OSError):
                os.remove(path + _SUFFIX)


def main(draft: str, journal: str) -> int:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    os.replace(draft, journal)
    sys.stdout.write(commit(journal))
    return 0


if __name__ == "__main__":
    main(*sys.argv[1:])
