"""From a day's weather as received to six channels.

However a station measures humidity or sun, it lands in the same channel, so that a change of
instrument does not look like the loss of one.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from evolving.compiled import kernel
from service.model import parameters as p
from service.model.arrays import Floats, Struct, Structs, clip
from service.physics import air, radiation
from service.physics.quantity import Quantity
from service.record.reading import WEATHER_FIELDS


class Channels(NamedTuple):
    """A day's weather, or that of an array of days."""

    tmax_c: Quantity
    tmin_c: Quantity
    log_rain: Quantity  # log(1 + rain_mm)
    clearness: Quantity  # radiation at the ground over that above the atmosphere
    wind_ms: Quantity  # at 2 m
    rh_pct: Quantity  # vapour pressure over the day's mean saturation pressure


# The world's land stations, roughly: the mean and the spread of each channel, and its limits.
TYPICAL = Channels(22.0, 11.0, 0.5, 0.53, 2.0, 65.0)
SPREAD = Channels(8.0, 7.0, 1.0, 0.15, 1.0, 18.0)
LOWEST = Channels(-90.0, -90.0, 0.0, 0.02, 0.0, 1.0)
HIGHEST = Channels(60.0, 60.0, 8.0, 0.9, 50.0, 100.0)
N_CHANNELS = len(TYPICAL)
TMAX, TMIN, RAIN, CLEARNESS, WIND, RH = range(N_CHANNELS)


class FieldColumns(NamedTuple):
    """Where each field stands in a day's weather as received."""

    tmax_c: int
    tmin_c: int
    tmean_c: int
    rh_pct: int
    rh_max_pct: int
    rh_min_pct: int
    wind_ms: int
    sunshine_h: int
    solar_mj_m2: int
    rain_mm: int


AT = FieldColumns(*map(WEATHER_FIELDS.index, FieldColumns._fields))
N_FIELDS = len(WEATHER_FIELDS)


@kernel
def convert(
    fields: Floats, wind_height_m: float, top_mj_m2: float, daylight_h: float, sensors: Structs
) -> None:
    """Give each sensor its channel's value, NaN if unknown, and the column that it came from."""
    tmax_c, tmin_c = _temperatures(fields, sensors[TMAX], sensors[TMIN])
    _humidity(fields, tmax_c, tmin_c, sensors[RH])
    _take(sensors[RAIN], math.log1p(fields[AT.rain_mm]), AT.rain_mm)
    _take(sensors[WIND], air.wind_at_2m_ms(fields[AT.wind_ms], wind_height_m), AT.wind_ms)
    if top_mj_m2 < 1:  # the polar night says nothing about cloud
        _take(sensors[CLEARNESS], math.nan, AT.solar_mj_m2)
    elif math.isnan(fields[AT.solar_mj_m2]):
        clearness = radiation.clearness(fields[AT.sunshine_h], daylight_h)
        _take(sensors[CLEARNESS], clearness, AT.sunshine_h)
    else:
        _take(sensors[CLEARNESS], fields[AT.solar_mj_m2] / top_mj_m2, AT.solar_mj_m2)


@kernel
def _take(sensor: Struct, value: float, column: int) -> None:
    sensor.value, sensor.column = value, column


@kernel
def _temperatures(fields: Floats, highest: Struct, lowest: Struct) -> tuple[float, float]:
    """The day's extremes, from its mean where one or both are missing."""
    tmax_c, tmin_c, tmean_c = fields[AT.tmax_c], fields[AT.tmin_c], fields[AT.tmean_c]
    highest.column = AT.tmean_c if math.isnan(tmax_c) else AT.tmax_c
    lowest.column = AT.tmean_c if math.isnan(tmin_c) else AT.tmin_c
    if math.isnan(tmax_c) and math.isnan(tmin_c):
        tmin_c = tmean_c - (TYPICAL.tmax_c - TYPICAL.tmin_c) / 2
    highest.value = 2 * tmean_c - tmin_c if math.isnan(tmax_c) else tmax_c
    lowest.value = 2 * tmean_c - tmax_c if math.isnan(tmin_c) else tmin_c
    return highest.value, lowest.value


@kernel
def _humidity(fields: Floats, tmax_c: float, tmin_c: float, sensor: Struct) -> None:
    """From the extremes by FAO-56 eq. 17; or else the mean; or else one extreme and a range."""
    highest_pct, lowest_pct = fields[AT.rh_max_pct], fields[AT.rh_min_pct]
    if math.isnan(highest_pct + lowest_pct) and not math.isnan(fields[AT.rh_pct]):
        _take(sensor, fields[AT.rh_pct], AT.rh_pct)
        return
    sensor.column = AT.rh_max_pct if math.isnan(lowest_pct) else AT.rh_min_pct
    if math.isnan(lowest_pct):
        lowest_pct = p.RH_MIN_SHARE * highest_pct
    elif math.isnan(highest_pct):
        highest_pct = min(lowest_pct + p.RH_RANGE_PCT, 100.0)
    if math.isnan(tmax_c + tmin_c):
        tmax_c, tmin_c = TYPICAL.tmax_c, TYPICAL.tmin_c
    vapour_kpa = air.vapour_kpa(tmax_c, tmin_c, highest_pct, lowest_pct)
    sensor.value = 100 * vapour_kpa / air.mean_saturation_kpa(tmax_c, tmin_c)


@kernel
def standard_extra(moments: Struct, value: float) -> float:
    """An `x_` value in standard deviations from its mean so far; NaN if wild, such as -9999."""
    if math.isnan(value):
        return math.nan
    step, distance = value - moments.mean_value, math.nan
    if moments.days >= p.EXTRA_WARM_UP_DAYS and moments.variance > 0:
        sd = math.sqrt(moments.variance)
        if abs(step) < p.EXTRA_WILD_SD * sd:
            distance = clip(step / sd, -p.EXTRA_CLIP_SD, p.EXTRA_CLIP_SD)
        step = clip(step, -p.EXTRA_WILD_SD * sd, p.EXTRA_WILD_SD * sd)
    moments.days += 1
    rate = 1 / min(moments.days, p.WEATHER_MEMORY_DAYS)
    moments.mean_value += rate * step
    moments.variance = (1 - rate) * (moments.variance + rate * step**2)
    return distance
