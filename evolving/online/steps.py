"""The compiled calls behind `DENFIS` and `ECM`. Each takes one or more rows of `Columns`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from evolving.compiled import entry_point
from evolving.online import inputs, learning, prediction
from evolving.online.core import ecm
from evolving.online.core.rule_base import KERNEL_FILES, Floats
from evolving.online.handle import Handle
from evolving.online.system import Clustering

_Step = TypeVar("_Step", bound=Callable[..., Any])

_KERNELS = "columns handle inputs learning parameters prediction relevance scaling system"
_step = entry_point(
    *KERNEL_FILES, *(Path(__file__).with_name(f"{name}.py") for name in _KERNELS.split())
)


@_step
def predict(handle: Handle, rows: bytes, start: int) -> float:
    """The prediction for the row at `start`."""
    return prediction.predict_row(handle.system, rows, start)


@_step
def learn(handle: Handle, rows: bytes, start: int) -> bool:
    """Learn the row at `start`. Return False instead if it needs Python's help first."""
    return learning.learn_row(handle.system, rows, start)


@_step
def predict_many(handle: Handle, rows: bytes, predictions: Floats) -> None:
    """Put each row's prediction in `predictions`."""
    for t in range(len(predictions)):
        predictions[t] = predict(handle, rows, t * (len(rows) // 8 // len(predictions)))


@_step
def learn_many(handle: Handle, rows: bytes, first: int, n_rows: int) -> int:
    """Learn the rows from `first` on. Return the one that needs Python's help, or `n_rows`."""
    for t in range(first, n_rows):
        if not learn(handle, rows, t * (len(rows) // 8 // n_rows)):
            return t
    return n_rows


@_step
def cluster(state: Clustering, row: bytes, is_learning: bool) -> int:
    """The cluster nearest to a sample, or 0 if there is none. If learning, take ECM's step."""
    table, clusters, terms = state
    inputs.read(table, row, 0, terms)
    if is_learning:
        inputs.observe(table, terms)
    inputs.fill_terms(table, terms, terms)
    nearest = int(clusters.nearest[0]) if ecm.find_nearest(clusters, terms[1:]) else 0
    if is_learning:
        ecm.absorb(clusters, terms[1:])
    return nearest


def direct(step: _Step, *arguments: object) -> _Step:
    """A step for arguments just like these. It saves numba working out their types on each call."""
    if numba.config.DISABLE_JIT:
        return step
    return cast(_Step, cast(Any, step).compile(tuple(map(numba.typeof, arguments))))
