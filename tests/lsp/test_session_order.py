"""The order in which a session takes what its threads give it."""

import asyncio
from concurrent.futures import wait

from includemap.workspace.indexer import Indexer
from includemap.workspace.session import Session
from support.projects import write_files


class HastyLoop(asyncio.SelectorEventLoop):
    """Every thread is done before it is waited for. Newer Pythons then resume without a turn of the loop."""

    def run_in_executor(self, executor, work, *arguments):
        wait([done := executor.submit(work, *arguments)])
        future = self.create_future()
        future.set_result(done.result())
        return future


def test_a_quick_reading_is_not_overtaken_by_its_own_early_index_or_progress(root):
    write_files(root, {"a.cpp": '#include "a.h"\n', "a.h": ""})
    events = []

    async def read():
        session = Session(Indexer([str(root)]), lambda *_: events.append("progress"), events.append)
        return await session.whole()

    with asyncio.Runner(loop_factory=HastyLoop) as runner:
        index = runner.run(read())
    assert index.whole
    assert len(index.scans) == 2
    assert events[0] == "progress"
    assert "progress" not in events[events.index(True) :]
