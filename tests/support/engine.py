"""Feeding the engine tables, and reading its output as one."""

import numpy as np
import pandas as pd

from service.engine.history import History
from service.engine.station import Station
from service.physics import air, radiation
from service.physics.penpan import penpan_terms_mm
from service.record.estimate import Source, flag_names
from service.record.reading import FIELDS, Readings
from simulators.synthetic import network


def record(years=3, climate="mediterranean", seed=0, noise=0.2):
    """A synthetic station's weather with no day missing, and a noisy pan that never drifts."""
    table = network(stations=8, years=years, seed=seed)
    table = table[table.station == f"synthetic-{climate}-1"].drop(columns="station")
    table = table.dropna(axis=1, how="all").set_index("date").asfreq("D")
    table = table.interpolate(limit_direction="both").round(2).reset_index()
    tmax, tmin, rh, latitude = table.tmax_c, table.tmin_c, table.rh_pct, table.latitude
    top = radiation.top_solar_mj_m2(latitude, table.date.dt.day_of_year)
    solar = table.get("solar_mj_m2")
    if solar is None:
        hours = radiation.daylight_h(latitude, table.date.dt.day_of_year)
        solar = top * radiation.clearness(table.sunshine_h, hours)
    vapour, wind = air.vapour_kpa(tmax, tmin, rh, rh), table.wind_ms
    radiative, aerodynamic = penpan_terms_mm(tmax, tmin, vapour, wind, solar, top, latitude, 0)
    pan = (0.95 * radiative + 0.7 * aerodynamic).clip(0)
    read = np.random.default_rng(seed).normal(pan, noise * np.sqrt(1 + pan))
    return table.assign(pan_mm=read.clip(0).round(1))


def readings(*tables):
    """Tables, or lists of dicts, as one run of readings in the order given."""
    table = pd.concat([pd.DataFrame(table) for table in tables])
    extras = tuple(table.filter(regex="^x_"))
    days = pd.to_datetime(table["date"]).to_numpy().astype("M8[D]").astype(np.int64)
    return Readings(days, table.reindex(columns=FIELDS + extras).to_numpy(float), extras)


def run(*tables, station=None):
    """The folded output, indexed by date, with sources and flags by name."""
    history = History()
    history.add((station or Station()).process(readings(*tables)))
    out = pd.DataFrame(history.days()).set_index("date")
    out["source"] = [Source(source).name.lower() for source in out["source"]]
    out["flags"] = [flag_names(flags) for flags in out["flags"]]
    return out


def flagged(out, flag):
    return out["flags"].map(lambda flags: flag in flags)


def changed(table, rows, **values):
    """A copy of the table with other values in some rows."""
    table = table.copy()
    for name, value in values.items():
        table.loc[rows, name] = value
    return table


def as_totals(table, weekdays):
    """The pan as it would be if read on those days of the week only."""
    read = table.date.dt.day_of_week.isin(weekdays)
    return table.pan_mm.groupby(read.shift(fill_value=False).cumsum()).transform("sum").where(read)
