"""When a session reads the disk, when it stops working, and what it does when a job fails."""

import asyncio
import threading

import pytest

from includemap.cost.unit_store import UnitStore
from includemap.features.hover import hover
from includemap.vfs import disk
from includemap.vfs.changes import Changes, Recheck
from includemap.vfs.messages import no_progress
from includemap.workspace import jobs
from includemap.workspace.indexer import Indexer
from includemap.workspace.session import Session
from support.projects import edges, write_files


class CountingIndexer(Indexer):
    applied = 0

    def apply(self, *arguments):
        self.applied += 1
        return super().apply(*arguments)


@pytest.fixture(autouse=True)
def trust_new_stamps(monkeypatch):
    """Otherwise every file here is so new that it is read again, which would hide a lost update."""
    monkeypatch.setattr(disk, "_SETTLE_NS", 0)


def run(work):
    """A request that waits for ever fails the test."""
    return asyncio.run(asyncio.wait_for(work, 60))


async def started(root, on_index=lambda from_disk: None):
    write_files(root, {"main.cpp": '#include "a.h"\n', "a.h": "int a;\n", "b.h": ""})
    session = Session(CountingIndexer([str(root)]), no_progress, on_index)
    session.set_trust((), no_compiler=True)
    await session.whole()
    return session


def test_a_branch_switch_is_one_batch(root, monkeypatch):
    monkeypatch.setattr("includemap.workspace.session._QUIET_SECONDS", 600)
    monkeypatch.setattr("includemap.workspace.session._LONGEST_BATCH_SECONDS", 600)
    monkeypatch.setattr(Indexer, "checkpoint", lambda self, index: None)

    async def switch():
        session = await started(root)
        for number in range(10):
            write_files(root, {f"f{number}.cpp": '#include "a.h"\n'})
            session.disk_changed(Changes({f"{root}/f{number}.cpp"}))
            await asyncio.sleep(0.02)
        index = await session.whole()  # a request ends the batch
        return session.indexer.applied, len(index.graph.units)

    assert run(switch()) == (1, 11)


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


def test_progress_comes_before_the_index_that_ends_it(root):
    write_files(root, {"a.cpp": '#include "a.h"\n', "a.h": ""})
    events = []

    async def read():
        return await Session(
            Indexer([str(root)]), lambda *_: events.append("progress"), events.append
        ).whole()

    assert len(run(read()).scans) == 2
    assert events[0] == "progress"
    assert "progress" not in events[events.index(True) :]


class Fault:
    """Makes a method raise, a number of times. `after` lets it do its work first."""

    def __init__(self, monkeypatch, owner, name, times, after=False):
        self.times, original = times, getattr(owner, name)

        def faulty(*arguments, **named):
            if not self.times:
                return original(*arguments, **named)
            self.times -= 1
            if after:
                original(*arguments, **named)
            raise OSError("injected")

        monkeypatch.setattr(owner, name, faulty)


def rewrite_main(root, session):
    write_files(root, {"main.cpp": '#include "b.h"\n\n'})
    session.disk_changed(Changes({f"{root}/main.cpp"}))


ON_THE_WAY_FROM_DISK = [
    (Indexer, "apply", False),
    (Recheck, "renew", True),
    (Indexer, "_read_inputs", True),
    (Indexer, "_with_answers", False),
    (Indexer, "checkpoint", False),
    (Indexer, "with_buffers", False),
    (Indexer, "with_computed_targets", False),
]


@pytest.mark.parametrize(("owner", "name", "after"), ON_THE_WAY_FROM_DISK)
def test_one_exception_loses_no_file_event(root, monkeypatch, owner, name, after):
    async def change():
        session = await started(root)
        await session.with_totals()
        fault = Fault(monkeypatch, owner, name, 1, after)
        rewrite_main(root, session)
        return edges(await session.whole()), session.failure, fault.times

    assert run(change()) == ({("main.cpp", "b.h")}, "", 0)


@pytest.mark.parametrize(("owner", "name", "after"), ON_THE_WAY_FROM_DISK)
def test_a_lasting_fault_blocks_no_request_and_loses_nothing(root, monkeypatch, owner, name, after):
    async def change():
        session = await started(root)
        await session.with_totals()
        fault = Fault(monkeypatch, owner, name, 1000, after)
        rewrite_main(root, session)
        session.edited(f"{root}/b.h", '#include "a.h"\n')
        await session.current()
        await session.with_costs(f"{root}/main.cpp")
        during = edges(await session.with_totals())
        assert during == expected or "injected" in session.failure
        assert fault.times > 980, "it is not tried again and again"
        fault.times = 0
        session.edited(f"{root}/a.h", "")
        session.disk_changed(Changes())
        return edges(await session.with_totals()), session.failure

    expected = {("main.cpp", "b.h"), ("b.h", "a.h")}
    assert run(change()) == (expected, "")


def test_an_index_from_disk_is_used_even_while_edits_cannot_be_applied(root, monkeypatch):
    async def change():
        session = await started(root)
        Fault(monkeypatch, Indexer, "with_buffers", 1000)
        rewrite_main(root, session)
        return edges(await session.whole()), session.failure

    assert run(change()) == ({("main.cpp", "b.h")}, "Applying an edit failed: OSError('injected')")


def test_an_exception_in_a_listener_stops_nothing(root):
    async def change():
        session = await started(root, on_index=lambda from_disk: 1 / 0)
        rewrite_main(root, session)
        return edges(await session.whole())

    assert run(change()) == {("main.cpp", "b.h")}


IN_COSTS = [(jobs.CostWorker, "run"), (UnitStore, "set_texts"), (UnitStore, "code_lines")]


async def cost_after_growing_a_header(root, session):
    write_files(root, {"a.h": "int a;\nint b;\n"})
    session.disk_changed(Changes({f"{root}/a.h"}))
    await session.with_totals()
    return " ".join(hover(await session.with_costs(f"{root}/main.cpp"), f"{root}/main.cpp", 1).facts)


@pytest.mark.parametrize(("owner", "name"), IN_COSTS)
def test_one_exception_in_costs_loses_no_change(root, monkeypatch, owner, name):
    async def change():
        session = await started(root)
        await session.with_totals()
        fault = Fault(monkeypatch, owner, name, 1)
        assert "(2 lines)" in await cost_after_growing_a_header(root, session)
        assert (session.failure, fault.times) == ("", 0)

    run(change())


@pytest.mark.parametrize(("owner", "name"), IN_COSTS)
def test_a_lasting_fault_in_costs_gives_no_figure_and_says_why(root, monkeypatch, owner, name):
    async def change():
        session = await started(root)
        await session.with_costs(f"{root}/main.cpp")
        await session.with_totals()
        fault = Fault(monkeypatch, owner, name, 1000)
        assert "line" not in await cost_after_growing_a_header(root, session)
        with pytest.raises(RuntimeError, match="Computing costs failed"):
            await session.for_ranking("build", no_progress)
        assert fault.times > 980, "it is not tried again and again"
        fault.times = 0
        session.disk_changed(Changes())
        assert ((await session.with_totals()).build.totals.lines, session.failure) == (2, "")

    run(change())
