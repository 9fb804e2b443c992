"""Totals and doubtful readings."""

import numpy as np
import pandas as pd
import pytest

from tests.support.pans import as_totals, changed, edit, flagged, record, run

SUMMER = 920


def with_total(table, last, n_days, **values):
    total = round(table.pan_mm[last - n_days + 1 : last + 1].sum(), 2)
    table = changed(table, slice(last - n_days + 1, last - 1), pan_mm=np.nan)
    return changed(table, last, pan_mm=total, **values), total


@pytest.mark.parametrize(
    ("n_days", "marked"), [(2, True), (3, False), (10, False), (30, True), (100, True)]
)
def test_a_total_is_shared_with_its_sum_kept(table, clean, n_days, marked):
    summed, total = with_total(table, SUMMER, n_days, pan_days=n_days if marked else np.nan)
    out = run(summed)
    days = out[SUMMER - n_days + 1 : SUMMER + 1]
    assert (out.source == "split").sum() == n_days == (days.source == "split").sum()
    assert days.pan_mm.sum() == pytest.approx(total, abs=1e-9)
    assert days.observed_mm.dropna().tolist() == [total]
    assert flagged(out, "inferred_total").sum() == (0 if marked else n_days)
    assert (days.pan_mm / days.estimate_mm).std() < 0.02
    assert (out.estimate_mm - clean.estimate_mm).abs().max() < 0.7  # not learned as one day


def test_pan_days_of_one_is_never_split(table):
    summed, total = with_total(table, SUMMER, 2, pan_days=1)
    out = run(summed)
    assert out.source[SUMMER - 1 : SUMMER + 1].tolist() == ["estimated", "observed"]
    assert out.pan_mm.iloc[SUMMER] == total


def test_an_ordinary_reading_after_a_gap_is_one_day(table):
    assert "split" not in set(run(changed(table, slice(SUMMER, SUMMER + 2), pan_mm=np.nan)).source)


def test_a_total_may_cover_only_the_end_of_a_gap(table):
    summed, _ = with_total(changed(table, slice(SUMMER - 40, SUMMER - 3), pan_mm=np.nan), SUMMER, 3)
    assert np.flatnonzero(run(summed).source == "split").tolist() == [918, 919, 920]


def test_a_pan_read_only_weekly_is_still_calibrated(table):
    weekly = (1.3 * table.pan_mm).rolling(7).sum().where(table.index % 7 == 6)
    out = run(table.assign(pan_mm=weekly))[365:-7]
    assert set(out.source) == {"split"}
    assert out.estimate_mm.sum() == pytest.approx(1.3 * table.pan_mm[365:-7].sum(), rel=0.03)


def test_a_first_reading_that_is_a_total_starts_the_record_earlier():
    out = run([{"date": "2020-01-05", "pan_mm": 12, "pan_days": 3}])
    assert out.index[0] == pd.Timestamp("2020-01-03")
    assert out.pan_mm.sum() == pytest.approx(12)


def test_overlapping_totals_both_keep_their_sums(table):
    summed, first = with_total(table, SUMMER, 3, pan_days=3)
    summed = changed(summed, SUMMER + 1, pan_mm=np.nan)
    out = run(changed(summed, SUMMER + 2, pan_mm=25, pan_days=3))
    assert out.pan_mm[SUMMER - 2 : SUMMER + 1].sum() == pytest.approx(first)
    assert out.pan_mm[SUMMER : SUMMER + 3].sum() == pytest.approx(25)


@pytest.mark.parametrize(
    ("pan_mm", "rain_mm"), [(133.9, 0), (-0.4, 0), (1e12, 0), (27, 90)], ids=str
)
def test_an_impossible_reading_is_kept_replaced_and_teaches_nothing(table, pan_mm, rain_mm):
    table = changed(table, SUMMER, rain_mm=rain_mm)
    out, unread = (run(changed(table, SUMMER, pan_mm=value)) for value in (pan_mm, np.nan))
    day = out.iloc[SUMMER]
    assert (day.observed_mm, day.source, day["flags"]) == (pan_mm, "estimated", ["suspect"])
    assert day.pan_mm == day.estimate_mm
    assert out.estimate_mm.tolist() == pytest.approx(unread.estimate_mm.tolist(), abs=0.002)


def test_a_slip_after_a_gap_is_not_taken_for_a_total(table):
    out = run(changed(table, slice(SUMMER - 4, SUMMER), pan_mm=[np.nan] * 4 + [133.9]))
    assert "split" not in set(out.source)
    assert out["flags"].iloc[SUMMER] == ["suspect"]


@pytest.mark.parametrize("factor", [0, 2.2])
def test_a_surprising_reading_is_kept_and_flagged(table, factor):
    pan_mm = round(table.pan_mm[SUMMER] * factor, 1)
    day = run(changed(table, SUMMER, pan_mm=pan_mm)).iloc[SUMMER]
    assert (day.pan_mm, day.source, day["flags"]) == (pan_mm, "observed", ["unusual"])


@pytest.mark.parametrize("stuck_mm", [0, 6.6])
def test_a_stuck_value_is_flagged_and_replaced(table, stuck_mm):
    out = run(changed(table, slice(SUMMER, SUMMER + 39), pan_mm=stuck_mm))
    stuck = out[flagged(out, "stuck")]
    assert stuck.index.equals(out.index[SUMMER + 1 : SUMMER + 40])
    assert flagged(stuck, "suspect").all()
    assert (stuck.pan_mm == stuck.estimate_mm).all()
    assert out.source.iloc[SUMMER + 40] == "observed"


def test_a_few_equal_readings_are_not_stuck(table):
    out = run(changed(table, slice(SUMMER, SUMMER + 7), pan_mm=6.6))
    assert set(out.source) == {"observed"}


def test_a_pan_read_every_other_day_is_not_taken_for_totals():
    table = record(years=4, climate="maritime", noise=0.4)
    out = run(changed(table, table.index[1::2], pan_mm=np.nan))
    assert out.pan_mm.sum() == pytest.approx(table.pan_mm.sum(), rel=0.05)
    assert flagged(out, "uncalibrated").all()  # nothing could show that they are not


@pytest.mark.parametrize("climate", ["maritime", "arid"])
@pytest.mark.parametrize(("weekdays", "factor"), [([0], 0.5), ([1, 4], 0.8), ([0, 2, 4], 1)])
def test_a_pan_that_only_ever_gives_totals_keeps_its_sum(climate, weekdays, factor):
    table = record(years=4, climate=climate, noise=0.4)
    out = run(table.assign(pan_mm=factor * as_totals(table, weekdays)))
    assert out.pan_mm.sum() == pytest.approx(factor * table.pan_mm.sum(), rel=0.03)


def test_a_pan_read_to_whole_millimetres_can_still_stick():
    table = record(years=3, climate="maritime")
    out = run(changed(table.assign(pan_mm=table.pan_mm.round()), slice(690, 749), pan_mm=3))
    assert flagged(out, "stuck").sum() >= 59


def test_whole_millimetres_in_a_mild_climate_are_not_stuck():
    table = record(years=10, climate="maritime", noise=0.02)
    assert not flagged(run(table.assign(pan_mm=(table.pan_mm / 2).round())), "stuck").any()


def test_a_weekends_wind_run_does_not_hide_its_total(table):
    read = table.date.dt.day_of_week < 5
    weekend = read.shift(fill_value=False).cumsum()
    summed = table[["pan_mm", "wind_ms", "rain_mm"]].groupby(weekend).transform("sum").where(read)
    out = run(table.assign(**summed).drop(columns=["rh_pct", "sunshine_h"]))[120:330]
    assert set(out.source[out.index.day_of_week == 0]) == {"split"}
    assert out.pan_mm.sum() == pytest.approx(table.pan_mm[120:330].sum(), rel=0.02)


@pytest.mark.parametrize("monday", ["total", "one day"])
def test_zeros_on_days_off_stay_on_record_and_are_filled(monday):
    table = record(years=2, climate="arid")
    weekend = table.date.dt.day_of_week >= 5
    pan_mm = as_totals(table, range(5)) if monday == "total" else table.pan_mm
    out = run(table.assign(pan_mm=pan_mm.mask(weekend, 0)))
    assert (out.observed_mm[weekend.to_numpy()] == 0).all()
    assert flagged(out, "suspect")[60:].tolist() == weekend[60:].tolist()
    assert out.pan_mm[60:].sum() == pytest.approx(table.pan_mm[60:].sum(), rel=0.02)


@pytest.mark.parametrize("totals", [True, False])
def test_a_lone_pan_read_every_second_day_is_ambiguous_with_intervals_for_both(table, totals):
    pan_mm = table.pan_mm.rolling(2).sum() if totals else table.pan_mm
    out = run(table[["date", "latitude"]].assign(pan_mm=pan_mm.where(table.index % 2 == 1)))
    assert flagged(out, "ambiguous")[200:].mean() > 0.99
    truth = table.pan_mm[-len(out) :].to_numpy()
    assert ((out.pan_lower_mm <= truth) & (truth <= out.pan_upper_mm)).mean() > 0.85


def test_an_edit_accepts_a_suspect_reading_but_not_a_code(table):
    table = changed(table, [SUMMER, SUMMER + 1], pan_mm=[41.7, 999.9])
    assert flagged(run(table), "suspect").sum() == 2
    out = run(table, edit(table, SUMMER, SUMMER + 1, "accept"))
    assert out.source[SUMMER : SUMMER + 2].tolist() == ["observed", "estimated"]


def test_edits_set_adjust_and_reject_but_leave_the_reading_on_record(table):
    edits = [
        edit(table, 900, 900, "set", value=3.5),
        edit(table, 901, 901, "adjust", value=2),
        edit(table, 902, 902, "adjust"),
        edit(table, 903, 903, "reject"),
    ]
    out = run(table, *edits)[900:905]
    assert out.source.tolist() == ["edited", "edited", "estimated", "estimated", "observed"]
    assert out.pan_mm[:2].tolist() == [3.5, table.pan_mm[901] / 2]
    assert out.observed_mm.tolist() == table.pan_mm[900:905].tolist()


def test_a_months_unread_days_share_what_is_left_of_its_total(table):
    july = table.date.dt.strftime("%Y-%m") == table.date[SUMMER].strftime("%Y-%m")
    month = pd.DataFrame({"date": table.date[july][:1], "pan_mm": 9.0, "monthly": True})
    days = changed(table, july & (table.date.dt.day > 10), pan_mm=np.nan).assign(monthly=False)
    out = run(pd.concat([month, days]).sort_values("date", kind="stable"))[july.to_numpy()]
    assert out.source.tolist() == ["observed"] * 10 + ["split"] * (len(out) - 10)
    assert out.pan_mm.sum() == pytest.approx(9.0 * len(out))
