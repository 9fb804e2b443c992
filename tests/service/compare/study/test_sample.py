"""Which readings, and what weather, a study is given."""

import numpy as np
import pandas as pd
import pytest

from service.compare.study.sample import averaged_samples, daily_samples, monthly_samples


def record(dates, **columns):
    return pd.DataFrame({"station": "a", "date": pd.DatetimeIndex(dates), **columns})


@pytest.fixture
def quarter():
    dates = pd.date_range("2023-01-01", "2023-03-31")
    wobble = np.arange(90) % 5 / 10
    return record(dates, tmax_c=25 + wobble, tmin_c=12 - wobble, pan_mm=4 + wobble, pan_days=1.0)


def test_totals_and_impossible_readings_are_not_samples_and_missing_weather_is_imputed(quarter):
    quarter.loc[[40, 41], ["pan_mm", "pan_days"]] = [[np.nan, np.nan], [9.0, 2]]
    quarter.loc[50, "pan_mm"], quarter.loc[60, "tmax_c"] = 133.9, np.nan
    [sample] = daily_samples(quarter)
    assert list(sample.table.index) == list(quarter["date"].drop([40, 41, 50]))
    assert sample.extent == "87 days from 2023-01-01 to 2023-03-31"
    assert np.isfinite(sample.table).all(axis=None)
    assert 20 < sample.table.loc[quarter["date"][60], "tmax_c"] < 30


def test_a_day_is_one_row_even_if_a_channel_joins_or_the_dates_jump(quarter):
    quarter["x_cloud"] = np.where(quarter.index > 30, 3.0, np.nan)
    quarter.loc[70:, "date"] += pd.Timedelta(days=400)
    [sample] = daily_samples(quarter)
    assert list(sample.table.index) == list(quarter["date"])


def test_monthly_means_share_out_totals_and_need_twenty_days(quarter):
    quarter.loc[[4, 5], ["pan_mm", "pan_days"]] = [[np.nan, np.nan], [8.4, 2]]
    quarter.loc[31:39, "pan_mm"] = np.nan  # leaves February 19 days
    [sample] = averaged_samples(quarter)
    assert [date.month for date in sample.table.index] == [1, 3]
    assert sample.pan_mm[0] == pytest.approx(quarter["pan_mm"][:31].sum() / 31, abs=1e-3)
    assert sample.table["tmax_c"].iloc[1] == pytest.approx(quarter["tmax_c"][59:].mean())


def test_a_monthly_record_keeps_its_values_across_gaps_of_years():
    dates = ["1984-04-01", "1984-05-01", "1984-06-01", "1990-07-01", "1990-08-01", "1990-09-01"]
    table = record(dates, tmax_c=[24.4, 32.6, 36.7, 38, 37, 30], solar_mj_m2=20.5, latitude=37.0)
    [sample] = monthly_samples(table.assign(pan_mm=[2.6, 5.6, np.nan, 8, -1, 5]))
    assert sample.extent == "4 months from 1984-04 to 1990-09"
    assert sample.pan_mm.tolist() == [2.6, 5.6, 8, 5]
    assert sample.inputs(["tmax_c", "solar_mj_m2", "day_of_year"])[0].tolist() == [24.4, 20.5, 106]
