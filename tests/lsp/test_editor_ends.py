"""An editor may die at any moment. These matter most on Windows, whose pipes fail in ways of their own."""

import subprocess
import sys

import pytest

from support.client import SERVER, Client, uri
from support.projects import write_files

# Sends a request that waits for the index, and dies. The pipe that it read from closes with it.
DYING_EDITOR = """
import json, os, sys

def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\\r\\n\\r\\n%s" % (len(body), body))
    sys.stdout.flush()

send(id=1, method="initialize", params={"rootUri": sys.argv[1], "capabilities": {}})
length = int(sys.stdin.buffer.readline().split()[1])
while sys.stdin.buffer.readline().strip():
    pass
sys.stdin.buffer.read(length)
send(method="initialized", params={})
send(id=2, method="includemap/costliest", params={})
os._exit(9)
"""


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Large enough to start workers."""
    folder = tmp_path_factory.mktemp("large").resolve()
    write_files(folder, {f"d{at % 30}/f{at}.cpp": '#include "../a.h"\n' for at in range(2100)} | {"a.h": ""})
    return folder


def test_workers_start_while_the_server_waits_for_its_input(large):
    with Client(large) as client:
        client.until(lambda: [one for one in client.told("includemap/status") if one["files"] == 2101])
        assert len(client.references(large / "d0/f0.cpp", 1)) == 2100


@pytest.mark.parametrize("input_stays_open", [False, True])
def test_the_server_ends_quietly_when_the_editor_dies_during_a_request(large, tmp_path, input_stays_open):
    pipe = subprocess.PIPE
    with (
        open(tmp_path / "log", "wb") as log,
        subprocess.Popen(SERVER, stdin=pipe, stdout=pipe, stderr=log) as server,
    ):
        try:
            command = [sys.executable, "-c", DYING_EDITOR, uri(large)]
            with subprocess.Popen(command, stdin=server.stdout, stdout=server.stdin) as editor:
                server.stdout.close()
                if not input_stays_open:
                    server.stdin.close()
            assert editor.returncode == 9
            server.wait(40)
        finally:
            server.kill()
    assert (tmp_path / "log").read_text() == ""


def test_the_server_ends_with_an_editor_that_named_its_process(root):
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor,
        Client(root, editor=editor.pid) as client,
    ):
        client.ready()
        editor.communicate(b"\n")
        assert client.process.wait(20) == 1
