"""Fields that a table gives in another form: humidity, wind run and the days that a pan covers."""

from __future__ import annotations

import numpy as np
import pandas as pd

from service.files.notes import Notes, counted
from service.record.reading import MAX_MAGNITUDE, MAX_PAN_DAYS

# What the key `pan_days` says travels with each reading, in this column, until files are merged.
PAN_DAYS_RULE = "pan_days_rule"
ONE_DAY, SINCE_LAST = 1.0, 2.0
_CLOSED_DAYS = 31  # a longer gap, if it is also three times the usual one, is a pan out of use


def with_humidity(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """Dew point or vapour pressure as the mean humidity that gives the same vapour pressure."""
    given = [name for name in ("vapour_kpa", "dewpoint_c") if name in table]
    if not given:
        return table
    from service.physics import air  # imports numba, which reading otherwise does without

    day = table.reindex(columns=["tmax_c", "tmin_c", "tmean_c", "rh_pct", *given])
    with np.errstate(all="ignore"):
        saturation = air.mean_saturation_kpa(day.tmax_c, day.tmin_c)
        saturation = saturation.fillna(air.saturation_kpa(day.tmean_c))
        humidity = day.rh_pct
        for name in given:
            vapour = air.saturation_kpa(day[name]) if name == "dewpoint_c" else day[name]
            derived = (100 * vapour / saturation).round(6)
            # Fog reads a little over 100. Much more is an error, which the model flags.
            derived = derived.mask(derived.between(100, 120), 100)
            humidity = humidity.fillna(derived.where(derived.abs() <= MAX_MAGNITUDE))
    for station in table.station[day[given].notna().any(axis=1) & saturation.isna()].unique():
        notes.add(station, f"{' and '.join(given)} went unused on days without a temperature")
    return table.drop(columns=given).assign(rh_pct=humidity)


def with_daily_wind(table: pd.DataFrame) -> pd.DataFrame:
    """A wind run over several days, shared evenly among those of them that have a row."""
    names = ["wind_total_ms", "wind_days"]
    if not table.columns.isin(names).any():
        return table
    wind, total, span = table.reindex(columns=["wind_ms", *names]).to_numpy(copy=True).T
    stations, days = table.station.cat.codes.to_numpy(), table.date.to_numpy("M8[D]")
    for last in np.flatnonzero(~np.isnan(total + span)).tolist():
        rows = np.arange(max(0, last + 1 - int(span[last])), last + 1)
        covered = (stations[rows] == stations[last]) & (days[rows] > days[last] - int(span[last]))
        wind[rows[covered & np.isnan(wind[rows])]] = round(total[last] / span[last], 6)
    return table.drop(columns=names, errors="ignore").assign(wind_ms=wind)


def with_pan_days(table: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """`pan_days` for the readings that lack it, by the rule that the user gave."""
    if PAN_DAYS_RULE not in table:
        return table
    read = table[table.pan_mm.notna()]
    gaps = read.groupby("station", observed=True).date.diff().dt.days
    usual = gaps.groupby(read.station, observed=True).transform("median")
    closed = gaps > (3 * usual).clip(_CLOSED_DAYS, MAX_PAN_DAYS)
    rule = read[PAN_DAYS_RULE]
    days = gaps.where((rule == SINCE_LAST) & ~closed).mask(rule == ONE_DAY, 1)
    for station, count in read.station[closed & (rule == SINCE_LAST)].value_counts().items():
        if count:
            what = f"{counted(count, 'reading')} after a long closure"
            notes.add(str(station), f"did not take {what} to cover all of it")
    stated = table.reindex(columns=["pan_days"]).pan_days
    return table.drop(columns=PAN_DAYS_RULE).assign(pan_days=stated.fillna(days))
