"""The posterior of a pan's wandering levels, given a residual for each reading.

Each level is an AR(1) process, so the precision of all days' levels is a band matrix. Its Cholesky
factor gives the same means and covariances as a Kalman smoother.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evolving.compiled import entry_point, in_step
from service.model import arrays
from service.model.arrays import Floats
from service.model.hindsight import banded

_compiled = entry_point(Path(banded.__file__), Path(arrays.__file__), nogil=True, allocates=False)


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
        self, kept: Floats, variance: Floats, scale_mm: Floats, precision: Floats, carry: Floats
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
        self._factor = band.reshape(-1, 2 * n_levels)
        in_step(_factorise)(self._factor)

    @property
    def log_determinant(self) -> float:
        """Of the residuals' covariance, less that of their noise."""
        return float(2 * np.log(self._factor[:, 0]).sum() + self._of_prior)

    def weigh(self, series: Floats) -> Floats:
        """The noise's precision matrix times each of `series`, whose last axis is the days."""
        weighed: Floats = series * self._same_day
        weighed[..., 1:] += series[..., :-1] * self._next_day
        weighed[..., :-1] += series[..., 1:] * self._next_day
        return weighed

    def smooth(self, weighed: Floats) -> Floats:
        """The part of each series that the levels explain, from what `weigh` made of it."""
        series = np.multiply(np.atleast_2d(weighed), self._scale_mm, order="C")
        levels = np.empty((len(self._factor), len(series)))
        in_step(_sum_of_levels)(self._factor, series, levels)
        series *= self._scale_mm
        return series.reshape(weighed.shape)

    def uncertainty(self) -> Uncertainty:
        shape = len(self._scale_mm), self._n_levels
        pull, with_sum = np.zeros((*shape, self._n_levels)), np.zeros(shape)
        in_step(_chain)(self._factor, np.empty_like(self._factor), pull, with_sum)
        return Uncertainty(self._scale_mm, pull, with_sum)


class Uncertainty:
    """The posterior as a chain: today's levels are `pull` times tomorrow's, plus a shock."""

    def __init__(self, scale_mm: Floats, pull: Floats, with_sum: Floats) -> None:
        self._scale_mm, self._pull = scale_mm, pull
        self._with_sum = with_sum  # each level's covariance with the sum of that day's levels
        self.variance: Floats = with_sum @ np.ones(with_sum.shape[1]) * scale_mm**2

    def of_sums(
        self, weight: Floats | NDArray[np.bool_], period: NDArray[np.intp], n_lags: int
    ) -> Floats:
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


@_compiled
def _factorise(band: Floats) -> None:
    banded.factorise(band)


@_compiled
def _sum_of_levels(factor: Floats, series: Floats, levels: Floats) -> None:
    """Replace each series, which pulls at all of a day's levels alike, by the sum of those."""
    n_series, n_days = series.shape
    n_levels = len(factor) // n_days
    for day in range(n_days):
        for row in range(day * n_levels, (day + 1) * n_levels):
            for each in range(n_series):
                levels[row, each] = series[each, day]
    banded.substitute_forwards(factor, levels)
    banded.substitute_backwards(factor, levels)
    for day in range(n_days):
        for each in range(n_series):
            total = 0.0
            for row in range(day * n_levels, (day + 1) * n_levels):
                total += levels[row, each]
            series[each, day] = total


@_compiled
def _chain(factor: Floats, covariance: Floats, pull: Floats, with_sum: Floats) -> None:
    """Write the band of the levels' `covariance`, and the two arrays of an `Uncertainty`."""
    n_days, n_levels = with_sum.shape
    banded.invert(factor, covariance)
    for day in range(n_days):
        first = day * n_levels
        for level in range(n_levels):
            for other in range(n_levels):
                with_sum[day, level] += covariance[first + min(level, other), abs(level - other)]
                if day + 1 < n_days:
                    pull[day, level, other] = -factor[first + level, n_levels - level + other]
        banded.substitute_backwards(factor[first : first + n_levels], pull[day])
