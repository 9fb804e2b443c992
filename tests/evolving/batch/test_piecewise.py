"""MARS, the M5 tree and the self-organising map, on functions whose pieces are known."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from evolving import MARS, LocalLinearSOM, M5Tree
from evolving.batch.mars import _basis, _KnotSearch

RNG = np.random.default_rng(0)
X, NOISE = RNG.random((600, 3)), RNG.normal(0, 0.02, 600)
TRAIN, TEST = slice(400), slice(400, None)


def rmse(model, truth):
    model.fit(X[TRAIN], (truth + NOISE)[TRAIN])
    return np.sqrt(np.mean((model.predict(X[TEST]) - truth[TEST]) ** 2))


def test_mars_finds_the_knot_and_leaves_out_idle_inputs():
    model = MARS()
    assert rmse(model, 4 * np.maximum(X[:, 1] - 0.6, 0)) < 0.02
    assert {column for term in model.terms_ for column, _, _ in term} == {1}
    [(_, knot, sign)] = model.terms_[np.abs(model.coefficients_).argmax()]
    assert (knot, sign) == (pytest.approx(0.6, abs=0.04), 1)


def test_mars_needs_the_second_degree_for_a_product():
    product = 4 * X[:, 0] * X[:, 1]
    assert rmse(MARS(degree=2), product) < 0.02 < 0.2 < rmse(MARS(degree=1), product)


def test_mars_prunes_what_it_grew_on_noise():
    assert len(MARS().fit(X, NOISE).terms_) <= 3


def test_the_gain_of_a_pair_of_hinges_is_that_of_least_squares():
    y, terms = np.sin(5 * X[:, 0]) * X[:, 1], [(), ((0, 0.3, 1),), ((1, 0.5, -1),)]
    span = np.linalg.qr(_basis(terms, X))[0]
    residuals = y - span @ (span.T @ y)
    gain, pair = _KnotSearch(X, 20).best_pair(terms[1], span, residuals)
    [left] = np.linalg.lstsq(_basis(terms + pair, X), y)[1]
    assert gain == pytest.approx(residuals @ residuals - left)


def test_m5_prunes_a_plane_to_one_leaf_and_extrapolates_it():
    model = M5Tree().fit(X, 2 * X[:, 0] - X[:, 2])
    assert model.n_leaves_ == 1
    assert model.predict([[3, 0, -1]]) == pytest.approx([7])


def test_m5_gives_each_side_of_a_step_its_own_plane():
    x = np.column_stack([X[:, 0].round(1), X[:, 1]])
    y = np.where(x[:, 0] > 0.55, 9 + 3 * x[:, 1], -3 * x[:, 1])
    model = M5Tree(smoothing=0).fit(x, y)
    assert model.n_leaves_ == 2
    assert model.predict([[0.9, 0.5], [0.1, 0.5]]) == pytest.approx([10.5, -1.5])


def test_m5_smooths_a_leaf_toward_its_parents_line_by_quinlans_weights():
    x, y = np.arange(20.0)[:, None], np.repeat([0.0, 10.0], 10)
    [line] = LinearRegression().fit(x, y).predict([[12]])
    assert M5Tree().fit(x, y).predict([[12]]) == pytest.approx([(10 * 10 + 15 * line) / 25])


def test_a_map_of_one_unit_is_linear_regression():
    y = np.sin(4 * X[:, 0]) + NOISE
    expected = LinearRegression().fit(X, y).predict(X)
    np.testing.assert_allclose(LocalLinearSOM(side=1).fit(X, y).predict(X), expected)


def test_the_maps_local_planes_follow_a_bowl_that_one_plane_cannot():
    bowl = np.sum((X - 0.5) ** 2, axis=1)
    assert rmse(LocalLinearSOM(side=5), bowl) < 0.6 * rmse(LinearRegression(), bowl)
