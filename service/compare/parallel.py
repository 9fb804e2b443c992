"""Spreading models over the cores."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import joblib

_Result = TypeVar("_Result")


def on_all_cores(work: Callable[..., _Result], jobs: Sequence[Sequence[Any]]) -> Iterator[_Result]:
    """`work(*job)` for each job, in order. Processes, since most models hold the GIL."""
    processes = max(1, min(len(jobs), joblib.cpu_count()))
    run = joblib.Parallel(processes, return_as="generator", batch_size=1, max_nbytes=None)
    yield from run(joblib.delayed(work)(*job) for job in jobs)
