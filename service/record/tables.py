"""Between tables of a whole network and the arrays of one station."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.record.estimate import ESTIMATE
from service.record.reading import EXTRA_PREFIX, FIELDS, Readings


def split_stations(table: pd.DataFrame) -> Iterator[tuple[str, Readings]]:
    """Each station's readings by date, and the stations by name. Equal dates keep their order."""
    extras = tuple(sorted(name for name in table.columns if name.startswith(EXTRA_PREFIX)))
    columns = {
        i: table[name].to_numpy(np.float64, na_value=np.nan)
        for i, name in enumerate(FIELDS + extras)
        if name in table
    }
    days = table["date"].to_numpy().astype("M8[D]").view(np.int64)
    groups = table.groupby("station", observed=True, sort=False).indices
    for name in sorted(groups, key=str):
        rows = np.asarray(groups[name])
        rows = rows[np.argsort(days[rows], kind="stable")]
        values = np.full((len(rows), len(FIELDS) + len(extras)), np.nan)
        for i, column in columns.items():
            values[:, i] = column[rows]
        yield str(name), Readings(days[rows], values, extras)


def join_estimates(stations: Mapping[str, NDArray[np.void]]) -> pd.DataFrame:
    """The estimates table of stations whose rows are each in date order."""
    names = sorted(stations)
    parts = [np.empty(0, ESTIMATE), *(stations[name] for name in names)]
    codes = np.repeat(np.arange(len(names)), [len(part) for part in parts[1:]])
    columns = {"station": pd.Categorical.from_codes(codes, pd.Index(names, dtype=str))} | {
        field: np.concatenate([part[field] for part in parts])
        for field in ESTIMATE.names or ()
        if field != "patch"
    }
    return pd.DataFrame(columns, copy=False)
