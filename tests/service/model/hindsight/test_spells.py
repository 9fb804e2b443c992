"""Spells and steps, and the record as a sound pan would have read it."""

import numpy as np
import pandas as pd
import pytest

from service.model.hindsight import changes
from service.model.settings import Settings
from service.network.fill import fill_network
from service.network.sums import period_sums
from service.record.edits import Edit
from service.record.estimate import Flag
from service.record.tables import records_of
from tests.support.pans import changed, edit, record

FIRST, LAST = 1200, 1349
SPELL, DAYS = slice(FIRST, LAST), slice(FIRST, LAST + 1)  # by label, and by position


@pytest.fixture(scope="module")
def sound():
    return record(years=8, climate="arid", noise=0.3)


def final(table, *edits):
    edits = [Edit.model_validate({"station": "a"} | each) for each in edits]
    table = table if "station" in table else table.assign(station="a")
    return next(fill_network(records_of(table, edits), Settings()))


def place(table, date):
    return (date - table.date[0].date()).days


def shifted(filled):
    return np.flatnonzero(filled.rows["flags"] & Flag.SHIFTED)


def test_a_sound_pan_is_left_alone(sound):
    filled = final(sound)
    assert filled.spells == ()
    assert (filled.rows["adjusted_mm"] == filled.rows["pan_mm"]).all()


@pytest.mark.parametrize(("times", "plus_mm"), [(1.25, 0), (0.8, 0), (1, 2.5), (1 / 25.4, 0)])
def test_a_fault_is_dated_sized_and_adjusted_in_its_own_form(sound, times, plus_mm):
    faulty = changed(sound, SPELL, pan_mm=(sound.pan_mm * times + plus_mm).round(2))
    filled = final(faulty)
    (spell,), rows = filled.spells, filled.rows
    first, last = place(sound, spell.first), place(sound, spell.last)
    assert (spell.kind, spell.status) == ("spell", "unreviewed")
    assert (first, last) == pytest.approx((FIRST, LAST), abs=7)
    assert spell.offset_mm == (pytest.approx(plus_mm, rel=0.15) if plus_mm else None)
    assert shifted(filled).tolist() == list(range(first, last + 1))
    assert rows["pan_mm"] == pytest.approx(faulty.pan_mm)
    assert rows["adjusted_mm"][DAYS].sum() == pytest.approx(sound.pan_mm[DAYS].sum(), rel=0.03)
    own = rows[first : last + 1]
    size_pct = 100 * (own["observed_mm"].sum() / own["adjusted_mm"].sum() - 1)
    assert spell.size_pct == pytest.approx(size_pct, abs=0.06)
    assert set(own["shift_pct"]) == {spell.size_pct}
    year = period_sums(filled).query("period == 'calendar_year'").iloc[3]
    truth_mm = sound.pan_mm[sound.date.dt.year == year.start.year].sum()
    assert year.adjusted_lower_mm < truth_mm < year.adjusted_upper_mm


def test_a_level_that_lasts_over_two_years_is_a_step_and_is_not_adjusted(sound):
    filled = final(changed(sound, slice(FIRST, None), pan_mm=1.25 * sound.pan_mm))
    (step,) = filled.spells
    assert (step.kind, step.size_pct) == ("step", pytest.approx(25, abs=4))
    assert place(sound, step.first) == pytest.approx(FIRST, abs=7)
    assert not len(shifted(filled))


@pytest.mark.parametrize("days", [slice(0, 149), slice(2700, None)], ids=["first", "last"])
def test_a_fault_at_either_end_is_blamed_on_its_own_days(sound, days):
    filled = final(changed(sound, days, pan_mm=1.35 * sound.pan_mm))
    assert shifted(filled)[[0, -1]] == pytest.approx(sound.loc[days].index[[0, -1]], abs=7)


def test_a_leaking_pans_removal_is_filled_at_the_sound_level(sound):
    faulty = changed(sound, SPELL, pan_mm=1.4 * sound.pan_mm)
    faulty = changed(changed(faulty, slice(1350, 1409), pan_mm=np.nan), 1410, pan_serviced=1)
    filled_mm = final(faulty).rows["pan_mm"][1350:1410].sum()
    assert filled_mm == pytest.approx(sound.pan_mm[1350:1410].sum(), rel=0.04)


def test_a_new_level_after_a_service_is_the_pans_own(sound):
    renewed = changed(
        changed(sound, slice(2600, None), pan_mm=0.75 * sound.pan_mm), 2600, pan_serviced=1
    )
    filled = final(renewed)
    assert [spell.kind for spell in filled.spells] == ["step"]
    assert not len(shifted(filled))


@pytest.mark.parametrize(
    ("action", "status", "corrected"),
    [("accept", "dismissed", False), ("reject", "rejected", True), ("adjust", "adjusted", True)],
)
def test_a_reviewed_spell_keeps_its_place_with_its_status(sound, action, status, corrected):
    faulty = changed(sound, SPELL, pan_mm=1.3 * sound.pan_mm)
    filled = final(faulty, edit(sound, FIRST, LAST, action))
    (spell,), rows = filled.spells, filled.rows
    assert (spell.status, spell.size_pct) == (status, pytest.approx(30, abs=4))
    assert not len(shifted(filled))
    assert (rows["adjusted_mm"] == rows["pan_mm"]).all()
    right_mm = (sound if corrected else faulty).pan_mm[DAYS].sum()
    assert rows["pan_mm"][DAYS].sum() == pytest.approx(right_mm, rel=0.03)


def test_spells_do_not_overlap_when_an_edit_covers_part_of_one(sound):
    faulty = changed(sound, slice(FIRST, 1500), pan_mm=1.3 * sound.pan_mm)
    spells = final(faulty, edit(sound, 1300, 1380, "reject")).spells
    assert [spell.status for spell in spells] == ["unreviewed", "rejected", "unreviewed"]
    assert spells[0].last < spells[1].first < spells[1].last < spells[2].first


@pytest.mark.parametrize("moved", ["wind_ms", "pan_mm"])
def test_a_neighbour_tells_whether_the_pan_or_a_sensor_moved(sound, moved):
    rng = np.random.default_rng(1)
    weather = ["tmax_c", "tmin_c", "rh_pct", "wind_ms"]
    nearby = sound.assign(**(sound[weather] * rng.normal(1, 0.03, (len(sound), 4))).round(2))
    own = changed(sound, SPELL, **{moved: sound[moved] * (0.2 if moved == "wind_ms" else 1.25)})
    both = pd.concat(
        [own.assign(station="a", donors="b"), nearby.assign(station="b", pan_mm=np.nan)]
    )
    filled = final(both)
    assert len(filled.spells) == (moved == "pan_mm")
    assert [fault.field for fault in filled.sensor_faults] == ["wind_ms"] * (moved == "wind_ms")


def test_the_scan_scores_each_box_as_least_squares_would():
    rng = np.random.default_rng(0)
    weeks = changes.Departures(rng.uniform(2, 8, 300), rng.normal(size=300), rng.uniform(0, 5, 300))
    wander = changes._Wander(weeks, np.array([0.03, 0.03]) ** 2)
    scan = changes._Scan(weeks, wander)
    for change, place in [
        (changes.Change(40, 70), (0, 0, 40, 29)),
        (changes.Change(100, 200, True), (0, 1, 100, 99)),
        (changes.Change(150, None), (1, 150)),
    ]:
        term = change.shape(weeks.estimate_mm)
        score, information = (
            each[place[0]][place[1:]] for each in (scan._score, scan._information)
        )
        assert score == pytest.approx(wander.whiten(term) @ weeks.error_mm, rel=1e-4)
        assert information == pytest.approx(wander.whiten(term) @ term, rel=0.1)
