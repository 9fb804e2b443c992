"""Sensors that fail to a value, and weather that only looks as if they had."""

import numpy as np
import pytest

from service.model.sensor_faults import sensor_faults
from simulators.synthetic import network
from tests.support.pans import changed, edit, flagged, modelled, run

GAP = slice(880, 939)


def faults_of(table, *edits):
    def day(date):
        return (date - table.date.min().date()).days

    found = sensor_faults(modelled(table, *edits)[1])
    return [(each.field, day(each.first), day(each.last), each.reason) for each in found]


@pytest.mark.parametrize(
    ("field", "value"), [("wind_ms", 0), ("rh_pct", 100), ("tmax_c", 24.5), ("sunshine_h", 0)]
)
def test_a_stuck_sensor_is_named_and_left_out(table, field, value):
    stuck = changed(table, GAP, pan_mm=np.nan, **{field: value})
    assert faults_of(stuck) == [(field, 880, 939, "stuck at one value")]
    out = run(stuck)
    assert flagged(out, "bad_weather")[905:940].all()
    blank = run(changed(stuck, GAP, **{field: np.nan}))
    assert out.pan_mm[880:940].sum() == pytest.approx(blank.pan_mm[880:940].sum(), rel=0.04)


def test_an_anemometer_that_comes_back_after_two_dead_years_misleads_nothing(table):
    dead = changed(changed(table, slice(0, 699), wind_ms=0), slice(700, 790), pan_mm=np.nan)
    assert faults_of(dead) == [("wind_ms", 0, 699, "stuck at one value")]
    assert run(dead).pan_mm[700:791].sum() == pytest.approx(table.pan_mm[700:791].sum(), rel=0.1)


def test_a_month_copied_from_the_one_before_is_found(table):
    copied = changed(table, slice(900, 929), tmax_c=table.tmax_c[870:900].to_numpy())
    assert faults_of(copied) == [("tmax_c", 900, 929, "a copy of earlier days")]


def test_wind_in_another_unit_for_a_while_is_at_odds(table):
    gale = changed(table, GAP, wind_ms=5 * table.wind_ms)
    assert {(field, reason[:6]) for field, _, _, reason in faults_of(gale)} == {
        ("wind_ms", "wildly")
    }


def test_calms_fog_and_drought_are_not_faults(table):
    grey = table.tmin_c + 2
    table = changed(table, slice(720, 731), rh_pct=100, sunshine_h=0, tmax_c=grey)
    table = changed(changed(table, slice(500, 503), wind_ms=0), slice(800, 1100), rain_mm=0)
    assert faults_of(table) == []


@pytest.mark.parametrize("climate", ["arid", "continental", "maritime", "tropical"])
def test_coarse_instruments_are_not_stuck(climate):
    coarse = dict.fromkeys(("tmax_c", "tmin_c", "wind_ms", "sunshine_h"), 0)
    found = faults_of(
        network(8, 10).query(f"station == 'synthetic-{climate}-1'").round(coarse | {"rh_pct": -1})
    )
    assert [fault for fault in found if fault[-1] != "impossible"] == []


def test_an_edit_overrules_the_check(table):
    calm = changed(table, GAP, wind_ms=0)
    assert faults_of(calm, edit(table, 880, 939, "accept", field="wind_ms")) == []
