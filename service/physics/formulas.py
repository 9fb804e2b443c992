"""The classic estimates of a day's evaporation, in mm. None of them is calibrated to a pan.

Wind is at 2 m, and the heat that flows into the ground is taken as zero over a day.
"""

from __future__ import annotations

import numpy as np

from service.physics import air, radiation
from service.physics.penpan import penpan_terms_mm
from service.physics.quantity import Quantity

WATER_ALBEDO = 0.08
_PRIESTLEY_TAYLOR_ALPHA = 1.26


def net_radiation_mj_m2(
    tmax_c: Quantity,
    tmin_c: Quantity,
    vapour_kpa: Quantity,
    solar_mj_m2: Quantity,
    top_solar_mj_m2: Quantity,
    elevation_m: Quantity,
    albedo: float,
) -> Quantity:
    """Shortwave absorbed less longwave lost (FAO-56 eqs. 38 and 40)."""
    clear = radiation.clear_sky_mj_m2(top_solar_mj_m2, elevation_m)
    lost = radiation.net_longwave_mj_m2(tmax_c, tmin_c, vapour_kpa, solar_mj_m2, clear)
    return (1 - albedo) * solar_mj_m2 - lost


def penman_monteith_mm(
    tmax_c: Quantity,
    tmin_c: Quantity,
    vapour_kpa: Quantity,
    wind_ms: Quantity,
    solar_mj_m2: Quantity,
    top_solar_mj_m2: Quantity,
    elevation_m: Quantity,
) -> Quantity:
    """Reference evapotranspiration of short grass (FAO-56 eq. 6)."""
    tmean_c = (tmax_c + tmin_c) / 2
    slope, gamma = air.saturation_slope_kpa_c(tmean_c), air.psychrometric_kpa_c(elevation_m)
    sky = tmax_c, tmin_c, vapour_kpa, solar_mj_m2, top_solar_mj_m2, elevation_m
    radiative = 0.408 * slope * net_radiation_mj_m2(*sky, radiation.GROUND_ALBEDO)
    aerodynamic = (
        gamma * 900 / (tmean_c + 273) * wind_ms * air.deficit_kpa(tmax_c, tmin_c, vapour_kpa)
    )
    return (radiative + aerodynamic) / (slope + gamma * (1 + 0.34 * wind_ms))


def penman_mm(
    tmax_c: Quantity,
    tmin_c: Quantity,
    vapour_kpa: Quantity,
    wind_ms: Quantity,
    solar_mj_m2: Quantity,
    top_solar_mj_m2: Quantity,
    elevation_m: Quantity,
) -> Quantity:
    """Evaporation from open water (Penman 1948), with that paper's wind function."""
    sky = tmax_c, tmin_c, vapour_kpa, solar_mj_m2, top_solar_mj_m2, elevation_m
    share = _radiative_share(tmax_c, tmin_c, elevation_m)
    drying_mm = (2.626 + 1.381 * wind_ms) * air.deficit_kpa(tmax_c, tmin_c, vapour_kpa)
    net_mm = net_radiation_mj_m2(*sky, WATER_ALBEDO) / air.LATENT_HEAT_MJ_KG
    return share * net_mm + (1 - share) * drying_mm


def penpan_mm(
    tmax_c: Quantity,
    tmin_c: Quantity,
    vapour_kpa: Quantity,
    wind_ms: Quantity,
    solar_mj_m2: Quantity,
    top_solar_mj_m2: Quantity,
    latitude: Quantity,
    elevation_m: Quantity,
) -> Quantity:
    """Evaporation from a Class A pan (Rotstayn et al. 2006)."""
    radiative, aerodynamic = penpan_terms_mm(
        tmax_c, tmin_c, vapour_kpa, wind_ms, solar_mj_m2, top_solar_mj_m2, latitude, elevation_m
    )
    return radiative + aerodynamic


def priestley_taylor_mm(
    tmax_c: Quantity,
    tmin_c: Quantity,
    vapour_kpa: Quantity,
    solar_mj_m2: Quantity,
    top_solar_mj_m2: Quantity,
    elevation_m: Quantity,
) -> Quantity:
    """Evaporation from wide open water, with no advection (Priestley and Taylor 1972)."""
    sky = tmax_c, tmin_c, vapour_kpa, solar_mj_m2, top_solar_mj_m2, elevation_m
    net_mm = net_radiation_mj_m2(*sky, WATER_ALBEDO) / air.LATENT_HEAT_MJ_KG
    return _PRIESTLEY_TAYLOR_ALPHA * _radiative_share(tmax_c, tmin_c, elevation_m) * net_mm


def brutsaert_stricker_mm(
    tmax_c: Quantity,
    tmin_c: Quantity,
    vapour_kpa: Quantity,
    wind_ms: Quantity,
    solar_mj_m2: Quantity,
    top_solar_mj_m2: Quantity,
    elevation_m: Quantity,
) -> Quantity:
    """Actual evaporation by advection and aridity (Brutsaert and Stricker 1979).

    It falls as the air dries, where a pan's rises, and it goes negative in a desert.
    """
    site = solar_mj_m2, top_solar_mj_m2, elevation_m
    wet_mm = priestley_taylor_mm(tmax_c, tmin_c, vapour_kpa, *site)
    return 2 * wet_mm - penman_mm(tmax_c, tmin_c, vapour_kpa, wind_ms, *site)


def makkink_mm(
    tmax_c: Quantity, tmin_c: Quantity, solar_mj_m2: Quantity, elevation_m: Quantity
) -> Quantity:
    """Reference evaporation from sunlight alone (Makkink 1957, in de Bruin's 1987 form)."""
    share = _radiative_share(tmax_c, tmin_c, elevation_m)
    return 0.65 * share * solar_mj_m2 / air.LATENT_HEAT_MJ_KG


def hamon_mm(tmax_c: Quantity, tmin_c: Quantity, daylight_h: Quantity) -> Quantity:
    """Potential evapotranspiration from warmth and the length of the day (Hamon 1961)."""
    saturated_g_m3 = 4.95 * np.exp(0.062 * (tmax_c + tmin_c) / 2)
    return 0.1397 * (daylight_h / 12) ** 2 * saturated_g_m3


def stephens_stewart_terms_mm(
    tmax_c: Quantity, tmin_c: Quantity, solar_mj_m2: Quantity
) -> tuple[Quantity, Quantity]:
    """The terms Rs·a and Rs·b·T, whose sum is a pan's evaporation (Stephens and Stewart 1963)."""
    per_degree_mm = 0.01476 * solar_mj_m2 / air.LATENT_HEAT_MJ_KG
    return 4.9 * per_degree_mm, (tmax_c + tmin_c) / 2 * per_degree_mm


def _radiative_share(tmax_c: Quantity, tmin_c: Quantity, elevation_m: Quantity) -> Quantity:
    slope = air.saturation_slope_kpa_c((tmax_c + tmin_c) / 2)
    return slope / (slope + air.psychrometric_kpa_c(elevation_m))
