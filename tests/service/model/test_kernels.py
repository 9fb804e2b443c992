"""The kernels, called from Python, against sums worked another way."""

import numpy as np
import pytest

from service.model import imputation, kalman, reading
from service.model.parameters import RIDGE


@pytest.fixture
def covariance():
    root = np.random.default_rng(0).normal(size=(13, 20))
    return root @ root.T / 20


def test_the_filter_is_bayesian_least_squares(covariance):
    rng = np.random.default_rng(1)
    designs, values = rng.normal(size=(30, 13)), rng.normal(size=30)
    state = kalman.Filter(np.zeros(13), covariance.copy(), np.zeros(13))
    for design, value in zip(designs, values, strict=True):
        kalman.update(state, value - design @ state.mean, kalman.project(state, design) + 0.5)
    posterior = np.linalg.inv(np.linalg.inv(covariance) + designs.T @ designs / 0.5)
    assert state.covariance == pytest.approx(posterior)
    assert state.mean == pytest.approx(posterior @ designs.T @ values / 0.5)
    assert (state.covariance == state.covariance.T).all()


def test_fixing_an_element_moves_those_that_go_with_it(covariance):
    state = kalman.Filter(np.zeros(13), covariance.copy(), np.zeros(13))
    kalman.fix(state, 3, 2.0)
    assert state.mean == pytest.approx(2 * covariance[3] / covariance[3, 3])
    assert not state.covariance[3].any()


def test_a_level_that_decays_keeps_its_stationary_variance():
    state = kalman.Filter(np.array([1.0, 1.0]), np.array([[4.0, 1.0], [1.0, 1.0]]), np.zeros(2))
    kalman.decay(state, 0, 0.5, 0.0, 3.0)
    assert state.mean.tolist() == [0.5, 1.0]
    assert state.covariance.tolist() == [[4.0, 0.5], [0.5, 1.0]]


def test_imputation_is_the_gaussians_conditional_mean_and_variance(covariance):
    weather, known, values = imputation.prior(0), [0, 4, 7, 12], np.array([1.0, -0.5, 2.0, 0.3])
    weather.covariance[:] = covariance
    imputation.start_day(weather)
    for variable, value in zip(known, values, strict=True):
        imputation.observe(weather, variable, value)
    slopes = np.linalg.solve(
        covariance[np.ix_(known, known)] + RIDGE * np.eye(4), covariance[known, 9]
    )
    assert weather.today[9] == pytest.approx(slopes @ values)
    left = covariance[9, 9] - slopes @ covariance[known, 9]
    assert imputation.uncertainty(weather, 9) == pytest.approx(left)


def test_the_day_of_the_month_is_the_calendars():
    dates = np.arange("1800-01-01", "2101-01-01", 11, dtype="M8[D]")
    days = [reading._day_of_month(day) for day in dates.astype(int).tolist()]
    assert days == [date.day for date in dates.tolist()]
