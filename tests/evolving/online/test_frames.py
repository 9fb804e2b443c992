"""`learn_many` and `predict_many` are the loop, bit for bit."""

import numpy as np
import pandas as pd
import pytest
from river import preprocessing

from evolving import DENFIS
from evolving.online.columns import MAX_FEATURES


def awkward(n=300):
    """Gaps, a stray first value, a code, whole numbers with NA, and a target that is missing."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((n, 3)), columns=["c", "a", "b"], index=np.arange(n) + 50)
    y = (np.sin(5 * frame.a) + frame.b).mask(rng.random(n) < 0.05)
    frame["a"] = frame.a.mask(rng.random(n) < 0.1)
    frame.iloc[0, 0], frame.iloc[40, 2] = 1e6, -9999
    frame["n"] = pd.Series(rng.integers(5, size=n), frame.index, "Int64").mask(rng.random(n) < 0.1)
    frame["flag"] = rng.random(n) < 0.5
    return frame, y, rng.choice([0, 0.5, 1, 4], n)


@pytest.mark.parametrize("settings", [{}, {"dthr": 0.1}, {"shared": False}], ids=str)
def test_batches_give_what_the_loop_gives(settings):
    frame, y, w = awkward()
    many, one = DENFIS(**settings), DENFIS(**settings)
    for start, columns in (0, ["a", "c"]), (100, list(frame)), (200, ["n", "b", "a"]):
        rows = slice(start, start + 100)
        batch = frame.iloc[rows][columns]
        many.learn_many(batch, y.iloc[rows], w[rows])
        for x, target, weight in zip(batch.to_dict("records"), y.iloc[rows], w[rows], strict=True):
            one.learn_one(x, target, weight)
    assert many.rules() == one.rules()
    predictions = many.predict_many(frame.assign(unknown="text"))
    assert predictions.index.equals(frame.index)
    assert predictions.tolist() == [one.predict_one(x) for x in frame.to_dict("records")]


def test_features_that_are_pooled_are_pooled_alike():
    frame = pd.DataFrame(np.random.default_rng(0).random((20, MAX_FEATURES + 9)))
    many, one = DENFIS(), DENFIS()
    many.learn_many(frame, frame[99])
    for x in frame.to_dict("records"):
        one.learn_one(x, x[99])
    assert many.predict_many(frame).tolist() == list(map(one.predict_one, frame.to_dict("records")))


def test_batches_go_through_a_pipeline():
    frame = pd.DataFrame({"soil": ["peat", "silt", "chalk"] * 100})
    y = frame.soil.map({"peat": 1.0, "silt": 5.0, "chalk": 9.0})
    model = preprocessing.OneHotEncoder(drop_zeros=True) | DENFIS()
    model.learn_many(frame, y)
    assert model.predict_many(frame[:2]).tolist() == pytest.approx([1, 5], abs=0.1)


def test_an_empty_batch_changes_nothing():
    (frame, y, _), model = awkward(), DENFIS()
    model.learn_many(frame[:0], y[:0])
    assert model.predict_many(frame[:0]).empty
    np.testing.assert_equal(model.to_arrays(), DENFIS().to_arrays())


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"X": pd.DataFrame({"a": ["1", "2"]})}, TypeError, "feature 'a'"),
        ({"X": pd.DataFrame({"a": pd.to_datetime(["2020", "2021"])})}, TypeError, "feature 'a'"),
        ({"y": [1.0]}, ValueError, "the target must have a value for each of 2 rows"),
        ({"w": [1, -1]}, ValueError, "weight"),
    ],
)
def test_a_bad_batch_is_refused_whole(change, error, message):
    model = DENFIS()
    with pytest.raises(error, match=message):
        model.learn_many(**{"X": pd.DataFrame({"a": [1, 2]}), "y": [1, 2], **change})
    np.testing.assert_equal(model.to_arrays(), DENFIS().to_arrays())
