"""A seeded network of stations that do not exist."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.errors import PanfillError
from service.record.reading import FIELDS
from simulators.climates import CLIMATES, Climate
from simulators.weather import Chance, read_pan, read_sensors, simulate_weather

LAST_DATE = pd.Timestamp("2024-12-31")  # fixed, so that a seed always gives the same record
MAX_YEARS = 200
MAX_STATION_YEARS = 50_000  # about 3 GB


class NetworkSizeError(PanfillError):
    """The network asked for is empty or too large."""


def network(stations: int = 8, years: float = 6, seed: int = 0) -> pd.DataFrame:
    """A readings table that ends on `LAST_DATE`, each station's rows together and in date order.

    Stations take the climates in turn: `synthetic-arid-1`, `synthetic-monsoon-1` and so on.
    """
    if not (stations >= 1 and 0 < years <= MAX_YEARS and stations * years <= MAX_STATION_YEARS):
        raise NetworkSizeError(
            f"cannot simulate {stations} stations for {years:g} years: ask for at least one "
            f"station, at most {MAX_YEARS} years and at most {MAX_STATION_YEARS:,} station-years"
        )
    dates = pd.date_range(end=LAST_DATE, periods=int(np.ceil(years * 365.25)), unit="s")
    parts = [
        _stations(climate, len(range(turn, stations, len(CLIMATES))), dates, [seed, turn])
        for turn, climate in enumerate(CLIMATES[:stations])
    ]
    table = pd.concat(parts, ignore_index=True)
    standard = ["station", "date", *(name for name in FIELDS if name in table)]
    return table[standard + sorted(table.columns.difference(standard))]


def _stations(
    climate: Climate, count: int, dates: pd.DatetimeIndex, seed: list[int]
) -> pd.DataFrame:
    chance = Chance(np.random.default_rng(seed), count, len(dates))
    weather = simulate_weather(climate, dates.day_of_year.to_numpy(float), chance)
    columns: dict[str, NDArray[Any]] = read_sensors(climate, weather, chance) | {
        "date": dates.to_numpy(),
        "pan_mm": read_pan(climate, weather, chance),
        "latitude": weather["latitude"],
        "elevation_m": weather["elevation_m"],
        "wind_height_m": np.array(climate.wind_height_m, float),
    }
    reported = ~chance.spells(per_year=0.5, mean_days=4)
    reported[:, [0, -1]] = True  # every station spans the whole period
    names = pd.Index([f"synthetic-{climate.name}-{number + 1}" for number in range(count)])
    return pd.DataFrame(
        {"station": names.repeat(reported.sum(axis=1))}
        | {name: np.broadcast_to(x, reported.shape)[reported] for name, x in columns.items()},
        copy=False,
    )
