"""Values that look like data, and would mislead the engine if it were given them."""

from __future__ import annotations

import calendar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.files.dates import Dates
from service.files.notes import Notes, counted
from service.files.plausibility import Columns
from service.files.vetting import stations
from service.record.reading import LONG_JUMP_DAYS

_LEAST_ZEROS, _LEAST_READINGS = 10, 20  # on one day of the week, to rule out chance


def without_days_off(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Zeros that keep to certain days of the week stand for a pan that nobody read."""
    blanks = []
    for station, dates, columns in stations(table):
        blanks.append(blank := _on_days_off(dates, columns))
        if blank.any():
            weekdays = np.unique(_weekdays(dates[blank])).tolist()
            days = " and ".join(f"{calendar.day_name[day]}s" for day in weekdays)
            notes.add(station, f"took {counted(blank.sum(), 'zero')} on {days} as not read")
    blank = np.concatenate(blanks)
    return table.assign(pan_mm=table["pan_mm"].mask(blank)) if blank.any() else table


def _on_days_off(dates: Dates, columns: Columns) -> NDArray[np.bool_]:
    pan_mm = columns["pan_mm"]
    zero = (pan_mm == 0) & np.isnan(columns.get("pan_days", np.nan))
    if zero.sum() < _LEAST_ZEROS:
        return np.zeros(len(zero), bool)
    weekday = _weekdays(dates)
    nothing, something = (np.bincount(weekday[rows], minlength=7) for rows in (zero, pan_mm > 0))
    share = something / np.maximum(something + nothing, 1)
    off = ((nothing >= _LEAST_ZEROS) & (share < share[something.argmax()] / 2))[weekday]
    if not off.any() or something.max() < _LEAST_READINGS:
        return np.zeros(len(zero), bool)
    # In a frost, the next working day reads zero too.
    next_mm = pd.Series(pan_mm).mask(off).bfill().to_numpy()
    return np.asarray(zero & off & (next_mm != 0))


def _weekdays(dates: Dates) -> NDArray[np.int64]:
    return (dates.view(np.int64) + calendar.THURSDAY) % 7  # 1970 began on one


def without_echoes(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """A row read next morning gives two days. If its year is wrong, one would confirm the other."""
    days, station = table["date"].to_numpy("M8[D]").view(int), table["station"].cat.codes.to_numpy()
    steps = np.where(np.diff(station) == 0, np.diff(days), np.nan)
    steps = np.pad(steps, (2, 1), constant_values=np.nan)
    echo = (steps[:-2] > LONG_JUMP_DAYS) & (steps[1:-1] == 1) & ~(steps[2:] < 365)
    has_pan = table["pan_mm"].notna().to_numpy()
    echo = echo & ~has_pan | np.roll(echo & has_pan, -1) & ~has_pan  # whichever day has no pan
    for row in table[echo].itertuples():
        notes.add(str(row.station), f"left out the weather of {row.date:%F}, far after the rest")
    return table[~echo].reset_index(drop=True) if echo.any() else table
