"""What comparators are told about each day."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolving.batch.base import Floats
from service.errors import PanfillError
from service.model.forward import Model, Output
from service.model.settings import Settings
from service.physics import radiation
from service.record.days import Days
from service.record.estimate import ESTIMATE
from service.record.reading import WEATHER_FIELDS
from service.record.record import Record

_WEATHER = (
    "tmax_c",
    "tmin_c",
    "rh_pct",
    "vapour_kpa",
    "wind_ms",
    "solar_mj_m2",
    "rain_mm",
    "top_solar_mj_m2",
    "daylight_h",
    "latitude",
    "elevation_m",
)
FEATURES = ("day_of_year", "tmean_c", "fao_solar_mj_m2", *_WEATHER)

_FAO_OVERCAST_SHARE = 0.25  # Angstrom's first value in FAO-56 eq. 35; the second is the model's too


class Modelled(NamedTuple):
    """Each day's live `ESTIMATE`, and its `FEATURES` from the weather that the model used."""

    rows: NDArray[np.void]
    features: Floats


def modelled(record: Record, settings: Settings) -> Modelled:
    """Run the station's model over its whole record."""
    model = Model(settings, record.site, record.extras)
    rows, features = [np.empty(0, ESTIMATE)], [np.empty((0, len(FEATURES)))]
    for days in record.days():
        output = model.run(days)
        rows.append(output.rows)
        features.append(_features(days, output))
    return Modelled(np.concatenate(rows), np.concatenate(features))


def parse_inputs(text: str) -> tuple[str, ...]:
    """The features in a list separated by commas."""
    names = tuple(dict.fromkeys(name.strip() for name in text.split(",")))
    for name in names:
        if name not in FEATURES:
            raise PanfillError(f"no input is called {name!r}; choose from {', '.join(FEATURES)}")
    return names


def _features(days: Days, output: Output) -> Floats:
    dates, weather = output.rows["date"], output.weather
    day_of_year = (dates - dates.astype("M8[Y]")).astype(int) + 1
    tmean_c = (weather["tmax_c"] + weather["tmin_c"]) / 2

    # The model turns sunshine into radiation with PenPan's Angstrom values, which are not FAO's.
    missing = dict(zip(WEATHER_FIELDS, np.isnan(days.weather.T), strict=False))
    from_sunshine = missing["solar_mj_m2"] & ~missing["sunshine_h"]
    extra_share = from_sunshine * (_FAO_OVERCAST_SHARE - radiation.clearness(0.0, 1.0))
    fao_solar_mj_m2 = weather["solar_mj_m2"] + extra_share * weather["top_solar_mj_m2"]

    columns = [day_of_year, tmean_c, fao_solar_mj_m2, *(weather[name] for name in _WEATHER)]
    return np.column_stack(columns).round(3)
