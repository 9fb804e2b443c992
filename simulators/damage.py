"""What each fault does to a history.

Each function takes a readings table with an `ARRIVAL` column, which it may change, the rows that
the fault covers and a random generator. It returns the damaged table.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.random import Generator

ARRIVAL = "arrival"
_KEY = ["station", "date"]
_FRIDAY, _SUNDAY = 4, 6

Mask: TypeAlias = "pd.Series[bool]"


def leak(table: pd.DataFrame, rows: Mask, rng: Generator, size: float) -> pd.DataFrame:
    """The pan loses `size` mm a day more, which is read as evaporation."""
    return _read_as(table, rows, table["pan_mm"] + size * _days_covered(table))


def step(table: pd.DataFrame, rows: Mask, rng: Generator, size: float) -> pd.DataFrame:
    """The pan reads `size` per cent more, or less, as under a new bird guard."""
    return _read_as(table, rows, table["pan_mm"] * (1 + size / 100))


def ramp(table: pd.DataFrame, rows: Mask, rng: Generator, size: float) -> pd.DataFrame:
    """The pan's error grows by `size` per cent a year, as beside a growing hedge."""
    start = table["date"].where(rows).groupby(table["station"], observed=True).transform("min")
    years = (table["date"] - start).dt.days / 365.25
    return _read_as(table, rows, table["pan_mm"] * (1 + size / 100 * years).clip(lower=0))


def stuck(table: pd.DataFrame, rows: Mask, rng: Generator, field: str = "pan_mm") -> pd.DataFrame:
    """A field repeats its first value."""
    rows = rows & table[field].notna()
    table.loc[rows, field] = table[rows].groupby("station", observed=True)[field].transform("first")
    return table


def serviced(table: pd.DataFrame, rows: Mask, rng: Generator) -> pd.DataFrame:
    """The first message says that the pan was repaired or replaced."""
    table.loc[table[rows].drop_duplicates("station").index, "pan_serviced"] = 1.0
    return table


def outage(
    table: pd.DataFrame, rows: Mask, rng: Generator, size: float, field: str | None = None
) -> pd.DataFrame:
    """Of the messages, `size` per cent are lost, or lose one field."""
    lost = _some(rows, size, rng)
    if field is None:
        return table[~lost].reset_index(drop=True)
    table.loc[lost, table.columns.intersection(_with_companions(field))] = np.nan
    return table


def slip(
    table: pd.DataFrame, rows: Mask, rng: Generator, size: float, field: str = "pan_mm"
) -> pd.DataFrame:
    """Of a field's values, `size` per cent lose their decimal point."""
    slipped = _some(rows, size, rng)
    table.loc[slipped, field] = (table[field] * 10).round(3)
    return table


def weekends(table: pd.DataFrame, rows: Mask, rng: Generator, marked: bool = False) -> pd.DataFrame:
    """Nobody comes on Saturday or Sunday morning, and Monday's reading holds the three days.

    A reading belongs to the day before it was taken, so the total is dated Sunday. A weekend that
    lacks one of its three readings is left as it is.
    """
    weekday = table["date"].dt.day_of_week
    daily = table[rows & (weekday >= _FRIDAY) & table["pan_mm"].notna()]
    daily = daily[_days_covered(daily) == 1]
    sunday = daily["date"] + pd.to_timedelta(_SUNDAY - weekday[daily.index], unit="D")
    weekend = [daily["station"], sunday]
    once = daily["pan_mm"].mask(daily.duplicated(_KEY, keep="last"))
    by_weekend = once.groupby(weekend, observed=True)
    total_mm = by_weekend.transform("sum")[by_weekend.transform("count") == 3].round(3)
    on_sunday = weekday[total_mm.index] == _SUNDAY
    table.loc[total_mm.index, "pan_mm"] = total_mm.where(on_sunday)
    if marked or "pan_days" in table:
        table.loc[total_mm.index, "pan_days"] = np.where(on_sunday & marked, 3, np.nan)
    return table


def marked_weekends(table: pd.DataFrame, rows: Mask, rng: Generator) -> pd.DataFrame:
    """As `weekends`, with `pan_days` to say so."""
    return weekends(table, rows, rng, marked=True)


def late(
    table: pd.DataFrame,
    rows: Mask,
    rng: Generator,
    size: float,
    field: str | None = None,
    days: int = 10,
) -> pd.DataFrame:
    """Of the messages, `size` per cent come up to `days` late, or one field of theirs does."""
    held = _some(rows, size, rng)
    if field is None:
        return _sent_later(table[~held], table[held], days, rng)
    fields = list(table.columns.intersection(_with_companions(field)))
    afterwards = table.loc[held & table[field].notna(), [*_KEY, ARRIVAL, *fields]]
    table.loc[afterwards.index, fields] = np.nan
    return _sent_later(table, afterwards, days, rng)


def duplicate(
    table: pd.DataFrame, rows: Mask, rng: Generator, size: float, days: int = 3
) -> pd.DataFrame:
    """Of the messages, `size` per cent come again up to `days` later."""
    return _sent_later(table, table[_some(rows, size, rng)], days, rng)


def _some(rows: Mask, percent: float, rng: Generator) -> Mask:
    return rows & (rng.random(len(rows)) < percent / 100)


def _with_companions(field: str) -> list[str]:
    """A field and those that mean nothing without it."""
    return [field, "pan_days"] if field == "pan_mm" else [field]


def _days_covered(table: pd.DataFrame) -> pd.Series[Any]:
    return table.reindex(columns=["pan_days"])["pan_days"].fillna(1)


def _read_as(table: pd.DataFrame, rows: Mask, pan_mm: pd.Series[Any]) -> pd.DataFrame:
    table.loc[rows, "pan_mm"] = pan_mm.round(1)
    return table


def _sent_later(
    table: pd.DataFrame, messages: pd.DataFrame, days: int, rng: Generator
) -> pd.DataFrame:
    """Add messages that come after those of 1 to `days` days later; with 0, of the same day."""
    delay = rng.integers(min(days, 1), days, len(messages), endpoint=True).astype("m8[D]")
    delay = delay + np.timedelta64(1, "h")
    both = pd.concat([table, messages.assign(**{ARRIVAL: messages[ARRIVAL] + delay})])
    return both.sort_values("date", kind="stable", ignore_index=True)
