"""The latitude of a station that gives none, from the mean and the seasons of its temperature.

Being ten degrees out costs little, but the equator's sun in a high latitude's winter costs much.
"""

from __future__ import annotations

import math

from evolving.compiled import kernel
from service.model.arrays import Floats
from service.model.channels import SPREAD, TMAX, TMIN, TYPICAL
from service.model.imputation import COSINE, FIRST_CHANNEL, HARMONIC_SPREAD

# The world's lowlands, roughly: the year's mean falls with the square of the latitude, and its
# swing grows in proportion. Stations scatter about that by `_SD_C`.
_EQUATOR_C, _COOLING_C, _SWING_C, _SD_C = 28.0, 0.0085, 0.2, 2.5


@kernel
def guess(mean: Floats, covariance: Floats) -> float:
    """The mean of all latitudes, each weighed by how well it explains the temperatures so far."""
    mean_c = seasonal_c = 0.0
    for channel in (TMAX, TMIN):
        variable = FIRST_CHANNEL + channel
        mean_c += (mean[variable] * SPREAD[channel] + TYPICAL[channel]) / 2
        seasonal_c += covariance[COSINE, variable] * HARMONIC_SPREAD * SPREAD[channel] / 2
    cosine = mean[COSINE] * HARMONIC_SPREAD
    variance = covariance[COSINE, COSINE] * HARMONIC_SPREAD**2 + 1e-9
    total = weighted = 0.0
    for latitude in range(-70, 71, 5):
        swing_c = -_SWING_C * latitude
        offset_c = mean_c - (_EQUATOR_C - _COOLING_C * latitude**2 + swing_c * cosine)
        misfit = offset_c**2 + (swing_c * variance - seasonal_c) ** 2 / variance
        weight = math.exp(-misfit / (2 * _SD_C**2))
        total, weighted = total + weight, weighted + weight * latitude
    return weighted / total if total > 0 else 0.0
