"""Persistence, climatology and formulas, against values worked by hand."""

import math

import numpy as np
import pytest

from service.compare.baselines import Climatology, Formula, Persistence


def test_persistence_repeats_the_last_reading():
    model = Persistence()
    model.learn_one({}, 3.0)
    model.learn_one({}, 7.5)
    assert model.predict_one({}) == 7.5


def test_climatology_averages_the_season_across_new_year_and_falls_back_on_all_readings():
    model = Climatology()
    for day_of_year, pan_mm in [(360, 2.0), (10, 4.0), (180, 9.0)]:
        model.learn_one({0: day_of_year}, pan_mm)
    assert [model.predict_one({0: day}) for day in (1, 195, 196)] == [3.0, 9.0, 5.0]


def test_only_a_fitted_formula_learns_its_pan_coefficient_and_only_from_earlier_days():
    raw, fitted = (Formula(lambda sun: 2 * sun, fitted) for fitted in (False, True))
    sun, pan_mm = np.array([[1.0], [2.0], [math.nan], [5.0]]), np.array([1.0, 3.5, 4.0, 99.0])
    np.testing.assert_array_equal(raw.predict_learn_many(sun, pan_mm), [2, 4, math.nan, 10])
    expected = [2, 4 * 2 / 4, math.nan, 10 * (2 + 14) / (4 + 16)]
    np.testing.assert_allclose(fitted.predict_learn_many(sun, pan_mm), expected, rtol=1e-3)


def test_each_term_gets_its_own_coefficient():
    model, terms = Formula(lambda a, b: (a, b), fitted=True), np.array([[1.0, 5], [4, 2], [3, 3]])
    model.learn_rows(terms, terms @ [2, 0.5])
    assert model.predict_rows(np.array([[10.0, 4]] * 2)) == pytest.approx([22, 22], rel=1e-3)
