"""A station's record as a study sees it: sound readings, beside the weather the engine used."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from service.compare.features import FEATURES, features
from service.engine.station import Station
from service.errors import PanfillError
from service.files.vetting import MAX_MEAN_MM
from service.record.estimate import Source, is_scored
from service.record.reading import FIELDS, PAN_FIELDS, Readings
from service.record.tables import split_stations

MIN_DAYS_A_MONTH = 20
_MID_MONTH_DAYS = 14
_NEED_LATITUDE = ["latitude", "top_solar_mj_m2", "daylight_h"]
_TEMPERATURES = ("tmax_c", "tmin_c", "tmean_c")
_HUMIDITIES = ("rh_pct", "rh_max_pct", "rh_min_pct")
_MEASURED_BY = {
    "tmax_c": ("tmax_c",),
    "tmin_c": ("tmin_c",),
    "tmean_c": _TEMPERATURES,
    "rh_pct": _HUMIDITIES,
    "vapour_kpa": _HUMIDITIES,
    "wind_ms": ("wind_ms",),
    "solar_mj_m2": ("solar_mj_m2", "sunshine_h"),
    "rain_mm": ("rain_mm",),
}


@dataclass(frozen=True)
class Sample:
    """One station's readings in time order.

    Attributes
    ----------
    table
        By date: `pan_mm`, those of `FEATURES` that the station can give and, if the rows are days,
        the engine's `estimate_mm`.
    monthly
        Whether the rows are monthly means.
    unmeasured
        The features that the record has no measurement of, so that every value is imputed.
    """

    station: str
    table: pd.DataFrame
    monthly: bool
    unmeasured: tuple[str, ...] = ()

    @property
    def pan_mm(self) -> NDArray[np.float64]:
        return self.table["pan_mm"].to_numpy()

    @property
    def extent(self) -> str:
        """Such as "191 months from 1984-04 to 2021-06"."""
        unit, style = ("months", "%Y-%m") if self.monthly else ("days", "%Y-%m-%d")
        first, last = self.table.index[0], self.table.index[-1]
        return f"{len(self.table):,} {unit} from {first:{style}} to {last:{style}}"

    def inputs(self, names: Sequence[str]) -> NDArray[np.float64]:
        if not set(names) <= set(self.table.columns):
            raise PanfillError("it needs the station's latitude (see --stations)")
        return self.table[list(names)].to_numpy(float)


def daily_samples(readings: pd.DataFrame) -> Iterator[Sample]:
    """The days that the engine scores: no shares of a total, no impossible values."""
    for station, history in split_stations(readings):
        rows, days = _through_engine(history)
        days = days.assign(pan_mm=rows["observed_mm"], estimate_mm=rows["estimate_mm"])
        yield Sample(station, days[is_scored(rows)], monthly=False, unmeasured=_unmeasured(history))


def averaged_samples(readings: pd.DataFrame) -> Iterator[Sample]:
    """Monthly means of a daily record, over the days that a reading or a total covers."""
    for station, history in split_stations(readings):
        rows, days = _through_engine(history)
        measured = np.isin(rows["source"], [Source.OBSERVED, Source.SPLIT])
        months = days.assign(pan_mm=rows["pan_mm"])[measured].resample("MS")
        means = months.mean()[months.size() >= MIN_DAYS_A_MONTH]
        yield Sample(station, means, monthly=True, unmeasured=_unmeasured(history))


def monthly_samples(readings: pd.DataFrame) -> Iterator[Sample]:
    """A record of monthly means, each dated the first of its month."""
    for station, history in split_stations(readings):
        pan_mm = pd.Series(history.values[:, FIELDS.index("pan_mm")], history.days.astype("M8[D]"))
        # The engine cleans and completes each month's weather as that of its middle day.
        weather = history.values.copy()
        weather[:, [FIELDS.index(name) for name in PAN_FIELDS]] = np.nan
        _, days = _through_engine(Readings(history.days + _MID_MONTH_DAYS, weather, history.extras))
        months = days.shift(-_MID_MONTH_DAYS, freq="D").assign(pan_mm=pan_mm)
        sound = months[months["pan_mm"].between(0, MAX_MEAN_MM)]
        yield Sample(station, sound, monthly=True, unmeasured=_unmeasured(history))


def _unmeasured(history: Readings) -> tuple[str, ...]:
    absent = {name for i, name in enumerate(FIELDS) if np.isnan(history.values[:, i]).all()}
    return tuple(name for name, fields in _MEASURED_BY.items() if absent.issuperset(fields))


def _through_engine(history: Readings) -> tuple[NDArray[np.void], pd.DataFrame]:
    """Each day's latest estimate, and its features."""
    rows, weather = Station().process_with_weather(history)
    latest = np.flatnonzero(~rows["patch"])[::-1]
    latest = latest[np.unique(rows["date"][latest], return_index=True)[1]]
    rows, weather = rows[latest], weather[latest]
    days = pd.DataFrame(features(rows, weather), pd.DatetimeIndex(rows["date"]), list(FEATURES))
    if np.isnan(history.values[:, FIELDS.index("latitude")]).all():
        days = days.drop(columns=_NEED_LATITUDE)
    return rows, days
