"""Where jobs run."""

import os

import pytest

from service.compare import parallel


@pytest.mark.parametrize(("worth_s", "elsewhere"), [(1e9, 0), (0, 5)])
def test_processes_start_only_when_the_work_is_worth_it(monkeypatch, worth_s, elsewhere):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setattr(parallel, "_TRIAL_S", 0)
    monkeypatch.setattr(parallel, "_WORTH_PROCESSES_S", worth_s)
    jobs = [[number] for number in range(5)]
    results = list(parallel.on_all_cores(lambda number: (number, os.getpid()), jobs))
    assert [number for number, _ in results] == list(range(5))
    assert sum(pid != os.getpid() for _, pid in results) == elsewhere
