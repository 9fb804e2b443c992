"""Types and small sums that the model and its readers share."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evolving.compiled import inlined

Floats: TypeAlias = NDArray[np.float64]
Structs: TypeAlias = NDArray[np.void]
Struct: TypeAlias = Any  # one element of a structured array, whose fields are its attributes

NEVER = -(10**6)  # a day before any date
YEAR_DAYS = 365.2425
EPOCH, ONE_DAY = np.datetime64("1970-01-01"), np.timedelta64(1, "D")


def struct(**fields: Any) -> np.dtype[np.void]:
    """A dtype whose fields are attributes in Python too, as they are in compiled code.

    The exception is `flags`, which NumPy has an attribute for.
    """
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


@inlined
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inlined
def rounded(value_mm: float) -> float:
    """To three decimals, which cross JSON and CSV unchanged."""
    return float(np.rint(1000 * value_mm) / 1000)


@inlined
def add_scaled(target: Floats, source: Floats, factor: float) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@inlined
def assign(target: Any, source: Any) -> None:
    for i in range(len(source)):
        target[i] = source[i]


def runs(labels: NDArray[Any]) -> list[tuple[int, int]]:
    """The start and stop of each run of equal labels that are not zero."""
    bounds = np.flatnonzero(np.diff(labels.astype(np.int64), prepend=0, append=0))
    labelled = labels[bounds[:-1]] != 0
    return list(zip(bounds[:-1][labelled].tolist(), bounds[1:][labelled].tolist(), strict=True))
