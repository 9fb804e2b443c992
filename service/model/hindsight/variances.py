"""How much of a series is passing noise and how much is slow wander."""

from __future__ import annotations

import numpy as np

from service.model.arrays import Floats
from service.model.hindsight import parameters as hp
from service.model.hindsight.imputation import Mask

LAGS = np.arange(2048)
_WIDTHS = 2 ** np.arange(11)
# The weight of each lag's products in the squared difference of two adjacent blocks of days.
_HAAR = np.where(LAGS > 0, 2.0, 1.0) * np.maximum(
    2 * _WIDTHS[:, None] - 3 * LAGS, np.minimum(LAGS - 2 * _WIDTHS[:, None], 0)
)
_OVERLAP = 1.5  # widths that hold as much as one independent value
_ROUNDS = 30


def lagged_products(series: Floats) -> Floats:
    """For each of `LAGS`, the sum of the products of values that far apart."""
    size = len(LAGS) * (1 - (-series.shape[-1] // len(LAGS)))
    spectrum = np.fft.rfft(series, size)
    return np.fft.irfft(spectrum.real**2 + spectrum.imag**2)[..., : len(LAGS)]


def fit_variances(seen: Floats, of_unit: Floats, n_days: Floats | Mask, prior: Floats) -> Floats:
    """The variances of independent processes whose sum has the `lagged_products` `seen`.

    `of_unit` holds the products that each would be expected to give with a variance of 1. The Haar
    wavelet variances at 1, 2, 4, ... 1024 days are nearly independent, so they are fitted by
    expectation-maximisation of a gamma likelihood, each by how often it fits into the days
    that the values stand for, `n_days` each.
    """
    seen, of_unit = _HAAR @ seen, of_unit @ _HAAR.T
    count = np.minimum(n_days.sum() / _WIDTHS, np.count_nonzero(n_days)) / _OVERLAP
    variance = prior
    for _ in range(_ROUNDS):
        expected = variance @ of_unit + 1e-12
        share = variance[:, None] * of_unit * (count / expected)
        found = share @ (seen / expected) * variance
        variance = (found + hp.PRIOR_SPANS * prior) / (share.sum(axis=1) + hp.PRIOR_SPANS)
    return variance


def running_mean(values: Floats, weight: Floats | Mask, days: int, prior_weight: float) -> Floats:
    """A triangular mean of the `days` on either side, drawn towards 0 where they weigh little."""
    sums = np.array([values * weight, weight], float)
    for before in (days // 2, (days - 1) // 2):
        totals = np.zeros((*sums.shape[:-1], sums.shape[-1] + days))
        totals[..., before + 1 : before + 1 + sums.shape[-1]] = sums
        totals.cumsum(axis=-1, out=totals)
        sums = totals[..., days:] - totals[..., :-days]
    return np.asarray(sums[0] / (sums[1] + prior_weight * days))


def day_before(series: Floats) -> Floats:
    """The first day stands for its own eve."""
    return np.concatenate([series[..., :1], series[..., :-1]], axis=-1)


def day_after(series: Floats) -> Floats:
    return np.concatenate([series[..., 1:], series[..., -1:]], axis=-1)
