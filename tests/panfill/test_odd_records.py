"""Records with holes, stray rows, months and twitching sensors, from a table to its fills."""

import numpy as np
import pandas as pd
import pytest

from panfill import PanfillError, fill_gaps
from service.record.estimate import Flag, Source
from tests.support.final import filled, records, total_error, without
from tests.support.pans import changed, edit, record


@pytest.fixture(scope="module")
def table():
    return record()


@pytest.mark.filterwarnings("ignore")
def test_a_few_doubtful_readings_are_flagged_and_a_habit_is_asked_about():
    days = pd.DataFrame({"station": "a", "date": pd.date_range("2020-01-01", periods=13)})
    days["pan_mm"] = ([5.0, None] * 7)[:13]
    assert "ambiguous" in fill_gaps(days[:3])["flags"][2]
    with pytest.raises(PanfillError, match="--pan-days"):
        fill_gaps(days)


def test_a_stray_row_stays_alone_when_its_morning_values_move_to_the_day_before(table):
    stray = {"date": pd.date_range("2001-05-01", periods=2), "pan_mm": [4.0, None]}
    stray = pd.DataFrame(stray | {"tmax_c": [None, 20.0]})
    rest = table[:9].assign(date=pd.date_range("2004-01-01", periods=9))
    first, second = records(a=pd.concat([stray, rest]))["a"].days()
    assert (first.facts["flags"] == Flag.UNCONFIRMED).tolist() == [True, True]
    assert len(second.facts) == 9
    assert len(records(a=pd.concat([stray.assign(pan_mm=4.0), rest]))["a"].days()) == 1


@pytest.mark.parametrize("live", [False, True])
def test_lost_rows_do_not_turn_totals_into_single_days(table, live):
    hole = range(500, 528)
    totals = table.assign(pan_mm=table.pan_mm.rolling(2).sum().where(table.index % 2 == 1))
    station = filled(without(totals, hole, "pan_mm"), live=live)
    assert station.rows["pan_days"][529] == 2
    assert abs(total_error(station, table, hole)) < 0.15
    assert abs(total_error(station, table, slice(530, None))) < 0.02


@pytest.mark.parametrize("live", [False, True])
def test_a_months_total_takes_the_edits_of_the_days_that_it_stands_for(table, live):
    start = int(table.index[table.date.dt.strftime("%m-%d") == "07-01"][1])
    month = slice(start, start + 31)
    row = {"date": table.date[start], "pan_mm": table.pan_mm[month].mean(), "monthly": True}
    days = without(table, range(start, start + 30), "pan_mm").assign(monthly=False, pan_days=1)
    mixed = pd.concat([days, pd.DataFrame([row])])

    def after(first, last, action, **more):
        return filled(mixed, edit(table, start + first, start + last, action, **more), live=live)

    assert set(after(0, 0, "reject").rows["source"][month][:30]) == {Source.ESTIMATED}
    assert total_error(after(30, 30, "reject"), table, month) == pytest.approx(0, abs=1e-4)
    assert set(after(30, 30, "set", value=5).rows["source"][month][:30]) == {Source.SPLIT}
    halved = total_error(after(0, 14, "adjust", value=2), table, month)
    assert halved == pytest.approx(31 / 46 - 1, abs=1e-3)


def test_a_seized_anemometer_that_twitches_is_left_out(table):
    days = range(800, 840)
    seized = changed(table, days, wind_ms=np.random.default_rng(0).choice([0, 0.03, 0.06], 40))
    station = filled(without(seized, days, "pan_mm"))
    assert [fault.field for fault in station.sensor_faults] == ["wind_ms"]
    assert abs(total_error(station, table, days)) < 0.1


def test_a_spell_does_not_span_a_break(table):
    leaking = changed(table, range(450, 650), pan_mm=table.pan_mm * 1.5)
    later = leaking.date + pd.Timedelta(days=2922)
    spells = filled(leaking.assign(date=leaking.date.where(table.index < 550, later))).spells
    assert len(spells) == 2
    assert all((spell.last - spell.first).days < 120 for spell in spells)


def test_zeros_on_days_off_are_known_from_the_first_week(table):
    sundays = table.index[table.date.dt.day_of_week == 6]
    rows = filled(changed(table, sundays, pan_mm=0.0)).rows[sundays]
    assert (rows["flags"] & Flag.SUSPECT).all()


def test_a_donor_without_a_record_is_named(table):
    stations = pd.DataFrame({"station": ["a"], "donors": ["Mildrua"]})
    with pytest.warns(UserWarning, match="donors have no record.*Mildrua"):
        fill_gaps(table[:30].assign(station="a"), stations)
