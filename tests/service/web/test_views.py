import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.compare.messages import Score
from service.record.estimate import Flag
from service.web import series
from service.web.board import Board
from tests.support.browser import sound_days, spell, station, unread


def view_of(days, scores=()):
    board = Board(replay=True)
    board.put(station("a", days))
    board.add_scores("a", scores)
    return json.loads(board.station_view("a"))


def test_stations_are_ordered_by_need_of_attention():
    stations = {name: sound_days(200) for name in ("a fine", "b new", "c odd", "f low", "g high")}
    stations["d long gone"] = sound_days(200, last="2020-01-01")
    stations["e just gone"] = sound_days(200, last="2024-12-01")
    stations["b new"]["flags"] = Flag.UNCALIBRATED
    stations["c odd"]["flags"][-1] = Flag.SUSPECT
    board = Board(replay=True)
    for name, days in stations.items():
        percent = {"f low": -10, "g high": 25}.get(name)
        board.put(station(name, days, spells=(spell(days[150:], percent),) if percent else ()))
    view = json.loads(board.network_view())
    assert [row["name"] for row in view["stations"]] == sorted(stations, reverse=True)


def test_each_figure_counts_only_the_days_that_it_is_about():
    days = sound_days(10)
    unread(days[:6])
    days["observed_mm"][-1] = 7.5
    view = view_of(days)
    assert view["fill_margin_mm"] == 1.5
    assert view["accuracy"] == pytest.approx(
        {"days": 4, "rmse_mm": (4.75 / 4) ** 0.5, "bias_mm": -0.125, "coverage": 0.75}
    )


def test_models_are_compared_only_on_days_when_all_were_trained():
    days = sound_days(100)
    days["estimate_mm"][:45] = 50
    days["flags"][:45] = Flag.UNCALIBRATED
    view = view_of(
        days,
        [
            Score(int(day), 5.0, {"anfis": 4.0, "never fitted": None})
            for day in days["date"].view(int)[40:]
        ],
    )
    assert view["common"] == {"days": 55, "rmse_mm": {"denfis": 0.5, "anfis": 1.0}}
    assert set(view["curves"]["rmse_mm"]["denfis"]) == {None, 0.5}


def test_a_row_with_a_mistyped_year_is_named_and_stretches_no_chart():
    stray = sound_days(1, last="1994-12-31")
    stray["flags"] = Flag.UNCONFIRMED
    clean, view = view_of(sound_days(100)), view_of(np.concatenate([stray, sound_days(100)]))
    assert "31 December 1994" in view["notes"][0]
    assert [key for key in view if view[key] != clean[key]] == ["notes", "sums"]


@pytest.mark.parametrize("count", [1, 2, 1500, 14_610])
def test_curves_reach_the_last_day_of_any_record(count):
    curves = view_of(sound_days(count))["curves"]
    assert np.datetime64(curves["day"][-1], "D") == np.datetime64("2024-12-31")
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
