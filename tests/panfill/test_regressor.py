"""The station's model under River's interface."""

import doctest

import numpy as np
import pytest
from river import evaluate, metrics

import panfill
from panfill import PanfillError, PanRegressor, regressor
from tests.support.pans import changed, record


@pytest.fixture(scope="module")
def table():
    table = changed(record(years=2), slice(300, 320), pan_mm=np.nan).drop(range(400, 410))
    return table.assign(x_gust=(3 * table.wind_ms).where(table.index > 50))


def samples(table):
    return zip(table.drop(columns="pan_mm").to_dict("records"), table.pan_mm, strict=True)


def test_the_loop_gives_estimate_mm(table):
    model, estimates = PanRegressor(), []
    for x, y in samples(table):
        estimates.append(model.predict_one(x))
        model.learn_one(x, y)
    filled = panfill.fill_gaps(table.assign(station="a")).set_index("date")
    assert estimates == filled.estimate_mm[table.date].tolist()


def test_the_order_of_learning_does_not_matter(table):
    *days, (last, _) = samples(table[:40])
    forward, backward = PanRegressor(), PanRegressor()
    for (x, y), (earlier_x, earlier_y) in zip(days, reversed(days), strict=True):
        forward.learn_one(x, y)
        backward.learn_one(earlier_x, earlier_y)
    assert forward.predict_one(last) == backward.predict_one(last)


def test_river_evaluates_and_clones_it(table):
    model = PanRegressor(max_rules=4).clone()
    assert model.max_rules == 4
    assert evaluate.progressive_val_score(samples(table[:290]), model, metrics.RMSE()).get() < 0.7


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ({"tmax_c": 20}, "needs a date"),
        ({"date": "2020-01-01", "tmax": 20}, "'tmax' is not a field"),
    ],
)
def test_a_bad_sample_says_why(x, message):
    with pytest.raises(PanfillError, match=message):
        PanRegressor().learn_one(x, 1.0)


def test_the_example_runs():
    assert doctest.testmod(regressor) == (0, 5)
