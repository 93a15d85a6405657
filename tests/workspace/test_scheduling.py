"""When a session reads the disk, and when it stops working."""

import asyncio
import threading

import pytest

from includemap.base.progress import no_progress
from includemap.workspace.changes import Changes
from includemap.workspace.indexer import Indexer
from includemap.workspace.session import Session
from support.projects import write_files


class CountingIndexer(Indexer):
    applied = 0

    def apply(self, *arguments):
        self.applied += 1
        return super().apply(*arguments)


async def started(root):
    write_files(root, {"main.cpp": '#include "a.h"\n', "a.h": ""})
    session = Session(CountingIndexer([str(root)]), no_progress, lambda from_disk: None)
    await session.whole()
    return session


def test_a_branch_switch_is_one_batch(root, monkeypatch):
    monkeypatch.setattr("includemap.workspace.session._QUIET_SECONDS", 60)
    monkeypatch.setattr("includemap.workspace.session._LONGEST_BATCH_SECONDS", 60)
    monkeypatch.setattr(Indexer, "checkpoint", lambda self, index: None)

    async def switch():
        session = await started(root)
        for number in range(10):
            write_files(root, {f"f{number}.cpp": '#include "a.h"\n'})
            session.disk_changed(Changes({f"{root}/f{number}.cpp"}))
            await asyncio.sleep(0.02)
        index = await asyncio.wait_for(session.whole(), 20)  # a request ends the batch
        return session.indexer.applied, len(index.graph.units)

    assert asyncio.run(switch()) == (1, 11)


def test_cancelled_work_ends_at_its_next_report(root):
    begun, stopped, given_up = threading.Event(), threading.Event(), threading.Event()

    def endless(progress):
        begun.set()
        with pytest.raises(InterruptedError):
            while not given_up.wait(0.001):
                progress("Working", 0, 1)
        stopped.set()

    async def cancel():
        session = await started(root)
        task = asyncio.create_task(session.compute_long(endless))
        await asyncio.to_thread(begun.wait)
        task.cancel()
        await asyncio.to_thread(stopped.wait, 10)
        given_up.set()

    asyncio.run(cancel())
    assert stopped.is_set()
