"""Real records, and ways to hide their readings so that fills can be checked."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from service.files.options import ReadOptions
from service.files.read import read_records
from simulators.faults import inject, parse_fault

KEY = ["station", "date"]
ONE_DAY_LIMIT_MM = 30  # more is a slip or a total, and cannot serve as truth

Hider = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


def short_gaps(days: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Runs of 1 to 7 days, one starting about every 20."""
    row = np.arange(len(days))
    ends = np.where(rng.random(len(days)) < 0.05, row + rng.integers(1, 8, len(days)), 0)
    return _without_pan(days, row < np.maximum.accumulate(ends))


def whole_months(days: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return _without_pan(days, _one_month_in_five(days, rng))


def silent_months(days: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The weather is lost too."""
    return days[~_one_month_in_five(days, rng)]


def winters(days: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each station's four coldest months, every year."""
    return _without_pan(days, _rank_of_month(days) <= 4)


def long_winters(days: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The pan is read only in the five warmest months, as where it would freeze."""
    return _without_pan(days, _rank_of_month(days) <= 7)


def silent_winters(days: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The whole station is closed for the other seven."""
    return days[_rank_of_month(days) > 7]


def retired_after(readings: int) -> Hider:
    def hide(days: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        seen = days["pan_mm"].notna().groupby(days["station"], observed=True).cumsum()
        return _without_pan(days, seen > readings)

    return hide


def weekend_totals(days: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Only weekends of three daily readings, since the others have no truth."""
    daily = is_daily(days)
    totals = inject(days[daily], [parse_fault("marked-weekends")])
    return pd.concat([totals, days[~daily]])


def load(folder: Path) -> pd.DataFrame:
    options = ReadOptions(stations=folder / "stations.csv")
    return read_records([folder / "daily.csv"], options).table


def is_daily(days: pd.DataFrame) -> pd.Series:
    """Readings known to cover one day, since the pan was read the day before too."""
    read_on = days["date"].where(days["pan_mm"].notna())
    apart = read_on.groupby(days["station"], observed=True).diff()
    return (apart == pd.Timedelta(days=1)) & (days["pan_mm"] <= ONE_DAY_LIMIT_MM)


def _rank_of_month(days: pd.DataFrame) -> pd.Series:
    """From 1, the station's coldest."""
    warmth = days.groupby(["station", days["date"].dt.month], observed=True)["tmax_c"]
    return warmth.transform("mean").groupby(days["station"], observed=True).rank(method="dense")


def _one_month_in_five(days: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    month = days.groupby(["station", days["date"].dt.to_period("M")], observed=True).ngroup()
    return (rng.random(month.max() + 1) < 0.2)[month]


def _without_pan(days: pd.DataFrame, hidden: np.ndarray | pd.Series) -> pd.DataFrame:
    return days.assign(pan_mm=days["pan_mm"].mask(hidden))
