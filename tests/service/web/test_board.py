import json
import tracemalloc
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.compare.messages import Score
from service.web.board import Board, UnknownStationError
from service.web.predictions import Predictions
from tests.support.browser import sound_days


def board_ending(days_ago, **options):
    board = Board(**options)
    board.add_estimates("a", sound_days(50, last=date.today() - timedelta(days_ago)))
    return board


def states(board):
    return [station["state"] for station in json.loads(board.network_view())["stations"]]


def test_a_network_that_is_up_to_date_has_no_notice():
    board = board_ending(1)
    assert (board.status()["notice"], states(board)) == (None, ["fine"])


def test_a_feed_that_stops_makes_every_station_silent():
    board = board_ending(10)
    assert (board.status()["notice"].kind, states(board)) == ("problem", ["silent"])


def test_an_old_network_is_judged_as_of_its_newest_date_and_says_so():
    board = board_ending(400)
    board.add_estimates("b", sound_days(50, last=date.today() - timedelta(420)))
    assert states(board) == ["silent", "fine"]
    assert "the feed has stopped" in board.status()["notice"].text


def test_a_replay_is_never_held_to_the_calendar():
    board = board_ending(10, replay=True)
    assert (board.status()["notice"], states(board)) == (None, ["fine"])


def test_the_version_changes_with_the_data_and_only_then():
    board = board_ending(1)
    before = board.status()["version"]
    assert board.status()["version"] == before
    board.add_scores("a", [Score(0, 5.0, {"anfis": 4.0})])
    assert board.status()["version"] != before


def test_a_station_is_unknown_until_its_estimates_come():
    board = Board()
    board.add_scores("a", [Score(0, 5.0, {"anfis": 4.0})])
    board.set_snapshot("a", b"early")
    assert states(board) == []
    with pytest.raises(UnknownStationError):
        board.station_view("a")


def test_a_damaged_snapshot_costs_only_the_rules():
    board = board_ending(1)
    board.set_snapshot("a", b"damaged")
    (rule,) = json.loads(board.station_view("a"))["rules"]
    assert rule.startswith("The rules cannot be shown")


def test_memory_does_not_grow_with_revisions_though_nobody_looks():
    board, days = Board(), sound_days(1000)
    scores = [Score(int(day), 5.0, {"anfis": 4.0}) for day in days["date"].astype(int)]
    tracemalloc.start()
    for _ in range(300):
        board.add_estimates("a", days.copy())
        board.add_scores("a", scores[::50])
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 20 * days.nbytes


estimates = st.dictionaries(st.sampled_from("xy"), st.none() | st.integers(0, 9).map(float))


@given(st.lists(st.lists(st.builds(Score, st.integers(-20, 20), st.just(5.0), estimates))))
def test_each_models_latest_score_for_a_day_wins(batches):
    predictions, latest = Predictions(), {}
    for scores in batches:
        predictions.add(scores)
        latest |= {(m, s.day): mm for s in scores for m, mm in s.estimates_mm.items()}
    kept = predictions.on(np.arange(-25, 25).astype("M8[D]"))
    assert kept.keys() == {model for model, _ in latest}
    for model, found in kept.items():
        expected = [latest.get((model, day)) for day in range(-25, 25)]
        np.testing.assert_array_equal(found, np.array(expected, float))
