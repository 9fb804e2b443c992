import json
import tracemalloc
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.compare.messages import Score
from service.record.estimate import Flag
from service.web.board import Board, Notice, UnknownStationError
from service.web.predictions import Predictions
from service.web.report import write_report
from tests.support.browser import sound_days, station, unread


def board_ending(days_ago, **options):
    board = Board(**options)
    board.put(station("a", sound_days(50, last=date.today() - timedelta(days_ago))))
    return board


def states(board):
    return [row["state"] for row in json.loads(board.network_view())["stations"]]


def kinds(board):
    return [notice.kind for notice in board.status()["notices"]]


@pytest.mark.parametrize(
    ("days_ago", "replay", "notices", "state"),
    [(1, False, [], "fine"), (10, False, ["problem"], "silent"), (10, True, [], "fine")],
)
def test_a_network_is_held_to_the_calendar_unless_it_is_a_replay(days_ago, replay, notices, state):
    board = board_ending(days_ago, replay=replay)
    assert (kinds(board), states(board)) == (notices, [state])


def test_an_old_network_is_judged_as_of_its_newest_date_and_says_so():
    board = board_ending(400)
    board.put(station("b", sound_days(50, last=date.today() - timedelta(420))))
    assert (kinds(board), states(board)) == (["info"], ["silent", "fine"])


def test_silent_fills_do_not_pass_for_news():
    board, days = Board(), sound_days(50, last=date.today() - timedelta(1))
    unread(days[-5:])
    days["flags"][-5:] = Flag.SILENT
    board.put(station("a", days))
    assert (kinds(board), states(board)) == (["problem"], ["silent"])


def test_each_subject_has_one_notice():
    board = board_ending(1)
    for subject, kind in [("x", "busy"), ("y", "problem"), ("x", "info")]:
        board.notify(subject, Notice(kind, "text"))
    assert kinds(board) == ["info", "problem"]
    board.notify("y", None)
    assert kinds(board) == ["info"]


def test_a_version_changes_with_its_view_and_only_then():
    board = board_ending(1)
    network, own = board.version(), board.version("a")
    board.add_scores("b", [Score(0, 5.0, {"anfis": 4.0})])
    assert (board.version() == network, board.version("a") == own) == (False, True)
    board.remove("a")
    assert board.version("a") != own
    with pytest.raises(UnknownStationError):
        board.station_view("a")


def test_memory_does_not_grow_with_revisions():
    board, days = Board(), sound_days(1000)
    scores = [Score(int(day), 5.0, {"anfis": 4.0}) for day in days["date"].astype(int)]
    tracemalloc.start()
    for _ in range(60):
        board.put(station("a", days.copy()))
        board.add_scores("a", scores[::50])
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 5 * days.nbytes


def test_a_report_is_small_and_depends_only_on_what_the_board_now_holds(tmp_path):
    def written(board):
        write_report(tmp_path / "report.html", board)
        return (tmp_path / "report.html").read_bytes()

    used, fresh = board_ending(1), board_ending(1)
    first = written(used)
    for board in (used, fresh):
        board.add_scores("a", [Score(date.today().toordinal() - 719_170, 5.0, {"anfis": 4.0})])
    assert first != written(used) == written(fresh)
    assert len(first) < 2_500_000


estimates = st.dictionaries(st.sampled_from("xy"), st.none() | st.integers(0, 9).map(float))
scores = st.builds(Score, st.integers(-20, 20), st.sampled_from([5.0, None]), estimates)


@given(st.lists(st.lists(scores)))
def test_each_models_latest_score_for_a_day_wins_and_a_withdrawal_blanks_it(batches):
    predictions, latest = Predictions(), {}
    for batch in batches:
        predictions.add(batch)
        for day, observed_mm, estimates_mm in batch:
            for model in estimates_mm or "xy":
                latest[model, day] = estimates_mm.get(model) if observed_mm else None
    kept = predictions.on(np.arange(-25, 25).astype("M8[D]"))
    for model in "xy":
        expected = np.array([latest.get((model, day)) for day in range(-25, 25)], float)
        np.testing.assert_array_equal(kept.get(model, np.nan), expected)
