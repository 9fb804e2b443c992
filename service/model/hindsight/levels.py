"""The posterior of a pan's wandering levels, given a residual for each reading.

Each level is an AR(1) process, so the precision of all days' levels is a band matrix. Its Cholesky
factor gives the same means and covariances as a Kalman smoother, with the loops left to LAPACK.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve_banded, cholesky_banded

Array = NDArray[np.float64]


class Levels:
    """Residual = `scale_mm` x (the sum of the levels) + noise.

    Parameters
    ----------
    kept
        Each level's correlation from each day to the next; 0 where the pan starts afresh.
    variance
        Of each level.
    precision
        Of each day's noise, in mm⁻²; 0 without a reading.
    carry
        The correlation of each day's noise with the next day's.
    """

    def __init__(
        self, kept: Array, variance: Array, scale_mm: Array, precision: Array, carry: Array
    ) -> None:
        self._scale_mm, self._n_levels = scale_mm, len(variance)
        gain = carry**2 / (1 - carry**2)
        self._same_day = precision * (1 + np.append(gain, 0) + np.append(0, gain))
        self._next_day = -carry / (1 - carry**2) * np.sqrt(precision[:-1] * precision[1:])

        n_levels, shock = len(variance), variance * (1 - kept**2)
        self._of_prior = np.log(variance).sum() + np.log(shock).sum()
        days_apart = (np.arange(n_levels)[:, None] + np.arange(2 * n_levels)) // n_levels
        of_readings = np.zeros((len(scale_mm), 3))
        of_readings[:, 0] = self._same_day * scale_mm**2
        of_readings[:-1, 1] = self._next_day * scale_mm[:-1] * scale_mm[1:]
        band = of_readings.take(days_apart, axis=1)
        band[0, :, 0] += 1 / variance
        band[1:, :, 0] += 1 / shock
        band[:-1, :, 0] += kept**2 / shock
        band[:-1, :, n_levels] -= kept / shock
        self._factor = cholesky_banded(
            band.reshape(-1, 2 * n_levels).T, lower=True, overwrite_ab=True, check_finite=False
        )

    @property
    def log_determinant(self) -> float:
        """Of the residuals' covariance, less that of their noise."""
        return float(2 * np.log(self._factor[0]).sum() + self._of_prior)

    def weigh(self, series: Array) -> Array:
        """The noise's precision matrix times each of `series`, whose last axis is the days."""
        weighed = series * self._same_day
        weighed[..., 1:] += series[..., :-1] * self._next_day
        weighed[..., :-1] += series[..., 1:] * self._next_day
        return weighed

    def smooth(self, weighed: Array) -> Array:
        """The part of each series that the levels explain, from what `weigh` made of it."""
        n_levels = self._n_levels
        pull, pulls = weighed * self._scale_mm, np.empty((*weighed.shape, n_levels))
        for level in range(n_levels):
            pulls[..., level] = pull
        flat = pulls.reshape(*weighed.shape[:-1], -1).T
        levels = cho_solve_banded((self._factor, True), flat, overwrite_b=True, check_finite=False)
        return np.asarray(levels.T.reshape(pulls.shape) @ np.ones(n_levels) * self._scale_mm)

    def uncertainty(self) -> Uncertainty:
        n_levels = self._n_levels
        band = self._factor.T.reshape(-1, n_levels, 2 * n_levels)
        blocks = np.zeros_like(band)  # each day's rows of the transposed factor
        for level in range(n_levels):
            blocks[:, level, level:] = band[:, level, : 2 * n_levels - level]
        blocks[-1, :, n_levels:] = 0
        root = np.linalg.inv(blocks[:, :, :n_levels])
        pull = -root @ blocks[:, :, n_levels:]
        covariance = _solve_backwards(pull, root @ root.mT.copy())
        return Uncertainty(self._scale_mm, pull, covariance @ np.ones(n_levels))


class Uncertainty:
    """The posterior as a chain: today's levels are `pull` times tomorrow's, plus a shock."""

    def __init__(self, scale_mm: Array, pull: Array, with_sum: Array) -> None:
        self._scale_mm, self._pull = scale_mm, pull
        self._with_sum = with_sum  # each level's covariance with the sum of that day's levels
        self.variance: Array = with_sum @ np.ones(with_sum.shape[1]) * scale_mm**2

    def of_sums(self, weight: Array, period: NDArray[np.intp], n_lags: int) -> Array:
        """The covariance of each period's weighted sum with its own and the following periods'."""
        n_periods, n_levels = period[-1] + 1, self._pull.shape[1]
        place = np.arange(len(period)) - np.searchsorted(period, period)
        pull = np.tile(np.eye(n_levels), (place.max() + 1, n_periods, 1, 1))
        with_sum, size = np.zeros(pull.shape[:3]), np.zeros((*pull.shape[:2], 1))
        pull[place, period], size[place, period, 0] = self._pull, weight * self._scale_mm
        with_sum[place, period] = self._with_sum
        with_sum *= size

        # `leaving` is how a sum so far hangs on the next day's levels, `across` how the levels of
        # the period's first day do, and `entering` is the covariance of those with the sum.
        covariance = np.zeros((n_periods, n_lags))
        leaving, entering = np.zeros((2, n_periods, n_levels))
        across = np.tile(np.eye(n_levels), (n_periods, 1, 1))
        for day in range(len(pull)):
            covariance[:, 0] += np.einsum("pi,pi->p", 2 * leaving + size[day], with_sum[day])
            entering += np.einsum("pij,pj->pi", across, with_sum[day])
            leaving = np.einsum("pi,pij->pj", leaving + size[day], pull[day])
            across = across @ pull[day]
        for lag in range(1, min(n_lags, n_periods)):
            covariance[:-lag, lag] = np.einsum("pi,pi->p", leaving[:-1], entering[lag:])
            leaving = np.einsum("pi,pij->pj", leaving[:-1], across[lag:])
        return covariance


def _solve_backwards(pull: Array, shock: Array) -> Array:
    """S[t] = shock[t] + pull[t] S[t + 1] pull[t]ᵀ, by merging days in pairs until one is left."""
    if len(pull) == 1:
        return shock
    n_pairs, turned = len(pull) // 2, pull.mT.copy()
    merged_pull, merged_shock = pull[::2].copy(), shock[::2].copy()
    merged_shock[:n_pairs] += merged_pull[:n_pairs] @ shock[1::2] @ turned[: 2 * n_pairs : 2]
    merged_pull[:n_pairs] = merged_pull[:n_pairs] @ pull[1::2]
    solved = shock.copy()
    solved[::2] = _solve_backwards(merged_pull, merged_shock)
    solved[1:-1:2] += pull[1:-1:2] @ solved[2::2] @ turned[1:-1:2]
    return solved
