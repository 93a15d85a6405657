import os
import time

import pytest

from includemap.vfs.workers import Workers

MODULE = """
import os
open(f"{os.path.dirname(__file__)}/{os.getpid()}.imported", "w").close()
def job(number): return number
"""


@pytest.mark.skipif(os.cpu_count() == 1, reason="one core gets no workers")
def test_a_prepared_worker_imports_the_function_before_its_first_job(root, monkeypatch):
    (root / "preloaded.py").write_text(MODULE)
    monkeypatch.syspath_prepend(root)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    import preloaded

    with Workers() as workers:
        workers.prepare(preloaded.job)
        deadline = time.monotonic() + 60
        while len(list(root.glob("*.imported"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.02)
        assert len(list(root.glob("*.imported"))) >= 2  # this process, and a worker
        assert list(workers.map(preloaded.job, range(600))) == list(range(600))
