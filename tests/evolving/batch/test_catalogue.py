"""What must hold of every learner, present or future."""

import io

import numpy as np
import pytest
from river import linear_model
from sklearn.utils.estimator_checks import check_estimator

import evolving
from evolving import (
    ANFIS,
    DENFIS,
    GRNN,
    LMANN,
    LSSVR,
    MARS,
    RBNN,
    BackPropagation,
    CrowANFIS,
    LocalLinearSOM,
    M5Tree,
    PowerLaw,
    Streamed,
)
from evolving.batch.catalogue import LEARNERS
from evolving.evaluation import scores
from evolving.retraining import Retrained

X = np.random.default_rng(0).uniform([10, 0], [40, 5], (300, 2))
Y = 0.1 * X[:, 0] * (1 + 0.3 * X[:, 1])

each_learner = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)


@each_learner
def test_learns_whatever_the_units(make):
    estimates = make().fit(X[:200], Y[:200]).predict(X[200:])
    assert scores(Y[200:], estimates).nse > 0.85
    units = np.array([1024, 1 / 64])
    rescaled = make().fit(X[:200] * units, Y[:200] * 32).predict(X[200:] * units)
    np.testing.assert_allclose(rescaled / 32, estimates, rtol=1e-5)


@each_learner
def test_a_stuck_input_and_a_stuck_target_give_that_target(make):
    model = make().fit(np.column_stack([X[:40, 0], np.full(40, 3.0)]), np.full(40, 7.0))
    assert model.predict([[20, 3]]) == pytest.approx([7], abs=0.05)


@each_learner
def test_an_input_that_stood_still_in_training_has_no_effect_when_it_moves(make):
    model = make().fit(np.column_stack([X[:40], np.zeros(40)]), Y[:40])
    dry, wet = model.predict([[20, 3, 0], [20, 3, 50]])
    assert wet == pytest.approx(dry)


@each_learner
def test_a_retrained_learner_restores_to_identical_predictions(make):
    model, restored, file = Retrained(make(), every=50), Retrained(make(), every=50), io.BytesIO()
    model.predict_learn_many(X[:70], Y[:70])
    np.savez(file, allow_pickle=False, **model.to_arrays())
    file.seek(0)
    restored.restore(np.load(file, allow_pickle=False))
    expected = model.predict_learn_many(X[70:110], Y[70:110])
    np.testing.assert_array_equal(restored.predict_learn_many(X[70:110], Y[70:110]), expected)
    assert (restored.n_fits, restored.n_failures, restored.age) == (3, 0, 10)


@pytest.mark.parametrize(
    "model",
    [
        ANFIS("subtractive", radius=1.0, epochs=3),
        CrowANFIS(radius=1.0, crows=5, iterations=3),
        LMANN(),
        RBNN(),
        MARS(),
        M5Tree(),
        LocalLinearSOM(steps=200),
        GRNN(),
        BackPropagation(learning_rate=0.3),
        PowerLaw(),
        LSSVR(),
        Streamed(DENFIS()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_follows_scikit_learns_conventions(model):
    check_estimator(model, on_skip=None)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ANFIS(partition="tree"), "partition must be"),
        (ANFIS(epochs=0), "epochs must be positive"),
        (ANFIS(ridge=0), "ridge must be positive"),
        (ANFIS("subtractive", radius=np.nan), "radius must be positive"),
        (CrowANFIS(crows=3), "two parents and two siblings"),
        (LMANN(decay=1), "decay must be between"),
        (GRNN(sigma=0), "sigma must be positive"),
    ],
)
def test_a_bad_setting_is_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)


def test_a_streamed_model_starts_afresh_at_each_fit():
    model = Streamed(linear_model.LinearRegression())
    first = model.fit(X, Y).predict(X)
    np.testing.assert_array_equal(model.fit(X, Y).predict(X), first)
    assert np.corrcoef(first, Y)[0, 1] > 0.9


@each_learner
def test_the_librarys_own_learners_are_exported(make):
    kind = type(make())
    assert kind.__module__.startswith("sklearn") or getattr(evolving, kind.__name__) is kind
