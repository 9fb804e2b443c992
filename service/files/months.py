"""Rows that stand for a whole month."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.files.dates import Dates

_FEWEST_MONTHS = 3  # in a row, before their dates alone show them to be months


def dated_as_months(stations: NDArray[np.int32], dates: Dates) -> NDArray[np.bool_]:
    """The rows that are alone in their month, and dated alike month after month.

    Any day of the month will do for a whole station. Among days, only the first or the last does.
    """
    monthly = np.zeros(len(dates), bool)
    steps = np.abs(np.diff(dates).astype(np.int64))
    if (steps < 28).all() and (np.diff(stations) == 0).all():
        return monthly
    order = np.lexsort((dates, stations))
    for rows in np.split(order, np.flatnonzero(np.diff(stations[order])) + 1):
        if (np.diff(dates[rows]) >= np.timedelta64(28, "D")).sum() >= _FEWEST_MONTHS - 1:
            days, day_of_row = np.unique(dates[rows], return_inverse=True)
            monthly[rows] = _months_among(days)[day_of_row]
    return monthly


def _months_among(days: Dates) -> NDArray[np.bool_]:
    months = days.astype("M8[M]")
    steps, day = np.diff(months).astype(np.int64), (days - months).astype(np.int64)
    # The ends of months differ by up to three days.
    if steps.min() == np.median(steps) == 1 and np.median(np.abs(np.diff(day))) <= 3:
        return np.ones(len(days), bool)
    alone = (np.append(steps, 1) > 0) & (np.append(1, steps) > 0)
    candidate = alone & ((day == 0) | ((days + 1).astype("M8[M]") > months))
    run = np.cumsum(~candidate)
    follows = candidate[1:] & candidate[:-1] & (steps == 1)
    return np.asarray(candidate & (np.bincount(run[1:], follows)[run] >= _FEWEST_MONTHS - 1))


def summaries(
    stations: NDArray[np.int32],
    dates: Dates,
    monthly: NDArray[np.bool_],
    in_iso: NDArray[np.bool_],
    values: pd.DataFrame,
) -> NDArray[np.bool_]:
    """The rows of a month that only head its days in the same table, or sum them up.

    Beside its own days, a month is a measurement only if it is written `in_iso` form, as 1994-07.
    """
    months = [stations, dates.astype("M8[M]").view(np.int64)]
    has_days = pd.Series(~monthly).groupby(months).transform("any")
    sums = values.mask(pd.Series(monthly), axis=0).groupby(months).transform("sum")
    depths = values.columns.intersection(["pan_mm", "rain_mm"])
    adds_up = ((values - sums).abs() < 0.02 * sums)[depths].any(axis=1)
    return np.asarray(monthly & has_days & (~in_iso | adds_up | values.isna().all(axis=1)))


def days_in_month(dates: Dates) -> NDArray[np.int64]:
    months = dates.astype("M8[M]")
    return np.asarray((months + 1).astype("M8[D]") - months, np.int64)
