"""Monthly and water-year sums, and how often their intervals hold the truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from benchmarks.hiding import load
from benchmarks.sums import TRIALS, estimates_with_truth, sums_with_truth
from service.engine.network import fill_network
from service.network.periods import COLUMNS, WaterYearError, period_sums
from service.network.uncertainty import Z_90
from service.record.estimate import ESTIMATE, Flag, Source
from service.record.tables import join_estimates
from simulators.faults import inject, parse_fault
from simulators.synthetic import network


def record(start="2000-01-01", end="2019-12-31", errors_mm=None):
    """A pan read every day, estimated at 5 mm with a standard deviation of 1 mm."""
    dates = pd.date_range(start, end)
    if errors_mm is None:
        errors_mm = np.random.default_rng(0).standard_normal(len(dates))
    table = pd.DataFrame(np.zeros(len(dates), ESTIMATE), index=dates)
    table[["estimate_mm", "expected_mm", "lower_mm", "upper_mm"]] = [5, 5, 5 - Z_90, 5 + Z_90]
    return table.assign(station="a", date=dates, observed_mm=5 + errors_mm, pan_mm=5 + errors_mm)


def fill(table, first, last, source=Source.ESTIMATED):
    table.loc[first:last, ["observed_mm", "pan_mm", "source"]] = [np.nan, 5, source]
    return table


def split(table, first, last, total_mm, flags=0):
    fill(table, first, last, Source.SPLIT)
    table.loc[first:last, ["pan_mm", "flags"]] = [total_mm / len(table.loc[first:last]), flags]
    table.loc[last, "observed_mm"] = total_mm
    return table


def margin_mm(table, start, period="month"):
    row = period_sums(table).set_index(["period", "start"]).loc[period, start]
    return row["upper_mm"] - row["pan_mm"]


@pytest.mark.parametrize(
    ("month", "starts", "days"),
    [
        (10, ["2018-10-01", "2019-10-01", "2020-10-01"], [16, 366, 10]),
        (1, ["2019-01-01", "2020-01-01"], [108, 284]),
    ],
)
def test_periods_that_the_record_covers_in_part_are_marked(month, starts, days):
    sums = period_sums(record("2019-09-15", "2020-10-10", errors_mm=0), month)
    months, years = (rows for _, rows in sums.groupby("period"))
    assert months["complete"].tolist() == [False, *[True] * 12, False]
    assert months["end"].iloc[5] == pd.Timestamp("2020-02-29")
    assert years["start"].astype(str).tolist() == starts
    assert years["days"].tolist() == days
    assert years["complete"].tolist() == [count == 366 for count in days]
    for bound in ("pan_mm", "lower_mm", "upper_mm"):
        assert (sums[bound] == 5 * sums["days"]).all()


def test_shares_are_of_the_millimetres():
    table = split(record("1969-06-01", "1969-06-30", 0), "1969-06-01", "1969-06-05", total_mm=75)
    fill(table, "1969-06-21", "1969-06-30").loc["1969-06-28":, "flags"] = Flag.SHIFTED
    june = period_sums(table).iloc[0]
    assert june.filter(like="_share").tolist() == [0.375, 0.375, 0.25, 0, 0]
    assert (june["pan_mm"], june["shifted_days"]) == (200, 3)


def test_a_month_of_zeros_is_shared_by_its_days():
    frozen = period_sums(record("2020-01-01", "2020-01-31", errors_mm=-5)).iloc[0]
    assert (frozen["pan_mm"], frozen["observed_share"]) == (0, 1)


def test_one_filled_day_has_that_days_interval():
    assert margin_mm(fill(record(), "2019-06-05", "2019-06-05"), "2019-06-01") == pytest.approx(
        Z_90, rel=0.03
    )


@pytest.mark.parametrize("correlation", [0, 0.8])
def test_the_interval_follows_the_stations_own_correlation(correlation):
    shocks = np.random.default_rng(1).standard_normal(7305) * np.sqrt(1 - correlation**2)
    table = fill(record(errors_mm=lfilter([1], [1, -correlation], shocks)), "2019-06", "2019-06")
    lags = np.abs(np.subtract.outer(range(30), range(30)))
    true_mm = Z_90 * np.sqrt((correlation**lags).sum())  # 9 mm, and 25 mm
    assert margin_mm(table, "2019-06-01") == pytest.approx(true_mm, rel=0.15)


def test_the_interval_widens_as_the_model_loses_touch():
    retired = fill(record(), "2005-01", "2019-12")
    never_read = fill(record(), "2000-01", "2019-12")
    silent = fill(record(), "2005-01", "2005-12", Source.SEASONAL)
    soon = margin_mm(retired, "2005-06-01")
    assert 1.5 * soon < margin_mm(retired, "2019-06-01") < margin_mm(never_read, "2019-06-01")
    assert 1.5 * soon < margin_mm(silent, "2005-06-01")


def test_a_total_is_in_doubt_only_where_it_straddles_an_edge():
    table = split(record(), "2019-03-10", "2019-03-13", 20)
    split(table, "2019-05-30", "2019-06-02", 20)
    assert margin_mm(table, "2019-03-01") == margin_mm(table, "2018-10-01", "water_year") == 0
    # Each month holds half: its error is half of its two days' less half of the other two's.
    for month in ("2019-05-01", "2019-06-01"):
        assert margin_mm(table, month) == pytest.approx(Z_90, rel=0.03)


def test_an_inferred_total_counts_as_far_as_it_could_be_one_days_reading():
    def margin_with(total_mm):
        table = split(record(), "2019-03-10", "2019-03-11", total_mm, Flag.INFERRED_TOTAL)
        return margin_mm(table, "2019-03-01")

    assert margin_with(11) < 1 < 4 < margin_with(7.5)


@settings(max_examples=10)
@given(seed=st.integers(0, 99), month=st.integers(1, 12), years=st.sampled_from([0.001, 0.1, 2]))
def test_sums_of_filled_records_add_up_and_stations_stand_alone(seed, month, years):
    faults = map(parse_fault, ["weekends", "slip", "late=2,days=90"])
    readings = inject(network(5, years, seed), faults, seed)
    table = join_estimates({name: rows for name, _, rows in fill_network(readings)})
    sums = period_sums(table, month)
    assert not sums.isna().any(axis=None)
    assert sums["pan_mm"].between(sums["lower_mm"], sums["upper_mm"]).all()
    np.testing.assert_allclose(sums.filter(like="_share").sum(axis=1), 1, atol=0.003)
    np.testing.assert_allclose(sums.groupby("period")["pan_mm"].sum(), table["pan_mm"].sum())
    apart = [period_sums(rows, month) for _, rows in table.groupby("station", observed=True)]
    pd.testing.assert_frame_equal(pd.concat(apart, ignore_index=True), sums)


def test_no_estimates_give_no_sums_and_a_wrong_month_is_refused():
    assert period_sums(record()[:0]).columns.tolist() == COLUMNS
    with pytest.raises(WaterYearError, match="from 1 to 12, not 13"):
        period_sums(record(), 13)


@pytest.fixture(scope="module")
def australia(data):
    return load(data / "australia")


@pytest.mark.parametrize(
    "trial",
    [
        "short gaps",
        "whole months",
        "months without weather",
        "winters",
        "retired after 1,000 readings",
    ],
)
def test_intervals_hold_about_nine_in_ten_real_sums(australia, trial):
    sums = sums_with_truth(estimates_with_truth(australia, TRIALS[trial]))
    coverage = sums.groupby("period")["inside"].mean()
    assert 0.85 < coverage["month"] < 0.96
    assert 0.80 < coverage["water_year"] < 0.98  # some 150 years, at only 16 stations
