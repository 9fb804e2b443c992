"""Made-up weather, and what a pan standing in it reads. Arrays have a row per station."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.special import expit, ndtri

from service.physics import air, radiation
from service.physics.penpan import penpan_terms_mm
from simulators.climates import Climate

Floats = NDArray[np.float64]

_MIDSUMMER_NORTH = 200  # day of the year
_OVERFLOW_MM = 70  # more rain than this tops the pan


class Chance:
    """Random draws for some stations over some days."""

    def __init__(self, rng: np.random.Generator, stations: int, days: int) -> None:
        self._rng, self._shape = rng, (stations, days)

    def trait(self, low: float, high: float) -> Floats:
        """A value that each station keeps for good."""
        return self._rng.uniform(low, high, (self._shape[0], 1))

    def noise(self, memory_days: float = 0) -> Floats:
        """Standard normal noise whose autocorrelation falls to 1/e in `memory_days`."""
        shocks = self._rng.standard_normal(self._shape)
        if not memory_days:
            return shocks
        kept = np.exp(-1 / memory_days)
        shocks[:, 1:] *= np.sqrt(1 - kept**2)
        return np.asarray(lfilter([1], [1, -kept], shocks))

    def spells(self, per_year: float, mean_days: float) -> NDArray[np.bool_]:
        """True on runs of days that start at random and last a geometric time."""
        starts = self._rng.random(self._shape) < per_year / 365
        day = np.broadcast_to(np.arange(self._shape[1]), self._shape)
        ends = np.zeros(self._shape, dtype=np.int64)
        ends[starts] = day[starts] + self._rng.geometric(1 / mean_days, starts.sum())
        return day < np.maximum.accumulate(ends, axis=1)


def simulate_weather(climate: Climate, day_of_year: Floats, chance: Chance) -> dict[str, Floats]:
    """The true weather and site facts. One hidden storminess drives rain, cloud, damp and wind."""

    def seasonal(pair: tuple[float, float], sharpness: int = 1, lead_days: int = 0) -> Floats:
        angle = 2 * np.pi * (day_of_year + lead_days - _MIDSUMMER_NORTH) / 365.25
        summer = (1 + np.sign(climate.latitude) * np.cos(angle)) / 2
        return np.asarray(pair[0] + (pair[1] - pair[0]) * summer**sharpness)

    storm = 0.97 * chance.noise(1.8) + 0.24 * chance.noise(150)  # fronts; wet and dry years
    wetness = storm + ndtri(seasonal(climate.wet_share, sharpness=2))  # it rains above zero
    rain_mm = climate.rain_mm * np.maximum(wetness, 0) * np.exp(0.7 * chance.noise())
    sun = expit(-0.5 - 1.3 * wetness + 0.7 * chance.noise())

    warmth = chance.noise(4) * climate.spread_c + 0.4 * chance.noise(300) + chance.trait(-1, 1)
    warmth += (sun - 0.5) * seasonal((0, 3))
    tmean_c = seasonal(climate.temperature_c, lead_days=climate.heat_lead_days) + warmth
    range_c = climate.range_c * (0.55 + 0.9 * sun) * np.exp(0.12 * chance.noise())
    tmax_c, tmin_c = tmean_c + range_c / 2, tmean_c - range_c / 2
    dryness_c = seasonal(climate.dryness_c, sharpness=2) * (0.3 + sun) + range_c / 8 * chance.noise(
        2
    )
    vapour_kpa = air.saturation_kpa(np.minimum(tmin_c - dryness_c, tmean_c - 0.3))
    wind_ms = climate.wind_ms * np.exp(0.33 * chance.noise(1.5) + 0.12 * storm)

    latitude = np.round(climate.latitude + chance.trait(-2, 2), 2)
    daylight_h = radiation.daylight_h(latitude, day_of_year)
    top_mj_m2 = radiation.top_solar_mj_m2(latitude, day_of_year)
    return {
        "latitude": latitude,
        "elevation_m": np.round(climate.elevation_m * chance.trait(0.8, 1.2)),
        "tmax_c": tmax_c,
        "tmin_c": tmin_c,
        "tmean_c": tmean_c,
        "vapour_kpa": vapour_kpa,
        "wind_ms": wind_ms * chance.trait(0.8, 1.2),
        "sun_share": sun,
        "sunshine_h": 0.95 * sun * daylight_h,
        "top_mj_m2": top_mj_m2,
        "solar_mj_m2": top_mj_m2 * (0.16 + 0.6 * sun**0.75) * np.exp(0.04 * chance.noise()),
        "rain_mm": rain_mm,
    }


def read_sensors(climate: Climate, weather: dict[str, Floats], chance: Chance) -> dict[str, Floats]:
    """What the climate's instruments report of the true weather, outages included."""

    def humidity_pct(temperature: str) -> Floats:
        share = weather["vapour_kpa"] / air.saturation_kpa(weather[temperature])
        return np.asarray(np.clip(100 * share + 2 * chance.noise(), 2, 100).round())

    mast_ms = weather["wind_ms"] / air.wind_at_2m_ms(1, climate.wind_height_m)
    sensed = weather | {
        "rh_pct": humidity_pct("tmean_c"),
        "rh_max_pct": humidity_pct("tmin_c"),
        "rh_min_pct": humidity_pct("tmax_c"),
        "wind_ms": mast_ms * np.exp(0.1 * chance.noise()),
        "x_gust_ms": 3 * mast_ms * np.exp(0.15 * chance.noise()),
        "x_cloud_oktas": np.clip(8 * (1 - weather["sun_share"]) + chance.noise(), 0, 8).round(),
    }
    sensed["rh_min_pct"] = np.minimum(sensed["rh_min_pct"], sensed["rh_max_pct"])
    return {
        name: np.where(chance.spells(per_year=0.7, mean_days=6), np.nan, sensed[name].round(1))
        for name in climate.sensors
    }


def read_pan(climate: Climate, weather: dict[str, Floats], chance: Chance) -> Floats:
    """The pan's readings; NaN when it froze, overflowed or nobody came.

    PenPan's terms are only the raw material, or an estimator that starts from PenPan would have
    nothing to learn.
    """
    sheltered_ms = 2 * (weather["wind_ms"] / 2) ** chance.trait(0.6, 1.0)
    radiative_mm, aerodynamic_mm = penpan_terms_mm(
        weather["tmax_c"],
        weather["tmin_c"],
        weather["vapour_kpa"],
        sheltered_ms,
        weather["solar_mj_m2"],
        weather["top_mj_m2"],
        weather["latitude"],
        weather["elevation_m"],
    )
    # Evaporation cools the water, so a strong demand is not met in full.
    demand_mm = aerodynamic_mm / (1 + aerodynamic_mm / chance.trait(12, 30))
    pan_mm = chance.trait(0.7, 1.0) * radiative_mm + chance.trait(0.7, 1.2) * demand_mm
    # Heat that warms the water today evaporates it on a cooler day.
    warming_c = np.diff(weather["tmean_c"], axis=1, prepend=weather["tmean_c"][:, :1])
    pan_mm = np.maximum(pan_mm - chance.trait(0.06, 0.16) * warming_c, 0)
    pan_mm *= np.exp(0.015 * chance.noise(60))  # algae, water level, the grass around it

    # The reading is a difference of levels, from which the rain gauge's catch is taken.
    error_mm = np.hypot(chance.trait(0.12, 0.25) * np.sqrt(1 + pan_mm), 0.03 * weather["rain_mm"])
    marks = np.round(np.maximum(pan_mm + error_mm * chance.noise(), 0) / climate.graduation_mm)
    unread = chance.spells(per_year=9, mean_days=1.6) | chance.spells(per_year=0.7, mean_days=20)
    unread |= (weather["tmean_c"] < 0) | (weather["rain_mm"] > _OVERFLOW_MM)
    return np.where(unread, np.nan, np.round(marks * climate.graduation_mm, 1))
