"""A first index is begun from the `initialize` request, before pygls is loaded and before anything watches."""

import asyncio
import json
import subprocess
import sys
import threading
import time

import pytest

from includemap.lsp.server import head_start_for
from includemap.vfs.changes import Changes
from includemap.vfs.messages import no_progress
from includemap.workspace.indexer import HeadStart, Indexer
from includemap.workspace.session import Session
from support.client import SERVER, Client, uri
from support.projects import write_files

FILES = {"main.cpp": '#include "a.h"\n', "a.h": ""}
LATE = {"late.cpp": '#include "a.h"\n'}


def initialize(params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}).encode()


def test_the_start_of_the_server_does_not_load_pygls():
    code = "import sys, includemap.lsp.server; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], stdin=subprocess.DEVNULL).split()
    assert b"includemap.workspace.indexer" in modules
    assert not {b"pygls", b"lsprotocol"} & set(modules)


def test_only_a_start_with_no_cache_has_one(root):
    write_files(root, FILES)
    message = initialize({"rootUri": uri(root), "initializationOptions": {"database": uri(root / "b")}})
    head_start, early = head_start_for(message), []
    index = head_start.finish(no_progress, early.append)
    assert (len(index.scans), [one.whole for one in early]) == (2, [False])
    assert head_start.indexer.options.chosen_database == (root / "b").as_posix()
    head_start.indexer.checkpoint(index)()
    assert head_start_for(message) is None


@pytest.mark.parametrize(
    "params",
    [
        None,
        [],
        {},
        {"rootUri": 7},
        {"rootUri": "file://[/"},
        {"workspaceFolders": [{}]},
        {"workspaceFolders": 1},
    ],
)
def test_a_request_without_good_roots_is_left_to_pygls(params):
    assert head_start_for(initialize(params)) is None


def test_a_first_message_in_pieces_is_answered(root):
    body = initialize({"rootUri": uri(root), "capabilities": {}})
    pieces = [b"Content-Len", b"gth: %d\r\nContent-Type: a\r\n\r\n" % len(body), body[:9], body[9:]]
    with subprocess.Popen(SERVER, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for piece in pieces:
            server.stdin.write(piece)
            server.stdin.flush()
            time.sleep(0.3)
        assert b'"hoverProvider"' in server.communicate(timeout=60)[0]


def test_a_file_that_comes_before_anything_watches_is_seen(root):
    class Slow(Client):
        def notify(self, method, params):
            if method == "initialized":
                write_files(root, LATE)
            super().notify(method, params)

    write_files(root, FILES)
    with Slow(root) as client:
        client.until(lambda: [one for one in client.told("includemap/status") if one["files"] == 3])
        assert len(client.references(root / "main.cpp", 1)) == 2


def test_a_large_one_leaves_the_rest_to_its_workers_until_it_is_taken(root):
    reported, went_on = threading.Event(), threading.Event()

    class Watched(Indexer):
        def load(self, progress, early):
            def report(what, done, total):
                if done:
                    reported.set()
                progress(what, done, total)
                if done:
                    went_on.set()

            return super().load(report, early)

    write_files(root, {f"h{number}.h": "" for number in range(1100)})
    head_start = HeadStart(Watched([root.as_posix()]))
    assert reported.wait(60)
    assert not went_on.wait(0.2)
    assert len(head_start.finish(no_progress, lambda early: None).scans) == 1100


def taken_over(indexer, meanwhile):
    async def run():
        head_start = HeadStart(indexer)
        assert head_start.crawled.wait(60)
        session = Session(indexer, no_progress, lambda from_disk: None, head_start=head_start)
        meanwhile(session)
        return await session.whole(), session.failure

    return asyncio.run(run())


def test_an_event_that_comes_at_once_is_in_the_first_answer(root):
    def add(session):
        write_files(root, LATE)
        session.disk_changed(Changes({(root / "late.cpp").as_posix()}))

    write_files(root, FILES)
    index, _ = taken_over(Indexer([root.as_posix()]), add)
    assert len(index.scans) == 3


def test_other_roots_than_it_began_with_are_in_the_first_answer(root):
    write_files(root / "a", FILES)
    write_files(root / "b", LATE)
    index, _ = taken_over(Indexer([f"{root}/a"]), lambda session: session.set_roots([f"{root}/b"]))
    assert list(index.scans) == [(root / "b/late.cpp").as_posix()]


def test_its_failure_is_the_sessions(root):
    class Failing(Indexer):
        def load(self, *_):
            raise MemoryError

    index, failure = taken_over(Failing([str(root)]), lambda session: None)
    assert (index.whole, failure) == (False, "Indexing failed: MemoryError()")
