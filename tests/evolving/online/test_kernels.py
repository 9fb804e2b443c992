"""The kernels behind `DENFIS`, called from Python."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest

from evolving import DENFIS
from evolving.online import inputs, learning, prediction, relevance, system
from evolving.online.columns import Columns


def table_of(*samples):
    table = np.zeros(np.shape(samples)[1], inputs.INPUT)
    for values in samples:
        inputs.observe(table, np.array(values, dtype=float))
    return table


@pytest.mark.parametrize("value", [0.0, -1.5, 1e300, -math.inf])
def test_a_packed_value_is_read_back(value):
    assert inputs.unpack(Columns("ab").row({"b": value}), 3) == value


def test_what_is_known_of_an_input():
    values = [7, 3, 3, math.nan, 10, 4]
    [known] = table_of(*[[value] for value in values])
    assert known[["count", "low", "next_low", "next_high", "high"]].tolist() == (5, 3, 4, 7, 10)
    assert known["origin"] + known["mean"] == pytest.approx(np.nanmean(values))
    assert known["variance"] == pytest.approx(np.nanvar(values))


def test_codes_are_made_of_nines():
    assert all(map(inputs.is_code, [-99, -9999, 999.9, 99.9, float(np.float32(-99.99))]))
    assert not any(map(inputs.is_code, [99, 0, -9998, 1000, math.nan]))


@pytest.mark.parametrize(("first", "expected"), [(-500, (0, 14)), (500, (0, 14)), (90, (0, 90))])
def test_an_early_value_far_from_all_others_is_a_stray(first, expected):
    [known] = table_of([first], *[[value] for value in range(inputs.EARLY_VALUES - 1)])
    assert inputs.range_without_stray(known) == expected


@pytest.mark.parametrize(
    ("bend", "relevant"),
    [(lambda u: u[1] ** 2, [1]), (lambda u: u[2] ** 3, [2]), (lambda u: u[1] * u[3], [1, 3])],
)
def test_relevance_goes_to_the_inputs_of_a_bend(bend, relevant):
    table, curvature = np.zeros(4, inputs.INPUT), np.zeros((4, 4), system.EVIDENCE)
    table["precision"] = 1
    for u in np.random.default_rng(0).uniform(-2.4, 2.4, (500, 4)):
        relevance.gather(curvature, table, u, bend(u) - 1.92 * (relevant == [1]), np.zeros(4))
    relevance.weigh(curvature, table, np.zeros(4), 1.0)
    assert np.flatnonzero(table["relevance"] > 0.7).tolist() == relevant
    assert np.mean(table["relevance"][1:] ** 2) == pytest.approx(1)


@pytest.mark.parametrize("settings", [{}, {"dthr": 0.1}, {"shared": False}], ids=str)
def test_plain_python_gives_the_same_bits_as_compiled_code(settings):
    compiled, plain = DENFIS(max_rules=8, **settings), DENFIS(max_rules=8, **settings)
    for model in compiled, plain:
        model.learn_one({"a": 0.5, "b": 0.5}, 1.0)
    for a, b in np.random.default_rng(0).random((150, 2)).tolist():
        x, y = {"a": a, "b": b}, math.sin(5 * a) * b
        row = Columns("ab").row(x, y, 2.0)
        assert prediction.predict_row(plain._state, row, 0) == compiled.predict_one(x)
        assert learning.learn_row(plain._state, row, 0)
        compiled.learn_one(x, y, 2.0)
    np.testing.assert_equal(plain.to_arrays(), compiled.to_arrays())


def test_the_library_runs_without_the_compiler():
    code = """if True:
        import pandas as pd
        from evolving import DENFIS, ECM
        model, frame = DENFIS(), pd.DataFrame({"a": [*range(40), None]})
        model.learn_many(frame, 2 * frame.a.fillna(0))
        model.learn_one({"a": 3, "b": 1}, 6)
        assert abs(model.predict_many(frame)[20] - 40) < 4
        assert model.predict_one({"a": 20}, with_interval=True).width > 0
        ECM().learn_one({"a": 1})
    """
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", code], check=True, env=environment)
