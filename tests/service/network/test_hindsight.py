"""One station's final series: what it knows that the live one could not."""

import numpy as np
import pandas as pd
import pytest

from service.network.sums import period_sums
from service.record.estimate import Flag, Source
from tests.support.final import WEATHER, filled, rmse, total_error, without
from tests.support.pans import as_totals, changed, edit, record


@pytest.fixture(scope="module")
def table():
    return record(years=4)


def has(station, flag):
    return station.rows["flags"] & flag > 0


def test_the_years_before_a_pan_are_filled_from_what_it_later_showed(table):
    table, early = table.assign(pan_mm=(1.3 * table.pan_mm).round(1)), np.arange(600)
    final, live = (filled(without(table, early, "pan_mm"), live=live) for live in (False, True))
    assert abs(total_error(final, table, early)) < 0.02 < 0.2 < abs(total_error(live, table, early))
    assert set(final.rows["source"][:235]) == {Source.EXTRAPOLATED}
    assert set(final.rows["source"][236:600]) == {Source.ESTIMATED}


def test_a_gap_is_filled_from_both_sides(table):
    drifting = table.pan_mm * np.interp(table.index, [850, 910], [1, 1.15])
    table, gap = table.assign(pan_mm=drifting.round(1)), np.arange(850, 910)
    final, live = (filled(without(table, gap, "pan_mm"), live=live) for live in (False, True))
    assert abs(total_error(final, table, gap)) < 0.8 * abs(total_error(live, table, gap))


def test_missing_weather_is_imputed_from_the_next_day_too(table):
    days = np.arange(400, 1400, 5)
    final, live = (filled(without(table, days, *WEATHER), live=live) for live in (False, True))
    errors = [np.std(each.weather["tmax_c"][days] - table.tmax_c[days]) for each in (final, live)]
    assert errors[0] < 0.95 * errors[1]


def test_intervals_hold_nine_days_in_ten_and_widen_without_weather(table):
    days = np.flatnonzero(table.index % 20 > 12)
    widths = []
    for lost in ([], WEATHER):
        rows = filled(without(table.assign(pan_days=1.0), days, "pan_mm", *lost)).rows[days]
        inside = table.pan_mm[days].between(rows["pan_lower_mm"], rows["pan_upper_mm"])
        assert 0.85 < inside.mean() < 0.96
        widths.append(np.mean(rows["pan_upper_mm"] - rows["pan_lower_mm"]))
    assert widths[1] > 1.5 * widths[0]


def test_weekend_totals_are_found_from_the_first_week_and_keep_their_sums(table):
    totals = table.assign(pan_mm=as_totals(table, range(5)))
    station = filled(totals)
    mondays = np.flatnonzero((table.date.dt.day_of_week == 0) & (table.index > 2))
    assert (station.rows["pan_days"][mondays] == 3).all()
    shared = sum(station.rows["pan_mm"][mondays - back] for back in range(3))
    np.testing.assert_allclose(shared, totals.pan_mm[mondays], atol=1e-6)
    assert has(station, Flag.INFERRED_TOTAL)[mondays - 2].all()
    assert not station.ambiguous


def test_zeros_on_days_off_are_not_readings_even_in_the_first_weeks(table):
    totals = table.assign(pan_mm=as_totals(table, range(6)).fillna(0))[150:].reset_index(drop=True)
    station = filled(totals)
    assert has(station, Flag.SUSPECT)[totals.date.dt.day_of_week == 6].all()
    assert station.rows["pan_mm"][:60].min() > 1


@pytest.mark.parametrize("totals", [True, False])
def test_an_ambiguous_record_has_intervals_and_sums_that_hold_both_views(table, totals):
    pan_mm = (table.pan_mm[:730] * (0.7 if totals else 1.4)).round(1)
    read_mm = (pan_mm + pan_mm.shift(fill_value=0) * totals).where(pan_mm.index % 2 == 1).round(1)
    for live in (False, True):
        station = filled(pd.DataFrame({"date": table.date[:730], "pan_mm": read_mm}), live=live)
        rows = station.rows
        assert station.ambiguous
        assert has(station, Flag.AMBIGUOUS)[2:].mean() > 0.95
        assert pan_mm.between(rows["pan_lower_mm"], rows["pan_upper_mm"]).mean() > 0.85
        year = period_sums(station).query("period == 'calendar_year'").iloc[1]
        assert year["lower_mm"] < pan_mm[-365:].sum() < year["upper_mm"]


def test_later_daily_readings_settle_what_was_ambiguous(table):
    pairs = (table.pan_mm + table.pan_mm.shift(fill_value=0)).where(table.index % 2 == 1)
    pan_only = table[["date"]].assign(pan_mm=table.pan_mm.mask(table.index < 300, pairs))
    station = filled(pan_only)
    assert (station.live["flags"] & Flag.AMBIGUOUS).any()
    assert not station.ambiguous
    assert not has(station, Flag.AMBIGUOUS).any()
    assert abs(total_error(station, table, np.arange(300))) < 0.02


def test_doubtful_readings_are_judged_from_the_first_day(table):
    high = table.pan_mm[:250].idxmax()
    slipped = changed(changed(table, 2, pan_mm=999.9), 3, pan_mm=table.pan_mm[3] * 4 + 12)
    station = filled(changed(slipped, high, pan_mm=0.0))
    assert np.flatnonzero(has(station, Flag.SUSPECT)).tolist() == [2, 3]
    assert rmse(station, table, [2, 3]) < 1
    assert has(station, Flag.UNUSUAL)[high]
    assert has(station, Flag.UNUSUAL).mean() < 0.005
    assert (station.rows["pan_mm"][high], station.rows["source"][high]) == (0, Source.OBSERVED)


def test_months_are_shared_among_their_unread_days_and_fill_the_missing_ones(table):
    month = table.date.dt.to_period("M").dt.start_time
    months = table.drop(columns="date").groupby(month).mean().round(2)[1:].reset_index()
    given = without(months, 30, "pan_mm").assign(monthly=True)
    day = pd.DataFrame({"date": [months.date[5]], "pan_mm": 3.0, "pan_days": 1, "monthly": False})
    station = filled(pd.concat([given, day]))
    sums = period_sums(station).query("period == 'month'")
    errors_mm = (sums.pan_mm / sums.days).to_numpy() - months.pan_mm
    assert errors_mm.drop(30).abs().max() < 1e-6
    assert abs(errors_mm[30]) < 0.05 * months.pan_mm[30]
    assert np.flatnonzero(sums.upper_mm - sums.lower_mm > 0.01).tolist() == [30]
    assert (station.rows["source"] == Source.OBSERVED).sum() == 1


@pytest.mark.parametrize(("ratio", "offset_mm"), [(1.4, 0), (1, 1.5)])
def test_an_adjustment_without_a_size_is_fitted_as_a_ratio_or_an_offset(table, ratio, offset_mm):
    span = np.arange(750, 900)
    faulty = changed(table, span, pan_mm=(table.pan_mm[span] * ratio + offset_mm).round(1))
    station = filled(faulty, edit(table, 750, 899, "adjust"))
    assert set(station.rows["source"][span]) == {Source.EDITED}
    assert rmse(station, table, span) < 0.15


def test_rejected_days_are_refilled_and_set_ones_stand(table):
    span = np.arange(750, 900)
    faulty = changed(table, span, pan_mm=table.pan_mm[span] * 1.5)
    station = filled(faulty, edit(table, 750, 899, "reject"), edit(table, 20, 20, "set", value=9))
    assert abs(total_error(station, table, span)) < 0.02
    assert station.rows[["pan_mm", "source"]][20].item() == (9, Source.EDITED)


@pytest.mark.parametrize("read_after", [0, 300])
def test_a_gap_that_ends_in_a_service_is_filled_at_the_sound_level(table, read_after):
    leak, gap = np.arange(830, 920), np.arange(920, 950)
    faulty = changed(table, leak, pan_mm=(table.pan_mm[leak] * 1.4).round(1))
    serviced = changed(without(faulty, gap, "pan_mm"), 950, pan_serviced=1.0)[: 951 + read_after]
    assert abs(total_error(filled(serviced), table, gap)) < 0.05
