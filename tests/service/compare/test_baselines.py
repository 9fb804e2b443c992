"""Persistence, climatology and formulas, against values worked by hand."""

import math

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


def test_only_a_fitted_formula_learns_its_pan_coefficient():
    raw, fitted = (Formula(lambda sun: 2 * sun, fitted) for fitted in (False, True))
    assert fitted.predict_one({0: 5.0}) == 10
    for sun, pan_mm in [(1.0, 1.0), (2.0, 3.5), (math.nan, 4.0)]:
        raw.learn_one({0: sun}, pan_mm)
        fitted.learn_one({0: sun}, pan_mm)
    assert raw.predict_one({0: 5.0}) == 10
    assert fitted.predict_one({0: 5.0}) == pytest.approx(10 * (2 + 14) / (4 + 16), rel=1e-3)


def test_each_term_gets_its_own_coefficient():
    model = Formula(lambda a, b: (a, b), fitted=True)
    for a, b in [(1, 5), (4, 2), (3, 3)]:
        model.learn_one({0: a, 1: b}, 2 * a + 0.5 * b)
    assert model.predict_one({0: 10, 1: 4}) == pytest.approx(22, rel=1e-3)
