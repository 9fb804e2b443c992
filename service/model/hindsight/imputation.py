"""Missing weather, from the season, the day's other channels and the days on either side.

Arrays have a row for each channel, in units of its typical spread, and a column for each day.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solveh_banded

from service.model import imputation
from service.model.arrays import YEAR_DAYS, Floats
from service.model.channels import N_CHANNELS, SPREAD, TMAX, TMIN
from service.model.hindsight import parameters as hp

Mask = NDArray[np.bool_]

_HARMONIC_PRECISION = np.repeat(hp.SEASON_SD, 2)[1:] ** -2.0
_WARMEST = np.array([-0.34, -0.94])  # the sine and cosine of the year on 20 July
_UNMEASURED_VARIANCE = 10.0  # so large that such a channel follows the others, and pulls at none


def season_waves(day: NDArray[np.int64]) -> Floats:
    """A constant, and the sines and cosines of the year, its half and its third."""
    wave = np.exp(2j * np.pi / YEAR_DAYS * day)
    waves = np.array([wave, wave * wave, wave * wave * wave])
    return np.vstack([np.ones(len(day)), np.stack([waves.imag, waves.real], 1).reshape(6, -1)])


def fit_season(series: Floats, waves: Floats, known: Mask) -> Floats:
    """The harmonic coefficients of each of these series."""
    precision, weight = _season_precision(waves, known)
    return np.asarray(np.linalg.solve(precision, weight * (waves * known) @ series.T).T)


def season_errors(waves: Floats, known: Mask) -> Floats:
    """Curves that, times standard normals, give the error of a season fitted to the known days."""
    precision, _ = _season_precision(waves, known)
    return np.asarray(np.linalg.inv(np.linalg.cholesky(precision)) @ waves)


def fit_seasons(channels: Floats, waves: Floats, latitude: float) -> Floats:
    """Each channel's harmonic coefficients. One that is seldom measured follows the others'."""
    known = ~np.isnan(channels)
    order, slopes = _typical_regressions(known)
    sums = np.where(known, channels, 0) @ waves.T
    by_latitude, seasons = np.zeros(sums.shape), np.zeros(sums.shape)
    for channel in (TMAX, TMIN):
        by_latitude[channel, 1:3] = _WARMEST * hp.SWING_C * latitude / SPREAD[channel]
    for channel, slope in zip(order, slopes, strict=True):
        typical = by_latitude[channel] + slope @ (seasons - by_latitude)[order]
        precision, weight = _season_precision(waves, known[channel])
        seasons[channel] = np.linalg.solve(
            precision, weight * sums[channel] + typical * _HARMONIC_PRECISION
        )
    return seasons


def impute(anomalies: Floats, known: Mask) -> Floats:
    """The conditional mean of each unknown value, under an autoregression of the whole record."""
    values = np.where(known, anomalies, 0)
    n_channels, n_days = values.shape
    equations = _fit_equations(values, known)
    today, yesterday = equations[:, :n_channels], equations[:, n_channels:]
    same_day, next_day = today.T @ today + yesterday.T @ yesterday, today.T @ yesterday
    pull = same_day @ values
    pull[:, 1:] += next_day @ values[:, :-1]
    pull[:, :-1] += next_day.T @ values[:, 1:]

    # The precision of the unknown values, in order of day, is a band matrix.
    place = np.flatnonzero(~known.T)
    day, channel = np.divmod(place, n_channels)
    unknown = n_channels - known.sum(axis=0)
    width = (unknown + np.append(unknown[1:], 0)).max()
    padded = np.append(place, np.full(width - 1, (n_days + 2) * n_channels))
    onward = np.lib.stride_tricks.sliding_window_view(padded, width) - (place - channel)[:, None]
    blocks = np.hstack([same_day, next_day.T, np.zeros((n_channels, 1))])
    np.minimum(onward, 2 * n_channels, out=onward)
    onward += channel[:, None] * blocks.shape[1]
    values[channel, day] = solveh_banded(
        blocks.take(onward).T, -pull[channel, day], lower=True, check_finite=False
    )
    return values


def typical_given(anomalies: Floats, given: Mask) -> Floats:
    """Every channel's anomalies, as those of the `given` channels would typically imply them."""
    covariance = _typical_covariance(len(given))
    slopes = np.linalg.solve(covariance[np.ix_(given, given)], covariance[given])
    return np.asarray(slopes.T @ anomalies[given])


def unexplained_share(anomalies: Floats, known: Mask, slopes: Floats) -> Floats:
    """For each day, the share of the variance of `slopes` x channels that its own leave open."""
    measured = np.where(known, anomalies, 0)
    variance = np.einsum("cd,cd->c", measured, measured) / np.maximum(known.sum(axis=1), 1)
    covariance = anomalies @ anomalies.T / max(known.any(axis=0).sum(), 1)
    # Imputed values vary less than the true ones did.
    np.fill_diagonal(covariance, np.maximum(variance, covariance.diagonal()) * 1.001 + 1e-9)
    masks, pattern = distinct_columns(known)
    with_sum = covariance @ slopes
    explained = solve_subsets(covariance, with_sum, masks) @ with_sum
    return np.asarray(np.maximum(1 - explained / (slopes @ with_sum + 1e-12), 0)[pattern])


def distinct_columns(known: Mask) -> tuple[Mask, NDArray[np.intp]]:
    """The patterns among the columns of up to 63 rows, and which of them each column has."""
    bits = 1 << np.arange(len(known))
    codes, pattern = np.unique(bits @ known, return_inverse=True)
    return codes[:, None] & bits > 0, pattern


def solve_subsets(products: Floats, with_target: Floats, masks: Mask) -> Floats:
    """A regression on each of these subsets of its variables. The others' slopes are 0."""
    matrices = np.where(masks[:, None] & masks[:, :, None], products, np.eye(len(products)))
    return np.asarray(np.linalg.solve(matrices, (masks * with_target)[..., None])[..., 0])


def _season_precision(waves: Floats, known: Mask) -> tuple[Floats, float]:
    """Of the harmonics' coefficients, and the weight of each `known` day in it."""
    seen = waves.compress(known, axis=1)
    month = (np.arctan2(seen[1], seen[2]) * (6 / np.pi) + 12).astype(np.intp) % 12
    unseen = np.mean(np.bincount(month, minlength=12) == 0)
    # Harmonics misfit a season alike every year, so more years do not show what lies beyond it.
    weight = 1 / (hp.SEASON_DAY_VARIANCE + hp.SEASON_MISFIT * unseen * len(month) / YEAR_DAYS)
    return weight * (seen @ seen.T) + np.diag(_HARMONIC_PRECISION), float(weight)


def _typical_covariance(n_channels: int) -> Floats:
    first = imputation.FIRST_CHANNEL
    return imputation.prior(n_channels - N_CHANNELS).covariance[first:, first:]


def _typical_regressions(known: Mask) -> tuple[NDArray[np.intp], Floats]:
    """The channels from the most measured down, and each one's prior slopes on those before it."""
    order = np.argsort(-known.sum(axis=1), kind="stable")
    root = np.linalg.cholesky(_typical_covariance(len(known))[np.ix_(order, order)])
    return order, np.eye(len(order)) - root.diagonal()[:, None] * np.linalg.inv(root)


def _fit_equations(values: Floats, known: Mask) -> Floats:
    """For each channel, the weights on today's and yesterday's that leave noise of variance 1.

    A channel is regressed on yesterday's, and on those of today that are measured more often.
    """
    n_channels = len(values)
    order, slopes = _typical_regressions(known)
    pairs = np.hstack([values.T[1:], values.T[:-1]])
    all_products = pairs.T @ pairs
    equations = np.zeros((n_channels, 2 * n_channels))
    for rank, channel in enumerate(order):
        seen = known[channel, 1:] & known[channel, :-1]
        count = np.count_nonzero(seen)
        mostly = 2 * count > len(seen)
        fewer = pairs[seen != mostly]
        products = all_products - fewer.T @ fewer if mostly else fewer.T @ fewer
        weights = equations[channel]
        weights[order] = -slopes[rank]
        weights[channel] = 1
        weights[n_channels:] = -hp.PERSISTENCE * weights[:n_channels]
        free = np.append(order[:rank], n_channels + np.arange(n_channels))
        ridged = products[np.ix_(free, free)] + hp.WEATHER_RIDGE * np.eye(len(free))
        weights[free] -= np.linalg.solve(ridged, products[free] @ weights)
        weights /= np.sqrt((weights @ products @ weights + _UNMEASURED_VARIANCE) / (count + 1))
    return equations
