"""Which dates belong to a station's record, and rows for those that the engine never saw."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from service.engine.sharing import LONGEST_INFERRED_DAYS
from service.record.estimate import ESTIMATE, Flag, Source
from service.record.reading import LONG_JUMP_DAYS

Rows = NDArray[np.void]

_LEAST_READINGS = 5  # for a month to have a range of its own
_STRAY_ROWS = 2  # one row of a file can give two days


def main_record(days: Rows) -> slice:
    """The rows without those that lie alone, far before or after the rest: mistyped years."""
    starts = np.flatnonzero(np.diff(days["date"]) > np.timedelta64(LONG_JUMP_DAYS, "D")) + 1
    bounds = np.concatenate([[0], starts, [len(days)]])
    lengths = np.diff(bounds)
    runs = np.flatnonzero(lengths > _STRAY_ROWS).tolist() or [int(lengths.argmax())]
    return slice(bounds[runs[0]], bounds[runs[-1] + 1])


def with_stand_ins(days: Rows, readings: Rows) -> Rows:
    """The days, with rows and estimates for an archive that came too late to be learned from.

    No model is behind these, so they are the median and range of their calendar month's readings.
    """
    main = days[main_record(days)]
    main = main[main["flags"] & Flag.UNCONFIRMED == 0]
    days = _without_holes(days, main["date"])
    unseen = np.isnan(days["expected_mm"]) & (days["flags"] & Flag.UNCONFIRMED == 0)
    if not unseen.any():
        return days
    read = np.concatenate([readings, days])
    read = read[read["observed_mm"] >= 0]
    read = read[np.unique(read["date"], return_index=True)[1]]
    since = np.diff(read["date"].view(np.int64), prepend=np.inf).clip(1, LONGEST_INFERRED_DAYS)
    daily_mm = read["observed_mm"] / np.where(read["pan_days"] > 0, read["pan_days"], since)
    for month in np.unique(_months(days[unseen])):
        known_mm, rows = daily_mm[_months(read) == month], unseen & (_months(days) == month)
        if len(known_mm) < _LEAST_READINGS:
            known_mm = np.append(daily_mm, days["estimate_mm"][~unseen])
        lower_mm, median_mm, upper_mm = np.quantile(known_mm, [0.05, 0.5, 0.95]).round(3)
        days["lower_mm"][rows], days["upper_mm"][rows] = lower_mm, upper_mm
        days["estimate_mm"][rows] = days["pan_mm"][rows] = median_mm
    return days


def _without_holes(days: Rows, dates: NDArray[np.datetime64]) -> Rows:
    """A blank row for each day between these dates, unless more than a year parts them."""
    gaps = np.diff(dates).astype(np.int64)
    between = [
        np.arange(dates[i], dates[i + 1]) for i in np.flatnonzero((gaps > 1) & (gaps <= 366))
    ]
    missing = np.setdiff1d(np.concatenate([dates[:0], *between]), days["date"])
    holes = np.zeros(len(missing), ESTIMATE)
    holes["date"], holes["source"], holes["flags"] = missing, Source.SEASONAL, Flag.UNCALIBRATED
    holes[["observed_mm", "expected_mm", "shift_pct"]], holes["shift_start"] = np.nan, "NaT"
    return np.insert(days, np.searchsorted(days["date"], missing), holes)


def _months(days: Rows) -> NDArray[np.int64]:
    return days["date"].astype("M8[M]").astype(np.int64) % 12
