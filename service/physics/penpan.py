"""PenPan: evaporation from a Class A pan (Rotstayn et al. 2006; McMahon et al. 2013)."""

from __future__ import annotations

import numpy as np

from service.physics import air, radiation
from service.physics.quantity import Quantity, formula

_PAN_ALBEDO = 0.14
_HEAT_TO_VAPOUR_AREA = 2.4  # a pan trades heat through its wall too, but vapour only on top


@formula
def pan_solar_mj_m2(solar_mj_m2: Quantity, top_mj_m2: Quantity, latitude: Quantity) -> Quantity:
    """Shortwave radiation that the pan's surface and wall receive."""
    direct = np.maximum(-0.11 + 1.31 * solar_mj_m2 / np.maximum(top_mj_m2, 1e-6), 0.0)
    wall_gain = 1.32 + 4e-4 * np.abs(latitude) + 8e-5 * latitude**2
    return (direct * wall_gain + 1.42 * (1 - direct) + 0.42 * radiation.GROUND_ALBEDO) * solar_mj_m2


@formula
def wind_function(wind_ms: Quantity) -> Quantity:
    """Millimetres a day for each kPa of vapour deficit, with the wind at 2 m."""
    return 1.201 + 1.621 * wind_ms


@formula
def penpan_terms_mm(
    tmax_c: Quantity,
    tmin_c: Quantity,
    vapour_kpa: Quantity,
    wind_ms: Quantity,
    solar_mj_m2: Quantity,
    top_mj_m2: Quantity,
    latitude: Quantity,
    elevation_m: Quantity,
) -> tuple[Quantity, Quantity]:
    """The radiative and aerodynamic terms, whose sum is the day's evaporation. Wind is at 2 m."""
    slope = air.saturation_slope_kpa_c((tmax_c + tmin_c) / 2)
    radiative_share = slope / (slope + _HEAT_TO_VAPOUR_AREA * air.psychrometric_kpa_c(elevation_m))
    clear = radiation.clear_sky_mj_m2(top_mj_m2, elevation_m)
    absorbed = (1 - _PAN_ALBEDO) * pan_solar_mj_m2(solar_mj_m2, top_mj_m2, latitude)
    net = absorbed - radiation.net_longwave_mj_m2(tmax_c, tmin_c, vapour_kpa, solar_mj_m2, clear)
    deficit_kpa = air.deficit_kpa(tmax_c, tmin_c, vapour_kpa)
    return (
        radiative_share * net / air.LATENT_HEAT_MJ_KG,
        (1 - radiative_share) * wind_function(wind_ms) * deficit_kpa,
    )
