"""The tutorial's record: `python -m simulators.download FILE`.

It is a made-up station as an agency might hand it out, with its own column names and units,
unmarked weekend totals, a leak, a misplaced decimal point and a seized anemometer.
"""

from __future__ import annotations

import sys

import numpy as np
import pandas as pd

from simulators.faults import inject, parse_fault
from simulators.synthetic import network

_FAULTS = (
    "leak=2,from=2022-03-01,to=2022-08-31",
    "weekends,from=2024-01-01",
    "outage,field=pan_mm,from=2020-09-10,to=2020-11-20",
)


def sound_record() -> pd.DataFrame:
    """The station before anything went wrong."""
    return network(1, 8, seed=3)


def download() -> pd.DataFrame:
    days = inject(sound_record(), map(parse_fault, _FAULTS)).set_index("date")
    days["pan_mm"] *= np.where(days.index == "2019-02-12", 10, 1)
    days.loc["2023-01-05":"2023-03-20", "wind_ms"] = 0.0
    columns = {
        "Date": days.index.to_series().dt.strftime("%d/%m/%Y"),
        "Max temp (C)": days["tmax_c"],
        "Min temp (C)": days["tmin_c"],
        "Humidity (%)": days["rh_pct"],
        "Wind (km/h)": (3.6 * days["wind_ms"]).round(1),
        "Sunshine (h)": days["sunshine_h"],
        "Rain (mm)": days["rain_mm"],
        "Evaporation (mm)": days["pan_mm"].round(1),
    }
    return pd.DataFrame(columns)


if __name__ == "__main__":
    download().to_csv(sys.argv[1] if len(sys.argv) > 1 else sys.stdout, index=False)
