"""Sums by month and year, and how often their intervals hold the truth."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.hiding import load
from benchmarks.sums import TRIALS, coverage, sums_of
from service.errors import PanfillError
from service.model.hindsight import sum_errors
from service.model.parameters import Z_90
from service.model.spells import Spell
from service.network.filled import Filled
from service.network.sums import COLUMNS, LAKE_COLUMNS, period_sums
from service.record.days import Site
from service.record.estimate import ESTIMATE, WEATHER_USED, Flag, Source
from tests.support.final import filled, without
from tests.support.pans import changed, record


def steady(first="2019-01-01", last="2020-12-31"):
    """A pan that read 5 mm every day."""
    dates = np.arange(np.datetime64(first), np.datetime64(last) + 1)
    rows = np.zeros(len(dates), ESTIMATE)
    rows["date"] = dates
    for name in ("observed_mm", "pan_mm", "pan_lower_mm", "pan_upper_mm", "adjusted_mm"):
        rows[name] = 5
    rows["estimate_mm"], rows["upper_mm"], rows["pan_days"] = 5, 6, 1
    return Filled("a", Site(), rows, np.zeros(len(rows), WEATHER_USED))


def row(station, period, start, **options):
    return period_sums(station, **options).set_index(["period", "start"]).loc[period, start]


def test_periods_that_the_record_covers_in_part_are_marked():
    sums = period_sums(steady("2019-09-15", "2020-10-10"))
    by_period = dict(list(sums.groupby("period")))
    assert sums["period"].unique().tolist() == ["month", "water_year", "calendar_year"]
    assert by_period["month"]["complete"].tolist() == [False, *[True] * 12, False]
    assert by_period["water_year"]["days"].tolist() == [16, 366, 10]
    assert by_period["water_year"]["complete"].tolist() == [False, True, False]
    assert by_period["calendar_year"]["end"].astype(str).tolist() == ["2019-12-31", "2020-12-31"]
    for bound in ("pan_mm", "lower_mm", "upper_mm", "adjusted_mm"):
        assert (sums[bound] == 5 * sums["days"]).all()


def test_the_first_columns_are_those_of_earlier_releases():
    assert " ".join(period_sums([]).columns[:15]) == (
        "station period start end days complete pan_mm lower_mm upper_mm observed_share "
        "split_share estimated_share seasonal_share extrapolated_share shifted_days"
    )


def test_shares_are_of_the_millimetres_or_of_the_days_if_there_are_none():
    june = steady("1969-06-01", "1969-06-30")
    june.rows[["pan_mm", "source", "flags"]][:10] = 10, Source.NEIGHBOURS, Flag.SHIFTED
    shares = ["observed_share", "neighbours_share", "shifted_days"]
    assert row(june, "month", "1969-06-01")[shares].tolist() == [0.5, 0.5, 10]
    june.rows["pan_mm"] = 0
    assert row(june, "month", "1969-06-01")[shares].tolist() == [0.667, 0.333, 10]


def test_a_lake_takes_each_months_coefficient_and_a_year_the_months_covariances():
    station, covariance = steady(), np.zeros((24, 12))
    station.rows["source"] = Source.ESTIMATED
    covariance[[0, 1], 0], covariance[0, 1] = 100, 50
    station = replace(station, month_covariance=covariance)
    year = row(station, "calendar_year", "2019-01-01", pan_coefficient=[1, 0.5, *[0.7] * 10])
    assert year["upper_mm"] - year["pan_mm"] == pytest.approx(Z_90 * 300**0.5, abs=0.001)
    assert year["lake_mm"] == 5 * (31 + 14 + 0.7 * 306)
    assert year["lake_upper_mm"] - year["lake_mm"] == pytest.approx(Z_90 * 175**0.5, abs=0.001)
    from_february = row(station, "water_year", "2019-02-01", water_year_start=2)
    assert from_february["upper_mm"] - from_february["pan_mm"] == pytest.approx(Z_90 * 10)
    assert period_sums(station, pan_coefficient=0.7).columns.tolist() == COLUMNS + LAKE_COLUMNS


def test_an_adjusted_sum_is_as_unsure_as_its_spells_size():
    spell = Spell("spell", dt.date(2019, 1, 1), dt.date(2019, 1, 25), 25.0, size_sd_pct=5.0)
    station = replace(steady(), spells=(spell,))
    station.rows["adjusted_mm"][:25] = 4
    january = row(station, "month", "2019-01-01")
    assert (january["upper_mm"], january["adjusted_mm"]) == (155, 130)
    assert january["adjusted_lower_mm"] == pytest.approx(130 - Z_90 * 100 * 5 / 125)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"water_year_start": 13}, "from 1 to 12, not 13"),
        ({"pan_coefficient": [0.7, 0.8]}, "one number, or twelve"),
        ({"pan_coefficient": 70}, "such as 0.7, not 70"),
        ({"pan_coefficient": np.nan}, "not nan"),
    ],
)
def test_wrong_options_are_refused(options, words):
    with pytest.raises(PanfillError, match=words):
        period_sums(steady(), **options)


def test_a_total_is_in_doubt_only_where_it_crosses_an_edge():
    owner, month = np.array([0, 0, -1, 1, 1, 1, 1]), np.array([0, 0, 0, 0, 1, 1, 1])
    covariance = sum_errors.of_sharing(owner, np.ones(7), month)
    np.testing.assert_allclose(covariance[:, :2], [[0.75, -0.75], [0.75, 0]])


@pytest.mark.parametrize("live", [False, True])
def test_one_filled_day_gives_its_month_that_days_interval(live):
    table = record(years=2)
    station = filled(without(table.assign(pan_days=1.0), 560, "pan_mm", "pan_days"), live=live)
    day, sums = station.rows[560], period_sums(station).query("upper_mm > pan_mm")
    assert sums["period"].tolist() == ["month", "water_year", "calendar_year"]
    margin_mm = day["pan_upper_mm"] - day["pan_mm"]
    np.testing.assert_allclose(sums["upper_mm"] - sums["pan_mm"], margin_mm, rtol=0.2)


def test_a_sum_allows_for_a_reading_in_heavy_rain_having_been_true():
    table = changed(record(years=2), 400, pan_mm=14.0, rain_mm=40.0)
    station = filled(table)
    assert station.rows["flags"][400] & Flag.SUSPECT
    month = row(station, "month", table.date[400].replace(day=1))
    assert month["upper_mm"] > month["pan_mm"] - station.rows["pan_mm"][400] + 14


@pytest.fixture(scope="module")
def colima(data):
    days = load(data / "colima")
    return days, sums_of(days)


@pytest.mark.parametrize(
    "trial", ["Short gaps", "Months, with their weather", "All after 1,000 readings"]
)
def test_intervals_hold_about_nine_in_ten_real_sums(colima, trial):
    assert coverage(*colima, TRIALS[trial]).between(0.85, 0.96).all()
