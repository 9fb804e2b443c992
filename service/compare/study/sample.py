"""A station's record as a study sees it: sound readings, beside the weather its model used."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evolving.batch.base import Floats
from service.compare.features import FEATURES, modelled
from service.errors import PanfillError
from service.model.settings import Settings
from service.record.estimate import Source, is_scored
from service.record.reading import WEATHER_FIELDS
from service.record.record import Record

MIN_DAYS_A_MONTH = 20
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
    "fao_solar_mj_m2": ("solar_mj_m2", "sunshine_h"),
    "rain_mm": ("rain_mm",),
}


@dataclass(frozen=True)
class Sample:
    """One station's readings in time order.

    Attributes
    ----------
    table
        By date: `pan_mm`, those of `FEATURES` that the station can give and, if the rows are days,
        the station model's `estimate_mm`.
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
    def pan_mm(self) -> Floats:
        return self.table["pan_mm"].to_numpy()

    @property
    def extent(self) -> str:
        """Such as "191 months from 1984-04 to 2021-06"."""
        unit = "months" if self.monthly else "days"
        first, last = self.period(0, -1)
        return f"{len(self.table):,} {unit} from {first} to {last}"

    def period(self, first_row: int, last_row: int) -> tuple[str, str]:
        """The dates of two rows, as days or as months."""
        style = "%Y-%m" if self.monthly else "%Y-%m-%d"
        return f"{self.table.index[first_row]:{style}}", f"{self.table.index[last_row]:{style}}"

    def inputs(self, names: Sequence[str]) -> Floats:
        if not set(names) <= set(self.table.columns):
            raise PanfillError("it needs the station's latitude (see --stations)")
        return self.table[list(names)].to_numpy(float)


def samples_of(records: Mapping[str, Record], *, monthly: bool = False) -> Iterator[Sample]:
    """Each station's sound one-day readings or, if `monthly`, its months' means.

    A mean is over the days that a reading, a total or a monthly row covers.
    """
    for station, record in sorted(records.items()):
        rows, features = modelled(record, Settings())
        table = pd.DataFrame(features, pd.DatetimeIndex(rows["date"]), list(FEATURES))
        table["pan_mm"] = rows["pan_mm"]
        if math.isnan(record.site.latitude):
            table = table.drop(columns=_NEED_LATITUDE)
        if monthly:
            months = table[np.isin(rows["source"], [Source.OBSERVED, Source.SPLIT])].resample("MS")
            table = months.mean()[months.size() >= MIN_DAYS_A_MONTH]
        else:
            table = table.assign(estimate_mm=rows["estimate_mm"])[is_scored(rows)]
        yield Sample(station, table, monthly, _unmeasured(record))


def _unmeasured(record: Record) -> tuple[str, ...]:
    measured = {
        name
        for days in record.days()
        for name, values in zip(WEATHER_FIELDS, days.weather.T, strict=False)
        if not np.isnan(values).all()
    }
    return tuple(name for name, fields in _MEASURED_BY.items() if measured.isdisjoint(fields))
