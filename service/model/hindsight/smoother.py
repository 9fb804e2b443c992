"""The smoother: every coefficient and level of the live model, given all of a pan's readings.

reading = coefficients · terms + (estimate + floor) x levels + noise
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from service.model import parameters as p
from service.model.arrays import Floats
from service.model.hindsight import parameters as hp
from service.model.hindsight.coefficients import drift_mm
from service.model.hindsight.design import Design
from service.model.hindsight.imputation import Mask
from service.model.hindsight.levels import Levels, Uncertainty
from service.model.hindsight.unseen import unseen_errors
from service.model.hindsight.variances import (
    LAGS,
    day_after,
    day_before,
    fit_variances,
    lagged_products,
    running_mean,
)
from service.model.terms import N_TERMS, noise_shape

Index = NDArray[np.intp]

_KEPT = np.exp(-1 / np.array(p.LEVEL_DAYS))
LEVEL_SHAPES = _KEPT[:, None] ** LAGS
_MOST_CARRY = 0.4  # noise is fitted as a mix of two kinds, correlated by plus and minus this


class Observations(NamedTuple):
    """What a pan is learned from: `total_mm`, and for each day which total holds it, or -1."""

    total_mm: Floats
    owner: Index


class Fit(NamedTuple):
    """The smoother's result for each day.

    Attributes
    ----------
    fitted_mm
        What the pan would read, but for its noise.
    noise_mm2, guessed_mm2, state_mm2
        The variance of a reading about that: the pan's own, that of guessed weather, and that of
        the levels and coefficients.
    """

    fitted_mm: Floats
    noise_mm2: Floats
    guessed_mm2: Floats
    state_mm2: Floats


class Solution(NamedTuple):
    """A `Fit`, and what its errors have in common from day to day.

    Attributes
    ----------
    loadings
        Each day's error is these times independent standard normals, due to the coefficients.
    carry, guessed_correlation
        Of the noise with the next day's, and of the errors of guessed weather at each of `LAGS`.
    lasting_sd_mm
        Of changes that are too slow for the record to show.
    shifts, shifts_sd
        The coefficients of the terms that the smoother was given beside the design's.
    """

    fit: Fit
    loadings: Floats
    levels: Uncertainty
    carry: float
    guessed_correlation: Floats
    shifts: Floats
    shifts_sd: Floats
    lasting_sd_mm: Floats


class Smoother:
    """Making one learns the station's variances, and gives a `rough` fit. `solve` is exact.

    Parameters
    ----------
    fresh
        The days on which the levels owe nothing to the day before.
    shifts
        Further terms, in mm, for known changes of the pan's level.
    """

    def __init__(
        self, design: Design, observed: Observations, fresh: Mask, shifts: Floats | None = None
    ) -> None:
        self._terms, self._sd, self._mean = design.terms, design.prior_sd, design.prior_mean
        self._shifts = design.terms[:0] if shifts is None else shifts
        self._extend(self._shifts, hp.FAULT_SD)
        self._kept = np.where(fresh[1:, None], 0.0, _KEPT)
        self._rain_noise, self._doubt = design.rain_noise, design.doubt
        self._history, self._read = design.history, observed.owner >= 0
        self._place(observed)

        # Least squares, first as if every reading were alike and then without the wildest.
        weight = self._n_days / (p.NOISE_MM2 * self._shape(design.penpan_mm))
        estimate_mm = self._regress(weight / (2 - design.has_weather))
        self.guesses = design.guesses(estimate_mm)
        variance = self._overall_variance(estimate_mm) + self.guesses.variance
        weight = self._n_days / variance
        estimate_mm = self._regress(weight * _trust(self._errors(estimate_mm), weight, p.HUBER_SD))

        self.estimate_mm, self.scale_mm = estimate_mm, estimate_mm + hp.SCALE_FLOOR_MM
        errors_mm = self._errors(estimate_mm)
        self._learn_variances(errors_mm, self._shape(estimate_mm), weight)
        levels = self._levels(self._precision() * _trust(errors_mm, weight, p.HUBER_SD))
        fitted_mm = estimate_mm + levels.smooth(levels.weigh(errors_mm))
        self._errors_mm = self._errors(fitted_mm)
        self._localise_noise()
        unsure = self.level_variance.sum() / 2 + hp.MEAN_LEVEL_SD**2 / (1 + len(observed.total_mm))
        self.rough = self._fit(fitted_mm, unsure * self.scale_mm**2)

    def solve(self) -> Solution:
        """Generalised least squares for the coefficients, with the levels integrated out."""
        n_terms = len(self._terms)
        self._extend(self.estimate_mm[None] - self._shifted_mm, hp.MEAN_LEVEL_SD)
        precision = self._precision()
        trust = _trust(self._errors_mm, precision, p.HUBER_SD)
        levels, prior_mm = self._levels(precision * trust), self._mean @ self._terms
        observed = self._averaged(self._terms)
        weighed = levels.weigh(np.vstack([observed, self._errors(prior_mm)]))
        smoothed = levels.smooth(weighed)
        free = self._terms - smoothed[:-1]  # of each term, what the levels cannot mimic
        free_observed = observed - smoothed[:-1]
        products = weighed[:-1] @ free_observed.T + np.diag(self._sd**-2.0)
        # The priors are for one coefficient at a time, and together would leave the mean too open.
        mean = self._terms.mean(axis=1) / (prior_mm.mean() + p.FLOOR_MM)
        products += np.outer(mean, mean) / (hp.PHYSICS_SD * self._doubt**2) ** 2
        root = np.linalg.inv(np.linalg.cholesky(products))
        change = root.T @ (root @ (free_observed @ weighed[-1]))
        fitted_mm = prior_mm + smoothed[-1] + change @ free
        shared = free[:N_TERMS], free_observed[:N_TERMS]
        fitted_mm += drift_mm(*shared, self._errors(fitted_mm), precision * trust)

        # Readings err further up than down, so holding back the wild ones would bias every sum.
        sd_mm = np.sqrt(self.noise_mm2)
        errors = self._errors(fitted_mm) / sd_mm
        held_back = (errors * (1 - trust)).clip(-hp.VARIANCE_CLIP_SD, hp.VARIANCE_CLIP_SD)
        fitted_mm += sd_mm * held_back.sum() / (self._n_days.sum() + hp.SHARP_READINGS)
        carried = self.carry * errors * trust * (self._n_days == 1)
        fitted_mm += sd_mm * (day_before(carried) + day_after(carried)) * (self._n_days == 0)

        unseen = unseen_errors(
            self._history, self._read, self.level_variance[1:].sum(), self._doubt
        )
        loadings = np.vstack([root @ free, unseen.seasons * self.scale_mm])
        uncertainty, lasting_sd_mm = levels.uncertainty(), unseen.lasting_sd * self.scale_mm
        state_mm2 = (
            uncertainty.variance + lasting_sd_mm**2 + np.einsum("td,td->d", loadings, loadings)
        )
        shifts = slice(n_terms - len(self._shifts), n_terms)
        shifts_sd = np.linalg.norm(root[:, shifts], axis=0)
        fit = self._fit(fitted_mm, state_mm2)._replace(noise_mm2=self.noise_mm2 * unseen.noise)
        alike = self.carry, self.guesses.correlation
        return Solution(
            fit, loadings, uncertainty, *alike, change[shifts], shifts_sd, lasting_sd_mm
        )

    def _extend(self, terms: Floats, sd: float) -> None:
        if len(terms):
            self._terms = np.vstack([self._terms, terms])
            self._sd = np.append(self._sd, np.full(len(terms), sd))
            self._mean = np.append(self._mean, np.zeros(len(terms)))

    def _place(self, observed: Observations) -> None:
        """Put each total, as its days' mean, on the middle one of them."""
        days = np.flatnonzero(observed.owner >= 0)
        days = days[np.argsort(observed.owner[days], kind="stable")]
        counts = np.bincount(observed.owner[days], minlength=len(observed.total_mm))
        middle = days[counts.cumsum() - (counts + 1) // 2]
        self._n_days, self._mean_mm = np.zeros((2, len(observed.owner)))
        self._n_days[middle], self._mean_mm[middle] = counts, observed.total_mm / counts
        several = counts > 1
        self._shared_days, self._middles = days[several.repeat(counts)], middle[several]
        self._starts = counts[several].cumsum() - counts[several]

    def _averaged(self, values: Floats) -> Floats:
        """`values`, with the mean of each total's days on its middle one."""
        if not len(self._middles):
            return values
        sums = np.add.reduceat(values.take(self._shared_days, axis=-1), self._starts, axis=-1)
        averaged = values.copy()
        averaged[..., self._middles] = sums / self._n_days[self._middles]
        return averaged

    def _shape(self, estimate_mm: Floats) -> Floats:
        return np.asarray(noise_shape(estimate_mm) * self._rain_noise)

    def _errors(self, estimate_mm: Floats) -> Floats:
        errors_mm = self._mean_mm - self._averaged(estimate_mm)
        # A frozen pan says nothing of how far below zero it is.
        return np.where((self._n_days > 0) & ((self._mean_mm > 0) | (errors_mm < 0)), errors_mm, 0)

    def _regress(self, weight: Floats) -> Floats:
        root, prior_mm = np.sqrt(weight), self._mean @ self._terms
        weighed = self._averaged(self._terms) * root
        products = weighed @ weighed.T + np.diag(self._sd**-2.0)
        change = np.linalg.solve(products, weighed @ (self._errors(prior_mm) * root))
        self._shifted_mm = change[len(change) - len(self._shifts) :] @ self._shifts
        return np.asarray((prior_mm + change @ self._terms).clip(0, p.MOST_MM))

    def _overall_variance(self, estimate_mm: Floats) -> Floats:
        """Of a day about a fit without levels, from the mean absolute error of a normal."""
        shape = self._shape(estimate_mm)
        sizes = np.abs(self._errors(estimate_mm)) * np.sqrt(self._n_days / shape * np.pi / 2)
        count = np.count_nonzero(self._n_days)
        sd = (sizes.sum() + hp.PRIOR_SPANS * np.sqrt(p.NOISE_MM2)) / (count + hp.PRIOR_SPANS)
        return np.asarray(max(sd**2, p.LEAST_NOISE_MM2) * shape)

    def _learn_variances(self, errors_mm: Floats, shape: Floats, weight: Floats) -> None:
        clipped_mm = errors_mm * _trust(errors_mm, weight, hp.VARIANCE_CLIP_SD)
        root, days = np.sqrt(weight), np.maximum(self._n_days, 1)
        seen, of_levels = lagged_products(np.array([clipped_mm, self.scale_mm]) * root)
        noise = np.sqrt(shape / days) * root
        of_noise = np.zeros((2, len(LAGS)))
        of_noise[:, 0] = noise @ noise
        of_noise[:, 1] = np.array([1, -1]) * _MOST_CARRY * (noise[1:] @ noise[:-1])
        variances = fit_variances(
            seen,
            np.vstack([of_noise, LEVEL_SHAPES * of_levels]),
            self._n_days,
            np.array([p.NOISE_MM2 / 2, p.NOISE_MM2 / 2, *np.square(p.LEVEL_SD) * self._doubt**2]),
        )
        alike, unlike, *_ = variances
        self.level_variance: Floats = variances[2:]
        self.carry = float(_MOST_CARRY * (alike - unlike) / (alike + unlike))
        of_guesses = self.guesses.variance / days @ weight / (noise @ noise + 1)
        noise_mm2 = max(alike + unlike - of_guesses, (alike + unlike) / 4, p.LEAST_NOISE_MM2)
        self.noise_mm2: Floats = noise_mm2 * shape

    def _localise_noise(self) -> None:
        """Observers and instruments change, so let the noise follow the nearby years' errors."""
        single = self._n_days == 1
        squares = (
            np.minimum(self._errors_mm**2 * self._precision(), hp.VARIANCE_CLIP_SD**2) * single
        )
        excess = squares * single.sum() / (squares.sum() + 1e-9) - 1
        local = 1 + running_mean(excess, single, hp.NOISE_DAYS, hp.NOISE_PRIOR_READINGS)
        self.noise_mm2 = self.noise_mm2 * local

    def _precision(self) -> Floats:
        return np.asarray(self._n_days / (self.noise_mm2 + self.guesses.variance))

    def _levels(self, precision: Floats) -> Levels:
        carry = self.carry * (self._n_days[1:] * self._n_days[:-1] == 1)
        return Levels(self._kept, self.level_variance, self.scale_mm, precision, carry)

    def _fit(self, fitted_mm: Floats, state_mm2: Floats) -> Fit:
        return Fit(fitted_mm.clip(0, p.MOST_MM), self.noise_mm2, self.guesses.variance, state_mm2)


def _trust(errors_mm: Floats, precision: Floats, limit_sd: float) -> Floats:
    """Huber's weights: an error beyond the limit counts as if it were that large."""
    return np.asarray(limit_sd / np.maximum(np.abs(errors_mm) * np.sqrt(precision), limit_sd))
