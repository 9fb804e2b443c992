"""Made-up pans, and the live model's output for them as a table."""

import numpy as np
import pandas as pd

from service.model.forward import Model
from service.model.settings import Settings
from service.physics import air, radiation
from service.physics.penpan import penpan_terms_mm
from service.record.edits import Edit
from service.record.estimate import Source, flag_names
from service.record.tables import records_of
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
    # Water cools as it evaporates faster, so this pan is not linear in PenPan's terms.
    pan = 9 * np.tanh((1.1 * radiative + 0.9 * aerodynamic).clip(0) / 9) + 0.1 * aerodynamic
    read = np.random.default_rng(seed).normal(pan, noise * np.sqrt(1 + pan))
    return table.assign(pan_mm=read.clip(0).round(1))


def modelled(table, *edits, **settings):
    """The model after a table (or a list of dicts) and its edits, and its `Output`."""
    table = pd.DataFrame(table).assign(station="a")
    edits = [Edit.model_validate({"station": "a"} | edit) for edit in edits]
    record = records_of(table.assign(date=pd.to_datetime(table.date)), edits)["a"]
    model = Model(Settings(**settings), record.site, record.extras)
    return model, model.run(*record.days())


def edit(table, first, last, action, **more):
    return {
        "from": table.date[first].date(),
        "to": table.date[last].date(),
        "action": action,
    } | more


def run(table, *edits, **settings):
    """The rows, indexed by date, with sources and flags by name."""
    out = pd.DataFrame(modelled(table, *edits, **settings)[1].rows).set_index("date")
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
