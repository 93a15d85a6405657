import os

import pytest

from includemap.vfs.workers import Workers
from support.slow_job import meet


def test_a_few_slow_jobs_are_shared_between_cores(tmp_path):
    if len(getattr(os, "sched_getaffinity", lambda _: range(os.cpu_count()))(0)) < 2:
        pytest.skip("needs two cores")
    with Workers() as workers:
        assert list(workers.map_slow(meet, [(str(tmp_path), at) for at in range(8)])) == list(range(8))
    assert len(os.listdir(tmp_path)) > 1
