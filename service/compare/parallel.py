"""Spreading models over the cores."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import joblib

_Result = TypeVar("_Result")

_TRIAL_S = 1.0
_WORTH_PROCESSES_S = 4.0  # starting them takes about half of this, as each imports the models


def on_all_cores(work: Callable[..., _Result], jobs: Sequence[Sequence[Any]]) -> Iterator[_Result]:
    """`work(*job)` for each job, in order. Processes, since most models hold the GIL.

    Of many jobs, the first run here, until they show that the rest are worth starting processes.
    """
    cores, done, started = joblib.cpu_count(), 0, time.perf_counter()
    while len(jobs) > cores and done < len(jobs):
        spent_s = time.perf_counter() - started
        if spent_s > _TRIAL_S and spent_s / max(done, 1) * (len(jobs) - done) > _WORTH_PROCESSES_S:
            break
        yield work(*jobs[done])
        done += 1
    processes = max(1, min(len(jobs) - done, cores))
    run = joblib.Parallel(processes, return_as="generator", batch_size=1, max_nbytes=None)
    yield from run(joblib.delayed(work)(*job) for job in jobs[done:])
