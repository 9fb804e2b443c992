import json
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.record.estimate import Flag
from service.web import series
from service.web.summary import summarise
from service.web.views import network_view, station_view
from tests.support.browser import shift, sound_days, unread

TODAY = date(2024, 12, 31)


def view_of(days, **comparators):
    view = station_view(
        "a", days, summary=summarise(days), today=TODAY, comparators=comparators, rules=[]
    )
    return json.loads(view)


def test_stations_are_ordered_by_need_of_attention():
    stations = {name: sound_days(200) for name in ("a fine", "b new", "c odd", "f low", "g high")}
    stations["d long gone"] = sound_days(200, last="2020-01-01")
    stations["e just gone"] = sound_days(200, last="2024-12-01")
    stations["b new"]["flags"] = Flag.UNCALIBRATED
    stations["c odd"]["flags"][-1] = Flag.SUSPECT
    shift(stations["f low"][150:], -10)
    shift(stations["g high"][100:], 25)
    summaries = {name: summarise(days) for name, days in stations.items()}
    view = json.loads(network_view(summaries, TODAY))
    assert [station["name"] for station in view["stations"]] == sorted(stations, reverse=True)
    assert [alarm["station"] for alarm in view["alarms"]] == ["f low", "g high"]


def test_months_are_split_into_observed_and_filled():
    days = sound_days(41)  # ten days of November, and December
    unread(days[:4])
    view = view_of(days)
    assert view["monthly"] == {"observed_mm": [30, 155], "filled_mm": [22, 0], "days": [10, 31]}
    assert view["observed_pct"] == [60, 100]
    assert view["first_month"] == 12 * (2024 - 1970) + 10


def test_accuracy_counts_only_days_with_their_own_reading():
    days = sound_days(10)
    unread(days[:6])
    days["observed_mm"][-1] = 7.5
    assert view_of(days)["accuracy"] == pytest.approx(
        {"days": 4, "rmse_mm": (4.75 / 4) ** 0.5, "bias_mm": -0.125, "coverage": 0.75}
    )


def test_models_are_compared_on_the_days_that_all_of_them_estimated():
    days = sound_days(100)
    days["estimate_mm"][:40] = 50  # before the comparator's first fit
    view = view_of(days, anfis=np.where(np.arange(100) < 40, np.nan, 4.0))
    assert view["common"] == {"days": 60, "rmse_mm": {"denfis": 0.5, "anfis": 1.0}}


@pytest.mark.parametrize("stray", ["1994-12-31", "2054-12-31"])
def test_a_row_with_a_mistyped_year_is_named_and_changes_nothing_else(stray):
    days = sound_days(100)
    both = np.sort(np.concatenate([days, sound_days(1, last=stray)]), order="date")
    expected = view_of(days, anfis=np.full(100, 4.0)) | {"strays": [stray]}
    assert view_of(both, anfis=np.full(101, 4.0)) == expected


def test_an_older_stretch_of_record_is_no_stray():
    view = view_of(np.concatenate([sound_days(3, last="1994-12-31"), sound_days(100)]))
    assert (view["strays"], len(view["daily"]["steps"])) == ([], 103)


@pytest.mark.parametrize("count", [1, 2, 1500, 14_610])
def test_curves_reach_the_last_day_of_any_record(count):
    curves = view_of(sound_days(count))["curves"]
    assert np.datetime64(curves["day"][-1], "D") == TODAY
    assert len(curves["day"]) == len(curves["rules"]) <= 1500


@given(st.integers(0, 2**32), st.floats(0.05, 1))
def test_rolling_figures_agree_with_pandas_even_when_days_have_not_arrived(seed, arrived):
    rng = np.random.default_rng(seed)
    days = sound_days(400)
    days["observed_mm"], days["expected_mm"] = rng.uniform(0, 12, (2, 400))
    unread(days[100:160])
    days = days[np.append(rng.random(399) < arrived, True)]
    table = pd.DataFrame(days).set_index("date")
    observed = table["observed_mm"]

    def mean(values, window):
        return values.where(observed.notna()).rolling(window, min_periods=10).mean()

    ratio = mean(observed, "30D") / mean(table["expected_mm"], "30D")
    rmse = mean((table["estimate_mm"] - observed) ** 2, "90D") ** 0.5
    errors = series.errors_mm(days, days["estimate_mm"])
    np.testing.assert_allclose(series.observed_over_expected(days, days["date"]), ratio)
    np.testing.assert_allclose(series.rolling_rmse_mm(days, errors, days["date"]), rmse)
