"""Weighted recursive least squares with forgetting, in Bierman's factored form.

For terms z, a target y, a weight w and a forgetting factor λ, the textbook recursion is

    P ← P / λ                       (1)
    k = P z / (1/w + zᵀP z)         (2)
    β ← β + k (y - βᵀz)             (3)
    P ← P - k zᵀP                   (4)

Rounding in (4) can make the covariance P indefinite. So it is held as P = LᵀD L, with L unit lower
triangular and D diagonal, in one square array of `factors`: L below the diagonal, and D on it.

Bierman, G. J. (1977). Factorization Methods for Discrete Sequential Estimation, chapter V.
"""

from __future__ import annotations

from evolving.compiled import inlined, kernel
from evolving.online.core.rule_base import Floats


@inlined
def dot(coefficients: Floats, terms: Floats) -> float:
    """βᵀz, over as many of the terms as have a coefficient. NumPy's is slower for so few."""
    total = 0.0
    for j in range(len(coefficients)):
        total += coefficients[j] * terms[j]
    return total


@inlined
def _decorrelated(factors: Floats, j: int, terms: Floats) -> float:
    """Element j of L z: what term j says that the terms before it do not."""
    total: float = terms[j]
    for i in range(j):
        total += factors[j, i] * terms[i]
    return total


@kernel
def update(
    coefficients: Floats,
    factors: Floats,
    prior_variance: Floats,
    forgetting: float,
    terms: Floats,
    y: float,
    weight: float,
    gain: Floats,
) -> float:
    """Forget, then learn one sample. Return the error that is left on it. `gain` is overwritten.

    Forgetting never lifts D past `prior_variance`. That stops wind-up in directions where the terms
    do not vary, and leaves the textbook recursion in all others.
    """
    error = y - dot(coefficients, terms)
    growth = 1.0 / forgetting
    spread, precision = 1.0 / weight, weight  # the denominator of (2) so far, and its inverse
    for j in range(len(coefficients)):
        f = _decorrelated(factors, j, terms)
        d = min(factors[j, j] * growth, prior_variance[j])  # (1)
        v, step, before = d * f, f * precision, spread
        spread += v * f
        precision = 1.0 / spread
        factors[j, j] = d * before * precision  # (4), for D
        for i in range(j):
            below, k = factors[j, i], gain[i]
            factors[j, i] = below - step * k  # (4), for L
            gain[i] = k + below * v  # P z, the numerator of (2)
        gain[j] = v
    error *= precision
    for j in range(len(coefficients)):
        coefficients[j] += gain[j] * error  # (3)
    return error / weight
