"""The recursion against least squares solved in one piece."""

import numpy as np
import pytest

from evolving.online.core import least_squares


def samples(n, n_terms=3):
    rng = np.random.default_rng(0)
    z = np.c_[np.ones(n), rng.random((n, n_terms - 1))]
    return z, np.sin(5 * z[:, 1]) + z[:, 2] + rng.normal(0, 0.05, n), rng.uniform(0.5, 2, n)


def fitted(z, y, w, prior, forgetting=1.0):
    prior = np.array(prior, dtype=float)
    coefficients, factors, gain = np.zeros(len(prior)), np.diag(prior), np.zeros(len(prior))
    for sample in zip(z, y, w, strict=True):
        left = least_squares.update(coefficients, factors, prior, forgetting, *sample, gain)
    assert left == pytest.approx(y[-1] - least_squares.dot(coefficients, z[-1]))
    return coefficients, factors


def covariance_of(factors):
    lower = np.tril(factors, -1) + np.eye(len(factors))
    return lower.T @ np.diag(factors.diagonal()) @ lower


def test_it_is_weighted_ridge_regression():
    (z, y, w), prior = samples(100, n_terms=7), np.linspace(0.01, 2, 7)
    coefficients, factors = fitted(z, y, w, prior)
    covariance = np.linalg.inv((z.T * w) @ z + np.diag(1 / prior))
    assert coefficients == pytest.approx(covariance @ (z.T * w) @ y, abs=1e-12)
    assert covariance_of(factors) == pytest.approx(covariance)


def test_forgetting_is_least_squares_with_fading_weights():
    z, y, w = samples(300)
    root = np.sqrt(w * 0.95 ** np.arange(300)[::-1])
    expected = np.linalg.lstsq(z * root[:, None], y * root)[0]
    assert fitted(z, y, w, [1e9] * 3, 0.95)[0] == pytest.approx(expected, abs=1e-9)


def test_variance_stops_at_the_prior_where_terms_do_not_vary():
    z, y, w = samples(1500)
    z[:, 2] = 0
    _, factors = fitted(z, y, w, [1, 1, 7], 0.5)
    assert covariance_of(factors)[2, 2] == 7


def test_forgetting_goes_on_beside_a_collinear_term():
    z, _, w = samples(1000)
    z[:, 2] = z[:, 1]
    coefficients, _ = fitted(z, z[:, 1] * np.repeat([1, -1], 500), w, [100] * 3, 0.9)
    assert z @ coefficients == pytest.approx(-z[:, 1], abs=1e-6)
