"""The steps of `watch`, and its threads."""

from datetime import date, timedelta

import pytest

from service.files.atomic import OutputError
from service.files.options import ReadOptions
from service.files.provenance import checksums
from service.files.watching.folder import WatchedFolder
from service.model.settings import Settings
from service.network.runs import LiveRun
from service.web import background, filler
from service.web.board import Board
from service.web.watch import Watch
from tests.support.folder import HEADER, rows
from tests.support.kafka import wait_until


@pytest.fixture
def start(tmp_path, at_once):
    (tmp_path / "all.csv").write_text(HEADER + rows("a", 4, 5) + rows("b", 6, 7))

    def start(**writers):
        watch = Watch(WatchedFolder(tmp_path, ReadOptions()), Board(), Settings(), writers)
        assert watch.step() == ["a", "b"]
        return watch

    return start


def notices(watch):
    watch.step()
    return " ".join(notice.text for notice in watch.board.notices())


def test_of_a_file_with_several_stations_only_those_that_changed_are_refilled(start, tmp_path):
    watch = start()
    (tmp_path / "all.csv").write_text(HEADER + rows("a", 4, 5) + rows("b", 6, 7, 8))
    assert watch.step() == ["b"]
    (tmp_path / "all.csv").write_text(HEADER + rows("b", 6, 7, 8))
    assert watch.step() == ["a"]
    assert [page.filled.name for page in watch.board.pages()] == ["b"]


def test_silent_days_follow_the_calendar_and_are_not_retracted_for_age(start, monkeypatch):
    watch, last = start(), date(2024, 1, 2)
    found = []
    for days_later in (5, 6, 90, 200):
        today = type("Clock", (), {"today": lambda n=days_later: last + timedelta(n)})
        monkeypatch.setattr(filler, "date", today)
        watch.step()
        found.append((watch.board.filled("a").rows["date"][-1].item() - last).days)
    assert found == [4, 5, 89, 89]


def test_an_output_that_fails_is_shown_and_tried_again_with_every_station(start, monkeypatch):
    monkeypatch.setattr(background, "RETRY_S", 0.01)
    is_locked, written = True, []

    def write(snapshot, changed):
        if is_locked:
            raise OutputError("out.csv is locked")
        written.append(changed)

    watch = start(output=write)
    wait_until(lambda: "out.csv is locked" in notices(watch), "the notice")
    is_locked = False
    wait_until(lambda: not notices(watch), "the notice to go")
    assert written == [{"a", "b"}]


def test_an_edit_of_an_unknown_station_is_shown_and_the_others_apply(start, tmp_path, caplog):
    watch = start()
    edits = "station,from,action\nNowhere,2024-01-01,reject\na,2024-01-01,reject\n"
    (tmp_path / "edits.csv").write_text(edits)
    assert "edits of Nowhere" in notices(watch)
    watch.step()
    assert caplog.text.count("edits of Nowhere") == 1
    assert len(watch.board.page("a").edits) == 1


def fail_at(monkeypatch, name):
    final = LiveRun.final

    def failing(run, *arguments):
        filled = final(run, *arguments)
        return 1 / 0 if filled.name == name else filled

    monkeypatch.setattr(LiveRun, "final", failing)


def test_a_station_that_fails_stops_no_other(start, tmp_path, monkeypatch):
    watch = start()
    (tmp_path / "new.csv").write_text(HEADER + rows("c", 1, 2) + rows("d", 3, 4))
    fail_at(monkeypatch, "c")
    assert "c cannot be filled: ZeroDivisionError" in notices(watch)
    assert [page.filled.name for page in watch.board.pages()] == ["a", "b", "d"]


def test_nor_does_one_that_fails_although_its_record_has_not_changed(start, monkeypatch):
    watch = start()
    monkeypatch.setattr(filler, "date", type("Clock", (), {"today": lambda: date(2024, 1, 9)}))
    fail_at(monkeypatch, "a")
    assert "a cannot be filled" in notices(watch)
    assert [(page.filled.name, len(page.filled.rows)) for page in watch.board.pages()] == [("b", 8)]


def test_the_provenance_follows_a_file_that_changes_no_day(start, tmp_path):
    written, path = [], tmp_path / "all.csv"
    watch = start(output=lambda snapshot, _: written.append(snapshot.provenance.files))
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert watch.step() == []
    (checksum,) = checksums([path])
    assert checksum.sha256.encode() in watch.board.provenance_view()
    wait_until(lambda: (checksum,) in written, "the outputs")


def test_the_provenance_names_a_file_that_is_left_out_since_a_report_has_no_notices(
    start, tmp_path
):
    watch = start()
    (tmp_path / "c.xlsx").write_bytes(b"PK")
    watch.step()
    assert b"c.xlsx" in watch.board.provenance_view()
    (tmp_path / "c.xlsx").unlink()
    watch.step()
    assert b"c.xlsx" not in watch.board.provenance_view()
