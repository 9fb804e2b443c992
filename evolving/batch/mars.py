"""MARS: multivariate adaptive regression splines (Friedman 1991)."""

from __future__ import annotations

import math

import numpy as np

from evolving.batch.base import Floats, ScaledLearner

Hinge = tuple[int, float, int]  # max(0, sign * (x[column] - knot)), as (column, knot, sign)
Product = tuple[Hinge, ...]  # With no hinges, it is the intercept.

_LEAST_GAIN = 1e-3  # The forward pass ends when a step adds less than this to R².
_DEPENDENT = 1e-8  # A column that leaves less of its square unexplained adds nothing.


class MARS(ScaledLearner):
    """A sum of hinge functions and their products, which chooses its own knots.

    The forward pass keeps adding the mirrored pair of hinges that lowers the squared error most.
    The backward pass drops terms one by one, and keeps the set with the lowest generalised
    cross-validation error.

    Parameters
    ----------
    max_terms
        Where the forward pass stops, counting the intercept.
    degree
        How many hinges may be multiplied together. With 1, the inputs do not interact. Products
        fit more, but run wild sooner outside the training rows.
    penalty
        What a knot costs, in degrees of freedom. A larger one leaves fewer terms.
    knots
        How many of each input's quantiles are tried as knots.

    Attributes
    ----------
    terms_
        Each term's hinges, as (column, knot in scaled units, sign).
    """

    def __init__(
        self, max_terms: int = 21, degree: int = 1, penalty: float = 3.0, knots: int = 20
    ) -> None:
        self.max_terms = max_terms
        self.degree = degree
        self.penalty = penalty
        self.knots = knots

    def _fit(self, x: Floats, y: Floats) -> None:
        self._require_positive("max_terms", "degree", "knots")
        grown = self._forward(x, y)
        self.terms_ = [grown[column] for column in self._backward(_basis(grown, x), y)]
        self.coefficients_ = np.linalg.lstsq(_basis(self.terms_, x), y)[0]

    def _predict(self, x: Floats) -> Floats:
        return _basis(self.terms_, x) @ self.coefficients_

    def _forward(self, x: Floats, y: Floats) -> list[Product]:
        search = _KnotSearch(x, self.knots)
        terms: list[Product] = [()]
        span = np.full((len(x), 1), len(x) ** -0.5)  # orthonormal, and spans the terms
        while len(terms) + 2 <= self.max_terms:
            residuals = y - span @ (span.T @ y)
            parents = [term for term in terms if len(term) < self.degree]
            offers = [search.best_pair(parent, span, residuals) for parent in parents]
            gain, pair = max(offers, key=lambda offer: offer[0])
            if gain <= _LEAST_GAIN * len(y) * y.var():
                break
            for term, column in zip(pair, _basis(pair, x).T, strict=True):
                rest = column - span @ (span.T @ column)
                if rest @ rest > _DEPENDENT / 2 * (column @ column):
                    terms.append(term)
                    span = np.column_stack([span, rest / np.linalg.norm(rest)])
        return terms

    def _backward(self, basis: Floats, y: Floats) -> list[int]:
        """The columns to keep."""
        kept, best, lowest = list(range(basis.shape[1])), [0], math.inf
        while True:
            inverse = np.linalg.pinv(basis[:, kept])
            coefficients = inverse @ y
            freedom = len(y) - len(kept) - self.penalty * (len(kept) - 1) / 2  # eq. 32
            error = np.sum((y - basis[:, kept] @ coefficients) ** 2)
            if freedom > 0 and (gcv := error / freedom**2) <= lowest:  # eq. 30
                best, lowest = kept.copy(), gcv
            if len(kept) == 1:
                return best
            cost_of_dropping = coefficients**2 / np.sum(inverse**2, axis=1)
            del kept[1 + int(cost_of_dropping[1:].argmin())]


class _KnotSearch:
    """Tries every knot of every input at once."""

    def __init__(self, x: Floats, knots: int) -> None:
        self._x = x
        quantiles = np.quantile(x, np.arange(knots) / knots, axis=0, method="lower")
        self._knots, self._columns = quantiles.ravel(), np.tile(np.arange(x.shape[1]), knots)
        offsets = x[:, self._columns] - self._knots
        self._hinges = np.maximum([offsets, -offsets], 0.0)  # side, row, knot
        self._squares, self._active = self._hinges**2, np.sign(self._hinges)
        self._end_span = 3 - math.log2(0.05 / x.shape[1])  # eq. 45

    def best_pair(
        self, parent: Product, span: Floats, residuals: Floats
    ) -> tuple[float, list[Product]]:
        """The pair of hinges on `parent` that lowers the squared error most, and by how much."""
        weights = _basis([parent], self._x)[:, 0]
        explained = (span.T * weights) @ self._hinges
        squares = weights**2 @ self._squares
        # The 2 by 2 normal equations of each pair, once the terms so far are projected out.
        up, down = squares - np.sum(explained**2, axis=1)
        cross = -np.sum(explained[0] * explained[1], axis=0)
        fit_up, fit_down = (residuals * weights) @ self._hinges
        up = np.where(up > _DEPENDENT * squares[0], up, np.inf)
        down, fit_down = down - cross**2 / up, fit_down - fit_up * cross / up
        down = np.where(down > _DEPENDENT * squares[1], down, np.inf)
        gains = fit_up**2 / up + fit_down**2 / down

        # A hinge on a handful of rows would fit their noise, and run wild beyond them.
        rows = np.sign(weights) @ self._active
        gains[((rows > 0) & (rows < self._end_span)).any(axis=0)] = 0
        gains[np.isin(self._columns, [column for column, _, _ in parent])] = 0
        best = gains.argmax()
        column, knot = int(self._columns[best]), float(self._knots[best])
        return float(gains[best]), [(*parent, (column, knot, sign)) for sign in (1, -1)]


def _basis(terms: list[Product], x: Floats) -> Floats:
    basis = np.ones((len(x), len(terms)), order="F")
    for values, term in zip(basis.T, terms, strict=True):
        for column, knot, sign in term:
            values *= np.maximum(sign * (x[:, column] - knot), 0.0)
    return basis
