"""What `replay --follow` sends as a folder changes, and what a record then holds."""

import json
import signal
from contextlib import ExitStack, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.errors import PanfillError
from service.files.options import Layout, ReadOptions
from service.files.watching.folder import WatchedFolder
from service.record.messages import parse_message
from service.record.record import Record
from service.record.tables import readings_table
from service.stream import clients
from service.stream.folder.follower import send_news
from service.stream.folder.memory import remembering
from tests.support.folder import HEADER, rows
from tests.support.kafka import wait_until


class KilledError(Exception):
    pass


class Follower(ExitStack):
    """The follower's step, with a list for a topic."""

    def __init__(self, home, options=None):
        super().__init__()
        self.path, self.topic = home / "records", []
        self._memory_path, self._options = home / "state" / "sent", options or ReadOptions()
        self.path.mkdir()
        self.restart()

    def restart(self):
        self.close()
        self._memory = self.enter_context(remembering(self._memory_path))
        self._folder = WatchedFolder(self.path, self._options)

    def after(self, killed_after=None, **files):
        """Change some files. Returns the messages that follow, without station and time."""
        for name, text in files.items():
            (self.path / f"{name}.csv").unlink(missing_ok=True)
            if text:
                (self.path / f"{name}.csv").write_text(text)

        def send(messages):
            self.topic += [value for _, value in messages[:killed_after]]
            if killed_after is not None:
                raise KilledError

        start = len(self.topic)
        with suppress(KilledError):
            send_news(self._folder, self._memory, send)
        if killed_after is not None:
            self.restart()
        sent = map(json.loads, self.topic[start:])
        return [{k: v for k, v in each.items() if k not in ("station", "at")} for each in sent]

    def record(self):
        record = Record()
        record.add([(parse_message(each), (1 + i, 0, i)) for i, each in enumerate(self.topic)])
        return readings_table({"a": record})


@pytest.fixture
def follower(tmp_path, at_once):
    with Follower(tmp_path) as follower:
        assert len(follower.after(a=HEADER + rows("a", 4, 5, ""))) == 3
        yield follower


def test_a_restart_sends_only_what_is_new(follower):
    follower.restart()
    assert follower.after() == []
    assert follower.after(a=HEADER + rows("a", 4, 5, 6, 7)) == [
        {"date": "2024-01-03", "pan_mm": 6},
        {"date": "2024-01-04", "tmax_c": 30, "tmin_c": 15, "pan_mm": 7},
    ]


@pytest.mark.parametrize("cell", [9, ""])
def test_a_changed_or_emptied_cell_is_a_correction_and_so_is_its_return(follower, cell):
    correction = {"date": "2024-01-02", "correction": True}
    assert follower.after(a=HEADER + rows("a", 4, cell, "")) == [
        correction | {"pan_mm": cell or None}
    ]
    assert follower.after(a=HEADER + rows("a", 4, 5, "")) == [correction | {"pan_mm": 5}]


@pytest.mark.parametrize(
    "text",
    [
        None,
        HEADER + rows("a", 4),
        HEADER + rows("a", 4) + "a,2024-01-02,30\n",
        "station,date,tmax_c\na,2024-01-01,30\na,2024-01-02,30\n",
    ],
    ids=["file", "row", "end of a row", "column"],
)
def test_what_goes_missing_withdraws_nothing(follower, text):
    assert follower.after(overlap=HEADER + rows("a", "", "")) == []
    assert follower.after(a=text) == []


def test_a_cell_can_be_emptied_after_its_file_was_renamed(follower):
    assert follower.after(a=None, renamed=HEADER + rows("a", 4, 5, "")) == []
    (message,) = follower.after(renamed=HEADER + rows("a", "", 5, ""))
    assert message == {"date": "2024-01-01", "pan_mm": None, "correction": True}


def test_weather_and_pan_come_apart_and_a_station_keeps_its_first_spelling(follower):
    weather = "station,date,wind_ms\n" + "".join(f"A,2024-01-0{day},2\n" for day in range(1, 6))
    assert follower.after(wind=weather)[0] == {"date": "2024-01-01", "wind_ms": 2}
    assert {json.loads(each)["station"] for each in follower.topic} == {"a"}


def test_a_reading_of_the_next_morning_is_withdrawn_from_the_day_before(tmp_path, at_once):
    with Follower(tmp_path, ReadOptions(Layout(next_morning=["pan_mm"]))) as follower:
        follower.after(a="date,pan_mm\n2024-01-02,4\n2024-01-03,5\n")
        (message,) = follower.after(a="date,pan_mm\n2024-01-02,4\n2024-01-03,\n")
    assert message == {"date": "2024-01-02", "pan_mm": None, "correction": True}


def test_a_month_is_corrected_as_a_month(follower):
    follower.after(old="station,date,pan_mm\na,1994-07,3\na,1994-08,4\n")
    (message,) = follower.after(old="station,date,pan_mm\na,1994-07,3.5\na,1994-08,4\n")
    assert message == {"date": "1994-07", "pan_mm": 3.5, "correction": True}


def test_each_edit_is_sent_once(follower):
    edits = "station,from,action\nA,2024-01-01,reject\n"
    assert [each["action"] for each in follower.after(edits=edits)] == ["reject"]
    follower.restart()
    again = follower.after(edits=edits + "a,2024-01-01,clear\na,2024-01-01,reject\n")
    assert [(each["action"], each["occurrence"]) for each in again] == [("clear", 1), ("reject", 2)]


def test_a_second_follower_is_refused(follower):
    with pytest.raises(PanfillError, match="another replay"):
        follower.enter_context(remembering(follower._memory_path))


CELLS = st.lists(st.sampled_from([4, 5, ""]), min_size=3, max_size=3)


@settings(max_examples=20)
@given(st.lists(st.tuples(CELLS, st.none() | st.integers(0, 3)), min_size=1, max_size=5))
def test_whenever_it_is_killed_the_record_ends_as_the_file_does(
    tmp_path_factory, at_once, versions
):
    with Follower(tmp_path_factory.mktemp("home")) as follower:
        for cells, killed_after in versions:
            follower.after(killed_after, a=HEADER + rows("a", 6, *cells))
        follower.after()
    assert list(follower.record().pan_mm.astype(object).fillna("")) == [6, *cells]


@pytest.mark.kafka
def test_a_followed_folder_reaches_kafka_through_a_kill(site, tmp_path):
    def sent():
        """Without repeats, as the kill may come before an acknowledgement is noted."""
        messages = map(json.loads, dict.fromkeys(each.value for each in site.records("readings")))
        return [(each["pan_mm"], "correction" in each) for each in messages]

    (folder := tmp_path / "records").mkdir()
    (path := folder / "a.csv").write_text(HEADER + rows("a", 4, 5))
    command = "replay", folder, "--follow", "--state-dir", tmp_path / "state"
    follower = site.start(*command)
    follower.wait_for_log("Sent 2 messages")
    follower.stop()
    path.write_text(HEADER + rows("a", 4, 9, 6))
    follower = site.start(*command)
    wait_until(lambda: len(sent()) == 4, "the changes")
    with path.open("a") as file:
        file.write(rows("a", 7, start=3))
    wait_until(lambda: len(sent()) == 5, "the appended row")
    assert follower.stop(signal.SIGTERM) == 0
    assert sent() == [(4, False), (5, False), (6, False), (9, True), (7, False)]
    assert list(folder.iterdir()) == [path]


@pytest.mark.kafka
def test_a_topic_that_is_made_anew_gets_everything_again(site, tmp_path):
    (folder := tmp_path / "records").mkdir()
    (folder / "a.csv").write_text(HEADER + rows("a", 4, 5))
    follower = site.start("replay", folder, "--follow", "--state-dir", tmp_path / "state")
    follower.wait_for_log("Sent 2 messages")
    with clients.admin(site.connection) as admin:
        admin.delete_topics([site.connection.topic("readings")])
    follower.wait_for_log("(?s)replaced.*Sent 2 messages")
    assert len(site.records("readings")) == 2
