"""The estimates that a hydrologist could make by hand, as River regressors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from river.base import Regressor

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


class Formula(Regressor):
    """A physical formula, whose arguments are the features, in order.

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
        self._gram: Quantity = 0.0
        self._moments: Quantity = 0.0
        self._coefficients: Quantity = 1.0

    def learn_one(self, x: dict[Any, Any], y: float) -> None:
        if self.fitted:
            terms = np.atleast_1d(self.formula(*x.values()))
            if np.isfinite(terms).all():  # one NaN would spoil the sums for good
                self._gram += np.outer(terms, terms)
                self._moments += terms * y
                gram = self._gram + self._PRIOR_MM2 * np.eye(len(terms))
                self._coefficients = np.linalg.solve(gram, self._moments + self._PRIOR_MM2)

    def predict_one(self, x: dict[Any, Any]) -> float:
        return float((self._coefficients * np.atleast_1d(self.formula(*x.values()))).sum())
