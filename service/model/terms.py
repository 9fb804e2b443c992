"""What a pan's evaporation is regressed on: PenPan's two terms, and what a real pan does besides.

These formulas take one day or an array of days, so the filter and the smoother share them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from service.model import parameters as p
from service.model.arrays import YEAR_DAYS
from service.model.channels import SPREAD, Channels
from service.physics import air
from service.physics.penpan import penpan_terms_mm, wind_function
from service.physics.quantity import Quantity, formula


class Terms(NamedTuple):
    """A name ending in `_z` is a departure from the station's mean, times `effect_size`."""

    constant: Quantity
    radiative_mm: Quantity
    aerodynamic_mm: Quantity
    rain_mm: Quantity
    log_rain: Quantity
    rained: Quantity
    log_rain_yesterday: Quantity
    rain_penpan_mm: Quantity  # log_rain times PenPan
    still_air_mm: Quantity
    top_solar_mj_m2: Quantity
    tmax_z: Quantity
    tmin_z: Quantity
    rh_z: Quantity
    wind_z: Quantity
    clearness_z: Quantity
    range_squared_z: Quantity  # of the day's temperature: cloud and humidity level off with it
    # The pan's water stores heat, and it is read some hours after the day has ended.
    tmax_rise_c: Quantity
    tmin_rise_c: Quantity
    wind_rise_ms: Quantity
    penpan_rise_mm: Quantity
    # PenPan times the season's harmonics, and on days when the sun is not measured.
    sine_mm: Quantity
    cosine_mm: Quantity
    half_year_sine_mm: Quantity
    half_year_cosine_mm: Quantity
    sun_unknown_mm: Quantity


# Before any reading: physics, and no more confidence in it than pans around the world allow.
PRIOR_MEAN = Terms._make([0.0] * len(Terms._fields))._replace(
    radiative_mm=p.PAN_COEFFICIENT, aerodynamic_mm=p.PAN_COEFFICIENT
)
PRIOR_SD = Terms(
    constant=0.2,
    radiative_mm=0.2,
    aerodynamic_mm=0.2,
    rain_mm=0.03,
    log_rain=0.2,
    rained=0.12,
    log_rain_yesterday=0.06,
    rain_penpan_mm=0.02,
    still_air_mm=0.8,
    top_solar_mj_m2=0.02,
    tmax_z=0.3,
    tmin_z=0.3,
    rh_z=0.3,
    wind_z=0.2,
    clearness_z=0.2,
    range_squared_z=0.1,
    tmax_rise_c=0.08,
    tmin_rise_c=0.05,
    wind_rise_ms=0.1,
    penpan_rise_mm=0.1,
    sine_mm=0.025,
    cosine_mm=0.025,
    half_year_sine_mm=0.025,
    half_year_cosine_mm=0.025,
    sun_unknown_mm=0.01,
)
N_TERMS = len(PRIOR_SD)
_RANGE_SPREAD_C, _MOST_SQUARE = 5.0, 9.0
_TRACE_LOG_RAIN = 0.2  # about 0.2 mm, the least that a gauge shows


class PenPan(NamedTuple):
    """PenPan's two terms, and their sum, which is never negative."""

    radiative_mm: Quantity
    aerodynamic_mm: Quantity
    total_mm: Quantity


@formula
def penpan(day: Channels, top_mj_m2: Quantity, latitude: Quantity, elevation_m: float) -> PenPan:
    vapour_kpa = air.vapour_kpa(day.tmax_c, day.tmin_c, day.rh_pct, day.rh_pct)
    solar_mj_m2 = day.clearness * top_mj_m2
    weather = day.tmax_c, day.tmin_c, vapour_kpa, day.wind_ms, solar_mj_m2
    radiative_mm, aerodynamic_mm = penpan_terms_mm(*weather, top_mj_m2, latitude, elevation_m)
    aerodynamic_mm = np.minimum(aerodynamic_mm, p.MOST_MM)
    return PenPan(radiative_mm, aerodynamic_mm, np.maximum(radiative_mm + aerodynamic_mm, 0.0))


@formula
def effect_size(penpan_mm: Quantity) -> Quantity:
    """Every effect is larger when evaporation is. This is 1 at 6 mm, and scales `x_` terms too."""
    return np.sqrt((1 + penpan_mm) / 7)


@formula
def noise_shape(level_mm: Quantity) -> Quantity:
    """How the variance of a reading grows with evaporation; 1 at 5 mm."""
    return (2 + level_mm) / 7


@formula
def rain_noise(log_rain: Quantity, log_rain_yesterday: Quantity) -> Quantity:
    """How much rain multiplies that variance, since a pan and a gauge never catch the same."""
    return 1 + p.RAIN_NOISE[0] * log_rain + p.RAIN_NOISE[1] * log_rain_yesterday


@formula
def harmonics(day: Quantity) -> tuple[Quantity, Quantity, Quantity, Quantity]:
    """The sine and cosine of the year and of the half year, for days since 1970-01-01."""
    angle = 2 * np.pi * day / YEAR_DAYS
    sine, cosine = np.sin(angle), np.cos(angle)
    return sine, cosine, 2 * sine * cosine, 1 - 2 * sine**2


@formula
def terms(
    day: Quantity,
    today: Channels,
    yesterday: Channels,
    usual: Channels,
    physics: PenPan,
    penpan_yesterday_mm: Quantity,
    top_mj_m2: Quantity,
    sun_unknown: Quantity,
) -> Terms:
    """The terms of complete channels. `usual` holds the station's means."""
    penpan_mm, size = physics.total_mm, effect_size(physics.total_mm)
    sine, cosine, half_year_sine, half_year_cosine = harmonics(day)
    range_c = today.tmax_c - today.tmin_c - (usual.tmax_c - usual.tmin_c)
    return Terms(
        constant=1.0 + 0.0 * penpan_mm,
        radiative_mm=physics.radiative_mm,
        aerodynamic_mm=physics.aerodynamic_mm,
        rain_mm=np.minimum(np.expm1(today.log_rain), p.HEAVY_RAIN_MM),
        log_rain=today.log_rain,
        rained=np.minimum(today.log_rain / _TRACE_LOG_RAIN, 1.0),
        log_rain_yesterday=yesterday.log_rain,
        rain_penpan_mm=today.log_rain * penpan_mm,
        still_air_mm=physics.aerodynamic_mm / wind_function(today.wind_ms),
        top_solar_mj_m2=top_mj_m2 * size,
        tmax_z=(today.tmax_c - usual.tmax_c) / SPREAD.tmax_c * size,
        tmin_z=(today.tmin_c - usual.tmin_c) / SPREAD.tmin_c * size,
        rh_z=(today.rh_pct - usual.rh_pct) / SPREAD.rh_pct * size,
        wind_z=(today.wind_ms - usual.wind_ms) / SPREAD.wind_ms * size,
        clearness_z=(today.clearness - usual.clearness) / SPREAD.clearness * size,
        range_squared_z=np.minimum((range_c / _RANGE_SPREAD_C) ** 2, _MOST_SQUARE) * size,
        tmax_rise_c=today.tmax_c - yesterday.tmax_c,
        tmin_rise_c=today.tmin_c - yesterday.tmin_c,
        wind_rise_ms=today.wind_ms - yesterday.wind_ms,
        penpan_rise_mm=penpan_mm - penpan_yesterday_mm,
        sine_mm=sine * penpan_mm,
        cosine_mm=cosine * penpan_mm,
        half_year_sine_mm=half_year_sine * penpan_mm,
        half_year_cosine_mm=half_year_cosine * penpan_mm,
        sun_unknown_mm=sun_unknown * penpan_mm,
    )


@formula
def imputation_variance(today: Channels, physics: PenPan, unsure: Channels) -> Quantity:
    """The relative variance that guessed channels add, by PenPan's slopes to first order.

    `unsure` holds each channel's variance, in units of its `SPREAD` squared.
    """
    warmth_mm = 0.2 * physics.total_mm
    dryness_mm = physics.aerodynamic_mm / np.maximum(100 - today.rh_pct, 5.0) * SPREAD.rh_pct
    wind_mm = 1.13 * physics.aerodynamic_mm / wind_function(today.wind_ms)
    sun_mm = 0.25 * np.maximum(physics.radiative_mm, 0.0)
    return (
        (unsure.tmax_c + unsure.tmin_c) * warmth_mm**2
        + unsure.rh_pct * dryness_mm**2
        + unsure.wind_ms * wind_mm**2
        + unsure.clearness * sun_mm**2
    ) / (physics.total_mm + 1) ** 2
