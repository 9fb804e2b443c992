"""DENFIS as a River regressor: conformance, accuracy and parameters."""

import pickle

import numpy as np
import pandas as pd
import pytest
from river import checks, compat, compose, datasets, evaluate, linear_model, metrics, preprocessing
from sklearn.utils.estimator_checks import check_estimator

from evolving import DENFIS


def errors(model, x, y):
    """The error on each sample, before it is learned."""
    found = []
    for row, target in zip(np.asarray(x).tolist(), y, strict=True):
        features = dict(enumerate(row))
        found.append(model.predict_one(features) - target)
        model.learn_one(features, target)
    return np.array(found)


def rmse(found):
    return np.sqrt(np.mean(found**2))


def curved(n):
    x = np.random.default_rng(0).random((n, 2))
    return x, np.sin(6 * x[:, 0]) * x[:, 1]


@pytest.mark.parametrize("model", [DENFIS(), DENFIS(shared=False)], ids=["default", "published"])
def test_it_passes_rivers_checks(model):
    assert not model._unit_test_skips()
    checks.check_estimator(model)


def test_it_passes_scikit_learns_checks_read_only_arrays_included():
    wrapped = compat.convert_river_to_sklearn(DENFIS())
    results = check_estimator(wrapped, on_skip=None)
    assert isinstance(wrapped.river_estimator, DENFIS)
    pickled = [result for result in results if result["check_name"] == "check_estimators_pickle"]
    assert [result["status"] for result in pickled] == ["passed"] * 2  # in memory, and mapped


def test_the_classic_settings_match_the_authors_on_the_gas_furnace(data):
    furnace = pd.read_csv(data / "classic" / "gas-furnace.csv")
    model = DENFIS(dthr=0.1, n_blended=3, forgetting=0.9, shared=False)
    ours = rmse(errors(model, furnace[["gas", "co2_prev"]], furnace.co2)[22:])
    assert rmse((furnace.authors_output - furnace.co2)[22:]) == pytest.approx(0.2938, abs=1e-4)
    assert ours == pytest.approx(0.2938, rel=0.1)


@pytest.mark.parametrize(
    "stream",
    [datasets.TrumpApproval(), list(datasets.synth.Friedman(seed=0).take(2000))],
    ids=["approval", "friedman"],
)
def test_it_beats_rivers_scaled_linear_regression(stream):
    peer = preprocessing.StandardScaler() | linear_model.LinearRegression()
    ours, theirs = (
        evaluate.progressive_val_score(stream, model, metrics.RMSE()).get()
        for model in (DENFIS(), peer)
    )
    assert ours < 0.9 * theirs


def test_it_works_in_a_pipeline_with_categories():
    model = (compose.Select("kind") | preprocessing.OneHotEncoder()) + compose.Select("size")
    model |= DENFIS()
    for size in np.random.default_rng(0).random(200):
        model.learn_one({"kind": "a", "size": size}, size)
        model.learn_one({"kind": "b", "size": size}, 5 - size)
    assert model.predict_one({"kind": "a", "size": 0.2}) == pytest.approx(0.2, abs=0.1)
    assert model.predict_one({"kind": "b", "size": 0.2}) == pytest.approx(4.8, abs=0.1)


def test_rules_learn_what_one_line_cannot():
    x, y = curved(3000)
    many, one = (rmse(errors(DENFIS(max_rules=cap), x, y)[1000:]) for cap in (32, 1))
    assert many < one / 4


def test_rules_that_stand_alone_find_an_exact_line():
    x, _ = curved(1000)
    assert abs(errors(DENFIS(shared=False), x, 3 + x @ [2, -5])[200:]).max() < 0.01


def test_units_make_no_difference():
    x, y = curved(500)
    plain = errors(DENFIS(), x, y)
    converted = errors(DENFIS(), x * [1e-9, -1e6] + [0, 1e9], 1000 * y + 273)
    assert converted[1:] / 1000 == pytest.approx(plain[1:], abs=1e-6)


def test_it_follows_a_change():
    x, y = curved(4000)
    y[2000:] *= -1
    forgetful, not_at_all = (errors(DENFIS(forgetting=f), x, y)[3000:] for f in (0.97, 1))
    assert rmse(forgetful) < rmse(not_at_all) / 3


def test_a_smaller_dthr_gives_more_rules_up_to_the_cap():
    models = [DENFIS(dthr=dthr) for dthr in (0.3, 0.1, 0.01)]
    for model in models:
        errors(model, *curved(1000))
    assert models[0].n_rules < models[1].n_rules < models[2].n_rules == 32


def test_it_finds_the_inputs_along_which_the_target_bends():
    x = np.random.default_rng(0).random((2000, 8))
    y = np.sin(6 * x[:, 0]) * x[:, 1] + 3 * x[:, 2]
    tuned = DENFIS()
    best_fixed = min(rmse(errors(DENFIS(dthr=dthr), x, y)[1000:]) for dthr in (0.1, 0.2, 0.3))
    assert rmse(errors(tuned, x, y)[1000:]) < best_fixed / 3
    assert sum(tuned.relevance[idle] for idle in "34567") < 0.1


def test_it_does_not_chase_pure_noise():
    rng = np.random.default_rng(0)
    x, y = rng.random((3000, 5)), rng.normal(size=3000)
    assert rmse(errors(DENFIS(), x, y)[600:]) < 1.015 * rmse(y[600:])
    assert rmse(errors(DENFIS(dthr=0.1), x, y)[600:]) > 1.03 * rmse(y[600:])


def test_it_shortens_its_memory_where_the_relation_keeps_changing():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 3))
    y = x[:, 0] * np.sin(np.arange(3000) / 80) + rng.normal(0, 0.1, 3000)
    assert rmse(errors(DENFIS(), x, y)[600:]) < rmse(errors(DENFIS(dthr=0.1), x, y)[600:]) / 2


def test_the_last_seasons_errors_are_not_carried_into_other_seasons():
    rng, day = np.random.default_rng(0), np.arange(1500)
    x = np.c_[np.cos(day / 58), np.sin(day / 58)] + rng.normal(0, 0.05, (1500, 2))
    wander = np.convolve(rng.normal(size=1529), np.ones(30) / 30, "valid")
    y, model = x @ [3, 1] + wander + rng.normal(0, 0.05, 1500) + 2.0 * (day >= 1490), DENFIS()
    errors(model, x, y)
    far = -x[-1]
    assert model.predict_one(dict(enumerate(x[-1]))) - x[-1] @ [3, 1] > 1.5
    assert model.predict_one(dict(enumerate(far))) == pytest.approx(far @ [3, 1], abs=0.6)


def test_its_rules_grow_to_cover_inputs_of_many_dimensions():
    def reach(n_inputs):
        x, model = np.random.default_rng(0).random((2000, n_inputs)), DENFIS()
        errors(model, x, x.sum(axis=1))
        return float(model.rules()[0].split("±")[1].split(")")[0])

    assert reach(1) < reach(2) / 2 < reach(10) / 4


@pytest.mark.parametrize("level", [0.5, 0.9])
@pytest.mark.parametrize("settings", [{}, {"dthr": 0.2}], ids=["default", "fixed"])
def test_the_interval_holds_its_share_and_is_wider_where_the_noise_is(level, settings):
    rng, model, inside = np.random.default_rng(0), DENFIS(confidence_level=level, **settings), []
    assert model.predict_one({"a": 0}, with_interval=True).width == np.inf
    for a, noise in zip(rng.random(1500), rng.standard_t(4, 1500), strict=True):
        y, interval = np.sin(4 * a) + (0.05 + a) * noise, model.predict_one({"a": a}, True)
        inside.append(interval.lower <= y <= interval.upper)
        model.learn_one({"a": a}, y)
    assert np.mean(inside[300:]) == pytest.approx(level, abs=0.03)
    quiet, noisy = (model.predict_one({"a": a}, with_interval=True) for a in (0.05, 0.95))
    assert quiet.width < 0.8 * noisy.width
    assert noisy.center == pytest.approx(model.predict_one({"a": 0.95}))


def test_the_predictive_distribution_has_the_size_of_the_noise():
    rng, model = np.random.default_rng(0), DENFIS()
    x = rng.random((1000, 2))
    errors(model, x, x[:, 0] + rng.normal(0, 3, 1000))
    distribution = model.predict_dist_one({0: 0.5, 1: 0.5})
    assert distribution.mu == pytest.approx(model.predict_one({0: 0.5, 1: 0.5}))
    assert distribution.sigma == pytest.approx(3, rel=0.25)


@pytest.mark.parametrize("settings", [{}, {"forgetting": 1}], ids=["default", "fixed"])
def test_a_weight_counts_as_so_many_samples(settings):
    rng, model = np.random.default_rng(0), DENFIS(**settings)
    for a, is_heavy in zip(rng.random(2000), rng.random(2000) < 0.5, strict=True):
        model.learn_one({"a": a}, float(is_heavy), w=3 if is_heavy else 1)
    predictions = [model.predict_one({"a": a}) for a in np.linspace(0, 1, 20)]
    assert np.mean(predictions) == pytest.approx(0.75, abs=0.07)


def test_a_weight_of_zero_teaches_nothing_and_a_bad_one_is_refused():
    model = DENFIS()
    errors(model, *curved(50))
    before = pickle.dumps(model)
    model.learn_one({0: 0.5, 1: 0.5}, 1.0, w=0)
    for w in -1, np.nan, np.inf:
        with pytest.raises(ValueError, match="weight"):
            model.learn_one({0: 0.5, 1: 0.5}, 1.0, w=w)
    assert pickle.dumps(model) == before


def test_memory_does_not_grow_with_samples():
    model = DENFIS(dthr=0.01)
    errors(model, *curved(1))
    size = len(pickle.dumps(model))
    errors(model, *curved(3000))
    assert len(pickle.dumps(model)) == size


def test_predicting_and_explaining_change_nothing():
    model = DENFIS()
    errors(model, *curved(100))
    before = pickle.dumps(model)
    for x in {0: 0.5, 1: 0.5}, {0: 1e9, 1: None}, {"new": 1}:
        model.predict_one(x)
        model.debug_one(x)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("dthr", 0),
        ("dthr", float("nan")),
        ("width", float("inf")),
        ("forgetting", 1.01),
        ("n_blended", 0),
        ("n_blended", 1.5),
        ("max_rules", 10**9),
        ("confidence_level", 1),
    ],
)
def test_a_bad_parameter_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        DENFIS(**{name: value})
