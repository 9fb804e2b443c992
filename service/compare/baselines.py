"""The estimates that a hydrologist could make by hand."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from river.base import Regressor

from evolving.batch.base import Floats
from service.physics.quantity import Quantity


class Persistence(Regressor):
    """The last reading."""

    def __init__(self) -> None:
        self._last_mm = 0.0

    def learn_one(self, x: dict[Any, Any], y: float) -> None:
        self._last_mm = y

    def predict_one(self, x: dict[Any, Any]) -> float:
        return self._last_mm


class Climatology(Regressor):
    """The mean of the readings within 15 days of this time of year; failing that, of them all.

    Its one feature is the day of the year.
    """

    def __init__(self) -> None:
        self._sums_mm = np.zeros(366)
        self._counts = np.zeros(366)

    def learn_one(self, x: dict[Any, Any], y: float) -> None:
        season = (int(x[0]) + np.arange(-15, 16)) % 366
        self._sums_mm[season] += y
        self._counts[season] += 1

    def predict_one(self, x: dict[Any, Any]) -> float:
        day = int(x[0]) % 366
        if self._counts[day]:
            return float(self._sums_mm[day] / self._counts[day])
        return float(self._sums_mm.sum() / max(self._counts.sum(), 1))


class Formula:
    """A physical formula, whose arguments are the columns, in order. It works on many days at once.

    Parameters
    ----------
    formula
        Returns millimetres, or a tuple of terms that add up to them.
    fitted
        Multiply each term by a pan coefficient: least squares over all readings so far, with no
        intercept.
    """

    _PRIOR_MM2 = 1e-3  # holds the coefficients at 1 until there are readings

    def __init__(self, formula: Callable[..., Quantity], fitted: bool = False) -> None:
        self.formula = formula
        self.fitted = fitted
        self.n_failures, self.last_failure = 0, ""
        self._sums: Quantity = 0.0  # of the products of each term with each, and with the reading

    def learn_rows(self, x: Floats, y: Floats) -> None:
        self.predict_learn_many(x, y)

    def predict_rows(self, x: Floats) -> Floats:
        return self.predict_learn_many(x, np.full(len(x), np.nan))

    def predict_learn_many(self, x: Floats, y: Floats) -> Floats:
        """Each row's estimate from the rows before it. A row with a NaN is not learned."""
        terms = np.atleast_2d(self.formula(*x.T)).T
        if not self.fitted:
            return np.asarray(terms.sum(axis=1))
        rows = np.column_stack([terms, y])
        rows[~np.isfinite(rows).all(axis=1)] = 0
        products = rows[:, :-1, None] * rows[:, None, :]
        sums = np.insert(products, 0, self._sums, axis=0).cumsum(axis=0)
        self._sums = sums[-1].copy()
        grams = sums[:-1, :, :-1] + self._PRIOR_MM2 * np.eye(terms.shape[1])
        coefficients = np.linalg.solve(grams, sums[:-1, :, -1:] + self._PRIOR_MM2)[..., 0]
        return np.asarray((coefficients * terms).sum(axis=1))
