"""Streams that break recursive least squares, and features that are not all there."""

import math
import pickle
from collections import Counter, defaultdict
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from river import feature_extraction, preprocessing

from evolving import DENFIS
from evolving.online.columns import MAX_FEATURES


@pytest.fixture(params=[{}, {"shared": False, "forgetting": 0.9}], ids=["default", "published"])
def model(request):
    return DENFIS(**request.param)


def late_rmse(model, extra=lambda a, t: {}, n=600):
    """Teach y = 10 + 2a - b with noise of 0.1, and score the second half."""
    errors = []
    for t, (a, b, noise) in enumerate(np.random.default_rng(0).uniform(-1, 1, (n, 3)).tolist()):
        x, y = {"a": a, "b": b, **extra(a, t)}, 10 + 2 * a - b + noise * 0.1 * math.sqrt(3)
        errors.append(model.predict_one(x) - y)
        model.learn_one(x, y)
    return np.sqrt(np.mean(np.square(errors[n // 2 :])))


@pytest.mark.parametrize("jitter", [0, 1e-15, 1e-6])
def test_identical_samples_then_varied_ones(model, jitter):
    for a, b, noise in np.random.default_rng(1).normal(size=(15_000, 3)).tolist():
        model.learn_one({"a": 0.5 + a * jitter, "b": 0.5 + b * jitter}, 10.5 + noise * jitter)
    assert late_rmse(model) < 0.15


def test_rounding_in_the_first_values_is_not_taken_for_a_range(model):
    twin = model.clone()
    exact = late_rmse(twin, lambda a, t: {"c": 0.3 if t < 5 else t % 7}, n=40)
    rounded = late_rmse(
        model, lambda a, t: {"c": (0.3, 0.1 + 0.2)[t % 2] if t < 5 else t % 7}, n=40
    )
    assert rounded == pytest.approx(exact)


def test_what_was_learned_survives_identical_samples(model):
    late_rmse(model)
    for _ in range(15_000):
        model.learn_one({"a": 0.5, "b": 0.5}, 10.5)
    assert model.predict_one({"a": -0.5, "b": 0}) == pytest.approx(9, abs=0.3)
    assert late_rmse(model, n=100) < 0.15


@pytest.mark.parametrize(
    "extra",
    [
        pytest.param(lambda a, t: {"c": 736_000}, id="constant"),
        pytest.param(lambda a, t: {"c": a, "d": 3 * a + 1}, id="collinear"),
        pytest.param(lambda a, t: {"c": 1.7e18 + t * 1e9}, id="timestamp"),
        pytest.param(lambda a, t: {"c": (None, math.nan, math.inf, t % 7)[t % 4]}, id="patchy"),
        pytest.param(lambda a, t: {"c": None}, id="never there"),
        pytest.param(lambda a, t: {f"c{t // 100}": t % 7}, id="coming and going"),
        pytest.param(lambda a, t: {"c": 1e30 if t == 200 else t % 7}, id="glitch"),
    ],
)
def test_an_awkward_feature_does_little_harm(model, extra):
    assert late_rmse(model, extra) < 0.15


@pytest.mark.parametrize("a", [None, pd.NA, math.nan, -math.inf, 1e200])
def test_a_missing_value_stands_at_its_mean(model, a):
    late_rmse(model)
    assert model.predict_one({"a": a, "b": 0.5}) == model.predict_one({"b": 0.5})
    assert model.predict_one({"b": 0.5}) == pytest.approx(9.5, abs=0.2)


def test_far_inputs_give_the_right_direction_and_a_bounded_size(model):
    late_rmse(model)  # The targets run from 7 to 13.
    assert 13 < model.predict_one({"a": 200, "b": 0}) < 19.5
    assert 0.5 < model.predict_one({"a": -200, "b": 0}) < 7


@pytest.mark.parametrize(("a", "y"), [(200, 10), (0, 9999)])
def test_one_wild_sample_is_not_learned(model, a, y):
    late_rmse(model)
    before = model.rules()
    model.learn_one({"a": a, "b": 0}, y)
    assert model.rules() == before


def test_a_lasting_jump_is_learned(model):
    late_rmse(model)
    for a in np.random.default_rng(1).uniform(200, 210, 200):
        model.learn_one({"a": a, "b": 0}, 500.0)
    assert model.predict_one({"a": 205, "b": 0}) == pytest.approx(500, rel=0.01)


@pytest.mark.parametrize("y", [None, pd.NA, math.nan, math.inf])
def test_a_missing_target_teaches_nothing(model, y):
    late_rmse(model, n=20)
    before = pickle.dumps(model)
    model.learn_one({"a": 0.1, "b": 0.2}, y)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("x", [{"a": "1.5", "b": 0}, {"new": [1]}, {"a": 10**400, "b": 0}])
def test_a_value_that_is_no_float_is_refused_and_changes_nothing(model, x):
    late_rmse(model, n=20)
    before = pickle.dumps(model)
    with pytest.raises(TypeError, match=f"feature '{next(iter(x))}'"):
        model.learn_one(x, 1.0)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("kind", [partial(defaultdict, float), Counter, pd.Series])
def test_other_mappings_are_read_as_a_dict_is_and_left_alone(model, kind):
    late_rmse(model, n=20)
    twin, plain = pickle.loads(pickle.dumps(model)), {"a": 0.5, "c": 1.0}
    x = kind(plain)
    assert model.predict_one(x) == twin.predict_one(plain)
    model.learn_one(x, 11.0)
    twin.learn_one(plain, 11.0)
    np.testing.assert_equal(model.to_arrays(), twin.to_arrays())
    assert dict(x) == plain


def test_one_hot_features_that_drop_their_zeros_are_learned(model):
    pipeline, level = (
        preprocessing.OneHotEncoder(drop_zeros=True) | model,
        {"x": 3, "y": 7, "z": 20},
    )
    for kind in np.random.default_rng(0).choice(list(level), 300):
        pipeline.learn_one({"kind": kind}, level[kind])
    assert {k: pipeline.predict_one({"kind": k}) for k in level} == pytest.approx(level, abs=0.1)


@pytest.mark.parametrize("n_words", [12, MAX_FEATURES + 60])
def test_a_bag_of_words_is_learned_whatever_its_size(n_words):
    rng = np.random.default_rng(0)
    worth, pipeline, errors = (
        rng.normal(size=n_words),
        feature_extraction.BagOfWords() | DENFIS(),
        [],
    )
    for words in rng.integers(n_words, size=(4 * n_words + 200, 6)):
        text, y = " ".join(f"word{word}" for word in words), worth[words].sum()
        errors.append(pipeline.predict_one(text) - y)
        pipeline.learn_one(text, y)
    assert np.std(errors[-100:]) < 0.35 * np.sqrt(6) * worth.std()


@pytest.mark.parametrize("absent_is_zero", [True, False], ids=["zero", "unmeasured"])
def test_it_learns_what_an_absent_feature_means(model, absent_is_zero):
    for a, b, chance in (
        np.random.default_rng(0).uniform([50, 0, 0], [60, 1, 1], (1500, 3)).tolist()
    ):
        is_absent = chance < 0.3
        y = b if is_absent and absent_is_zero else a + b
        model.learn_one({"b": b} if is_absent else {"a": a, "b": b}, y)
    absent = np.mean([model.predict_one({"b": b}) for b in np.linspace(0, 1, 20)])
    assert absent == pytest.approx(0.5 if absent_is_zero else 55.5, abs=1)
    assert model.predict_one({"a": 52, "b": 0.5}) == pytest.approx(52.5, abs=0.7)


@pytest.mark.parametrize("value", [-9999, np.float32(-999.9), 99999, -32768, 1e30])
@pytest.mark.parametrize("when", [[0], [1], [0, 1, 2]], ids=str)
@pytest.mark.parametrize("where", ["feature", "late feature", "target"])
def test_a_wild_value_among_the_first_does_no_lasting_harm(model, value, when, where):
    def late_error(model, wild):
        errors, start = [], 100 * (where == "late feature")
        for t, (a, b) in enumerate(np.random.default_rng(0).random((700, 2)).tolist()):
            x, y = {"a": a if t >= start else None, "b": b}, math.sin(6 * a) + b
            if wild and t - start in when:
                x, y = (x, value) if where == "target" else ({**x, "a": value}, y)
            errors.append(model.predict_one(x) - y)
            model.learn_one(x, y)
        return np.sqrt(np.mean(np.square(errors[500:])))

    assert late_error(model.clone(), wild=True) < 1.5 * late_error(model, wild=False) + 0.01


def test_a_code_that_keeps_coming_is_always_missing(model):
    twin = model.clone()
    late_rmse(model, lambda a, t: {"c": -9999 if t % 3 == 0 else t % 7})
    late_rmse(twin, lambda a, t: {"c": None if t % 3 == 0 else t % 7})
    assert model.rules() == twin.rules()


def test_a_value_like_a_code_is_believed_among_its_neighbours(model):
    for hpa in np.random.default_rng(0).integers(990, 1030, 500).tolist():
        model.learn_one({"hpa": hpa}, hpa / 10)
    assert model.predict_one({"hpa": 999}) == pytest.approx(99.9, abs=0.05)


def test_a_model_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match="2 GiB"):
        DENFIS(dthr=0.1, max_rules=100_000).learn_one(dict.fromkeys(range(100), 0.0), 1.0)


def test_with_no_features_it_follows_the_target(model):
    for y in np.random.default_rng(0).normal(5, 0.1, 200):
        model.learn_one({}, y)
    assert model.predict_one({}) == pytest.approx(5, abs=0.1)


values = st.none() | st.floats() | st.floats(-1, 1) | st.sampled_from([1e100, -1e100, 2e-100, 0])
streams = st.lists(st.tuples(st.dictionaries(st.sampled_from("abc"), values), values), min_size=10)


@given(streams, st.sampled_from([{}, {"dthr": 0.1}, {"shared": False}]))
def test_any_floats_leave_the_model_finite_and_explicable(stream, settings):
    model = DENFIS(max_rules=4, **settings)
    for x, y in stream * 3:
        assert math.isfinite(model.predict_one(x))
        model.learn_one(x, y)
    assert "nan" not in model.debug_one(stream[0][0])
    assert DENFIS.from_arrays(model.to_arrays()).rules() == model.rules()
