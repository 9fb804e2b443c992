"""Missing weather from the weather that is there: the conditional mean of a running Gaussian.

Its variables are two harmonics of the season, some of yesterday's weather, the channels and the
`x_` channels, each in units of its typical spread.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolving.compiled import inlined, kernel
from service.model import parameters as p
from service.model.arrays import Floats, add_scaled, assign
from service.model.channels import CLEARNESS, N_CHANNELS, RAIN, RH, TMAX, TMIN

SINE, COSINE, HALF_YEAR_SINE, HALF_YEAR_COSINE = range(4)
HARMONIC_SPREAD = 0.7
YESTERDAY = (TMAX, TMIN, RH)
FIRST_YESTERDAY = 4
FIRST_CHANNEL = FIRST_YESTERDAY + len(YESTERDAY)
FIRST_EXTRA = FIRST_CHANNEL + N_CHANNELS

# Days with a wide range of temperature are dry and clear, and wet ones are not. These hold for
# good where a station never measures a channel.
PRIOR_CORRELATIONS = {
    (TMAX, TMIN): 0.85,
    (TMAX, RH): -0.4,
    (TMIN, RH): -0.05,
    (TMAX, CLEARNESS): 0.3,
    (TMIN, CLEARNESS): -0.05,
    (RH, CLEARNESS): -0.55,
    (TMAX, RAIN): -0.15,
    (TMIN, RAIN): 0.1,
    (RH, RAIN): 0.45,
    (CLEARNESS, RAIN): -0.45,
}


class Gaussian(NamedTuple):
    """The station's weather in general, and today's given what has been observed of it."""

    mean: Floats
    covariance: Floats
    today: Floats
    today_covariance: Floats
    observed: NDArray[np.bool_]


def prior(n_extras: int) -> Gaussian:
    size = FIRST_EXTRA + n_extras
    covariance = np.eye(size)
    channels = covariance[FIRST_CHANNEL:, FIRST_CHANNEL:]
    for (one, other), correlation in PRIOR_CORRELATIONS.items():
        channels[one, other] = channels[other, one] = correlation
    today = np.zeros(size), np.zeros((size, size)), np.zeros(size, bool)
    return Gaussian(np.zeros(size), covariance, *today)


@kernel
def start_day(weather: Gaussian) -> None:
    assign(weather.today, weather.mean)
    for i in range(len(weather.mean)):
        assign(weather.today_covariance[i], weather.covariance[i])
        weather.observed[i] = False


@kernel
def observe(weather: Gaussian, variable: int, value: float) -> None:
    """Condition today's other variables on one: a step of Gaussian elimination."""
    today, covariance = weather.today, weather.today_covariance
    precision, error = 1 / (covariance[variable, variable] + p.RIDGE), value - today[variable]
    today[variable], weather.observed[variable] = value, True
    for other in range(len(today)):
        if not weather.observed[other]:
            slope = covariance[other, variable] * precision
            today[other] += slope * error
            add_scaled(covariance[other], covariance[variable], -slope)


@inlined
def uncertainty(weather: Gaussian, variable: int) -> float:
    """Today's variance of a variable: zero once it is observed."""
    if weather.observed[variable]:
        return 0.0
    return float(max(weather.today_covariance[variable, variable], 0.0))


@kernel
def learn(weather: Gaussian, days: float) -> None:
    """One step of online expectation-maximisation, so that a lost sensor keeps its relations."""
    mean, today, observed = weather.mean, weather.today, weather.observed
    rate = 1 / min(days + p.WEATHER_PRIOR_DAYS, p.WEATHER_MEMORY_DAYS)
    for i in range(len(mean)):
        row, step = weather.covariance[i], today[i] - mean[i]
        for j in range(len(mean)):
            row[j] = (1 - rate) * (row[j] + rate * (step * (today[j] - mean[j])))
        if not observed[i]:
            for j in range(len(mean)):
                row[j] += 0.0 if observed[j] else rate * weather.today_covariance[i, j]
    for i in range(len(mean)):
        mean[i] += rate * (today[i] - mean[i])
