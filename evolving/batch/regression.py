"""Nonlinear regression: the power law and least-squares support vectors."""

from __future__ import annotations

import numpy as np
from scipy.optimize import least_squares
from sklearn.linear_model import RidgeCV

from evolving.batch.base import RIDGES, Floats, ScaledLearner, log_gaussian, with_intercept

_CLEARANCE = 0.1  # The least distance of an input's minimum from zero, as a share of its range.
_NEGLIGIBLE = RIDGES[0] / 100  # An eigenvalue of the kernel matrix.


class PowerLaw(ScaledLearner):
    """y = a * x1**b1 * x2**b2 * ..., fitted by least squares on y itself, not on its logarithm.

    Powers need positive numbers. An input whose minimum is under a tenth of its range, such as a
    temperature that reaches zero, is shifted up to that; a negative target is shifted up to zero.

    Attributes
    ----------
    exponents_
        b1, b2, ...
    """

    @property
    def exponents_(self) -> Floats:
        return self.coefficients_[1:]

    def _fit(self, x: Floats, y: Floats) -> None:
        self.x_origin_ = np.maximum(self.x_low_ / self.x_span_, _CLEARANCE)
        self.y_origin_ = np.maximum(self.y_low_ / self.y_span_, 0.0)
        logs, target = self._logs(x), y + self.y_origin_
        start = np.zeros(logs.shape[1])
        start[0] = np.log(target.mean() or 1.0)
        self.coefficients_: Floats = least_squares(
            lambda b: np.exp(logs @ b) - target, start, lambda b: np.exp(logs @ b)[:, None] * logs
        ).x

    def _predict(self, x: Floats) -> Floats:
        return np.asarray(np.exp(self._logs(x) @ self.coefficients_) - self.y_origin_)

    def _logs(self, x: Floats) -> Floats:
        # Below half its training minimum, an input is held there: the logarithm has a pole at zero.
        return with_intercept(np.log(np.maximum(1 + x / self.x_origin_, 0.5)))


class LSSVR(ScaledLearner):
    """Least-squares support vector regression with a Gaussian kernel.

    That is ridge regression in the kernel's feature space, with a bias that is not penalised.

    Parameters
    ----------
    sigma
        The kernel's width, in scaled inputs.
    ridge
        The penalty, often written 1/gamma. By default leave-one-out chooses it.
    landmarks
        Up to this many rows, the solution is exact. Past that, so many random rows span the
        feature space (Nyström's method), which keeps the cost linear in the rows.
    random_state
        Seeds the choice of landmarks.
    """

    def __init__(
        self,
        sigma: float = 1.0,
        ridge: float | None = None,
        landmarks: int = 300,
        random_state: int = 0,
    ) -> None:
        self.sigma = sigma
        self.ridge = ridge
        self.landmarks = landmarks
        self.random_state = random_state

    def _fit(self, x: Floats, y: Floats) -> None:
        self._require_positive("sigma", "landmarks")
        self.landmarks_ = np.random.default_rng(self.random_state).permutation(x)[: self.landmarks]
        values, vectors = np.linalg.eigh(self._kernel(self.landmarks_))
        # A smooth kernel has few directions that even the least penalty would let a fit use.
        usable = values > _NEGLIGIBLE
        to_features = vectors[:, usable] / np.sqrt(values[usable])
        regression = RidgeCV(RIDGES if self.ridge is None else [self.ridge], gcv_mode="svd")
        regression.fit(self._kernel(x) @ to_features, y)
        self.weights_, self.bias_ = to_features @ regression.coef_, regression.intercept_

    def _predict(self, x: Floats) -> Floats:
        return np.asarray(self._kernel(x) @ self.weights_ + self.bias_)

    def _kernel(self, x: Floats) -> Floats:
        return np.exp(log_gaussian(x, self.landmarks_, self.sigma))
