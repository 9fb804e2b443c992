"""Moisture, pressure and wind. Equation numbers are those of FAO-56 (Allen et al. 1998)."""

from __future__ import annotations

import numpy as np

from service.physics.quantity import Quantity, formula

LATENT_HEAT_MJ_KG = 2.45


@formula
def saturation_kpa(temperature_c: Quantity) -> Quantity:
    """Saturation vapour pressure (eq. 11)."""
    return 0.6108 * np.exp(17.27 * temperature_c / (temperature_c + 237.3))


@formula
def mean_saturation_kpa(tmax_c: Quantity, tmin_c: Quantity) -> Quantity:
    """The day's mean saturation vapour pressure (eq. 12)."""
    return (saturation_kpa(tmax_c) + saturation_kpa(tmin_c)) / 2


@formula
def vapour_kpa(
    tmax_c: Quantity, tmin_c: Quantity, rh_max_pct: Quantity, rh_min_pct: Quantity
) -> Quantity:
    """Actual vapour pressure (eq. 17; eq. 19 when both humidities are the day's mean)."""
    return (saturation_kpa(tmin_c) * rh_max_pct + saturation_kpa(tmax_c) * rh_min_pct) / 200


@formula
def deficit_kpa(tmax_c: Quantity, tmin_c: Quantity, actual_kpa: Quantity) -> Quantity:
    """How far the actual vapour pressure is below saturation."""
    return np.maximum(mean_saturation_kpa(tmax_c, tmin_c) - actual_kpa, 0.0)


@formula
def saturation_slope_kpa_c(temperature_c: Quantity) -> Quantity:
    """Slope of the saturation curve (eq. 13)."""
    return 4098 * saturation_kpa(temperature_c) / (temperature_c + 237.3) ** 2


@formula
def pressure_kpa(elevation_m: Quantity) -> Quantity:
    """Air pressure in the standard atmosphere (eq. 7)."""
    return 101.3 * ((293 - 0.0065 * elevation_m) / 293) ** 5.26


@formula
def psychrometric_kpa_c(elevation_m: Quantity) -> Quantity:
    """The psychrometric constant (eq. 8)."""
    return 0.00163 * pressure_kpa(elevation_m) / LATENT_HEAT_MJ_KG


@formula
def wind_at_2m_ms(wind_ms: Quantity, height_m: Quantity) -> Quantity:
    """Wind speed moved to 2 m along the logarithmic profile (eq. 47)."""
    return 4.87 * wind_ms / np.log(67.8 * height_m - 5.42)
