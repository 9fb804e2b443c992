"""What the batch learners share: input checks and min-max scaling."""

from __future__ import annotations

import abc
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# The penalties among which leave-one-out chooses, for data scaled to [0, 1].
RIDGES = np.logspace(-6, 2, 17)


class Learner(Protocol):
    """Any scikit-learn regressor."""

    def fit(self, x: ArrayLike, y: ArrayLike, /) -> Self: ...

    def predict(self, x: ArrayLike, /) -> Floats: ...


class ScaledLearner(RegressorMixin, BaseEstimator, abc.ABC):  # type: ignore[misc]
    """A regressor that works on inputs and a target scaled to [0, 1] by its training rows."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # noqa: N803
        """Learn from `X`, which has a row per sample and no missing values."""
        inputs, target = validate_data(self, X, y, dtype=np.float64, order="C", y_numeric=True)
        target = target.astype(np.float64)
        self.x_low_, self.x_span_ = extent(inputs)
        self.y_low_, self.y_span_ = extent(target)
        self.x_varies_ = _varies(inputs)
        self._fit(self._scaled(inputs), (target - self.y_low_) / self.y_span_)
        return self

    def predict(self, X: ArrayLike) -> Floats:  # noqa: N803
        """Estimate the target of each row, in its own units."""
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        return self.y_low_ + self.y_span_ * self._predict(self._scaled(inputs))

    def _scaled(self, x: Floats) -> Floats:
        """An input that stood still in training is held there: nothing is known of its effect."""
        return np.where(self.x_varies_, (x - self.x_low_) / self.x_span_, 0.0)

    def _require_positive(self, *names: str) -> None:
        for name in names:
            if not (value := getattr(self, name)) > 0:
                raise ValueError(f"{type(self).__name__}: {name} must be positive, not {value}")

    @abc.abstractmethod
    def _fit(self, x: Floats, y: Floats) -> None: ...

    @abc.abstractmethod
    def _predict(self, x: Floats) -> Floats: ...


def extent(values: Floats) -> tuple[Floats, Floats]:
    """Each column's minimum and range. A column that varies by rounding at most has range 1."""
    return values.min(axis=0), np.where(_varies(values), np.ptp(values, axis=0), 1.0)


def _varies(values: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.ptp(values, axis=0) > 1e-12 * np.abs(values.min(axis=0)))


def with_intercept(x: Floats) -> Floats:
    """`x` behind a column of ones."""
    return np.column_stack([np.ones(len(x)), x])


def log_gaussian(x: Floats, centres: Floats, sigma: float) -> Floats:
    """The logarithm of a Gaussian on each centre, at each row of `x`."""
    return np.asarray(cdist(x, centres, "sqeuclidean") / (-2 * sigma**2))
