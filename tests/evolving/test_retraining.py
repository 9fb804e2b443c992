import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from river import checks
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression

from evolving.retraining import Retrained


class Fragile(LinearRegression):
    """Misbehaves when the newest target is one of three marked values."""

    def fit(self, x, y):
        if y[-1] == -1:
            raise RuntimeError("singular")
        super().fit(x, y)
        self.intercept_ += {-2: np.nan, -3: 1e9}.get(y[-1], 0)
        return self


def learn_line(model, readings):
    for value in range(readings):
        model.learn_one({"x": value}, 2.0 * value)


def test_follows_rivers_conventions():
    checks.check_estimator(Retrained(LinearRegression()))


@pytest.mark.parametrize(
    ("offset", "expected"),
    [(0, [30, 90, 180]), (17, [30, 107, 197]), (30, [30, 120]), (2**32 + 1, [30, 77, 167])],
)
def test_the_offset_staggers_refits_but_not_the_first(offset, expected):
    model, fitted_at = Retrained(DummyRegressor(), offset=offset), []
    for reading in range(1, 201):
        model.learn_one({"x": 1}, 1.0)
        if model.age == 0:
            fitted_at.append(reading)
    assert fitted_at == expected
    assert (model.n_fits, model.age) == (len(expected), 200 - expected[-1])
    assert model.fit_seconds > 0


def test_a_fit_sees_only_the_window_and_stands_until_the_next():
    model = Retrained(DummyRegressor(), every=10, window=4)
    learn_line(model, 29)
    assert model.predict_one({"x": 0}) == np.mean([32, 34, 36, 38])


def test_estimates_the_mean_until_the_first_fit():
    model = Retrained(LinearRegression())
    assert model.predict_one({"x": 1}) == 0
    learn_line(model, 3)
    assert (model.ready, model.predict_one({"x": 50})) == (False, 2)


@pytest.mark.parametrize(("mark", "reason"), [(-1, "singular"), (-2, "diverged"), (-3, "diverged")])
def test_a_bad_fit_is_counted_and_the_last_good_one_kept_across_a_restart(mark, reason):
    model, restored = Retrained(Fragile(), every=10), Retrained(Fragile(), every=10)
    learn_line(model, 19)
    model.learn_one({"x": 0}, mark)
    assert reason in model.last_failure
    restored.restore(model.to_arrays())
    for survivor in (model, restored):
        assert survivor.predict_one({"x": 100}) == pytest.approx(200)
        assert (survivor.n_fits, survivor.n_failures, survivor.age) == (1, 1, 10)
        learn_line(survivor, 10)
        assert (survivor.n_fits, survivor.age) == (2, 0)


def test_a_saved_fit_that_cannot_be_repeated_is_counted_once():
    model, restored = Retrained(LinearRegression(), every=2), Retrained(Fragile(), every=2)
    model.predict_learn_many([[0], [1]], [5, -1])
    restored.restore(model.to_arrays())
    assert [restored.predict_one({0: 9}) for _ in range(3)] == [2, 2, 2]
    assert (restored.ready, restored.n_failures) == (False, 1)


def test_absent_inputs_take_their_mean_and_new_ones_join_at_the_next_fit():
    model = Retrained(LinearRegression(), every=11, window=11)
    learn_line(model, 11)
    for x in ({}, {"x": None}, {"x": np.nan}, {"x": np.inf}, {"x": 5, "new": 3}):
        assert model.predict_one(x) == pytest.approx(10)
    for value in range(11):
        model.learn_one({"new": value}, 3.0 * value)
    assert model.predict_one({"x": 5, "new": 7}) == pytest.approx(21)


@settings(max_examples=30)
@given(
    every=st.integers(5, 45),
    window=st.integers(8, 60),
    offset=st.integers(-100, 100),
    cuts=st.lists(st.integers(0, 90), max_size=4),
)
def test_batches_and_restarts_give_what_single_readings_give(every, window, offset, cuts):
    rng = np.random.default_rng(0)
    x, y = rng.random((90, 2)), rng.random(90)
    x[rng.random(x.shape) < 0.1] = y[rng.random(90) < 0.2] = np.nan
    single, expected = Retrained(LinearRegression(), every, window, offset), []
    for row, target in zip(x, y, strict=True):
        expected.append(single.predict_one(dict(enumerate(row))))
        single.learn_one(dict(enumerate(row)), target)

    state, estimates = single.clone().to_arrays(), []
    for rows in np.split(np.arange(90), sorted(cuts)):
        model = single.clone()
        model.restore(state)
        estimates.extend(model.predict_learn_many(x[rows], y[rows]))
        state = model.to_arrays()
    np.testing.assert_allclose(estimates, expected, atol=1e-12)
    np.testing.assert_equal(state, single.to_arrays())


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="at least 1"):
        Retrained(LinearRegression(), every=0)
    with pytest.raises(ValueError, match="a row per target"):
        Retrained(LinearRegression()).predict_learn_many([[1], [2]], [1])


@pytest.mark.parametrize("y", [None, np.nan])
def test_a_missing_target_is_not_a_reading(y):
    model = Retrained(LinearRegression())
    model.learn_one({"a": 1.0}, 4.0)
    model.learn_one({"a": 2.0}, y)
    assert (model.age, model.predict_one({"a": 2.0})) == (1, 4.0)


@given(st.integers(0, 120), st.integers(0, 120), st.integers(1, 40), st.integers(0, 40))
@settings(max_examples=25)
def test_learning_many_ends_at_the_loops_model_with_a_single_fit(first, more, every, offset):
    x = np.random.default_rng(0).random((first + more, 2))
    y = np.where(x[:, 1] < 0.3, -1, x[:, 0])  # Fragile fails on many of the fits.
    loop, many = (Retrained(Fragile(), every, 50, offset) for _ in range(2))
    loop.predict_learn_many(x, y)
    many.learn_rows(x[:first], y[:first])
    many.learn_rows(x[first:], y[first:])
    assert many.predict_rows([[0.3, 0.7]]) == loop.predict_rows([[0.3, 0.7]])
    assert many.age == loop.age
    assert many.n_fits <= 2


def test_without_guessing_there_is_no_estimate_until_the_first_fit():
    x = np.arange(35.0)[:, None]
    estimates = Retrained(LinearRegression(), guess=False).predict_learn_many(x, 2 * x[:, 0])
    np.testing.assert_allclose(estimates, [np.nan] * 30 + [60, 62, 64, 66, 68])


def test_pandas_na_is_missing():
    model = Retrained(LinearRegression(), every=4)
    for a, y in [(1, 2), (pd.NA, 4), (9, pd.NA), (2, 4), (3, 6)]:
        model.learn_one({"a": a}, y)
    assert model.predict_one({"a": 5}) == pytest.approx(10)
    assert model.predict_one({"a": pd.NA}) == pytest.approx(4)
