"""The dashboard's board, over updates such as the topics give."""

from datetime import date, timedelta

import pytest

from service.model.settings import Settings
from service.record.estimate import Flag
from service.record.tables import records_of
from service.stream.follow import Update
from service.web.board import Board
from service.web.feed import STALLED_S, Feed
from tests.support.records import made_up_record


def records(name, days_ago=1):
    start = date.today() - timedelta(59 + days_ago)
    return records_of(made_up_record(60, str(start), name).astype({"date": "M8[s]"}))


@pytest.fixture
def board():
    return Board()


def names(board):
    return [page.filled.name for page in board.pages()]


def test_records_are_filled_once_all_have_been_read_and_forgotten_with_their_broker(board):
    feed = Feed(board)
    feed.take(Update(records=records("old")))
    assert (names(board), bool(feed.unready())) == ([], True)
    feed.take(Update(caught_up=True))
    assert (names(board), feed.unready()) == (["old"], None)
    feed.take(Update(connected=False))
    assert (names(board), "cannot be reached" in feed.unready()) == (["old"], True)
    feed.take(Update(reset=True))
    feed.take(Update(records=records("new"), caught_up=True))
    assert names(board) == ["new"]


def test_the_workers_settings_are_used_and_silent_stations_are_filled(board):
    feed = Feed(board)
    feed.take(Update(records=records("a", days_ago=6), caught_up=True))
    rows = board.filled("a").rows
    assert rows["rules"].max() > 1
    assert (rows["flags"] & Flag.SILENT > 0).tolist() == [False] * 60 + [True] * 5
    feed.take(Update(settings=Settings(max_rules=1), caught_up=True))
    assert board.filled("a").rows["rules"].max() == 1


def test_a_station_that_cannot_be_filled_is_named_and_stops_no_other(board):
    feed, broken = Feed(board), records("b")
    broken["b"].days = None
    feed.take(Update(records=records("a") | broken | records("c"), caught_up=True))
    assert names(board) == ["a", "c"]
    assert [notice.text[:18] for notice in board.notices()] == ["b cannot be filled"]
    feed.take(Update(records=records("b"), caught_up=True))
    assert (names(board), board.notices()) == (["a", "b", "c"], [])


def test_waiting_readings_are_told_at_once_and_become_a_problem_if_none_is_taken(board):
    now_s = 1000.0
    feed = Feed(board, lambda: now_s)
    told = []
    for waiting, wait_s in [(0, 99), (3, 99), (4, STALLED_S + 1), (2, 1), (0, 1)]:
        now_s += wait_s
        feed.take(Update(waiting=waiting, caught_up=True))
        told.append([(notice.kind, notice.text[:1]) for notice in board.notices()])
    assert told == [[], [("busy", "3")], [("problem", "4")], [("busy", "2")], []]
