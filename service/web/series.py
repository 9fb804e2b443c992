"""Sums over one station's days, by month and over trailing windows. `days` are ESTIMATE rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from service.model.arrays import Floats
from service.record.estimate import Flag, Source, is_scored

Estimates = NDArray[np.void]
Dates = NDArray[np.datetime64]

RATIO_DAYS = 30  # long enough to average out the noise of single readings
ERROR_DAYS = 90
MIN_READINGS = 10  # a window with fewer is left blank


def is_observed(days: Estimates) -> NDArray[np.bool_]:
    """The days that have a reading of their own."""
    return np.asarray(days["source"] == Source.OBSERVED.value)


def confirmed(days: Estimates) -> slice:
    """The rows after any that lie alone, long before the rest, as a mistyped year does."""
    return slice(int(np.argmin(days["flags"] & Flag.UNCONFIRMED)), None)


def latest(days: Estimates, count: int) -> Estimates:
    """The rows of the last `count` calendar days."""
    start = days["date"][-1] - np.timedelta64(count, "D")
    return days[np.searchsorted(days["date"], start, side="right") :]


def monthly_observed_pct(days: Estimates) -> Floats:
    """The share of each month's days, up to the last row, that have their own reading.

    A month in a break of the record has NaN.
    """
    dates, month = days["date"], np.timedelta64(1, "M")
    first, last = dates[[0, -1]].astype("M8[M]")
    starts = np.arange(first, last + month).astype("M8[D]")
    stops = np.append(starts[1:], dates[-1] + np.timedelta64(1, "D"))
    observed = _sums(dates, is_observed(days), starts, stops)
    has_rows = _sums(dates, np.ones(len(days)), starts, stops) > 0
    return np.where(has_rows, 100 * observed / (stops - starts).astype(int), np.nan)


def observed_over_expected(days: Estimates, ends: Dates) -> Floats:
    """What the pan read as a share of what a sound pan would have, up to each of `ends`."""
    used = is_scored(days)
    dates = days["date"][used]
    observed = _trailing_mean(dates, days["observed_mm"][used], ends, RATIO_DAYS)
    expected = _trailing_mean(dates, days["expected_mm"][used], ends, RATIO_DAYS)
    return observed / np.where(expected > 0, expected, np.nan)


def rolling_rmse_mm(days: Estimates, errors_mm: Floats, ends: Dates) -> Floats:
    """The RMSE up to each of `ends`, of errors that are NaN on the days not scored."""
    used = ~np.isnan(errors_mm)
    return np.sqrt(_trailing_mean(days["date"][used], errors_mm[used] ** 2, ends, ERROR_DAYS))


def errors_mm(days: Estimates, estimates_mm: Floats) -> Floats:
    """Estimate minus reading on each day; NaN where the day is not scored."""
    return np.where(is_scored(days), estimates_mm - days["observed_mm"], np.nan)


def _trailing_mean(dates: Dates, values: Floats, ends: Dates, length: int) -> Floats:
    stops = ends + np.timedelta64(1, "D")
    starts = stops - np.timedelta64(length, "D")
    counts = _sums(dates, np.ones(len(dates)), starts, stops)
    return _sums(dates, values, starts, stops) / np.where(counts >= MIN_READINGS, counts, np.nan)


def _sums(dates: Dates, values: NDArray[Any], starts: Dates, stops: Dates) -> Floats:
    running = np.concatenate([[0.0], np.cumsum(values)])
    before, through = np.searchsorted(dates, np.array([starts, stops], dtype=dates.dtype))
    return np.asarray(running[through] - running[before])
