"""Which readings, and what weather, a study is given."""

import numpy as np
import pandas as pd
import pytest

from service.compare.study.sample import samples_of
from service.files.read import read_records
from service.record.tables import records_of


def record(dates, **columns):
    return pd.DataFrame({"station": "a", "date": pd.DatetimeIndex(dates), **columns})


@pytest.fixture
def quarter():
    dates = pd.date_range("2023-01-01", "2023-03-31")
    wobble = np.random.default_rng(0).random(90).round(2)
    return record(dates, tmax_c=25 + wobble, tmin_c=12 - wobble, pan_mm=4 + wobble, pan_days=1.0)


def test_totals_and_impossible_readings_are_not_samples_and_missing_weather_is_imputed(quarter):
    quarter.loc[[40, 41], ["pan_mm", "pan_days"]] = [[np.nan, np.nan], [9.0, 2]]
    quarter.loc[50, "pan_mm"], quarter.loc[60, "tmax_c"] = 133.9, np.nan
    [sample] = samples_of(records_of(quarter))
    assert list(sample.table.index) == list(quarter["date"].drop([40, 41, 50]))
    assert sample.extent == "87 days from 2023-01-01 to 2023-03-31"
    assert np.isfinite(sample.table).all(axis=None)
    assert 20 < sample.table.loc[quarter["date"][60], "tmax_c"] < 30


def test_a_day_is_one_row_even_if_a_channel_joins_or_the_dates_jump(quarter):
    quarter["x_cloud"] = np.where(quarter.index > 30, 3.0, np.nan)
    quarter.loc[70:, "date"] += pd.Timedelta(days=400)
    [sample] = samples_of(records_of(quarter))
    assert list(sample.table.index) == list(quarter["date"])


def test_monthly_means_share_out_totals_and_need_twenty_days(quarter):
    quarter.loc[[4, 5], ["pan_mm", "pan_days"]] = [[np.nan, np.nan], [8.4, 2]]
    quarter.loc[31:39, "pan_mm"] = np.nan  # leaves February 19 days
    [sample] = samples_of(records_of(quarter), monthly=True)
    assert [date.month for date in sample.table.index] == [1, 3]
    assert sample.pan_mm[0] == pytest.approx(quarter["pan_mm"][:31].sum() / 31, abs=1e-3)
    assert sample.table["tmax_c"].iloc[1] == pytest.approx(quarter["tmax_c"][59:].mean())


def test_a_monthly_record_keeps_its_values_across_gaps_of_years():
    dates = ["1984-04-01", "1984-05-01", "1984-06-01", "1990-07-01", "1990-08-01", "1990-09-01"]
    table = record(dates, tmax_c=[24.4, 32.6, 36.7, 38, 37, 30], solar_mj_m2=20.5, latitude=37.0)
    table = table.assign(pan_mm=[2.6, 5.6, np.nan, 8, -1, 5], monthly=True)
    [sample] = samples_of(records_of(table), monthly=True)
    assert sample.extent == "4 months from 1984-04 to 1990-09"
    assert sample.pan_mm == pytest.approx([2.6, 5.6, 8, 5], abs=1e-3)
    april = sample.inputs(["tmax_c", "solar_mj_m2", "day_of_year"])[0]
    assert april == pytest.approx([24.4, 20.5, 106.5])


def test_months_dated_at_their_end_get_their_own_sun(tmp_path):
    def sample(dates):
        rows = [f"{date},{20 + n % 12},7,{3 + n % 12 / 4},37" for n, date in enumerate(dates.date)]
        text = "\n".join(["date,tmax_c,sunshine_h,pan_mm,latitude", *rows])
        (path := tmp_path / "a.csv").write_text(text, encoding="utf-8")
        [only] = samples_of(records_of(read_records([path]).table), monthly=True)
        return only.table

    at_end, at_start = (sample(pd.date_range("2001", periods=24, freq=f)) for f in ("ME", "MS"))
    pd.testing.assert_frame_equal(at_end, at_start)
    assert at_end.loc["2001", "daylight_h"].idxmax() == pd.Timestamp("2001-06-01")
