"""The final series of made-up stations, as tables."""

import numpy as np
import pandas as pd

from service.model.settings import Settings
from service.network.fill import fill_network
from service.record.edits import Edit
from service.record.tables import records_of

WEATHER = ["tmax_c", "tmin_c", "rh_pct", "wind_ms", "sunshine_h", "solar_mj_m2", "rain_mm"]


def records(*edits, **tables):
    """Of tables by station name. Edits, as dicts, are of the station `a`."""
    table = pd.concat([each.assign(station=name) for name, each in tables.items()])
    edits = [Edit.model_validate({"station": "a"} | edit) for edit in edits]
    return records_of(table.reset_index(drop=True).astype({"station": "category"}), edits)


def filled(table, *edits, live=False, **others):
    """The `Filled` of a table, as the station `a` among the others."""
    return next(fill_network(records(*edits, a=table, **others), Settings(), live=live))


def without(table, rows, *fields):
    """A copy of the table with these fields missing in some rows."""
    table = table.copy()
    table.loc[rows, table.columns.intersection(fields)] = np.nan
    return table


def neighbour(table, seed, km=20):
    """A warmer, windier station under the same sky, with errors of its own."""
    rng, other = np.random.default_rng(seed), table.copy()
    for field, factor, offset, sd in [
        ("tmax_c", 1, 3, 0.6),
        ("tmin_c", 1, 2, 0.6),
        ("rh_pct", 0.9, 0, 2),
        ("wind_ms", 1.4, 0.5, 0.2),
        ("pan_mm", 1.3, 1, 0.2),
    ]:
        other[field] = (factor * table[field] + rng.normal(offset, sd, len(table))).round(2)
    return other.assign(longitude=table["longitude"] + km / 90)


def rmse(station, table, rows):
    return np.sqrt(np.mean((station.rows["pan_mm"][rows] - table["pan_mm"].to_numpy()[rows]) ** 2))


def total_error(station, table, rows):
    return station.rows["pan_mm"][rows].sum() / table["pan_mm"].to_numpy()[rows].sum() - 1


def same_bytes(one, other):
    fields = one.rows.dtype.names
    same_rows = all(one.rows[name].tobytes() == other.rows[name].tobytes() for name in fields)
    return same_rows and one.month_covariance.tobytes() == other.month_covariance.tobytes()
