"""Sums over one station's days, by month and over trailing windows. `days` are ESTIMATE rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from service.record.estimate import Source, is_scored

Days = NDArray[np.void]
Dates = NDArray[np.datetime64]
Floats = NDArray[np.float64]

RATIO_DAYS = 30  # long enough to average out the noise of single readings
ERROR_DAYS = 90
MIN_READINGS = 10  # a window with fewer is left blank


def is_observed(days: Days) -> NDArray[np.bool_]:
    """The days that have a reading of their own."""
    return np.asarray(days["source"] == Source.OBSERVED.value)


def latest(days: Days, count: int) -> Days:
    """The rows of the last `count` calendar days."""
    start = days["date"][-1] - np.timedelta64(count, "D")
    return days[np.searchsorted(days["date"], start, side="right") :]


def months(days: Days) -> Dates:
    """Every month from the first day's to the last day's."""
    first, last = days["date"][[0, -1]].astype("M8[M]")
    return np.arange(first, last + np.timedelta64(1, "M"))


def monthly_sums(days: Days, values: NDArray[Any]) -> Floats:
    """The sum of `values` in each of `months(days)`."""
    starts = months(days)
    return _sums(days["date"], values, starts, starts + np.timedelta64(1, "M"))


def observed_over_expected(days: Days, ends: Dates) -> Floats:
    """What the pan read as a share of what a sound pan would have, up to each of `ends`."""
    used = is_scored(days)
    dates = days["date"][used]
    observed = _trailing_mean(dates, days["observed_mm"][used], ends, RATIO_DAYS)
    expected = _trailing_mean(dates, days["expected_mm"][used], ends, RATIO_DAYS)
    return observed / np.where(expected > 0, expected, np.nan)


def rolling_rmse_mm(days: Days, errors_mm: Floats, ends: Dates) -> Floats:
    """The RMSE up to each of `ends`, of errors that are NaN on the days not scored."""
    used = ~np.isnan(errors_mm)
    return np.sqrt(_trailing_mean(days["date"][used], errors_mm[used] ** 2, ends, ERROR_DAYS))


def errors_mm(days: Days, estimates_mm: Floats) -> Floats:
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
