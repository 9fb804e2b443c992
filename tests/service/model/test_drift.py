"""Alarms, and what follows them."""

import numpy as np
import pandas as pd
import pytest

from tests.support.pans import changed, edit, flagged, record, run

START = 820


def scaled(table, factor, start=START, stop=None):
    return changed(table, slice(start, stop), pan_mm=(table.pan_mm * factor).round(1))


@pytest.mark.parametrize("climate", ["arid", "continental", "maritime", "mediterranean"])
def test_seasons_raise_nothing(climate):
    out = run(record(years=4, climate=climate, noise=0.1))
    assert not (flagged(out, "drift_up") | flagged(out, "drift_down")).any()


def test_noise_alone_seldom_raises_an_alarm():
    out = run(record(years=60, noise=0.4))
    assert (flagged(out, "drift_up") | flagged(out, "drift_down")).sum() < 0.2 * 60 * 30


@pytest.mark.parametrize(
    ("factor", "flag"), [(1.2, "drift_up"), (0.8, "drift_down"), (1.8, "drift_up")]
)
def test_a_step_is_caught_sized_dated_and_followed(table, factor, flag):
    faulty = scaled(table, factor)
    out = run(faulty)
    raised = np.flatnonzero(flagged(out, flag))
    assert START < raised[0] < START + 30
    assert 30 <= len(raised) <= 90
    assert flagged(out, "shifted")[raised[0] :].all()  # it never comes to look normal
    assert out.shift_pct[raised[0] :].mean() == pytest.approx(100 * (factor - 1), rel=0.3)
    assert abs(out.shift_start.iloc[-1] - table.date[START]) <= pd.Timedelta(days=10)
    assert out.estimate_mm[-365:].sum() == pytest.approx(faulty.pan_mm[-365:].sum(), rel=0.02)
    assert out.expected_mm[-365:].sum() == pytest.approx(table.pan_mm[-365:].sum(), rel=0.06)


def test_an_alarm_is_there_on_its_day_and_not_backdated(table):
    faulty = scaled(table, 1.2)
    first = flagged(run(faulty), "drift_up").argmax()
    assert np.flatnonzero(flagged(run(faulty[: first + 1]), "drift_up")) == [first]


def test_a_leak_stays_shifted_through_the_seasons_and_in_fills(table):
    leaky = changed(table, slice(START, None), pan_mm=table.pan_mm + 1.5)
    out = run(changed(leaky, slice(1100, 1120), pan_mm=np.nan))
    assert flagged(out, "shifted")[START + 30 :].all()


@pytest.mark.parametrize("pct_a_year", [10, -3])
def test_a_slow_ramp_is_caught(pct_a_year):
    table = record(years=14)
    ramp_pct = pct_a_year * np.maximum(table.index - START, 0) / 365
    out = run(table.assign(pan_mm=table.pan_mm * (1 + ramp_pct / 100)))
    alarms = flagged(out, "drift_up" if pct_a_year > 0 else "drift_down").to_numpy()
    assert alarms[(abs(ramp_pct) > 12) & (abs(ramp_pct) < 35)].any()
    assert not alarms[:START].any()


def test_a_shift_lapses_after_two_years():
    table = scaled(record(years=8), 1.25)
    out = run(table)
    assert flagged(out, "shifted")[START:].tolist().count(True) == pytest.approx(730, abs=30)
    assert not flagged(out, "shifted")[START + 800 : START + 1500].any()
    assert out.expected_mm[-365:].sum() == pytest.approx(table.pan_mm[-365:].sum(), rel=0.03)


def test_a_pan_repaired_early_is_shifted_no_longer_than_it_leaked(table):
    assert flagged(run(scaled(table, 1.35, start=0, stop=199)), "shifted").sum() <= 210


def test_an_accepted_spell_raises_no_alarm_at_either_end(table):
    out = run(scaled(table, 1.25, stop=1100), edit(table, START, 1100, "accept"))
    assert set(out["flags"][180:].sum()) <= {"edited", "unusual"}


def test_rejected_days_of_a_shifted_pan_are_filled_at_the_sound_level(table):
    out = run(scaled(table, 1.3), edit(table, 1000, 1030, "reject"))
    assert out.pan_mm[1000:1031].sum() == pytest.approx(table.pan_mm[1000:1031].sum(), rel=0.07)


def test_a_pan_that_returns_is_no_longer_shifted(table):
    out = run(scaled(table, 1.25, stop=1200))
    assert flagged(out, "shifted").iloc[1200]
    assert not flagged(out, "shifted")[1290:].any()
    assert not flagged(out, "drift_down").any()


@pytest.mark.parametrize("after", [1.0, 1.25, 0.8])
def test_servicing_accepts_the_new_level(table, after):
    faulty = changed(scaled(table, 1.25), slice(1100, None), pan_mm=table.pan_mm * after)
    out = run(changed(faulty, 1100, pan_serviced=1))
    assert flagged(out, "shifted").iloc[1099]
    assert out["flags"][1100:].sum() == ["serviced"]
    assert out.expected_mm[1200:].sum() == pytest.approx(faulty.pan_mm[1200:].sum(), rel=0.05)


def test_a_pan_with_almost_no_noise_is_watched_too(table, clean):
    exact = table.assign(pan_mm=clean.expected_mm.to_numpy())
    assert flagged(run(scaled(exact, 1.2)), "drift_up")[START : START + 20].any()
