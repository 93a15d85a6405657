"""Finds other programs, and runs them within limits."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, NamedTuple

from includemap.vfs.paths import slashed

# Of the Windows API.
_SYNCHRONIZE = 0x100000
_WAIT_TIMEOUT = 0x102


class ProgramError(Exception):
    """The program did not run to its end. The message goes after its name, as in "g++ did not ..."."""


class Output(NamedTuple):
    status: int
    out: str
    errors: str


def path_folders() -> list[str]:
    """The folders of PATH. A relative one is left out, since it leads to wherever we were started."""
    return [slashed(folder) for folder in os.get_exec_path() if os.path.isabs(folder)]


def find_program(name: str, folders: Iterable[str]) -> str | None:
    """Unlike shutil.which, never looks in the current folder, nor for a batch file."""
    if os.name == "nt" and not name.lower().endswith(".exe"):
        name += ".exe"
    paths = (f"{folder.rstrip('/')}/{name}" for folder in folders)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def run_program(
    words: Sequence[str],
    files: Mapping[str, str],
    environment: Mapping[str, str],
    seconds: float,
    max_bytes: int,
) -> Output:
    """Runs it with no stdin, in a new folder that holds only `files`. Raises ProgramError."""
    try:
        with tempfile.TemporaryDirectory(prefix="includemap-", ignore_cleanup_errors=True) as folder:
            for name, text in files.items():
                with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
                    file.write(text)
            environment = {**environment, **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), folder)}
            return _output(_start(words, folder, environment), seconds, max_bytes)
    except OSError as error:
        raise ProgramError(f"could not be started: {error.strerror or error}") from error


def run_in_folder(
    words: Sequence[str], folder: str, environment: Mapping[str, str], must_stop: Callable[[], bool]
) -> Output:
    """Runs a build's own command, with no time limit. Raises ProgramError."""
    with _start(words, folder, environment) as process:
        while not must_stop():
            with contextlib.suppress(subprocess.TimeoutExpired):
                printed = process.communicate(timeout=0.1)
                return Output(process.returncode, *(one.decode(errors="surrogateescape") for one in printed))
        if sys.platform != "win32":
            # Ninja gives each compiler a process group of its own, and ends them only if it is asked to end.
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.communicate(timeout=1)
        _kill(process)
    raise ProgramError("was stopped")


def _start(words: Sequence[str], folder: str, environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            words,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # so that its children can be ended with it
        )
    except (OSError, ValueError) as error:  # the second is for a NUL in a word
        raise ProgramError(f"could not be started: {error}") from error


def _output(process: subprocess.Popen[bytes], seconds: float, max_bytes: int) -> Output:
    deadline = time.monotonic() + seconds
    printed: dict[IO[bytes] | None, bytes] = {}

    def drain(pipe: IO[bytes]) -> None:
        with pipe:
            printed[pipe] = pipe.read(max_bytes + 1)
            if len(printed[pipe]) > max_bytes:
                _kill(process)

    pipes = (process.stdout, process.stderr)
    readers = [threading.Thread(target=drain, args=(pipe,), daemon=True) for pipe in pipes]
    try:
        for reader in readers:
            reader.start()
        for reader in readers:
            reader.join(max(0, deadline - time.monotonic()))
        if any(len(printed.get(pipe, b"")) > max_bytes for pipe in pipes):
            raise ProgramError(f"printed more than {max_bytes:,} bytes")
        if len(printed) == len(pipes):
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = process.wait(max(0, deadline - time.monotonic()))
                return Output(status, *(printed[pipe].decode(errors="surrogateescape") for pipe in pipes))
        raise ProgramError(f"did not finish within {seconds:g} s")
    finally:
        _kill(process)
        process.wait()


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is not None:
        return  # its process id may have been reused
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def is_running(process: int) -> bool:
    if sys.platform == "win32":  # where os.kill has no harmless signal
        import ctypes

        kernel = ctypes.windll.kernel32
        handle = kernel.OpenProcess(_SYNCHRONIZE, False, process)
        running: bool = kernel.WaitForSingleObject(handle, 0) == _WAIT_TIMEOUT
        kernel.CloseHandle(handle)
        return running
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
